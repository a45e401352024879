"""A coordinator, a scheduler, two workers and PostgreSQL, each on a host of its own, with TLS."""

import json
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from tests import postgres
from tests.clusters import QUIET, certify, wait_until
from tests.networks import SUBNET, private_network

pytestmark = pytest.mark.service

WORKERS = ("one", "two")
ARENA = [sys.executable, "-m", "arena"]
CUP = 'game = "tic_tac_toe"\ngames = 30\nseed = 1\nagents = ["bots/*"]\n'
BOT = """
import os, time
from pathlib import Path
def act(turn):
    if (signals := Path({signals!r})).exists():
        assert not Path({cup!r}).exists()
        (signals / os.readlink("/proc/self/ns/net")).touch()
        time.sleep(0.05 if (signals / "slowly").exists() else 0)
    return turn.rng.choice(turn.legal_actions)
"""


@pytest.fixture
def network():
    with private_network("coordinator", "scheduler", "database", *WORKERS) as network:
        yield network


@pytest.fixture
def database(network):
    """The URL of a server that takes only TLS."""
    with tempfile.TemporaryDirectory(prefix="arena-postgres-", ignore_cleanup_errors=True) as name:
        folder, address = Path(name), network.addresses["database"]
        server = postgres.Server(folder)
        certify(folder, "server")
        for file in ("server.key", "server.pem"):
            shutil.chown(folder / file, postgres.OWNER)
        (folder / "data/pg_hba.conf").write_text(f"hostssl all all {SUBNET}.0/24 scram-sha-256\n")
        command = ["--setuid", pwd.getpwnam(postgres.OWNER).pw_uid, *server.command(address), "-l"]
        command += [f"--ssl_key_file={folder}/server.key", f"--ssl_cert_file={folder}/server.pem"]
        process = network.start("database", command, folder / "log", cwd=folder)
        wait_until(lambda: "ready to accept" in (folder / "log").read_text() or process.poll())
        yield server.url.replace("127.0.0.1", address)
        process.send_signal(signal.SIGQUIT)
        process.wait()


def test_cut_links_change_no_match_and_no_rating(network, database, tmp_path, cli):
    (home := tmp_path / "home").mkdir()
    (home / "bots").mkdir()
    (home / "cup.toml").write_text(CUP)
    signals = tmp_path / "signals"
    for name in "abcd":
        (home / f"bots/{name}.py").write_text(
            BOT.format(signals=str(signals), cup=str(home / "cup.toml"))
        )
    cli("tournament", "run", "cup.toml", "--db=local.db", cwd=home)
    signals.mkdir()
    (signals / "slowly").touch()

    settings = os.environ | QUIET | certify(tmp_path, "dask")
    settings["DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL"] = "6s"

    def dask(host, *arguments):
        (folder := tmp_path / host).mkdir()
        blind = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", home, sys.executable, "-m", "dask"]
        own = ["--host", network.addresses[host], "--dashboard-address", "127.0.0.1:0"]
        command = [*blind, *arguments, *own, "--no-dashboard"]
        network.start(host, command, folder / "log", cwd=folder, env=settings)
        return (folder / "log").read_text

    address = f"tls://{network.addresses['scheduler']}:8786"
    scheduler_log = dask("scheduler", "scheduler", "--protocol=tls", "--port=8786")
    for host in WORKERS:
        dask(host, "worker", address, "--nthreads=1", "--local-directory=.")
    wait_until(lambda: scheduler_log().count("Register worker") == 2)

    def remote(*arguments):
        command = [*network.on("coordinator"), *ARENA, *arguments, "--db", database]
        return subprocess.run(command, capture_output=True, text=True).stdout

    command = [*ARENA, "tournament", "run", "cup.toml", "--scheduler", address, "--db", database]
    log = tmp_path / "log"
    run = network.start("coordinator", command, log, cwd=home, env=settings | {"TMPDIR": str(home)})
    wait_until(lambda: len(list(signals.glob("net:*"))) == 2 or run.poll() is not None)
    with network.cut("database"):
        time.sleep(3)  # Longer than a worker goes without reporting.
    with network.cut("one"):
        assert run.poll() is None, log.read_text()
        wait_until(lambda: "Remove worker" in scheduler_log())
    (signals / "slowly").unlink()
    assert run.wait() == 0, log.read_text()

    def matches(printed):
        return sorted((one["id"], one["moves"], one["returns"]) for one in json.loads(printed))

    listing, board = ("matches", "list", "--format=json"), ("leaderboard", "--format=json")
    local = matches(cli(*listing, "--db=local.db", cwd=home).stdout)
    assert len(local) == 180 and matches(remote(*listing)) == local
    rows = json.loads(cli(*board, "--db=local.db", cwd=home).stdout)
    for ours, theirs in zip(rows, json.loads(remote(*board)), strict=True):
        keys = "agent", "elo", "elo_low", "mu", "sigma"
        assert [theirs[key] for key in keys] == pytest.approx([ours[key] for key in keys])
