import pytest

from arena.models import folder
from arena.tournament.entrants import prepare_one


@pytest.mark.parametrize(
    ("spec", "follows"),
    [("mcts(model=a3c)", True), ('mcts(model="ppo")', True), ("mcts", False)],
)
def test_only_an_agent_that_names_a_shipped_model_follows_its_version(
    tmp_path, monkeypatch, spec, follows
):
    monkeypatch.chdir(tmp_path)
    before = prepare_one(spec, tmp_path).version
    monkeypatch.setattr(folder, "SHIPPED_VERSION", folder.SHIPPED_VERSION + 1)
    assert (prepare_one(spec, tmp_path).version != before) == follows
