import json
import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from distributed import Client

import arena
from arena.store.db.database import Database
from arena.store.log.read import Selection, stream_matches
from tests.clusters import is_running, start_cluster, wait_until
from tests.game_files import PERFECT, write_nim

pytestmark = pytest.mark.service

MODEL = Path(__file__).parents[3] / "tournaments/ladder"
LUCKY = "def act(turn):\n    return turn.rng.choice(turn.legal_actions)\n"
PACED = """
import time
from pathlib import Path
def act(turn):
    time.sleep(0.01)
    while Path({gate!r}).exists():
        Path({gate!r} + "-" + Path(__file__).parts[-4]).touch()
        time.sleep(0.1)
    return turn.rng.choice(turn.legal_actions)
"""


@pytest.fixture(scope="module")
def cluster():
    with start_cluster() as cluster:
        cluster.add_worker(threads=2, nanny=True)
        yield cluster


@pytest.fixture(autouse=True)
def _in_a_folder_of_bots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bots").mkdir()
    for name in "abcd":
        (tmp_path / f"bots/{name}.py").write_text(LUCKY)


def stored(db):
    with Database(db) as database, database.reading() as connection:
        return list(stream_matches(connection, Selection()))


def count(db):
    with suppress(arena.InputError):  # There is no database yet.
        return len(stored(db))
    return 0


def outcome(db):
    """All that must repeat: everything but the timings."""
    matches = [(m.id, m.entrants, m.moves, m.returns, m.termination) for m in stored(db)]
    ratings = [(r.agent, r.games, r.mu, r.sigma, round(r.elo, 6)) for r in arena.leaderboard(db)]
    return sorted(matches), ratings


@contextmanager
def coordinator(*arguments):
    """The command in the background, with its progress in the file `log`."""
    with Path("log").open("w") as log:
        command = [sys.executable, "-m", "arena", "tournament", "run", *arguments]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.mark.parametrize("schedule", ["round_robin", "gauntlet", "swiss", "knockout", "adaptive"])
def test_every_schedule_plays_as_it_does_on_one_machine(cluster, schedule):
    agents = ["bots/*", {"use": "random", "baseline": True}]
    config = {"game": "tic_tac_toe", "agents": agents, "games": 4, "seed": 1}
    config |= {"schedule": schedule, "isolation": "inline"}
    summary = arena.run_tournament(config, "dask.db", scheduler=cluster.address)
    arena.run_tournament(config, "local.db", workers=1)
    assert summary.finished and summary.played >= 16
    assert outcome("dask.db") == outcome("local.db")


def test_a_comparison_reaches_the_same_verdict(cluster, cli):
    command = "compare", "alphabeta(depth=2)", "bots/a.py", "--game=tic_tac_toe", "--seed=1"
    command += "--format=json", "--elo1=100"
    there = cli(*command, "--db=dask.db", "--scheduler", cluster.address)
    assert json.loads(there.stdout) == json.loads(cli(*command, "--workers=1").stdout)
    assert "Traceback" not in there.stderr and "warning" not in there.stderr


