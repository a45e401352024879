import json
from pathlib import Path

import pytest


def verdicts(done):
    return [row["passed"] for row in json.loads(done.stdout)]


def test_an_agent_that_is_kept_to_a_role_is_tried_in_its_seats_alone(cli, tmp_path):
    game = Path(__file__).parents[1] / "evaluation/bids.py"
    (tmp_path / "bot.py").write_text("def act(turn): return 0 if turn.player % 2 else 99")
    (tmp_path / "t.toml").write_text(
        f"game = '{game}'\nagents = [{{ use = 'bot.py', roles = ['defence'] }}]"
    )
    cli("check", "bot.py", "--tournament", "t.toml")
    cli("check", "bot.py as defence", "--game", game)
    assert "as player 0" in cli("check", "bot.py as attack", "--game", game, status=1).stdout
    assert '"defence"' in cli("check", "bot.py as defense", "--game", game, status=2).stderr


def test_an_autograder_plays_a_submission_in_its_role_alone(cli, tmp_path):
    game = Path(__file__).parents[1] / "evaluation/bids.py"
    (tmp_path / "bot.py").write_text("def act(turn): return 0 if turn.player % 2 else 99")
    (tmp_path / "broken.py").write_text("def act(turn): return 0 if turn.player % 2 else 1 / 0")
    (tmp_path / "t.toml").write_text(
        f"game = '{game}'\ngames = 2\nagents = [{{ name = 'b', use = 'broken.py' }}]\n"
        "marks = [{ against = 'b', score = 1, points = 7 }]"
    )
    done = cli("check", "bot.py as defence", "--tournament=t.toml", "--format=gradescope")
    assert json.loads(done.stdout)["score"] == 7


def test_the_working_folder_is_checked_under_its_own_name(cli, tmp_path):
    (tmp_path / "agent.py").write_text("def act(turn): return turn.legal_actions[0]")
    assert f"{tmp_path.name} in tic_tac_toe" in cli("check", ".", "--game=tic_tac_toe").stdout


def test_a_sound_agent_passes_every_check(cli, tmp_path):
    (tmp_path / "bot.py").write_text("def act(turn): return turn.rng.choice(turn.legal_actions)")
    done = cli("check", "bot.py", "--game", "kuhn_poker", "--format", "json")
    assert verdicts(done) == [True] * 4


@pytest.mark.parametrize(
    ("statement", "flags", "expected"),
    [
        ("return turn.legal_actions[0] + 99 * turn.player", [], [True, False, None, None]),
        ("time.sleep(60)", ["--move-seconds", 0.2], [True, None, False, None]),
        ("return b'x' * (200 << 20)", ["--memory-mb", 100], [True, None, False, None]),
        ("return secrets.choice(turn.legal_actions)", [], [True, True, True, False]),
    ],
    ids=["illegal in one seat", "slow", "large", "unrepeatable"],
)
def test_each_failure_is_put_down_to_its_own_check(cli, tmp_path, statement, flags, expected):
    (tmp_path / "bot.py").write_text(f"import secrets, time\ndef act(turn): {statement}")
    assert verdicts(cli("check", "bot.py", *flags, "--format", "json", status=1)) == expected


def test_a_crash_is_shown_with_its_traceback_and_output(cli, tmp_path):
    (tmp_path / "bot.py").write_text("def act(turn):\n    print('[red]\\x1b')\n    1 / 0\n")
    report = cli("check", "bot.py", status=1).stdout
    assert 'File "bot.py", line 3' in report and "[red]\\x1b" in report


def test_an_agent_that_cannot_load_is_bad_input(cli, tmp_path):
    (tmp_path / "bot.py").write_text("import nothing_by_this_name")
    done = cli("check", "bot.py", status=2)
    assert "No module named 'nothing_by_this_name'" in done.stderr and "line 1" in done.stdout


SECOND_SEAT = """
import time
def act(turn):
    time.sleep({pause})
    return turn.legal_actions[0] // (1 - turn.player)
"""


def test_a_seat_that_time_left_untried_is_named_and_does_not_pass(cli, tmp_path):
    (tmp_path / "bot.py").write_text(SECOND_SEAT.format(pause=0.2))
    report = cli("check", "bot.py", "--seconds", 0.1, "--format", "json", status=1)
    assert verdicts(report) == [True, None, True, True]
    assert "1 moves in 1 matches, but none to its end as player 0, 1" in report.stdout


def test_a_slow_agent_is_tried_from_every_seat_by_default(cli, tmp_path):
    (tmp_path / "bot.py").write_text(SECOND_SEAT.format(pause=1.1))
    done = cli("check", "bot.py", "--game", "tic_tac_toe", "--format", "json", status=1)
    assert "crash as player 1: raised ZeroDivisionError" in done.stdout


def test_a_game_alone_has_its_rules_checked(cli):
    report = json.loads(cli("check", "--game", "kuhn_poker", "--format", "json").stdout)
    assert report["result"] == "passed" and "sample_state" in report["abilities"]
    assert "--game" in cli("check", status=2).stderr


def test_a_compiler_is_needed_only_by_a_submission_in_its_language(cli, tmp_path):
    keys = 'game = "kalah"\nagents = []\nbuild = ["no-such-compiler", "a.rs"]\nrun = ["./a"]'
    (tmp_path / "class.toml").write_text(keys)
    (tmp_path / "a.py").write_text("def act(turn):\n    return turn.legal_actions[0]\n")
    (tmp_path / "a.rs").write_text("fn main() {}")
    assert "a in kalah" in cli("check", "a.py", "--tournament=class.toml", "--no-repeat").stdout
    assert "no-such-compiler" in cli("check", "a.rs", "--tournament=class.toml", status=2).stderr
