import json
import subprocess
import sys
from pathlib import Path

import pytest

import arena
from arena.cli.new import Kind, new
from tests.installing import install


def run_its_tests(folder):
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_new_agent_and_a_new_game_pass_their_tests_and_play_once_installed(cli, tmp_path):
    for kind, path in (("agent", "my bots/Señor-bot"), ("game", "五子 棋")):
        written = cli("new", kind, path).stdout.splitlines()
        assert sorted(tmp_path / file for file in written) == sorted((tmp_path / path).iterdir())
        run_its_tests(tmp_path / path)
        env = install(tmp_path / path, tmp_path / "site")
    entrants = ["--agent", "Señor-bot(carelessness=0.1)", "--agent", "random"]
    cli("tournament", "run", "--game", "五子 棋(counters=9)", *entrants, "--games", 4, env=env)
    rows = json.loads(cli("leaderboard", "--format", "json", env=env).stdout)
    assert [(row["games"], row["faults"]) for row in rows] == [(4, 0), (4, 0)]


def test_it_never_overwrites(cli, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "README.md").write_text("my notes")
    assert "mine already exists" in cli("new", "game", "mine", status=2).stderr
    assert [file.read_text() for file in (tmp_path / "mine").iterdir()] == ["my notes"]


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [
        ("agent", "mcts", 'already offers the agent "mcts"'),
        ("game", "2048", "Start with a letter"),
        ("agent", "bot.py", "needs no template"),
        ("agent", 'a"b', "cannot name a plugin"),
        ("agent", ".", "cannot name a plugin"),
        ("game", "x" * 41, "up to 40 characters"),
    ],
)
def test_an_unusable_name_is_refused_and_nothing_is_written(
    monkeypatch, tmp_path, kind, name, message
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(arena.InputError, match=message):
        new(Kind(kind), Path(name))
    assert not list(tmp_path.iterdir())


def test_a_new_game_in_one_file_plays_at_once_and_is_never_overwritten(cli):
    cli("new", "game", "games/last one.py")
    assert "last one.py(counters=21)" in cli("check", "--game", "games/last one.py").stdout
    assert "already exists" in cli("new", "game", "games/last one.py", status=2).stderr
