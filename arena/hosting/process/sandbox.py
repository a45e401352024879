"""The bubblewrap sandbox: an empty root, into which only what an agent needs is bound."""

import hashlib
import os
import shutil
import site
import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from arena.core.errors import InputError, MachineError
from arena.core.snapshots import staging
from arena.hosting.packaging.program import Program

SCRATCH = "/tmp"
SCRATCH_MB = 64

_CACHE = "/cache"
# Not the whole of a prefix: people keep projects, and their databases, in /usr/src or beside a
# virtual environment's `bin`.
_PREFIX_PARTS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share", "conf", "pyvenv.cfg")
_SYSTEM_PREFIXES = (Path("/usr"), Path("/usr/local"))
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/lib", "/lib32", "/lib64")
_CONFIGURATION = ("alternatives", "java*", "ld.so.cache", "localtime")
_ENVIRONMENT = {
    "HOME": SCRATCH,
    "LANG": "C.UTF-8",
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "TMPDIR": SCRATCH,
}
_MAX_LINKS = 16
_ADVICE = 'or choose isolation = "process", which protects less.'


def require_sandbox() -> None:
    """Raise `InputError` unless a sandbox really starts on this machine."""
    try:
        command = [*_base_command(), "--", "/bin/sh", "-c", ":"]
    except MachineError as error:
        raise InputError(str(error)) from error
    trial = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if trial.returncode:
        raise InputError(
            f"bubblewrap cannot make a sandbox here ({trial.stderr.strip()}). It needs version 0.7 "
            "or newer, and unprivileged user namespaces, which Ubuntu 24.04 and later restrict. "
            "There, give bwrap an AppArmor profile that allows them, or run `sudo sysctl -w "
            "kernel.apparmor_restrict_unprivileged_userns=0` to allow them to every program. "
            f"Allow them, {_ADVICE}"
        )


def wrap(
    command: list[str],
    program: Program,
    packages: Collection[Path],
    settings: Mapping[str, str],
    writable: Path | None = None,
) -> list[str]:
    """The command that runs `command` with only this program's files in sight."""
    visible = [*_installation(Path(command[0])), *packages, *program.snapshots]
    if program.runtime:
        visible += _installation(program.runtime)
    if not program.python:
        visible += [*_parts(Path(sys.base_prefix)), *_user_packages()]
    arguments = _base_command()
    for path in dict.fromkeys(visible):
        arguments += ["--ro-bind", str(path), str(path)]
    if writable:  # Where a build leaves its result.
        arguments += ["--bind", str(writable), str(writable)]
    for part, copy in program.untracked:  # Where the engine's command says that they are.
        arguments += ["--ro-bind", str(copy), os.path.normpath(Path(SCRATCH, part))]
    # Numba ignores a cache that it cannot write to.
    environment = {**_ENVIRONMENT, **settings, "NUMBA_CACHE_DIR": f"{SCRATCH}/numba"}
    if program.cache:
        if not program.cache.is_dir():
            _start_cache(program.cache, packages)
        arguments += ["--bind", str(program.cache), _CACHE]
        environment["NUMBA_CACHE_DIR"] = _CACHE
    if not program.python and (user_packages := _user_packages()):
        environment["PYTHONPATH"] = str(user_packages[0])
    for name, value in environment.items():
        arguments += ["--setenv", name, value]
    return [*arguments, "--remount-ro", "/", "--chdir", SCRATCH, "--", *command]


def _start_cache(cache: Path, packages: Collection[Path]) -> None:
    """Make a Numba cache of links to what is already compiled, which saves every run a wait."""
    with staging(cache.parent) as stage:
        (links := stage / "links").mkdir()
        for package in packages:
            for compiled in package.glob("**/__pycache__/*.nb[ci]"):
                # Numba's own naming. If it changes, the code is merely compiled again.
                source = compiled.parent.parent
                folder = links / f"{source.name}_{hashlib.sha1(bytes(source)).hexdigest()}"
                folder.mkdir(exist_ok=True)
                (folder / compiled.name).symlink_to(compiled)
        with suppress(OSError):  # Another worker got there first.
            links.rename(cache)


def _base_command() -> list[str]:
    """The start of every sandbox's command: new namespaces, and the system's programs."""
    if not (bubblewrap := shutil.which("bwrap")):
        raise MachineError(
            'isolation = "sandbox" needs bubblewrap, which runs on Linux and is not installed. '
            f"Install it (apt install bubblewrap), {_ADVICE}"
        )
    # No --new-session: the fork server has no terminal, and it would hide the agent from SIGSTOP.
    arguments = [bubblewrap, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    arguments += ["--clearenv", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
    for scratch in (SCRATCH, "/dev/shm"):
        arguments += ["--size", str(SCRATCH_MB * 2**20), "--tmpfs", scratch]
    arguments += ["--remount-ro", "/dev"]
    system = [part for prefix in _SYSTEM_PREFIXES for part in _parts(prefix)]
    system += [path for pattern in _CONFIGURATION for path in Path("/etc").glob(pattern)]
    for path in (*system, *map(Path, _SYSTEM_FOLDERS)):
        if path.is_symlink() and str(path) in _SYSTEM_FOLDERS:
            arguments += ["--symlink", str(path.readlink()), str(path)]
        else:
            arguments += ["--ro-bind-try", str(path), str(path)]
    return arguments


def _installation(executable: Path) -> Iterator[Path]:
    """What an installed program needs, at each of the links that lead to it."""
    for _ in range(_MAX_LINKS):
        prefix = executable.parent.parent
        if executable.parts[1] not in ("bin", "etc") and prefix not in _SYSTEM_PREFIXES:
            yield from _parts(prefix) if executable.parent.name == "bin" else [executable]
        if not executable.is_symlink():
            break
        executable = Path(os.path.normpath(executable.parent / executable.readlink()))
    if (settings := prefix / "pyvenv.cfg").is_file():  # Its Python is a copy, not a link.
        for line in settings.read_text().splitlines():
            key, _, home = map(str.strip, line.partition("="))
            if key == "home":
                yield from _parts(Path(home).parent)


def _parts(prefix: Path) -> list[Path]:
    # A personal prefix keeps documents and keys in `share`.
    personal = prefix in (Path.home(), Path.home() / ".local")
    names = ("bin", "lib") if personal else _PREFIX_PARTS
    return [prefix / name for name in names if (prefix / name).exists()]


def _user_packages() -> list[Path]:
    """Where `pip install --user` put this Python's libraries, if it did."""
    folder = site.getusersitepackages()
    return [Path(folder)] if folder in sys.path else []
