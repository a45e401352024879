import json
import shutil
import sys

import pytest

import arena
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


def test_globbed_files_with_unfit_names_are_set_aside_and_stop_nobody_else(cli, tmp_path):
    (tmp_path / "bots").mkdir()
    # macOS cannot make a name that is not UTF-8.
    unfit = [" ", "\u200b", "a\x1bcb", "a\nb", *(["caf\udce9"] * (sys.platform == "linux"))]
    for name in ("ada", "zoë", *unfit):
        (tmp_path / "bots" / f"{name}.py").write_text("def act(t): return t.legal_actions[0]")
    done = cli("tournament", "run", "--game=tic_tac_toe", "--agent=bots/*", "--games=2")
    assert "\x1b" not in done.stdout + done.stderr
    assert r"set aside bots/a\x1bcb.py: the name 'a\x1bcb' holds a control" in done.stderr
    assert done.stderr.count("set aside bots/") == len(unfit)
    standings = json.loads(cli("leaderboard", "--format=json").stdout)
    assert {row["agent"] for row in standings} == {"ada", "zoë"}


@pytest.mark.parametrize(("name", "problem"), [(" ", "is blank"), ("\x1b[2J", "holds a control")])
def test_a_named_file_with_an_unfit_name_is_refused(tmp_path, name, problem):
    (path := tmp_path / f"{name}.py").write_text("")
    with pytest.raises(arena.InputError, match=problem):
        arena.run_tournament({"game": "kalah", "agents": [path, "random"]}, tmp_path / "arena.db")


@pytest.mark.parametrize(
    "isolation", ["process", pytest.param("sandbox", marks=pytest.mark.system)]
)
@pytest.mark.parametrize(("path", "problem"), [("./" + "a" * 300, "too long"), ("./a/\0", "NUL")])
@pytest.mark.parametrize(
    "entry",
    [
        {"use": "{}"},
        {"use": "{}/b/*"},
        {"use": "mcts(model={})"},
        {"use": 'engine(command=["sh"], folder={})'},
        {"use": "random", "python": "{}"},
    ],
    ids=str,
)
def test_an_impossible_path_is_refused_with_its_key(tmp_path, entry, path, problem, isolation):
    agents = [{key: value.format(path) for key, value in entry.items()}, "mcts"]
    config = {"game": "kalah", "agents": agents, "isolation": isolation}
    with pytest.raises(arena.InputError, match=f"--agent: .*({problem}|there is no|nothing match)"):
        arena.run_tournament(config, tmp_path / "arena.db")