@pytest.mark.system
def test_files_travel_once_and_limits_and_the_sandbox_hold(cluster, tmp_path):
    # Only the coordinator sees anything at `view`, which is both its folder and its TMPDIR.
    real, view = tmp_path / "real", tmp_path / "view"
    for folder in (real / "reader", view):
        folder.mkdir(parents=True)
    shutil.copytree(MODEL / "1", real / "model" / "1")
    (real / "reader/notes.txt").write_text("own")
    (real / "book.txt").write_text("book")
    (real / "reader/agent.py").write_text(
        "import os\nfrom pathlib import Path\n"
        "def act(turn, book: Path):\n"
        "    if len(turn.history) < 2:\n"
        f"        seen = os.path.exists({str(real)!r})\n"
        "        print(Path('notes.txt').read_text(), Path(book).read_text(), seen, os.getcwd())\n"
        "    return turn.legal_actions[0]\n"
    )
    (real / "hog.py").write_text("def act(turn):\n    hoard = b'x' * 2**30\n    while 1: pass\n")
    (real / "hang.py").write_text("import time\ndef act(turn):\n    time.sleep(1000)\n")
    (real / "cup.toml").write_text(
        'game = "kalah"\ngames = 2\nisolation = "sandbox"\nschedule = "gauntlet"\n'
        "limits = { move_seconds = 8, memory_mb = 300 }\n"
        'agents = [{ use = "reader/(book=book.txt)", baseline = true }, '
        '"model/", "hog.py", "hang.py"]\n'
    )
    apart = ["bwrap", "--dev-bind", "/", "/", "--bind", real, view, "--chdir", view]
    command = [sys.executable, "-m", "arena", "tournament", "run", "cup.toml"]
    command += ["--scheduler", cluster.address]
    subprocess.run([*apart, *command], check=True, env=os.environ | {"TMPDIR": str(view)})

    endings, printed = defaultdict(list), set()
    for match in stored(real / "arena.db"):
        reader = match.agents.index("reader")
        endings[match.agents[1 - reader]].append((match.termination, reader in match.at_fault))
        printed |= set(match.play.logs[reader].splitlines() if match.play.logs else ())
    assert endings == {
        "model/": [("normal", False)] * 2,
        "hog": [("memory", False)] * 2,
        "hang": [("timeout", False)] * 2,
    }
    (line,) = printed  # Both of the worker's threads read the one copy.
    assert line.startswith(f"own book False {cluster.workers[0].folder}/")
    wait_until(lambda: not cluster.workers[0].shipped())


def test_a_worker_that_lacks_a_plugin_is_named(cluster, tmp_path, cli):
    (tmp_path / "lab-1.dist-info").mkdir()
    (tmp_path / "lab-1.dist-info/METADATA").write_text("Name: lab\nVersion: 1\n")
    (tmp_path / "lab-1.dist-info/entry_points.txt").write_text("[arena]\nbots = lab\n")
    (tmp_path / "lab.py").write_text(
        "import arena\nclass Timid(arena.Agent): ...\n"
        "@arena.hookimpl\ndef arena_agents():\n    return {'timid': Timid}\n"
    )
    flags = "--game=kalah", "--agent=timid", "--agent=random", "--scheduler", cluster.address
    with_the_plugin = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert cli("tournament", "run", *flags, status=2, env=with_the_plugin).stderr == (
        f'error: the worker at {cluster.workers[0].address}: it has no agent "timid". '
        "Install the plugin lab:bots there.\n"
    )


def test_a_match_that_ends_every_worker_stops_the_run_and_is_nobody_s_loss(cluster, monkeypatch):
    monkeypatch.setattr("arena.workers.dask.pool.MAX_FAILURES", 2)
    Path("quits.py").write_text("import os\ndef act(turn):\n    os._exit(7)\n")
    config = {"game": "tic_tac_toe", "agents": ["quits.py", "random"], "isolation": "inline"}
    with pytest.raises(arena.ArenaError, match=r"the worker at tcp.*ended with status 7"):
        arena.run_tournament(config, "dask.db", workers=1, scheduler=cluster.address)
    assert not stored("dask.db")


def test_a_run_says_why_it_waits_for_workers_that_are_busy(cluster, monkeypatch, caplog):
    monkeypatch.setattr("arena.workers.dask.pool.BUSY_SECONDS", 1)
    config = {"game": "tic_tac_toe", "agents": ["bots/*"], "games": 2}
    with Client(cluster.address, set_as_default=False) as other:
        hogs = other.map(time.sleep, [4, 4.1])
        wait_until(lambda: sum(map(len, other.processing().values())) == len(hogs))
        assert arena.run_tournament(config, scheduler=cluster.address).finished
    assert f"busy with other tasks: {cluster.workers[0].address}" in caplog.text


