import json
import sys
from pathlib import Path

import pytest

import arena
from arena.core.notation import replay
from tests.hosting.conftest import Desk

BOT = Path(__file__).with_name("gtp_bot.py")
GAME = arena.load_game("go(size=5, komi=0.5)")
WALLS = "setup:B_C1_C2_C3_C4_C5_W_A3_D1_D2_D3_D4_D5_PL_B"
"""Black has 15 points to 10 if the stone on A3 is dead, and otherwise 5 to 11."""


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def bot(*answers, more=""):
    command = json.dumps([sys.executable, "-S", str(BOT), *answers])
    return f'engine(command={command}, protocol="gtp", {more})'


def test_an_engine_is_set_up_once_and_kept_and_may_resign(desk):
    table = [bot("c3", "resign", "B2", "resign", more="options={level=3}"), bot("D4", "D4")]
    first, second = desk.matches([table] * 2, game=GAME, move_seconds=10)
    assert (first.moves, first.termination, first.ranks) == (["C3", "D4"], "resigned", (1, 0))
    game = ["boardsize 5", "clear_board", "komi 0.5", "genmove b", "play w D4", "genmove b"]
    assert first.logs[0].splitlines() == ["list_commands", "level 3", *game]
    assert second.logs[0].splitlines() == ["list_commands", *game]
    assert second.moves == ["B2", "D4"]


def test_dead_stones_are_captured_before_an_engine_passes(desk):
    play = desk.play(bot(), bot(), game=GAME, opening=replay(GAME, [WALLS]).actions)
    assert sorted(play.moves[1:7:2]) == ["A2", "A4", "B3"] and len(play.moves) == 8
    assert (play.termination, play.returns) == ("normal", (1, -1))
    assert replay(GAME, play.moves).states[-1].score() == 15 - 10 - 0.5


@pytest.mark.parametrize(
    ("limits", "told"),
    [
        ({"game_seconds": 100}, "time_settings 90 0 0\ntime_left b 90 0\n"),
        ({"game_seconds": 60, "period_moves": 25}, "time_settings 0 54 25\ntime_left b 54 25\n"),
        ({"move_seconds": 3}, "time_settings 0 2 1\ntime_left b 2 1\n"),
    ],
)
def test_an_engine_is_told_its_clock(desk, limits, told):
    assert told in desk.play(bot("resign"), "random", game=GAME, **limits).logs[0]


@pytest.mark.parametrize(
    ("answer", "termination", "words"),
    [
        ("dies", "crash", "last words"),
        ("hangs", "timeout", "last words"),
        ("Z9", "illegal", "= Z9"),
    ],
)
def test_a_failing_engine_forfeits_with_its_last_lines_and_starts_afresh(
    desk, answer, termination, words
):
    for play in desk.matches([[bot(answer), "random"]] * 2, game=GAME, move_seconds=0.3):
        (forfeit,) = play.forfeits
        assert (forfeit.seat, forfeit.termination) == (0, termination) and words in forfeit.reason


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("go", "levl=1", 'Did you mean "level"? It offers: level, final_status_list'),
        ("go", 'play="b A1"', 'no option "play"'),
        ("go", "level=99", 'rejected "level 99": out of range'),
        ("go", 'level="1 # quit"', "begins a comment"),
        ("go(size=25)", "", 'rejected "boardsize 25"'),
        ("kalah", "", "plays only go"),
    ],
)
def test_what_an_engine_cannot_do_is_refused_before_play(cli, game, options, message):
    engine = bot(more=f"options={{{options}}}")
    error = cli("check", engine, "--game", game, "--isolation", "inline", status=2).stderr
    assert message in error
