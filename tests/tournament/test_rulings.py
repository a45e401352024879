"""Clocks, odds and rulings, from the file or the flags to the stored match."""

import json

import pytest

from arena.core.errors import InputError
from arena.tournament.config import load_config

GLOOMY = """
import arena
def act(turn):
    print(*turn.clocks)
    return arena.Decision(turn.legal_actions[0], {"score": -700})
"""


def stored(cli):
    return json.loads(cli("matches", "list", "--format", "json").stdout)


def test_a_match_under_other_rulings_is_another_match_from_the_same_opening(cli, tmp_path):
    (tmp_path / "gloomy.py").write_text(GLOOMY)
    run = ("tournament", "run", "--game", "connect_four", "--games", 2, "--random-plies", 2)
    run += ("--agent", "gloomy.py", "--agent", "random", "--workers", 1, "--isolation", "inline")
    cli(*run)
    assert "Played 2 " in cli(*run, "--resign", "moves=2 score=600").stderr
    assert "Played 0 " in cli(*run, "--resign", "{score = 600.0, moves = 2}").stderr
    matches = stored(cli)
    assert sorted(m["termination"] for m in matches) == ["adjudicated_win"] * 2 + ["normal"] * 2
    assert len({tuple(match["moves"][:2]) for match in matches}) == 1
    assert not any(match["at_fault"] for match in matches)


def test_an_entrants_own_limits_hold_in_its_process_and_make_it_another_version(cli, tmp_path):
    (tmp_path / "gloomy.py").write_text(GLOOMY)
    (tmp_path / "quits.py").write_text("import arena\ndef act(turn): return arena.RESIGN\n")
    (tmp_path / "odds.toml").write_text(
        """
        game = "tic_tac_toe"
        games = 2
        limits = { clock = "100+1" }
        agents = [
            { use = "gloomy.py", name = "full" },
            { use = "gloomy.py", name = "short", limits = { clock = "40/50", memory_mb = 500 } },
            "quits.py",
        ]
        """
    )
    rows = json.loads(
        cli("tournament", "run", "odds.toml", "--workers", 1, "--format", "json").stdout
    )
    assert len({row["version"] for row in rows}) == 3
    assert [(row["losses"], row["faults"]) for row in rows if row["agent"] == "quits"] == [(4, 0)]
    (match,) = (one for one in stored(cli) if one["agents"] == ["full", "short"])
    assert "101.0 50.0" in cli("matches", "show", match["id"]).stdout


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"adjudication": {"resign": {"moves": 3}}}, "adjudication.resign.score: this key is miss"),
        ({"adjudication": {"draw": {"move": 1}}}, 'draw.move: no such key. Did you mean "moves"'),
        ({"adjudication": {"max_moves": 0}}, "max_moves: should be greater"),
        ({"max_moves": 5}, r"belongs under \[adjudication\]"),
        ({"agents": [{"use": "random", "limits": {"clok": "1"}}]}, 'Did you mean "clock"'),
    ],
)
def test_a_bad_key_is_named(keys, message):
    with pytest.raises(InputError, match=message):
        load_config({"game": "kalah", "agents": [], **keys})
