import io
import os
from pathlib import Path

import pytest

from arena.core.errors import InputError, MachineError
from arena.core.registry import load_game
from arena.core.snapshots import list_folder, take_snapshot
from arena.core.specs import parse_spec
from arena.hosting.packaging.prepare import prepare
from arena.workers.dask import upload
from arena.workers.dask.requirements import Requirement, check, needs_and_snapshots


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root): (path.read_bytes(), path.stat().st_mode) for path in files}


@pytest.fixture
def snapshots(tmp_path):
    bot = tmp_path / "bot"
    (bot / "déjà vu").mkdir(parents=True)
    (bot / "déjà vu" / ("long" * 50)).write_bytes(os.urandom(5000))
    (bot / "empty").touch()
    (bot / "run").write_bytes(b"#!/bin/sh\r\n")
    (bot / "run").chmod(0o755)
    return [take_snapshot(files, tmp_path / "here").folder for files in (list_folder(bot), {})]


def test_snapshots_arrive_byte_for_byte_under_their_names(tmp_path, snapshots, monkeypatch):
    monkeypatch.setattr(upload, "CHUNK_BYTES", 1000)
    chunks = list(upload.pack(snapshots * 3))
    assert 5 < len(chunks) < 10  # The 5,000 random bytes are there once.
    upload.unpack(io.BytesIO(b"".join(chunks)), tmp_path / "there")
    assert contents(tmp_path / "there") == contents(tmp_path / "here")
    assert {path.name for path in (tmp_path / "there").iterdir()} == {s.name for s in snapshots}


def test_files_that_do_not_match_their_hash_are_refused(tmp_path, snapshots):
    (snapshots[0] / "extra").touch()
    with pytest.raises(MachineError, match="do not match their hash"):
        upload.unpack(io.BytesIO(b"".join(upload.pack(snapshots))), tmp_path / "there")


def test_only_paths_into_the_snapshots_move():
    value = {"model": Path("/here/ab/m"), "command": ["/usr/bin/java", "/here/ab/x", "/hereafter"]}
    assert upload.attach(upload.detach(value, [Path("/here/ab")]), Path("/there")) == {
        "model": Path("/there/ab/m"),
        "command": ["/usr/bin/java", "/there/ab/x", "/hereafter"],
    }


def test_a_submission_needs_the_libraries_that_it_and_its_modules_import_unguarded(tmp_path):
    (tmp_path / "rich.py").write_text("def think():\n    import psutil\n")
    (tmp_path / "bot.py").write_text(
        "import os, rich, scipy.stats\nfrom numpy import inf\n"
        "try:\n    import numba\nexcept ImportError:\n    pass\ndef act(turn): ...\n"
    )
    program = prepare(parse_spec("bot.py"), tmp_path, tmp_path / "snapshots")
    needs, _ = needs_and_snapshots(load_game("tic_tac_toe"), [program])
    assert [need.name for need in needs] == ["tic_tac_toe", "numpy", "psutil", "scipy"]


@pytest.mark.parametrize(
    ("need", "message"),
    [
        (
            Requirement("game", "othello(size=6)", "lab:games"),
            'no game "othello". Install the plugin lab:games',
        ),
        (
            Requirement("game", "kalah", "arena", "old"),
            'of the game "kalah", and this machine has old',
        ),
        (
            Requirement("agent", "random", "arena", "old"),
            'of the agent "random", and this machine has old',
        ),
        (
            Requirement("module", "no_such_library", "ada"),
            "no module no_such_library, which ada needs",
        ),
        (
            Requirement("program", "/opt/none/java", "ada"),
            "no program /opt/none/java, which ada needs",
        ),
    ],
)
def test_a_machine_says_what_it_lacks(need, message):
    with pytest.raises(InputError, match=message):
        check(need)
