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
