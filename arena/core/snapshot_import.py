"""Importing a snapshot's modules into a package of their own."""

import builtins
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

NEVER_LOCAL = sys.stdlib_module_names | {"arena", "numpy"}
"""The modules that no file of a game or an agent hides."""


def module_name(path: Path) -> str:
    return path.stem.replace(".", "_")


class SnapshotImporter:
    """Imports a snapshot's modules into one package, where `import utils` finds their own."""

    def __init__(self, package: str, folder: Path) -> None:
        self._package, self._folder = package, folder
        self._files = {module_name(f): f for f in folder.iterdir() if f.suffix.lower() == ".py"}
        folders = {path.name for path in folder.iterdir() if path.is_dir()}
        self._local = ({m.name for m in iter_modules([str(folder)])} | folders) - NEVER_LOCAL
        self._builtins = vars(builtins) | {"__import__": self._import}

    def install(self) -> None:
        spec = ModuleSpec(self._package, None, is_package=True)
        spec.submodule_search_locations = [str(self._folder)]
        sys.modules[self._package] = module_from_spec(spec)
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, inner = name.partition(".")
        if package != self._package:
            return None
        if file := self._files.get(inner):  # Its name need not be one that `import` could find.
            return spec_from_file_location(name, file, loader=self._loader(name, str(file)))
        spec = PathFinder.find_spec(name, path, target)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = self._loader(name, spec.loader.path)
        return spec

    def _loader(self, name: str, path: str) -> SourceFileLoader:
        return _SnapshotLoader(name, path, self._builtins)

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or top not in self._local:
            return __import__(name, globals, locals, fromlist, level)
        module = __import__(f"{self._package}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{self._package}.{top}"]


class _SnapshotLoader(SourceFileLoader):
    """Gives a module its snapshot's `__import__`, and writes no bytecode into the snapshot."""

    def __init__(self, name: str, path: str, own_builtins: dict[str, Any]) -> None:
        super().__init__(name, path)
        self._builtins = own_builtins

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._builtins
        super().exec_module(module)

    def set_data(self, *arguments: Any, **keywords: Any) -> None:
        pass
