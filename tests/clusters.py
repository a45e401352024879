"""A real Dask cluster on 127.0.0.1: `dask scheduler`, and `dask worker` for each worker."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

PATIENCE_SECONDS = 180
LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
# An idle Dask process otherwise spends a few percent of a core on watching itself.
QUIET = {
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "5s",
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
}


def wait_until(condition):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value


def certify(folder, name):
    """Makes a key and a certificate, and returns the variables by which Dask demands them."""
    key, certificate = folder / f"{name}.key", folder / f"{name}.pem"
    flags = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=arena"
    command = ["openssl", *flags.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    settings = {"REQUIRE_ENCRYPTION": True, "TLS__CA_FILE": certificate}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        settings |= {f"TLS__{role}__KEY": key, f"TLS__{role}__CERT": certificate}
    return {f"DASK_DISTRIBUTED__COMM__{key}": str(value) for key, value in settings.items()}


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@dataclass
class Worker:
    process: psutil.Popen
    folder: Path
    """Its working folder, which holds its scratch space and its log."""
    address: str

    def arena_processes(self):
        """The worker processes that runs have started on it, and all that are below those."""
        found = []
        for process in self.process.children(recursive=True):
            with suppress(psutil.Error):
                if "arena.workers.main" in process.cmdline():
                    found += [process, *process.children(recursive=True)]
        return found

    def shipped(self):
        """The folders in which it keeps what runs have sent it."""
        return list(self.folder.glob("**/worker-*/arena-*"))


class Cluster:
    def __init__(self, folder, environment):
        self._folder, self._environment = folder, os.environ | environment
        self._started, self.workers = [], []

    def start_scheduler(self, *flags):
        # It runs in this folder, so it has no Arena, and must need none.
        (self._folder / "arena.py").write_text("raise ImportError")
        file = self._folder / "scheduler.json"
        flags = "--port", "0", "--scheduler-file", file, *flags
        self.scheduler = self._start(self._folder, "scheduler", flags, {})
        text = self._await(self.scheduler, self._folder, file, "}")
        self.address = json.loads(text)["address"]

    def add_worker(self, threads=1, nanny=False, environment=None):
        folder = Path(tempfile.mkdtemp(prefix="machine-", dir=self._folder))
        flags = [self.address, "--nthreads", str(threads), "--local-directory", folder]
        flags.append("--nanny" if nanny else "--no-nanny")
        process = self._start(folder, "worker", flags, environment or {})
        log = self._await(process, folder, folder / "log", "Registered to")
        self.workers.append(Worker(process, folder, log.split("Start worker at:")[1].split()[0]))
        return self.workers[-1]

    def kill(self, worker):
        """As a machine's failure would, but for what Arena started, which must end by itself."""
        self.workers.remove(worker)
        worker.process.kill()
        worker.process.wait()

    def close(self):
        for process in reversed(self._started):
            with suppress(psutil.Error):
                for each in (process, *process.children()):
                    each.kill()
            process.wait()

    def _start(self, folder, command, flags, environment):
        with (folder / "log").open("w") as log:
            process = psutil.Popen(
                [sys.executable, "-m", "dask", command, *LOCAL, *flags],
                cwd=folder,
                env=self._environment | environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._started.append(process)
        return process

    def _await(self, process, folder, file, text):
        def written():
            assert process.poll() is None, (folder / "log").read_text()
            return file.exists() and text in (content := file.read_text()) and content

        return wait_until(written)


@contextmanager
def start_cluster(workers=0, environment=QUIET, scheduler_flags=()):
    with tempfile.TemporaryDirectory(prefix="dask-", ignore_cleanup_errors=True) as folder:
        cluster = Cluster(Path(folder), environment)
        try:
            cluster.start_scheduler(*scheduler_flags)
            for _ in range(workers):
                cluster.add_worker()
            yield cluster
        finally:
            cluster.close()
