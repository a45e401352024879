import dataclasses
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

import arena

BIDS = str(Path(__file__).with_name("bids.py"))
SEATINGS = """
    SELECT group_concat(name, ' ') FROM (
        SELECT match_number, name FROM seats JOIN entrants ON id = entrant_id
        ORDER BY match_number, seat
    ) GROUP BY match_number
"""


@pytest.fixture
def compare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, bid in {"high": 9, "middle": 5, "low": 0, "illegal": 10}.items():
        Path(f"{name}.py").write_text(f"def act(turn):\n    return {bid}\n")

    def run(new, old, game=BIDS, **options):
        return arena.compare(
            new, old, game, "a.db", seed=1, isolation="inline", workers=1, **options
        )

    return run


def seatings():
    with closing(sqlite3.connect("a.db")) as connection:
        return Counter(seating for (seating,) in connection.execute(SEATINGS))


def test_each_agent_fills_a_team_and_the_teams_swap(compare):
    seen = []
    result = compare("high.py", "low.py", watcher=seen.append)
    assert isinstance(result, arena.Comparison)
    assert (result.verdict, result.wins, result.pentanomial[:4]) == ("accepted", 72, (0,) * 4)
    assert [(one.games, one.verdict) for one in seen] == [(32, "undecided"), (64, "undecided")]
    assert seatings() == {"high low high low": 48, "low high low high": 48}
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.wins = 0


def test_in_one_role_both_agents_meet_each_opponent_in_turn(compare):
    against = ["middle.py", "illegal.py"]
    result = compare("high.py", "low.py", role="defence", against=against, max_games=16)
    assert seatings() == {
        f"{opponent} {agent} {opponent} {agent}": 4
        for opponent in ("middle", "illegal")
        for agent in ("high", "low")
    }
    # An opponent's forfeit says nothing about either agent.
    assert (result.games, result.ignored_games, result.mean_margin) == (8, 8, 1)
    assert "Forfeits: illegal 8" in result.warnings[0]


@pytest.mark.parametrize(
    ("new", "old", "verdict"),
    [
        ("high.py", "low.py", "accepted"),
        ("low.py", "high.py", "rejected"),
        ("illegal.py", "low.py", "rejected"),
    ],
)
def test_a_common_opponent_tells_the_stronger_agent(compare, new, old, verdict):
    result = compare(new, old, against="middle.py", max_games=100)
    assert (result.verdict, result.elo) == (verdict, None)
    assert len(seatings()) == 4


def test_only_an_agent_that_is_also_an_opponent_is_renamed(compare):
    result = compare("high.py", "low.py", against="low.py", max_games=4)
    assert (result.new, result.old) == ("high", "low (old)")


def test_both_agents_get_the_same_deal_and_the_same_luck_from_their_opponent(compare):
    Path("twin.py").write_text("def act(turn):\n    return 0  # Another version.\n")
    result = compare("low.py", "twin.py", "kuhn_poker", against="random", max_games=60)
    assert (result.pentanomial, result.mean_margin) == ((0, 0, 30, 0, 0), 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"role": "attack"}, "Name their common opponents"),
        ({"role": "atack", "against": "random"}, 'Did you mean "attack"'),
        ({"mixed_teams": True}, "has 4 sides"),
        ({"against": [{"use": "random", "roles": ["attack"]}]}, "no opponent can play defence"),
        ({"games": 10}, "max_games"),
        ({"limit": {}}, 'Did you mean "limits"'),
    ],
)
def test_bad_input_is_named_and_leaves_no_database(compare, options, message):
    with pytest.raises(arena.InputError, match=message):
        compare("high.py", "low.py", **options)
    assert not Path("a.db").exists()


def test_one_file_with_other_options_is_named_by_those_that_differ(tmp_path):
    (file := tmp_path / "bot.py").write_text(
        "def act(turn, a, b):\n    return turn.legal_actions[0]\n"
    )
    keys = {"max_games": 2, "workers": 1, "isolation": "inline"}
    specs = f"{file}(a=1, b=2)", f"{file}(a=1, b=3)"
    result = arena.compare(*specs, "tic_tac_toe", tmp_path / "a.db", **keys)
    assert (result.new, result.old) == ("bot(b=2)", "bot(b=3)")
