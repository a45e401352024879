import csv
import io
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import arena
from arena.core.settings import RETRY_VARIABLE

LUCKY = "def act(turn):\n    return turn.rng.choice(turn.legal_actions)\n"
RUN = ("tournament", "run", "--game", "tic_tac_toe", "--games", "2", "--workers", "1")
CONTRACT = """rank agent version game mu sigma games wins draws losses faults mean_return
elo elo_low elo_high"""


@pytest.mark.parametrize(
    ("agents", "message"),
    [
        (["random", "mtcs"], 'agents[1].use: no agent named "mtcs". Did you mean "mcts"?'),
        (["random", "mcts(simulation=5)"], 'Did you mean "simulations"?'),
        (["random", "missing.py"], "missing.py"),
        (["random", "typo.py"], "line 1"),
        (["random", "empty.py"], "act"),
        (["random", "nothing/*"], "nothing matches"),
        (["random", "human"], "arena play"),
        (["random", "random"], 'the name "random" is used twice'),
        (["random"], "needs at least 2 agents"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_no_database(cli, tmp_path, agents, message):
    (tmp_path / "typo.py").write_text("def act(turn)\n")
    (tmp_path / "empty.py").write_text("")
    (tmp_path / "cup.toml").write_text(f'game = "tic_tac_toe"\nagents = {json.dumps(agents)}')
    (line,) = cli("tournament", "run", "cup.toml", "--workers", 1, status=2).stderr.splitlines()
    assert line.startswith("error: cup.toml: agents")
    assert message in line
    assert not (tmp_path / "arena.db").exists()


def test_names_and_paths_stay_text_in_every_format(cli, tmp_path):
    folder = tmp_path / "my cup é"
    folder.mkdir()
    (folder / "zoë bot.py").write_text("print('noise')\n" + LUCKY)
    names = ["=1+1", "[red]|"]
    entries = "".join(f'[[agents]]\nuse = "zoë bot.py"\nname = {json.dumps(n)}\n' for n in names)
    (folder / "a.toml").write_text(f'game = "tic_tac_toe"\nisolation = "inline"\n{entries}')
    db = ("--db", folder / "the results.db")
    board = json.loads(cli("tournament", "run", folder / "a.toml", *db, "--format", "json").stdout)
    assert {row["agent"] for row in board} == set(names)
    assert list(board[0])[:15] == CONTRACT.split()

    def printed(format):
        return cli("leaderboard", *db, "--format", format).stdout

    assert json.loads(printed("json")) == board
    assert "'=1+1" in [row["agent"] for row in csv.DictReader(io.StringIO(printed("csv")))]
    assert "[red]|" in printed("table")
    assert r"\[red\]\|" in printed("markdown")


def test_a_forfeit_can_be_listed_and_shown_with_its_board_and_traceback(cli, tmp_path):
    script = "def act(turn):\n    print('thinking')\n    return 1 // (not turn.history)"
    (tmp_path / "shaky.py").write_text(script)
    assert "Forfeits: shaky 2" in cli(*RUN, "--agent", "shaky.py", "--agent", "random").stderr
    listed = json.loads(
        cli("matches", "list", "--faults", "--agent", "shaky", "--format", "json").stdout
    )
    (match,) = (match for match in listed if match["agents"] == ["shaky", "random"])
    assert (match["moves"][0], match["ranks"], match["at_fault"]) == ("b1", [1, 0], [0])
    shown = cli("matches", "show", match["id"][:8]).stdout
    for part in (
        "a b c",
        "Forfeit by player 0, shaky (crash)",
        "ZeroDivisionError",
        "line 3",
        "thinking",
    ):
        assert part in shown
    assert "no match has the id" in cli("matches", "show", "nope", status=2).stderr


def test_a_dry_run_counts_what_is_missing_and_stores_nothing(cli, tmp_path):
    (tmp_path / "lucky.py").write_text(LUCKY)
    run = (*RUN, "--agent", "lucky.py", "--agent", "random", "--format", "json")
    assert json.loads(cli(*run, "--dry-run").stdout)["to_play"] == 2
    assert not (tmp_path / "arena.db").exists()
    cli(*run)
    estimate = json.loads(cli(*run, "--games", 10, "--dry-run").stdout)
    assert (estimate["matches"], estimate["stored"], estimate["to_play"]) == (10, 2, 8)
    assert estimate["seconds"] > 0
    (listed,) = json.loads(cli("tournament", "list", "--format", "json").stdout)
    assert (listed["status"], listed["played"], listed["planned"]) == ("finished", 2, 2)
    shown = cli("tournament", "show", "tic_tac_toe").stdout
    assert "lucky.py" in shown and "2/2" in shown
    assert max(map(len, shown.splitlines())) <= 80


def test_rebuilding_restores_ratings_from_the_matches(cli, tmp_path):
    (tmp_path / "lucky.py").write_text(LUCKY)
    before = cli(*RUN, "--agent", "lucky.py", "--agent", "random", "--format", "json").stdout
    with closing(sqlite3.connect(tmp_path / "arena.db")) as connection, connection:
        connection.execute("UPDATE ratings SET mu = 0")
    cli("ratings", "rebuild")
    assert cli("leaderboard", "--format", "json").stdout == before


def test_quick_commands_import_nothing_heavy(cli, tmp_path):
    (tmp_path / "lucky.py").write_text(LUCKY)
    cli(*RUN, "--agent", "lucky.py", "--agent", "random")
    for arguments in (["--help"], ["leaderboard"]):
        command = [sys.executable, "-X", "importtime", "-m", "arena", *arguments]
        log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        imported = {line.rpartition("|")[2].strip() for line in log.stderr.splitlines()}
        assert "typer" in imported
        assert imported.isdisjoint({"tensorflow", "numba", "numpy", "scipy", "alembic"})


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /dev/full")
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_to_a_full_disk_is_one_message(monkeypatch, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "arena", "--version"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.stderr == "error: cannot write the output: the disk is full\n"
    assert done.returncode == 4


def test_an_agent_that_stays_unavailable_leaves_the_run_unfinished(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(RETRY_VARIABLE, "0.01")
    Path("lucky.py").write_text(LUCKY)
    Path("away.py").write_text("import arena\ndef act(turn): raise arena.Unavailable('no server')")
    keys = 'game = "tic_tac_toe"\ngames = 2\nisolation = "inline"\nagents = ["*.py", "random"]'
    Path("cup.toml").write_text(keys)
    summary = arena.run_tournament("cup.toml", workers=1)
    assert (summary.finished, summary.played) == (False, 2)
    assert "no server" in summary.unavailable
    done = cli("tournament", "run", "cup.toml", "--workers", 1, status=4)
    assert "lucky" in done.stdout
    assert "unfinished" in done.stderr
    assert "no server" in done.stderr.splitlines()[-1]
