"""What must list a game's actions refuses a game of text or arrays, by name."""

import pytest
from typer.testing import CliRunner

import arena
from arena.cli.app import app
from arena.core.registry import installed
from arena.core.seat import InlineSeat, Refusal
from tests.core.test_actions import Talk


def invoke(monkeypatch, *words):
    monkeypatch.setattr("arena.core.registry.load_game", lambda *_, **__: Talk())
    CliRunner().invoke(app, [*map(str, words), "--game", "talk"], catch_exceptions=False)


@pytest.mark.parametrize("agent", ["mcts", "alphabeta", "alphazero", "muzero"])
def test_a_search_agent_refuses_at_its_start(agent):
    seat = InlineSeat(installed().find("agent", agent).load())
    with pytest.raises(Refusal, match="offers `legal_actions`, and Talk does not"):
        seat.start(Talk(), 0, 0)


@pytest.mark.parametrize(
    "command", ["analyse --agent random", "suite x.jsonl --agent random", "exploitability random"]
)
def test_a_command_refuses_before_it_asks_the_agent(command, monkeypatch):
    with pytest.raises(arena.InputError, match=f"^{command.split()[0]} .* Talk cannot be listed"):
        invoke(monkeypatch, *command.split())


@pytest.mark.parametrize("trainer", ["ppo", "alphazero", "imitate", "rollout", "cfr"])
def test_a_trainer_refuses_before_it_makes_its_folder(trainer, monkeypatch, tmp_path):
    with pytest.raises(arena.InputError, match=f"^{trainer} .* Talk cannot be listed"):
        invoke(monkeypatch, "train", trainer, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()
