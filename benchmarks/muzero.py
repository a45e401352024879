"""How well `muzero` plays. docs/muzero.md gives the command that trains the shipped model.

MUZERO_MODEL        a Connect Four model folder to score (the shipped one)
MUZERO_TIC_TAC_TOE  a tic-tac-toe model folder to score, in place of training one
MUZERO_MINUTES      how long to train that one (10)
"""

import os
from collections import Counter
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import arena
from arena.core.referee import play_match
from arena.core.seat import InlineSeat
from arena.learning.run.evaluation import PLAIN_UCT
from arena.models.folder import locate, read_manifest
from arena.plugins.agents.muzero import MuZero
from arena.plugins.agents.random import RandomAgent
from benchmarks import Figure, learning, search

MODEL = Path(os.environ.get("MUZERO_MODEL", "muzero"))
MINUTES = float(os.environ.get("MUZERO_MINUTES", 10))
SIMULATIONS = 100


def measure():
    with TemporaryDirectory() as scratch:
        if not (model := os.environ.get("MUZERO_TIC_TAC_TOE")):
            learning.train("muzero", "tic_tac_toe", model := scratch, MINUTES, score_games=0)
        yield from tic_tac_toe(Path(model))
    yield against_uct()
    yield from mistakes()


def tic_tac_toe(model, games=1_000):
    """Whole games at 100 simulations, half from each seat. A draw does not count as beating."""
    game = arena.load_game("tic_tac_toe")

    def share(rival, wanted_return):
        returns = Counter()
        for number in range(games):
            seats = [InlineSeat(partial(MuZero, SIMULATIONS, model=model)), InlineSeat(rival)]
            seat = number % 2
            play = play_match(game, seats[::-1] if seat else seats, (2 * number, 2 * number + 1))
            assert play.termination == "normal", play.forfeits
            returns[play.returns[seat]] += 1
        return returns[wanted_return] / games

    lost, won, after = share(Perfect, -1), share(RandomAgent, 1), training(model, game)
    yield Figure(
        f"`muzero` on tic-tac-toe after {after}: games lost to perfect play, of {games:,}",
        "1% or fewer",
        f"{lost:.1%}",
        lost <= 0.01,
    )
    yield Figure(f"Games won against `random`, of {games:,}", "85%", f"{won:.1%}", won >= 0.85)


def against_uct(games=400):
    """Points from random two-ply openings, each played from both seats."""
    ours = f'muzero(model="{MODEL}", simulations={SIMULATIONS})'
    points = learning.play("connect_four", ours, PLAIN_UCT, games)
    return Figure(
        f"`muzero` on Connect Four after {training(MODEL, search.CONNECT_FOUR)}, against plain "
        f"UCT, both at {SIMULATIONS} simulations, {games} games",
        "70% or more",
        f"{points:.1%}",
        points >= 0.7,
    )


def mistakes():
    """Moves that change a solved position's value."""
    for name, problems in search.solved_positions():
        wrong = search.count_mistakes(partial(MuZero, SIMULATIONS, model=MODEL), problems)
        yield Figure(
            f"Mistakes on `{name}` at {SIMULATIONS} simulations",
            "report",
            f"{wrong} of {len(problems):,}",
            None,
        )


def training(model, game):
    manifest = read_manifest(locate(model, game))
    return f"{manifest.seconds / 60:.0f} min ({manifest.steps:,} moves)"


class Perfect(arena.Agent):
    """Draws evenly among the best moves, so that its games differ."""

    def act(self, turn):
        values = {
            action: minimax(turn.state.apply(action), turn.player) for action in turn.legal_actions
        }
        return turn.rng.choice([each for each in values if values[each] == max(values.values())])


@cache
def minimax(state, player):
    if not state.actors:
        return state.returns[player]
    (mover,) = state.actors
    values = (minimax(state.apply(action), player) for action in state.legal_actions(mover))
    return max(values) if mover == player else min(values)
