from pathlib import Path

import pytest

import arena
from arena.learning.run.run import Budget, train


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pop"], 'no trainer named "pop"'),
        (["ppo", "--set", "clip"], "--set clip: write it as key=value"),
        (["ppo", "--set", "clip=1", "--set", "clip=2"], '"clip" is set twice'),
        (["ppo", "--minutes", "0"], "must be more than 0"),
        (["ppo", "--minutes", "nan"], "must be more than 0"),
        (["ppo", "--set", f"versions={10**30}"], "versions: should be less than"),
        (["dqn", "--set", f"replay_size={10**18}"], "replay_size: should be less than"),
        (["ppo", "--from", "ppo"], "not tic_tac_toe"),
        (["ppo", "--from", "runs/none"], "runs/none does not exist"),
    ],
)
def test_a_bad_command_is_refused_before_a_folder_is_made(cli, tmp_path, arguments, message):
    done = cli("train", *arguments, "--game", "tic_tac_toe", "--out", "out", status=2)
    assert message in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "budget", [["--steps", 10**400], ["--steps", 2**64], ["--minutes", "1e308"]], ids=range(3)
)
def test_a_huge_budget_is_no_limit(cli, budget):
    done = cli("train", "cfr", "--game", "kuhn_poker", "--out", "out", "--set", "target=1", *budget)
    assert "50 steps" in done.stderr


@pytest.mark.parametrize("flag", ["--out", "--from"])
@pytest.mark.parametrize(
    "path", ["x" * 300, "x/" * 2040, "x/" * 3000, "a\0b", "a\0b@1"], ids=range(5)
)
def test_an_impossible_path_is_refused(tmp_path, monkeypatch, flag, path):
    monkeypatch.chdir(tmp_path)
    out, source = (Path(path), None) if flag == "--out" else (Path("out"), path)
    with pytest.raises(arena.InputError, match=r"cannot make the folder|does not exist"):
        train("cfr", arena.load_game("kuhn_poker"), out, Budget(steps=1), source=source)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", [["list"], ["serve"], ["export", "--out", "out"]])
def test_an_over_long_model_path_does_not_exist(cli, command):
    assert "does not exist" in cli("models", *command, "x" * 300, status=2).stderr
