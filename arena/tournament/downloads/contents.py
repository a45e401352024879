"""The files and folders at the top of a download, whether or not it has been unpacked."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from arena.core.errors import InputError
from arena.core.snapshots import Files, is_ignored, list_folder
from arena.hosting.packaging.unzip import Allowance, extract, member_name, reading_zip


@dataclass(frozen=True)
class OnDisk:
    name: str
    path: Path

    @property
    def is_folder(self) -> bool:
        return self.path.is_dir() and not self.path.is_symlink()

    def children(self) -> list["Item"]:
        try:
            paths = sorted(self.path.iterdir())
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from error
        return [OnDisk(path.name, path) for path in paths if not _is_clutter(path.name)]

    def files(self, stage: Path, allowance: Allowance) -> Files:
        """A folder's files, or a file under its own name."""
        if self.path.is_symlink() or not (self.is_folder or self.path.is_file()):
            raise InputError(f"{self.name} is a link or a device. Put a copy in its place.")
        files = list_folder(self.path) if self.is_folder else {self.name: self.path}
        allowance.spend(len(files), sum(file.stat().st_size for file in files.values()), self.name)
        return files


@dataclass(frozen=True)
class InZip:
    name: str
    zipped: ZipFile
    members: Mapping[str, ZipInfo]
    """By their names within the folder. A file is its own only member, with no name."""

    @property
    def is_folder(self) -> bool:
        return "" not in self.members

    def children(self) -> list["Item"]:
        groups: dict[str, dict[str, ZipInfo]] = defaultdict(dict)
        for name, member in self.members.items():
            top, slash, rest = name.removeprefix("./").lstrip("/").partition("/")
            if top and not _is_clutter(top):
                groups[top][rest or ("./" if slash else "")] = member
        return [InZip(name, self.zipped, members) for name, members in sorted(groups.items())]

    def files(self, stage: Path, allowance: Allowance) -> Files:
        """A folder's files, or a file under its own name, unpacked into `stage`."""
        members = self.members if self.is_folder else {self.name: self.members[""]}
        return extract(self.zipped, members, stage, allowance, self.name)


Item = OnDisk | InZip


@contextmanager
def open_download(path: Path) -> Iterator[Item]:
    """A zip or a folder. Nothing is unpacked yet, so no student's files can stop another's."""
    if path.is_dir():
        yield OnDisk(path.name, path)
        return
    if not path.is_file():
        raise InputError(f"there is no file or folder {path}")
    with reading_zip(path):
        zipped = ZipFile(path)
    with zipped:
        yield InZip(path.name, zipped, {member_name(one): one for one in zipped.infolist()})


def _is_clutter(name: str) -> bool:
    return is_ignored(name) or (name.startswith(".") and name != "..")
