"""Unpacking a zip that a stranger made."""

import errno
import lzma
import shutil
import stat
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath
from zipfile import BadZipFile, ZipFile, ZipInfo

from arena.core.errors import InputError
from arena.core.snapshots import MAX_FILES, is_litter

MAX_UNPACKED_MB = 256

_UTF8_NAME_FLAG = 0x800
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_UNREADABLE = (BadZipFile, EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error)


def unpack(archive: Path, folder: Path) -> None:
    """Unpack a zip into a folder. Its whole listing is checked before anything is written."""
    try:
        with ZipFile(archive) as zipped:
            for member, name in _checked_members(archive, zipped.infolist()):
                path = folder / name
                path.parent.mkdir(parents=True, exist_ok=True)
                # `zipfile` reads no further than a member's stated size, so that cannot lie.
                with zipped.open(member) as source, path.open("wb") as target:
                    shutil.copyfileobj(source, target)
                path.chmod(0o755 if _mode(member) & stat.S_IXUSR else 0o644)
    except InputError:
        raise
    except _UNREADABLE as error:
        if isinstance(error, OSError) and error.errno in _DISK_FULL:
            raise
        reason = "it needs a password" if "password" in str(error) else error
        raise InputError(f"cannot unpack {archive}: {reason}. Make the zip again.") from error


def _checked_members(archive: Path, members: list[ZipInfo]) -> list[tuple[ZipInfo, PurePosixPath]]:
    wanted = []
    for member in members:
        name = _name(member)
        path = PurePosixPath(name)
        if path.is_absolute() or PureWindowsPath(name).drive or ".." in path.parts:
            raise InputError(
                f'{archive}: the path "{name}" leaves the folder. Zip the folder itself.'
            )
        if name.endswith("/") or any(map(is_litter, path.parts)):
            continue
        if stat.S_ISLNK(_mode(member)):
            raise InputError(f'{archive}: "{name}" is a link. Put a copy in its place.')
        wanted.append((member, path))
    if len(wanted) > MAX_FILES:
        raise InputError(f"{archive} holds more than the limit of {MAX_FILES:,} files")
    if (size := sum(member.file_size for member, _ in wanted) / 2**20) > MAX_UNPACKED_MB:
        raise InputError(
            f"{archive} unpacks to {size:,.0f} MB, past the limit of {MAX_UNPACKED_MB} MB. "
            "If you trust it, unpack it yourself and enter the folder."
        )
    return wanted


def _name(member: ZipInfo) -> str:
    name = member.filename.replace("\\", "/")  # As older Windows tools write them.
    if member.flag_bits & _UTF8_NAME_FLAG:
        return name
    try:  # macOS writes UTF-8 names without the flag that says so.
        return name.encode("cp437").decode()
    except UnicodeError:
        return name


def _mode(member: ZipInfo) -> int:
    return member.external_attr >> 16
