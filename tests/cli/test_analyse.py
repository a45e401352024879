import csv
import json
from math import inf

import numpy as np
import pytest
from typer.testing import CliRunner

import arena
from arena.cli.app import app
from arena.core.notation import replay
from arena.evaluation.analyse import analyse

# X has a fork at a1 and nothing else that wins, against O's threat on the same point.
FORK = "a3 b2 c1 c3"


def run(game, agent, *flags):
    words = ["analyse", "--game", game, "--agent", agent, *map(str, flags)]
    return CliRunner().invoke(app, words, catch_exceptions=False).stdout


def ask(game, agent, *flags):
    return json.loads(run(game, agent, *flags, "--format", "json"))


@pytest.mark.parametrize("agent", ["mcts", "alphabeta"])
def test_a_search_shows_the_line_that_wins(agent):
    found = ask("tic_tac_toe", agent, "--moves", FORK)
    assert (found["player"], found["move"], found["value"]) == (0, "a1", 1)
    assert found["candidates"][0]["proven"]
    end = replay(arena.load_game("tic_tac_toe"), FORK.split() + found["line"]).states[-1]
    assert (len(found["line"]), end.actors, end.returns) == (3, (), (1, -1))


def test_the_visits_add_up_to_the_simulations():
    found = ask("connect_four", "mcts(simulations=200)", "--moves", "4,4")
    visits = [each["visits"] for each in found["candidates"]]
    assert len(visits) == 7 and sum(visits) == pytest.approx(200, abs=1)
    assert visits == sorted(visits, reverse=True)


def test_a_network_alone_shows_its_policy():
    game = arena.load_game("connect_four")
    logits = arena.models.load("ppo", game).evaluate(game.encode(game.start(), 0)[None]).logits[0]
    rows = csv.DictReader(run("connect_four", "ppo", "--format", "csv").splitlines())
    shown = {row["move"]: float(row["probability"]) for row in rows}
    expected = dict(zip("1234567", np.exp(logits) / np.exp(logits).sum(), strict=True))
    assert shown == pytest.approx(expected, abs=1e-5)


def test_a_submission_shows_its_notes_and_is_told_moves_that_lead_to_a_board(cli, tmp_path):
    (tmp_path / "bot.py").write_text(
        "import arena\n"
        "def act(turn):\n"
        "    print('thinking')\n"
        "    notes = {'value': 0.5, 'seen': len(turn.history)}\n"
        "    return arena.Decision(turn.legal_actions[0], notes)"
    )
    flags = "--game", "tic_tac_toe", "--agent", "bot.py", "--board", "-", "--format", "json"
    found = json.loads(cli("analyse", *flags, input="\ufeff..X\r\n.O.\r\nX..\r\n").stdout)
    assert (found["player"], found["line"], found["value"]) == (1, ["b1"], 0.5)
    assert found["info"]["seen"] == 3


def test_a_kalah_board_is_searched_without_its_moves():
    # South's third hole ends in the store, and the first then captures five seeds.
    board = "1 5 0 / 2 2 / 1 0 1"
    found = ask("kalah(holes=3, seeds=2)", "alphabeta", "--board", board, "--player", 0)
    assert (found["player"], found["value"]) == (0, 1)


def test_a_table_shows_the_board_and_the_choice():
    shown = run("tic_tac_toe", "alphabeta", "--board", "X.O/.O./..X")
    assert " 3 X . O\n" in shown and "Player 0 plays a1" in shown


@pytest.mark.parametrize(
    ("game", "agent", "flags", "message"),
    [
        ("tic_tac_toe", "random", ["--moves", "a1 a1"], "--moves: move 2"),
        ("tic_tac_toe", "random", ["--moves", "a1 b1 a2 b2 a3"], "the game is over"),
        ("tic_tac_toe", "random", ["--moves", "a1", "--board", "x"], "not both"),
        ("tic_tac_toe", "random", ["--board", "boards/one.txt"], "no file boards/one.txt"),
        ("tic_tac_toe", "random", ["--player", 1], "the turn of player 0"),
        ("tic_tac_toe", "ppo", [], "ppo cannot play tic_tac_toe"),
        ("kuhn_poker", "random", [], "chance acts next"),
        ("kuhn_poker", "random", ["--board", "K Q"], "Give the moves"),
    ],
)
def test_bad_input_is_explained(game, agent, flags, message):
    with pytest.raises(arena.InputError, match=message):
        run(game, agent, *flags)


def test_either_player_of_a_simultaneous_step_can_be_asked():
    game = arena.load_game("goofspiel")
    prize = game.format_action(game.start().chance_outcomes()[0][0], game.start(), arena.CHANCE)
    found = analyse(game, "mcts(simulations=30)", replay(game, [prize]), 1, inf, 0)
    assert (found.player, found.line) == (1, [found.move])


SEARCHER = """
import random, numpy as np, arena

class Searcher(arena.Agent):
    def act(self, turn):
        self.legal = np.array(turn.legal_actions)
        return arena.Decision(0, {"draw": random.random()})

    def search_summary(self):
        rows = [{"action": action, "visits": action, "value": 0.5} for action in self.legal]
        return {"candidates": rows, "line": self.legal[:3]}
"""


def test_a_submission_that_summarises_its_search_shows_every_move_and_its_line(tmp_path):
    (bot := tmp_path / "bot.py").write_text(SEARCHER)
    found = ask("gomoku", str(bot))
    assert found["line"] == ["a1", "b1", "c1"]
    assert [each["visits"] for each in found["candidates"]] == [0, *range(224, 0, -1)]
    assert ask("gomoku", str(bot), "--seed", 1)["info"] != found["info"]


def test_a_malformed_summary_is_explained(tmp_path):
    (bot := tmp_path / "bot.py").write_text(SEARCHER.replace('"visits"', '"vists"'))
    with pytest.raises(arena.InputError, match=r"search_summary\(\).candidates.0.vists"):
        run("tic_tac_toe", str(bot))


def test_a_submission_is_seeded_and_may_write_beside_its_code_as_in_a_match(cli, tmp_path):
    (tmp_path / "bot.py").write_text(
        "import random, arena, pathlib\n"
        "def act(turn):\n"
        "    assert pathlib.Path(__file__).stat().st_mode & 0o200\n"
        "    return arena.Decision(turn.legal_actions[0], {'value': random.random()})\n"
    )
    command = "analyse", "--game=tic_tac_toe", "--agent=bot.py", "--format=json"
    values = [json.loads(cli(*command, f"--seed={seed}").stdout)["value"] for seed in (1, 1, 2)]
    assert values[0] == values[1] != values[2]
