import os
import subprocess
import sys

import pytest

from arena.transfer.importer import ImportOptions, import_files


@pytest.mark.parametrize("rows", [1, 500], ids=["at_the_last_flush", "in_mid_output"])
def test_a_closed_pipe_ends_a_command_quietly_as_sigpipe_would(tmp_path, rows):
    (tmp_path / "club.csv").write_text("winner,loser\n" + "ada,bo\n" * rows)
    import_files([tmp_path / "club.csv"], tmp_path / "arena.db", ImportOptions())
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as closed:
        done = subprocess.run(
            [sys.executable, "-m", "arena", "matches", "list", "--format", "json"],
            cwd=tmp_path,
            env=os.environ | {"PYTHONUNBUFFERED": ""},
            stdout=closed,
            stderr=subprocess.PIPE,
        )
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(
    "command",
    ["check {}", "import {}", "leaderboard --db {}", "tournament run {}"],
)
def test_a_path_that_is_too_long_is_bad_input(cli, command):
    assert "too long" in cli(*command.format("./" + "a" * 5000).split(), status=2).stderr


def test_a_warning_spells_out_control_characters(cli, tmp_path):
    (tmp_path / "net\x1b[2J").touch()
    done = cli("check", 'engine(command=["true", "--net=net\\u001b[2J"])', status=1)
    assert r"net\x1b[2J, so" in done.stderr and "\x1b" not in done.stderr