def test_missing_and_unfit_workers_and_a_lost_scheduler_are_named(tmp_path, monkeypatch):
    (tmp_path / "old/arena").mkdir(parents=True)
    (tmp_path / "old/arena/__init__.py").write_text("__version__ = '0.0.1'\n")
    old = {"PYTHONPATH": str(tmp_path / "old")}
    monkeypatch.setattr("arena.workers.dask.pool.FIRST_WORKER_SECONDS", 1)

    def refusal(address):
        with pytest.raises(arena.InputError) as caught:
            arena.run_tournament({"game": "kalah", "agents": ["bots/*"]}, scheduler=address)
        return str(caught.value)

    with start_cluster() as cluster:
        assert f"scheduler at {cluster.address} has no workers" in refusal(cluster.address)
        unfit = cluster.add_worker(environment=old)
        assert f"the worker at {unfit.address}: it has Arena 0.0.1" in refusal(cluster.address)
        assert "that is a Dask worker" in refusal(unfit.address)
        cluster.kill(unfit)

        # One that joins a run in progress costs it nothing.
        Path("idle.py").write_text(
            "import time\n" + LUCKY.replace("return", "time.sleep(1); return")
        )
        fit = cluster.add_worker()
        flags = "--game=kalah", "--agent=idle.py", "--agent=random", "--games=1000"
        with coordinator(*flags, "--scheduler", cluster.address) as run:
            wait_until(Path("arena.db").exists)
            unfit = cluster.add_worker(environment=old)
            wait_until(lambda: f"warning: the worker at {unfit.address}" in Path("log").read_text())
            cluster.kill(fit)
            wait_until(lambda: "no workers that can play" in Path("log").read_text())
            playing = wait_until(cluster.add_worker().arena_processes)
            assert run.poll() is None
            cluster.scheduler.kill()
            assert run.wait(120) == 4
        assert f"error: lost the scheduler at {cluster.address}" in Path("log").read_text()
        assert "Traceback" not in Path("log").read_text()
        wait_until(lambda: not any(map(is_running, playing)))


def test_killing_a_worker_and_the_coordinator_changes_no_match_and_no_rating(tmp_path, postgres):
    # While the gate is shut, agents hang in mid-move, and leave a mark for their worker.
    gate = tmp_path / "gate"
    for name in "abcd":
        Path(f"bots/{name}.py").write_text(PACED.format(gate=str(gate)))
    Path("cup.toml").write_text(
        'game = "tic_tac_toe"\nagents = ["bots/*"]\ngames = 30\nseed = 1\n'
        "openings = { random_plies = 2 }\nlimits = { move_seconds = inf }\n"
    )

    def await_hanging(workers):
        wait_until(lambda: len(list(tmp_path.glob("gate-*"))) == workers)

    with start_cluster(workers=2) as cluster:
        command = "cup.toml", "--db", postgres, "--scheduler", cluster.address
        with coordinator(*command):
            wait_until(lambda: count(postgres))
            gate.touch()
            await_hanging(workers=2)
            doomed = cluster.workers[0].arena_processes()
            cluster.kill(cluster.workers[0])
            wait_until(lambda: not any(map(is_running, doomed)))
            cluster.add_worker()
            await_hanging(workers=3)
            orphans = [each for worker in cluster.workers for each in worker.arena_processes()]
        assert len(doomed) >= 3 and len(orphans) >= 6  # On each: a worker, a keeper and agents.
        wait_until(lambda: not any(map(is_running, orphans)))
        wait_until(lambda: not any(worker.shipped() for worker in cluster.workers))
        assert 0 < count(postgres) < 180

        # The second coordinator loses a worker in mid-match too, and must finish without it.
        for mark in tmp_path.glob("gate-*"):
            mark.unlink()
        with coordinator(*command) as run:
            await_hanging(workers=2)
            cluster.kill(cluster.workers[0])
            gate.unlink()
            assert run.wait(180) == 0, Path("log").read_text()
    arena.run_tournament("cup.toml", "local.db", workers=2)
    assert len(stored("local.db")) == 180
    assert outcome(postgres) == outcome("local.db")


@pytest.mark.parametrize("isolation", ["inline", "process"])
def test_a_game_from_a_file_is_sent_to_the_workers(cluster, tmp_path, isolation):
    write_nim(tmp_path / "games")
    (tmp_path / "bots/perfect.py").write_text(PERFECT)
    agents = ["bots/perfect.py", "random"]
    config = {"game": "games/nim.py", "agents": agents, "seed": 1, "isolation": isolation}
    arena.run_tournament(config, db="there.db", scheduler=cluster.address)
    arena.run_tournament(config, db="here.db", workers=1)
    there, here = ({(m.id, *m.moves) for m in stored(db)} for db in ("there.db", "here.db"))
    assert there == here
    assert len(there) == 20
    assert not any(match.at_fault for match in stored("there.db"))
