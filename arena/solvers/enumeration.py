"""Visiting every position of a small game, and refusing a large one quickly."""

from collections.abc import Iterator
from itertools import product
from math import prod
from random import Random
from typing import NamedTuple

from arena.core.errors import GameError, InputError
from arena.core.game import CHANCE, Game, State

PROBES = 100
ESTIMATE_MARGIN = 3  # An estimate is noisy, so only one this far past the limit refuses a game.

Path = tuple[tuple[int, ...], ...]


class TooLarge(InputError):
    """The game's tree has more nodes than the caller can take."""

    def __init__(self, game: Game, limit: int) -> None:
        super().__init__(
            f"{game} is too large: this needs the whole game tree, of at most {limit:,} positions. "
            "Try a small game, such as kuhn_poker or leduc_poker."
        )


class Node(NamedTuple):
    state: State
    probability: float
    """The product of the probabilities of the chance steps on the way."""
    path: Path
    """The actions of each step on the way."""


def walk(game: Game, limit: int) -> Iterator[Node]:
    """Every node, depth first, a parent before its children. Raises `TooLarge`."""
    if _looks_larger(game, ESTIMATE_MARGIN * limit):
        raise TooLarge(game, limit)
    waiting = [Node(game.start(), 1.0, ())]
    for _ in range(limit):
        state, probability, path = node = waiting.pop()
        yield node
        if state.actors:
            branches = list(product(*_choices(state)))
            chances = dict(state.chance_outcomes()) if state.actors == (CHANCE,) else {}
            waiting += (
                Node(
                    state.apply(*actions),
                    probability * chances.get(actions[0], 1),
                    (*path, actions),
                )
                for actions in reversed(branches)
            )
        if not waiting:
            return
    raise TooLarge(game, limit)


def _choices(state: State) -> list[list[int]]:
    if state.actors == (CHANCE,):
        return [[action for action, _ in state.chance_outcomes()]]
    return [list(state.legal_actions(player)) for player in state.actors]


def _looks_larger(game: Game, nodes: int) -> bool:
    """Knuth's estimate (1975): along a random line, sum the products of the branching factors."""
    rng = Random(0)
    total = 0
    for _ in range(PROBES):
        state, width = game.start(), 1
        for _ in range(game.max_steps + 1):
            if not state.actors:
                break
            choices = _choices(state)
            width *= prod(map(len, choices))
            total += width
            if total > PROBES * nodes:
                return True
            state = state.apply(*map(rng.choice, choices))
        else:
            raise GameError(f"the game {game} did not end within {game.max_steps} steps")
    return False
