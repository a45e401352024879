"""Sending snapshots, and the values that point into them, to a machine that shares no disk."""

import copy
import io
import os
import pickle
import shutil
import tarfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from arena.core.errors import MachineError
from arena.core.snapshots import is_ignored, staging, take_snapshot
from arena.hosting.packaging.program import Program
from arena.hosting.packaging.untracked import with_copies
from arena.workers.dask import requirements

CHUNK_BYTES = 2**23
"""Under the size at which Dask warns of a large task."""


def pack(snapshots: Collection[Path]) -> Iterator[bytes]:
    """One archive of these snapshots, in chunks."""
    try:
        with TemporaryFile() as file:
            with tarfile.open(fileobj=file, mode="w:gz", compresslevel=1) as archive:
                for snapshot in sorted(set(snapshots)):
                    archive.add(snapshot, snapshot.name, filter=_unless_litter)
            file.seek(0)
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")
    except OSError as error:
        raise MachineError(f"cannot pack the agents for the cluster: {error.strerror}") from error


def _unless_litter(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """A game runs in its snapshot, where Numba may have left a cache."""
    return None if is_ignored(Path(member.name).name) else member


def unpack(chunks: IO[bytes], root: Path) -> None:
    """Rebuild each snapshot under `root`, where its name is again the hash of its content."""
    with staging(root) as stage, tarfile.open(fileobj=chunks) as archive:
        snapshots: dict[str, dict[str, Path]] = defaultdict(dict)
        for number, member in enumerate(archive):
            address, _, name = member.name.partition("/")
            files = snapshots[address]
            if content := archive.extractfile(member):
                files[name] = stage / str(number)
                with files[name].open("wb") as file:
                    shutil.copyfileobj(content, file)
                files[name].chmod(member.mode)
        for address, files in snapshots.items():
            if take_snapshot(files, root).folder.name != address:
                raise MachineError(f"the files of {address} do not match their hash")


def detach(value: object, snapshots: Collection[Path]) -> bytes:
    """A pickle in which every path beside these snapshots, as a `Path` or as text, is relative."""
    roots = {f"{snapshot.parent}/" for snapshot in snapshots}

    class Detacher(pickle.Pickler):
        def persistent_id(self, part: Any) -> tuple[bool, tuple[bytes, ...]] | None:
            if isinstance(part, str | Path):
                for root in roots:
                    if root in str(part):  # It may follow a flag, as in `--net=PATH`.
                        return isinstance(part, Path), tuple(
                            map(os.fsencode, str(part).split(root))
                        )
            return None

        def reducer_override(self, part: Any) -> Any:
            if isinstance(part, Program) and part.untracked:
                return copy.copy, (with_copies(part),)
            return NotImplemented

    Detacher(buffer := io.BytesIO()).dump(value)
    return buffer.getvalue()


def attach(detached: bytes, root: Path) -> Any:
    """The value that `detach` was given, with its paths leading under `root`."""

    class Attacher(pickle.Unpickler):
        def persistent_load(self, reference: tuple[bool, tuple[bytes, ...]]) -> Path | str:
            is_path, pieces = reference
            text = f"{root}/".join(map(os.fsdecode, pieces))
            return Path(text) if is_path else text

    return Attacher(io.BytesIO(detached)).load()


def check_and_start(needed: bytes, detached: bytes, root: Path) -> Any:
    """In a worker process: check that this machine meets the requirements, and start."""
    for need in attach(needed, root):
        requirements.check(need)
    return attach(detached, root)()
