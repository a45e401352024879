import re
from pathlib import Path
from types import ModuleType

import pytest

import arena
from arena import plugins
from arena.core.registry import Registry
from arena.records import choosing
from arena.transfer.importer import ImportOptions, import_files

PAGE = Path(__file__).parents[2] / "docs" / "records.md"


def test_the_format_plugin_in_the_manual_imports_its_files(tmp_path, monkeypatch):
    plugin = ModuleType("beats")
    exec(re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[-1], vars(plugin))
    registry = Registry([("builtin", lambda: plugins), ("beats", lambda: plugin)])
    monkeypatch.setattr(choosing, "installed", lambda: registry)
    file, db = tmp_path / "club.beats", tmp_path / "a.db"
    file.write_text("a beat b\n\na beat c\nnonsense\n")

    with pytest.raises(arena.InputError, match=r'club\.beats:4: write "NAME beat NAME"'):
        import_files([file], db, ImportOptions())
    import_files([file], db, ImportOptions(skip_bad=True))
    assert {row.agent: row.wins for row in arena.leaderboard(db)} == {"a": 2, "b": 0, "c": 0}
    with pytest.raises(arena.InputError, match="Choose from: csv, jsonl, pgn"):
        choosing.choose_format("beats", None, "write")
