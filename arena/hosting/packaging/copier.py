"""Copying one program's files, and hashing them with its options into a version."""

import hashlib
import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from arena.core.errors import InputError
from arena.core.model_server.address import find_pinned
from arena.core.snapshots import (
    Files,
    list_folder,
    take_snapshot,
)
from arena.core.static_analysis import (
    with_local_imports,
)
from arena.hosting.packaging.onnx_files import external_data

SCHEME = "v1"


class Copier:
    """Takes one program's snapshots, and remembers what each copy holds."""

    def __init__(
        self,
        folder: Path,
        snapshots: Path,
        rivals: Collection[Path],
        shipped: Mapping[str, int] | None,
    ) -> None:
        self.folder = folder
        self.snapshots = snapshots
        self.rivals = rivals
        self.taken: list[Path] = []
        self.originals = set[Path]()
        """The files that have been copied, with links followed."""
        self.given: dict[Path, str] = {}
        """What the agent is given for each path or address in its options."""
        self.server: str | None = None
        self._shipped = shipped
        self._contents: dict[str, Mapping[str, str]] = {}

    def copy_files(self, files: Files, main: str = "") -> Path:
        """The copy of the file called `main`, or without one the folder of copies."""
        snapshot = take_snapshot(files, self.snapshots)
        self.taken.append(snapshot.folder)
        self.originals.update(path.resolve() for path in files.values())
        # What the main file is called is left out, so that renaming it changes no version.
        self._contents[str(snapshot.folder / main)] = {
            "" if name == main else name: digest for name, digest in snapshot.fingerprints.items()
        }
        return snapshot.folder / main

    def copy(self, path: Path) -> Path:
        """The copy of a folder, or of a file with the modules or weights that it refers to."""
        if path.is_dir():
            return self.copy_files(list_folder(path))
        if path.suffix.lower() == ".py":
            return self.copy_files(with_local_imports(path, self.rivals), path.name)
        beside = external_data(path) if path.suffix.lower() == ".onnx" else {}
        return self.copy_files({path.name: path, **beside}, path.name)

    def copy_option(self, key: str, value: Any) -> Any:
        """An option's value, with a copy in place of each path in it."""
        if isinstance(value, list | tuple):
            items = [self.copy_option(key, item) for item in value]
            return items if isinstance(value, list) else tuple(items)
        if address := find_pinned(value):
            # Where it is served is no part of the version.
            self._contents[str(value)] = {"served": str(address.digest)}
            self.server, self.given[Path(value)] = str(address), str(value)
            return value
        if not isinstance(value, Path):
            return value
        path = self.folder / os.path.expanduser(value)  # noqa: PTH111
        if path.is_file() or path.is_dir():
            self.given[value] = str(copy := self.copy(path))
            return copy
        if len(value.parts) == 1 and not value.suffix:  # A name, as of a model that ships.
            return value
        hint = ". A server's address starts with grpc://" if ":" in value.parts[0] else ""
        if "{" in str(value):
            hint = ". A tournament takes a pattern, which may hold {step}, {run} and *"
        raise InputError(f"{key}: there is no file or folder {path}{hint}")

    def data_files(self, entry: Path) -> dict[str, str]:
        """The fingerprints of what was copied with an agent's file, other than Python code."""
        files = self._contents[str(entry)].items()
        return {name: digest for name, digest in files if name and not name.endswith(".py")}

    def version(self, **parts: Any) -> str:
        parts["shipped"] = self._shipped
        text = json.dumps(self._by_content(parts), sort_keys=True, default=str)
        return f"{SCHEME}:{hashlib.sha256(text.encode()).hexdigest()}"

    def _by_content(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            # Options that are None are left out, so that adding one changes no version.
            return {str(key): self._by_content(v) for key, v in value.items() if v is not None}
        if isinstance(value, list | tuple):
            return [self._by_content(item) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(map(str, value))
        return self._contents.get(str(value), value) if isinstance(value, str | Path) else value
