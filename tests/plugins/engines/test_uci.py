import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena import InputError
from arena.core.referee import play_match
from arena.hosting.host import Host
from arena.plugins.engines.uci import read_info
from arena.plugins.engines.uci_options import read_option, set_options
from arena.tournament.limit_keys import LimitKeys
from tests.hosting.conftest import Desk

BOT = Path(__file__).with_name("uci_bot.py")
OFFERED = [read_option(line) for line in BOT.read_text().splitlines() if line.startswith("option")]


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def bot(failure="", more=""):
    command = json.dumps([sys.executable, "-S", str(BOT), failure])
    return f'engine(command={command}, protocol="uci", {more})'


def test_an_engine_is_set_up_once_and_kept_and_its_search_is_recorded(desk):
    white = bot(more="options={Hash=8, own book=true, Threads=2}, nodes=50, depth=3")
    first, second = desk.matches([[white, bot()]] * 2, game="chess", move_seconds=10)
    assert (first.moves, first.ranks) == (["f2f3", "e7e5", "g2g4", "d8h4"], (1, 0))
    game = [
        *("ucinewgame", "isready", "position startpos", "go nodes 50 depth 3"),
        *("position startpos moves f2f3 e7e5", "go nodes 50 depth 3"),
    ]
    assert first.logs[0].splitlines()[1:] == [
        "uci",
        "setoption name Threads value 2",
        "setoption name Hash value 8",
        "setoption name Own Book value true",
        *game,
    ]
    assert second.logs[0].splitlines() == game
    assert "go movetime 9000" in first.logs[1]
    expected = {"value": -0.332, "score": -120, "depth": 2, "nodes": 77, "pv": "f2f3 e7e5"}
    assert first.infos[0] == expected


def test_an_engine_is_told_both_clocks_under_time_odds_and_ends_with_its_host(desk):
    game, limits = (
        arena.load_game("chess"),
        [LimitKeys(clock=c).resolve() for c in ("40/60+1", "9")],
    )
    programs = [replace(desk.prepare(bot()), limits=own) for own in limits]
    with Host(game, limits[0], "inline", 2) as host:
        play = play_match(game, [host.seat(one, None) for one in programs], [1, 2], limits=limits)
    assert "go wtime 61000 btime 9000 winc 1000 movestogo 40\n" in play.logs[0]
    assert re.search(r"go wtime 6\d{4} btime 9000 winc 1000\n", play.logs[1])
    assert not any(psutil.pid_exists(int(log.split()[1])) for log in play.logs)


@pytest.mark.parametrize("isolation", ["inline", "process"])
@pytest.mark.parametrize(
    ("failure", "termination", "reason"),
    [
        ("dies", "crash", "status 3"),
        ("hangs", "timeout", "to move"),
        ("mute", "timeout", "to start"),
        ("floods", "protocol", "flooded"),
        ("illegal", "illegal", '"e2e5"'),
    ],
)
def test_a_failing_engine_forfeits_with_its_last_lines_and_starts_afresh(
    desk, isolation, failure, termination, reason
):
    limits = {"hangs": {"move_seconds": 0.3}, "mute": {"startup_seconds": 0.5}}.get(failure, {})
    tables = [[bot(failure), "random"]] * 2
    plays = desk.matches(tables, game="chess", isolation=isolation, **limits)
    for play in plays:
        (forfeit,) = play.forfeits
        assert (forfeit.seat, forfeit.termination) == (0, termination)
        assert reason in forfeit.reason and "last words" in forfeit.reason
    assert len({play.logs[0].split()[1] for play in plays}) == 2


def test_a_bad_option_stops_the_run_and_a_silent_engine_only_forfeits(cli, tmp_path):
    run = (
        "tournament",
        "run",
        "--game",
        "chess",
        "--games",
        2,
        "--workers",
        1,
        "--agent",
        "random",
    )
    error = cli(*run, "--agent", bot(more="options={Hsh=1}"), status=2).stderr
    assert 'no option "Hsh". Did you mean "Hash"? It offers: Hash, Threads, Own Book' in error
    error = cli(*run, "--agent", bot(more="options={UCI_Chess960=true}"), status=2).stderr
    assert "UCI_Chess960 follows the game" in error
    assert not (tmp_path / "arena.db").exists()
    done = cli(*run, "--agent", bot("mute"), "--startup-seconds", 0.3, "--format", "json")
    assert [row["faults"] for row in json.loads(done.stdout)] == [0, 2]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"hash": 64.0}, ["setoption name Hash value 64"]),
        ({"Style": "very risky"}, ["setoption name Style value Very Risky"]),
        ({"Clear Hash": True}, ["setoption name Clear Hash"]),
        ({"Clear Hash": False}, []),
        ({"Hash": 65}, "from 1 to 64, not 65"),
        ({"Hash": 1.5}, "a whole number"),
        ({"Hash": True}, "a whole number"),
        ({"Own Book": 1}, "one of true, false"),
        ({"Style": "Wild"}, "one of Solid, Very Risky"),
        ({"Hash": 1, "HASH": 2}, "given twice"),
    ],
)
def test_a_value_is_held_to_what_the_engine_declares(options, expected):
    if isinstance(expected, list):
        assert set_options(OFFERED, options) == expected
    else:
        with pytest.raises(InputError, match=expected):
            set_options(OFFERED, options)


@pytest.mark.parametrize(
    "more", [r'options={Net="a\nquit"}', r'options={"Net\rquit"=1}', r'options={Net="\u2028"}']
)
def test_no_option_can_add_a_command(desk, more):
    with pytest.raises(InputError, match="on one line"):
        desk.prepare(bot(more=more))


def test_a_file_in_an_option_is_copied_and_versioned_but_a_log_is_not(desk):
    spec = 'engine(command=["sh"], protocol="uci", options={Net=nets/a.bin, Debug Log File=x.txt})'
    desk.write("nets/a.bin", "one")
    first = desk.prepare(spec)
    desk.write("x.txt", "written by the engine")
    assert desk.prepare(spec).version == first.version
    assert desk.prepare(spec.replace('"sh"', '"cat"')).version != first.version
    desk.write("nets/a.bin", "two")
    assert desk.prepare(spec).version != first.version
    assert Path(first.options["options"]["Net"]).read_text() == "one"


@given(st.integers(-30_000, 30_000), st.permutations(["depth 7", "nodes 12", "pv e7e8q a1a2", ""]))
def test_a_report_is_read_in_any_order(score, parts):
    info = read_info(" ".join(["info", *(part or f"score cp {score}" for part in parts)]))
    assert -1 <= (value := info.pop("value")) <= 1 and value * score >= 0
    assert info == {"score": score, "depth": 7, "nodes": 12, "pv": "e7e8q a1a2"}


def test_a_mate_is_no_score():
    assert read_info("info score mate -2") == {"value": -1, "mate": -2}
