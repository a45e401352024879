"""Following a page of the manual in a folder and a shell, as a reader with little time would."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx
from sqlalchemy import make_url

from arena.tournament.config import load_config
from tests.clusters import QUIET, wait_until
from tests.docs.pages import ROOT
from tests.postgres import private_server

# Budgets are cut in `sh` blocks. A `console` block shows its output, so it runs in full.
GAMES_DIVISOR = 30
"""Not a cap, since a trainer that learns from a long tournament needs some games to learn from."""
BUDGETS = {"arena train": "--steps 1000", "python agents/gym_policy/train.py": "--episodes 200"}
"""Flags for the end of each command that starts so. The last of a repeated flag counts."""
OFFLINE = {"pip install": "--no-index --no-build-isolation --prefix ~/prefix"}


class Server(NamedTuple):
    """A command that never ends. It is left running, on 127.0.0.1, until the page does."""

    ready: str
    """What it prints once it answers."""
    flags: str
    """The command's own flags come after these. Every port is swapped for a free one."""


SERVERS = {
    "arena serve": Server("Serving", "--port 8000"),
    "arena contest serve": Server("Serving", "--port 8000"),
    "arena models serve": Server("grpc://", "--port 8500"),
    "tensorboard": Server("CTRL+C", "--port 6006"),
    "dask scheduler": Server("Scheduler at", "--port 8786 --dashboard-address 127.0.0.1:0"),
    "dask worker": Server("Registered to", "--dashboard-address 127.0.0.1:0"),
}
WEB_SERVERS = ("arena serve", "tensorboard")
PORT = re.compile(r"(?:(?<=--port )|(?<=127\.0\.0\.1:))\d{4}\b")

TROUBLE = ("Traceback", "Forfeits:", "set aside ")
"""Lines that a command may print and still exit 0. A page has to show any that it expects."""
TIMEOUT_SECONDS = 900


class Reader:
    """Has a home folder with the checkout's `agents/` and `tournaments/`, and starts there."""

    def __init__(self, home, stack):
        self._home, self._stack, self._ports = home, stack, defaultdict(_free_port)
        for name in ("agents", "tournaments"):
            shutil.copytree(ROOT / name, home / name)
        # What pip installs goes under the home folder, where Python is told to look.
        site = Path(sysconfig.get_path("purelib", vars={"base": home / "prefix"}))
        site.mkdir(parents=True)
        (site / "sitecustomize.py").write_text(f"import site; site.addsitedir({str(site)!r})")
        self._environment = {
            **os.environ,
            **QUIET,
            "HOME": str(home),
            "PWD": str(home),
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PYTHONPATH": str(site),
        }

    def start_postgres(self):
        """A server of the reader's own, which every client then finds by default."""
        url = make_url(self._stack.enter_context(private_server()).url)
        self._environment |= {"PGHOST": url.host, "PGPORT": str(url.port)}
        self._environment |= {"PGUSER": url.username, "PGPASSWORD": url.password}

    def follow(self, block):
        hosts = set(re.findall(r"://(?:\S*@)?([\w.-]+)", block.text))
        assert hosts <= {"127.0.0.1"}, f"{block.where} names another machine"
        if block.file:
            file = self._folder / block.file
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("a" if block.append else "w", encoding="utf-8") as out:
                out.write(self._localise(block.text))
        match block.language:
            case "sh" | "console":
                for command, shown in block.commands():
                    self._type(command, shown, in_full=block.language == "console")
            case "python" if block.file:
                self._run(f"python {block.file}")
            case "python":
                self._run("python -", input=self._localise(block.text))
            case "toml" if Path(block.file or "").name != "pyproject.toml":
                # A part of a tournament file is lent the keys that every file needs.
                load_config({"game": "kalah", "agents": []} | tomllib.loads(block.text))
            case "json":
                json.loads(block.text)

    @property
    def _folder(self):
        return Path(self._environment["PWD"])

    def _localise(self, text):
        return PORT.sub(lambda port: self._ports[port[0]], text)

    def _type(self, command, shown, in_full):
        for start, flags in (OFFLINE if in_full else OFFLINE | BUDGETS).items():
            if command.startswith(start):
                command += f" {flags}"
        if command.startswith("arena tournament run") and not in_full:
            command += f" --games {max(2, self._games_in(command) // GAMES_DIVISOR)}"
        server = next((start for start in SERVERS if command.startswith(start)), None)
        printed = self._serve(server, command) if server else self._run(self._localise(command))
        report = f"$ {command}\n{printed}"
        lines = [" ".join(line.split()) for line in printed.splitlines()]
        patterns = [_pattern(self._localise(line)) for line in shown if line.strip("… ")]
        for pattern in patterns:
            assert any(map(pattern.fullmatch, lines)), f"{report}\nlacks: {pattern.pattern}"
        for line in lines:
            if line.startswith(TROUBLE):
                assert any(pattern.fullmatch(line) for pattern in patterns), report

    def _games_in(self, command):
        if flag := re.search(r"--games (\d+)", command):
            return int(flag[1])
        file = re.search(r"\S+\.toml", command)
        return load_config(self._folder / file[0]).keys.games if file else 0

    def _run(self, command, input=""):
        """What the command printed. A `cd` or an `export` holds for the later ones."""
        script = f"set -eo pipefail\n{command}\nenv -0 > ~/environment"
        done = subprocess.run(
            ["bash", "-c", script], input=input, timeout=TIMEOUT_SECONDS, **self._options()
        )
        assert done.returncode == 0, f"$ {command}\n{input}\n{done.stdout}"
        variables = (self._home / "environment").read_text().split("\0")[:-1]
        self._environment = dict(variable.split("=", 1) for variable in variables)
        return done.stdout

    def _serve(self, start, command):
        own_flags = command.removeprefix(start).removesuffix("&")
        command = self._localise(f"{start} {SERVERS[start].flags} {own_flags} --host 127.0.0.1")
        with tempfile.NamedTemporaryFile(dir=self._home, suffix=".log", delete=False) as out:
            options = self._options() | {"stdout": out, "start_new_session": True}
            server = subprocess.Popen(["bash", "-c", f"exec {command}"], **options)
        self._stack.callback(_stop, server)
        log = Path(out.name)

        def is_ready():
            assert server.poll() is None, f"$ {command}\n{log.read_text()}"
            return SERVERS[start].ready in log.read_text()

        wait_until(is_ready)
        if start in WEB_SERVERS:
            address = re.search(r"http://127\.0\.0\.1:\d+", log.read_text())[0]
            httpx.get(address, trust_env=False, timeout=TIMEOUT_SECONDS).raise_for_status()
        return log.read_text()

    def _options(self):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return {"cwd": self._folder, "env": self._environment, **streams}


@contextmanager
def reading_in(home):
    with ExitStack() as stack:
        yield Reader(home, stack)


def _pattern(shown):
    """A line of output as a page shows it, where an ellipsis stands for anything."""
    return re.compile(".*".join(map(re.escape, " ".join(shown.split()).split("…"))))


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


def _stop(server):
    if server.returncode is None:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
