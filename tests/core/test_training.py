import re
from pathlib import Path
from types import ModuleType

import arena
from arena.core.referee import play_match
from arena.core.registry import Registry
from arena.core.seat import InlineSeat
from arena.learning.run import run as runs
from arena.models.folder import read_manifest

PAGE = Path(__file__).parents[2] / "docs" / "training.md"


def test_the_trainer_in_the_manual_learns_and_resumes(tmp_path, monkeypatch):
    plugin = ModuleType("tally")
    exec(re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[-1], vars(plugin))
    game = arena.load_game("tic_tac_toe")
    monkeypatch.setattr(runs, "installed", lambda: Registry([("tally", lambda: plugin)]))

    runs.train("tally", game, tmp_path, runs.Budget(steps=1000))
    runs.train("tally", game, tmp_path, runs.Budget(steps=1))

    manifest = read_manifest(tmp_path / "1")
    assert (manifest.agent, manifest.steps) == ("favourite", 1001)
    seats = [InlineSeat(lambda: plugin.Favourite(tmp_path / "1")) for _ in range(2)]
    assert play_match(game, seats, [0, 0]).moves[0] == "b2"
