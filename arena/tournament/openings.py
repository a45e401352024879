"""Openings: the moves that are given before the agents take over."""

import shlex
from collections.abc import Callable
from pathlib import Path
from random import Random

from arena.core.episode import can_play_randomly, random_actions
from arena.core.errors import InputError, located
from arena.core.game import CHANCE, Game
from arena.core.match import Opening
from arena.core.notation import replay
from arena.core.rng import derive_seed
from arena.core.text import read_text
from arena.tournament.config import OpeningKeys

ATTEMPTS = 1000

Book = Callable[[int, int], Opening]
"""Gives the opening for a table's seed and a repetition."""


def open_book(game: Game, keys: OpeningKeys, folder: Path) -> Book | None:
    if keys.file is not None and keys.random_plies:
        raise InputError("give either a file or random_plies, not both")
    if keys.file is not None:
        lines = read_openings(game, folder / keys.file)
        # Each table starts somewhere else, so that a short tournament still tries many lines.
        return lambda table, repetition: lines[(table + repetition) % len(lines)]
    if keys.random_plies:
        random_opening(game, keys.random_plies, Random(0))  # Refuse now what cannot be done.
        return lambda table, repetition: random_opening(
            game, keys.random_plies, Random(derive_seed(table, f"opening/{repetition}"))
        )
    return None


def read_openings(game: Game, path: Path) -> list[Opening]:
    """The different openings in a file with one move list a line, where `#` starts a comment."""
    openings: dict[Opening, None] = {}
    for number, text in enumerate(read_text(path).split("\n"), 1):
        with located(f"{path}: line {number}"):
            if moves := _split(game, text):
                line = replay(game, moves)
                if not line.states[-1].actors:
                    raise InputError("the game is already over; shorten or remove this opening")
                openings[line.actions] = None
    if not openings:
        raise InputError(f"{path} holds no openings; write one move list a line")
    return list(openings)


def _split(game: Game, text: str) -> list[str]:
    """The moves on a line. Text and arrays may hold commas, and are quoted as in a shell."""
    if game.offers("legal_actions") or type(game).split_moves is not Game.split_moves:
        return game.split_moves(text.partition("#")[0].strip())
    try:
        return shlex.split(text, comments=True)
    except ValueError as error:
        raise InputError(f"{error}. Put a move in quotes if it holds a space or a quote.") from None


def random_opening(game: Game, plies: int, rng: Random) -> Opening:
    """So many random turns, with chance's steps between them, that leave the game unfinished."""
    if not can_play_randomly(game):
        raise InputError(
            f"{game} cannot list or sample its actions, so it has no random plies. "
            "Give a file of openings, or give the game a `sample_action`."
        )
    for _ in range(ATTEMPTS):
        state, steps, left = game.start(), [], plies
        while left and state.actors:
            actions = random_actions(game, state, rng)
            left -= state.actors != (CHANCE,)
            steps.append(actions)
            state = state.apply(*actions)
        if state.actors:
            return tuple(steps)
    raise InputError(f"{game} is over before {plies} random plies; ask for fewer")
