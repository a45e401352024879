"""Running a submission's build command once, within limits, and keeping what it made."""

import hashlib
import json
import logging
import os
import re
import select
import shutil
import sys
import time
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import arena
from arena.core.errors import InputError
from arena.core.snapshots import MAX_FILES, list_folder, staging, take_snapshot
from arena.core.text import storable
from arena.hosting.packaging.program import Program
from arena.hosting.packaging.rules import Rules
from arena.hosting.process import sandbox
from arena.hosting.process.environment import public_environment
from arena.hosting.process.exits import describe_exit
from arena.hosting.process.fork_server import ForkServer, Launch
from arena.hosting.process.resource_monitor import MEGABYTE, ProcessTable, ProcessTree
from arena.hosting.runtime import bootstrap

MEMORY_MB = 2048
DISK_MB = 1024
KEPT_DAYS = 30
"""A build that has not been used for this long is removed."""
MAX_OUTPUT = 16_000
"""In bytes, from the start: a compiler's first errors cause the rest."""

_POLL_SECONDS = 0.05
_HEADERS = (Path("/usr/include"), Path("/usr/local/include"))

_CAUSE = re.compile(r"(?i)error|undefined (reference|symbol)")
"""A line that names a cause. A linker's does not say "error"."""


class BuildError(InputError):
    """A submission did not build. `output` is what its build printed."""

    def __init__(self, reason: str, output: str = "") -> None:
        super().__init__(reason)
        self.output = output


def builds_folder() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("ARENA_BUILDS") or caches / "arena" / "builds").absolute()


def build(name: str, sources: Path, version: str, command: list[str], rules: Rules) -> Path:
    """The folder that the command makes of a copy of `sources`, from an earlier run if possible."""
    compiler = None if "/" in command[0] else shutil.which(command[0])
    # An upgraded compiler builds again. What was built in the open is not trusted in a sandbox.
    identity = [version, compiler, compiler and Path(compiler).stat().st_mtime_ns, rules.sandboxed]
    kept = builds_folder() / hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]
    if built := next(kept.glob("[!.]*"), None):
        with suppress(OSError):
            os.utime(kept)
        return built
    logging.getLogger("arena").info("building %s", name)
    _remove_unused(kept.parent)
    with staging(kept.parent) as stage:
        work = stage / "work"
        shutil.copytree(sources, work)
        for file in list_folder(work).values():
            file.chmod(file.stat().st_mode | 0o200)
        _run(_launch(command, compiler, stage, rules), stage, command, rules.build_seconds)
        if work.is_symlink():
            raise BuildError("the build replaced its own folder with a link")
        try:
            files = list_folder(work)
        except InputError as error:
            raise BuildError(f"after the build, {error}".replace(f"{stage}/", "")) from error
        if sum(file.stat().st_size for file in files.values()) > DISK_MB * MEGABYTE:
            raise BuildError(f"the build wrote more than the limit of {DISK_MB} MB")
        return take_snapshot(files, kept).folder


def _launch(command: list[str], compiler: str | None, stage: Path, rules: Rules) -> Launch:
    (scratch := stage / "tmp").mkdir()
    settings = {"TMPDIR": str(scratch)}
    runtime = Path(compiler).absolute() if compiler else None
    line = ["/bin/sh", "-c", 'cd "$0" && exec "$@"', str(stage / "work")]
    line += [str(runtime or command[0]), *command[1:]]
    if not rules.sandboxed:
        return Launch(line, public_environment() | settings)
    sandbox.require_sandbox()  # With a cluster, nothing else has asked it of this machine.
    headers = [*_HEADERS, *([runtime.parent.parent / "include"] if runtime else [])]
    visible = [folder for folder in headers if folder.is_dir()]
    program = Program("build", "", "", runtime=runtime)
    return Launch(sandbox.wrap(line, program, visible, settings, writable=stage))


def _run(launch: Launch, stage: Path, command: list[str], seconds: float) -> None:
    """Raise `BuildError` unless the command succeeds. Nothing that it starts outlives it."""
    packages = json.dumps({"arena": str(Path(arena.__file__).parent.parent)})
    with ExitStack() as stack:
        server = ForkServer([sys.executable, bootstrap.__file__, packages], public_environment())
        stack.callback(server.close)
        reader, writer = os.pipe()
        unused = os.open(os.devnull, os.O_RDWR)
        for descriptor in (reader, writer, unused):
            stack.callback(os.close, descriptor)
        pid = server.spawn(launch, unused, unused, writer)
        problem, printed = _watch(ProcessTree(pid, ProcessTable()), reader, stage, seconds)
        status = server.end(pid)
    if problem or status:
        output = storable(printed.decode(errors="replace")).replace(f"{stage}/work/", "")
        lines = [line.strip() for line in output.splitlines() if line.strip()]
        first = next(filter(_CAUSE.search, lines), lines[-1] if lines else "")
        problem = problem or f"failed: {first[:300] or f'{command[0]} {describe_exit(status)}'}"
        raise BuildError(f"the build {problem}", f"$ {' '.join(command)}\n{output}")


def _watch(tree: ProcessTree, pipe: int, stage: Path, seconds: float) -> tuple[str | None, bytes]:
    """Wait for a build to end or to pass a limit. Returns which limit, and what it printed."""
    deadline, next_check, printed = time.monotonic() + seconds, 0.0, b""
    while True:
        has_ended = tree.has_died()
        if select.select([pipe], [], [], 0 if has_ended else _POLL_SECONDS)[0]:
            printed = (printed + os.read(pipe, 2**16))[:MAX_OUTPUT]
        if has_ended:
            return None, printed
        if (now := time.monotonic()) > deadline:
            return f"took longer than the limit of {seconds:g} s", printed
        if now > next_check:
            tree.refresh(recount=True)
            if tree.peak_bytes(MEMORY_MB * MEGABYTE) > MEMORY_MB * MEGABYTE:
                return f"used more than the limit of {MEMORY_MB} MB of memory", printed
            if _is_too_large(stage):
                return f"wrote more than the limit of {DISK_MB} MB or {MAX_FILES:,} files", printed
            next_check = time.monotonic() + _POLL_SECONDS


def _is_too_large(stage: Path) -> bool:
    size, count = 0, 0
    for folder, folders, files in os.walk(stage):
        if (count := count + len(folders) + len(files)) > MAX_FILES:
            return True
        for name in files:
            with suppress(OSError):  # The build has removed it since.
                size += Path(folder, name).lstat().st_size
    return size > DISK_MB * MEGABYTE


@cache
def _remove_unused(builds: Path) -> None:
    for kept in (*builds.glob("[0-9a-f]" * 32), *builds.glob(".staging-*")):
        with suppress(OSError):
            if time.time() - kept.stat().st_mtime > KEPT_DAYS * 86_400:
                shutil.rmtree(kept)
