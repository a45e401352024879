"""Unpacking a zip that a stranger made."""

import errno
import lzma
import shutil
import stat
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from tempfile import mkdtemp
from zipfile import BadZipFile, ZipFile, ZipInfo

from arena.core.errors import InputError
from arena.core.snapshots import MAX_FILES, Files, is_ignored

MAX_UNPACKED_MB = 256
MAX_PATH_BYTES = 1000
MAX_NAME_BYTES = 255
MAX_DEPTH = 50

_UTF8_NAME_FLAG = 0x800
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_UNREADABLE = (BadZipFile, EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error)


@dataclass
class Allowance:
    """What one submission has used of the limits, which the zips inside it share."""

    files: int = 0
    size: int = 0

    def spend(self, files: int, size: int, shown: object) -> None:
        self.files += files
        self.size += size
        if self.files > MAX_FILES:
            raise InputError(f"{shown} holds more than the limit of {MAX_FILES:,} files")
        if (megabytes := self.size / 2**20) > MAX_UNPACKED_MB:
            raise InputError(
                f"{shown} unpacks to {megabytes:,.0f} MB, past the limit of {MAX_UNPACKED_MB} MB. "
                "If you trust it, unpack it yourself and enter the folder."
            )


def unpack(archive: Path, stage: Path, allowance: Allowance, shown: object) -> Files:
    """Unpack a zip into a new folder in `stage`. `shown` is what an error calls it."""
    with reading_zip(shown), ZipFile(archive) as zipped:
        members = {member_name(member): member for member in zipped.infolist()}
        return extract(zipped, members, stage, allowance, shown)


def extract(
    zipped: ZipFile,
    members: Mapping[str, ZipInfo],
    stage: Path,
    allowance: Allowance,
    shown: object,
) -> Files:
    """Write these members under these names. All are checked before anything is written."""
    wanted = {}
    environments = tuple(n.removesuffix("pyvenv.cfg") for n in members if n.endswith("/pyvenv.cfg"))
    for name, member in members.items():
        path = check_name(name, shown)
        if name.endswith("/") or name.startswith(environments) or any(map(is_ignored, path.parts)):
            continue
        if stat.S_ISLNK(_mode(member)):
            raise InputError(f'{shown}: "{name}" is a link. Put a copy in its place.')
        wanted[str(path)] = member
    allowance.spend(len(wanted), sum(member.file_size for member in wanted.values()), shown)
    with reading_zip(shown):
        folder = Path(mkdtemp(dir=stage))
        for name, member in wanted.items():
            (file := folder / name).parent.mkdir(parents=True, exist_ok=True)
            # `zipfile` reads no further than a member's stated size, so that cannot lie.
            with zipped.open(member) as source, file.open("wb") as target:
                shutil.copyfileobj(source, target)
            file.chmod(0o755 if _mode(member) & stat.S_IXUSR else 0o644)
    return {name: folder / name for name in sorted(wanted)}


def check_name(name: str, shown: object) -> PurePosixPath:
    """A file's name within a submission as a path, if it can be written inside a folder."""
    path, size = PurePosixPath(name), len(name.encode(errors="replace"))
    if path.is_absolute() or PureWindowsPath(name).drive or ".." in path.parts:
        raise InputError(
            f'{shown}: the path "{name:.200}" leaves the folder. Zip the folder itself.'
        )
    longest = max((len(part.encode(errors="replace")) for part in path.parts), default=0)
    if size > MAX_PATH_BYTES or longest > MAX_NAME_BYTES or len(path.parts) > MAX_DEPTH:
        raise InputError(f'{shown}: the path "{name:.60}..." is too long. Shorten it.')
    if not path.parts and not name.endswith("/"):
        raise InputError(f"{shown} holds a file with no name. Name it.")
    return path


@contextmanager
def reading_zip(shown: object) -> Iterator[None]:
    """Report a zip that cannot be read as bad input."""
    try:
        yield
    except InputError:
        raise
    except _UNREADABLE as error:
        if isinstance(error, OSError) and error.errno in _DISK_FULL:
            raise
        reason = getattr(error, "strerror", None) or error
        if "password" in str(error):
            reason = "it needs a password"
        raise InputError(f"cannot unpack {shown}: {reason}. Make the zip again.") from error


def member_name(member: ZipInfo) -> str:
    name = member.filename.replace("\\", "/")  # As older Windows tools write them.
    if member.flag_bits & _UTF8_NAME_FLAG:
        return name
    try:  # macOS writes UTF-8 names without the flag that says so.
        return name.encode("cp437").decode()
    except UnicodeError:
        return name


def _mode(member: ZipInfo) -> int:
    return member.external_attr >> 16
