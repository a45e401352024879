import shutil

import pytest

from arena.hosting.packaging.prepare import prepare_one
from arena.models import folder


@pytest.mark.parametrize(
    ("spec", "follows"),
    [
        ("muzero", "muzero"),
        ("alphazero(simulations=5)", "alphazero"),
        ("ppo", "ppo"),
        ("mcts(model=a3c)", "a3c"),
        ('alphazero(model="ppo")', "ppo"),
        ("mcts", None),
        ("./own", None),
    ],
)
def test_an_agent_follows_the_version_of_only_the_shipped_model_that_it_plays(
    tmp_path, monkeypatch, spec, follows
):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(folder.SHIPPED / "muzero" / "connect_four", "own/0")
    for name in folder.shipped_names():
        before = prepare_one(spec, tmp_path / "snapshots").version
        monkeypatch.setitem(folder.SHIPPED_VERSIONS, name, 99)
        assert (prepare_one(spec, tmp_path / "snapshots").version != before) == (name == follows)
