"""Moves as text: writing them, and replaying them by the rules."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from arena.core.episode import Request, make_request, seen_step
from arena.core.errors import InputError, located
from arena.core.game import CHANCE, SETUP, Game, State, Step
from arena.core.match import Match, Move

_PLAIN_MOVE = re.compile(r'[^\s,"][^\s,]*|\[[-+0-9.e,\[\]]*\]')


@dataclass(frozen=True, slots=True)
class Line:
    """Legal play from the start. `actions[i]` leads from `states[i]` to `states[i + 1]`."""

    states: tuple[State, ...]
    actions: tuple[tuple[int, ...], ...]

    def history(self, game: Game, player: int) -> list[Step]:
        """The steps as `player` saw them."""
        steps = zip(self.states, self.actions, strict=False)
        return [
            step for state, actions in steps if (step := seen_step(game, state, player, actions))
        ]

    def request(self, game: Game, player: int, seconds: float = inf) -> Request:
        """What `player` is asked in the last position."""
        return make_request(game, self.states[-1], player, self.history(game, player), seconds)


def replay(
    game: Game, moves: Iterable[Move], stored: bool = False, plies: int | None = None
) -> Line:
    """Play `moves` from the start. A simultaneous step is a tuple, or one move for each actor.

    If they are `stored`, the state's `once_legal_actions(player)` are accepted too: those that a
    correction has since forbidden, under the same version of the rules. It stops after `plies`
    steps of the players, if that is given.
    """
    states = [game.start()]
    steps: list[tuple[int, ...]] = []
    texts = _flatten(moves)
    left, set_up = inf if plies is None else plies, False
    for text in texts:
        state = states[-1]
        if not steps and text.startswith(SETUP) and game.offers("legal_actions"):
            steps.append((game.parse_action(text, state, state.actors[0]),))
            states.append(state.apply(*steps[0]))
            set_up = True
            continue
        if state.actors != (CHANCE,) and (left := left - 1) < 0:
            break
        with located(f"move {len(steps) + 1 - set_up}"):
            if not state.actors:
                raise InputError(f'"{text}" comes after the end of the game')
            names = [text, *(next(texts, "") for _ in state.actors[1:])]
            pairs = zip(state.actors, names, strict=True)
            steps.append(
                tuple(read_action(game, state, actor, name, stored) for actor, name in pairs)
            )
        states.append(state.apply(*steps[-1]))
    return Line(tuple(states), tuple(steps))


def replay_match(match: Match) -> tuple[Game, Line]:
    """A stored match's game and positions. Raises `InputError` if they cannot be had."""
    from arena.core.stored_games import load_stored_game

    if match.moves is None:
        raise InputError("its moves are unknown")
    game = load_stored_game(match.pool.game, match.pool.rules_version)
    return game, replay(game, match.moves, stored=True)


def split_setup(match: Match) -> tuple[str | None, Sequence[Move] | None]:
    """The position that was set up for a match, if any, and the moves that were played from it."""
    first = match.moves[0] if match.moves and match.opening else None
    if match.moves and isinstance(first, str) and first.startswith(SETUP):
        return setup_position(first), match.moves[1:]
    return None, match.moves


def without_setup(match: Match) -> Match:
    """The match as it is listed: its steps begin after the one that set up its position."""
    position, moves = split_setup(match)
    if position is None:
        return match
    play = replace(
        match.play, moves=moves, seconds=match.play.seconds[1:], infos=match.play.infos[1:]
    )
    return replace(match, play=play, opening=match.opening - 1)


def sets_up(game: Game, opening: Sequence[Sequence[Any]]) -> bool:
    """Whether an opening's first step sets up a position, and so is nobody's move."""
    return bool(opening) and isinstance(opening[0][0], str) and game.offers("legal_actions")


def setup_move(position: str) -> str:
    """The move that sets up a position. It is one word, as every move is."""
    return SETUP + "_".join(position.split())


def setup_position(move: str) -> str:
    """The inverse of `setup_move`."""
    return move.removeprefix(SETUP).replace("_", " ")


def draw(game: Game, state: State, viewer: int | None = None) -> str:
    """A position as text: the game's own drawing, or else as Python prints it."""
    if game.offers("draw"):
        return game.draw(state, viewer)
    return str(state if viewer is None else state.observe(viewer))


def quote_move(move: str) -> str:
    """A word or an array of numbers as it is, and any other text as a JSON string."""
    if move.isprintable() and _PLAIN_MOVE.fullmatch(move):
        return move
    quoted = json.dumps(move, ensure_ascii=False)
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in quoted)


def write_step(step: Move) -> str:
    """A move, or in brackets those that were made at once."""
    return quote_move(step) if isinstance(step, str) else f"({' '.join(map(quote_move, step))})"


def read_action(game: Game, state: State, actor: int, text: str, stored: bool = False) -> Any:
    """The legal action that `text` names."""
    action = game.parse_action(text, state, actor)
    legal = dict(state.chance_outcomes()) if actor == CHANCE else state.legal_actions(actor)
    once_legal = getattr(state, "once_legal_actions", None) if stored else None
    if not legal:
        if (reason := state.illegal_reason(actor, action)) is not None:
            raise InputError(f'"{text[:100]}" is not legal in this position: {reason}')
    elif action not in legal and not (once_legal and action in once_legal(actor)):
        raise InputError(f'"{text}" is not legal in this position')
    return action


def _flatten(moves: Iterable[Move]) -> Iterator[str]:
    for move in moves:
        yield from (move,) if isinstance(move, str) else move
