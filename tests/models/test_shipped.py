"""A shipped model's earlier versions stay playable, with their ratings."""

import json
import shutil

import pytest

import arena
from arena.hosting.packaging.prepare import prepare_one
from arena.models import folder


def play(db, *agents, game="connect_four", name="cup"):
    keys = {"name": name, "game": game, "agents": agents, "games": 2, "seed": 1}
    return arena.run_tournament(keys | {"isolation": "inline"}, db, workers=1)


@pytest.fixture
def first_release(monkeypatch):
    """Plays as if version 1 of each model were the only one."""

    def run(db, *agents, **keys):
        with monkeypatch.context() as patch:
            patch.setattr(folder, "shipped_folders", lambda *key: all_versions(*key)[:1])
            return play(db, *agents, **keys)

    all_versions = folder.shipped_folders
    return run


@pytest.mark.parametrize(
    ("bare", "first"),
    [("ppo", "ppo@1"), ("mcts(model=a3c, simulations=5)", "mcts(model=a3c@1, simulations=5)")],
)
def test_a_version_in_the_spec_keeps_the_earlier_models_ratings(
    tmp_path, first_release, bare, first
):
    first_release(db := tmp_path / "db", bare, "random")
    assert play(db, first, "random").played == 0
    assert play(db, bare, "random").played == 2
    assert {row.agent for row in play(db, first, bare, name="both").standings} == {first, bare}


def test_a_game_whose_model_is_unchanged_keeps_its_ratings(tmp_path, first_release):
    first_release(tmp_path / "db", "ppo", "random", game="kalah")
    assert play(tmp_path / "db", "ppo", "random", game="kalah").played == 0


@pytest.mark.parametrize("name", folder.shipped_names())
def test_each_version_plays_its_own_network_even_beside_a_folder_of_its_name(
    tmp_path, monkeypatch, name
):
    monkeypatch.chdir(tmp_path)
    game = arena.load_game("connect_four")
    model = prepare_one(f"{name}@1", tmp_path / "snapshots").options["model"]
    shutil.copytree(folder.SHIPPED / "ppo" / "kalah", f"{name}/1")
    assert folder.locate(model, game) == folder.SHIPPED / f"{name}@1" / "connect_four"
    assert folder.locate(name, game) == folder.SHIPPED / name / "connect_four"
    assert str(folder.locate(f"{name}@1", game)) == f"{name}/1"


def test_versions_are_listed_and_one_that_is_missing_is_refused(cli):
    listed = json.loads(cli("models", "ppo", "--format=json").stdout)
    assert [row["model"] for row in listed] == ["ppo", "ppo", "ppo@1"]
    assert "has no version 3" in cli("check", "ppo@3", status=2).stderr
