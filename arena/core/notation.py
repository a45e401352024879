"""Moves as text: reading a move list, and replaying it by the rules."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from arena.core.errors import InputError, located
from arena.core.game import CHANCE, Game, State, Step
from arena.core.match import Move


@dataclass(frozen=True, slots=True)
class Line:
    """Legal play from the start. `actions[i]` leads from `states[i]` to `states[i + 1]`."""

    states: tuple[State, ...]
    actions: tuple[tuple[int, ...], ...]

    def history(self, game: Game, player: int) -> list[Step]:
        """The steps as `player` saw them."""
        steps = zip(self.states, self.actions, strict=False)
        if game.perfect_information:
            return [Step(state.actors, actions) for state, actions in steps]
        return [step for state, actions in steps if (step := state.observe_step(player, *actions))]


def split_moves(text: str) -> list[str]:
    """The moves in a list separated by spaces or commas."""
    return re.findall(r"[^\s,]+", text)


def replay(game: Game, moves: Iterable[Move]) -> Line:
    """Play `moves` from the start. A simultaneous step is a tuple, or one move for each actor."""
    states = [game.start()]
    steps: list[tuple[int, ...]] = []
    texts = _flatten(moves)
    for text in texts:
        state = states[-1]
        with located(f"move {len(steps) + 1}"):
            if not state.actors:
                raise InputError(f'"{text}" comes after the end of the game')
            names = [text, *(next(texts, "") for _ in state.actors[1:])]
            pairs = zip(state.actors, names, strict=True)
            steps.append(tuple(read_action(game, state, actor, name) for actor, name in pairs))
        states.append(state.apply(*steps[-1]))
    return Line(tuple(states), tuple(steps))


def read_action(game: Game, state: State, actor: int, text: str) -> int:
    """The legal action that `text` names."""
    action = game.parse_action(text, state, actor)
    legal = dict(state.chance_outcomes()) if actor == CHANCE else state.legal_actions(actor)
    if action not in legal:
        raise InputError(f'"{text}" is not legal in this position')
    return action


def _flatten(moves: Iterable[Move]) -> Iterator[str]:
    for move in moves:
        yield from (move,) if isinstance(move, str) else move
