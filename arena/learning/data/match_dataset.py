"""Stored matches as training data for `imitate` and `rollout`."""

import hashlib
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import prod
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from arena.core.arrays import BoolArray, Float32Array, Int64Array
from arena.core.errors import InputError, running_rules
from arena.core.game import CHANCE, Game
from arena.core.game_properties import can_run_compiled
from arena.core.match import Match, Move
from arena.core.notation import replay
from arena.core.teams import team_returns
from arena.learning.data.examples import Examples
from arena.learning.run.options import Count
from arena.models.inference import encode, return_scale
from arena.search.jit import game_calls
from arena.search.jit.arrays import copy_array
from arena.search.jit.decorators import inner_kernel, kernel, lean_kernel
from arena.store.db.read_only import ReadOnlyDatabase
from arena.store.db.url import file_of
from arena.store.log.read import Selection, stream_matches, versions_of
from arena.store.log.scopes import Scope, find_scopes

FEWEST_GAMES = 20

DECISION = np.dtype(
    [
        ("start", np.int64),  # Where its game begins in `StoredGames.actions`.
        ("end", np.int64),  # Where the step in which it was made begins.
        ("mover", np.int64),
        ("action", np.int64),
        ("result", np.float32),  # The return of the mover, or of its team.
    ]
)

Steps = list[tuple[tuple[int, ...], tuple[int, ...]]]
"""A game's steps, each as its actors and their actions."""

_log = logging.getLogger("arena")


@dataclass(frozen=True, kw_only=True)
class DatasetFilter:
    """Which of the stored matches a trainer learns from."""

    tournament: str | None = None
    """Only this tournament's matches."""
    teacher: str | None = None
    """Only this entrant's moves."""
    max_games: Annotated[Count, Field(ge=FEWEST_GAMES)] = 100_000
    """The newest this many."""
    held_out: Annotated[float, Field(gt=0, le=0.5)] = 0.1
    """The share of the games that is never learnt from, on which accuracy is measured."""


class StoredGames(NamedTuple):
    """Games as their actions alone: a large database's encodings would not fit in memory."""

    actions: Int64Array
    training: np.ndarray
    held_out: np.ndarray
    """Arrays of `DECISION`. No game has decisions in both."""


def read_games(game: Game, db: str | None, dataset_filter: DatasetFilter) -> StoredGames:
    """The decisions that players made in the different games under these rules, split by game."""
    left_out: Counter[str] = Counter()
    with ReadOnlyDatabase(db) as database, database.reading() as connection:
        scopes = []
        for scope in find_scopes(connection, tournament=dataset_filter.tournament):
            if other := _other_rules(scope, game):
                left_out[other] += scope.matches
            else:
                scopes.append(scope)
        seated = (
            None
            if dataset_filter.teacher is None
            else versions_of(connection, dataset_filter.teacher)
        )
        matches = stream_matches(connection, Selection(scopes, seated), newest_first=True)
        games = _distinct_games(game, matches, dataset_filter, left_out)
    others = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items() if count)
    others = f" Left out: {others}." if others else ""
    if len(games) < FEWEST_GAMES:
        if (file := file_of(db)) and not file.exists():
            others = " There is no such file."
        raise InputError(
            f"too few games of {game} in {database.name}: {len(games)}, and at least "
            f"{FEWEST_GAMES} are needed.{others} Add games with `arena import` or "
            "`arena tournament run`, or name another --game or --db."
        )
    if others:
        _log.warning("learning from %s games of %s.%s", f"{len(games):,}", game, others)
    # By hash, so that a game stays on its side when the run is resumed or more games are stored.
    lines, decisions = zip(*(games[key] for key in sorted(games)), strict=True)
    for start, of_game in zip(np.cumsum([0, *map(len, lines)]), decisions, strict=False):
        of_game["start"] += start
        of_game["end"] += start
    held = max(1, round(dataset_filter.held_out * len(games)))
    return StoredGames(*map(np.concatenate, (lines, decisions[held:], decisions[:held])))


def _other_rules(scope: Scope, game: Game) -> str | None:
    if scope.pool.game != str(game):
        return f"of {scope.pool.game}"
    if scope.pool.rules_version != str(game.version):
        return f"under version {scope.pool.rules_version} of the rules"
    return None


def _distinct_games(
    game: Game, matches: Iterator[Match], dataset_filter: DatasetFilter, left_out: Counter[str]
) -> dict[bytes, tuple[Int64Array, np.ndarray]]:
    """Each game's actions and decisions, by a hash of its moves."""
    games: dict[bytes, tuple[Int64Array, np.ndarray]] = {}
    read = _compiled_reader(game) if can_run_compiled(game, "encode") else _plain_reader(game)
    for match in matches:
        key = hashlib.sha256(repr(match.moves).encode()).digest()
        if not match.moves:
            left_out["without moves"] += 1
        elif key in games:
            left_out["repeated"] += 1
        else:
            try:
                with running_rules(game):
                    steps = read(list(match.moves))
            except InputError:
                left_out["with an illegal move"] += 1
                continue
            if len(decisions := _decisions(match, steps, dataset_filter.teacher)):
                line = [action for _, actions in steps for action in actions]
                games[key] = np.array(line, np.int64), decisions
            else:
                left_out["with no move after the opening"] += 1
        if len(games) == dataset_filter.max_games:
            break
    return games


def _decisions(match: Match, steps: Steps, teacher: str | None) -> np.ndarray:
    """A match's `DECISION` rows. The opening is left out, as no player chose it."""
    rows, end, returns = [], 0, team_returns(match.returns, match.pool.teams)
    wanted = [teacher in (None, name) for name in match.agents]
    for number, (actors, actions) in enumerate(steps):
        for actor, action in zip(actors, actions, strict=True):
            if number >= match.opening and actor != CHANCE and wanted[actor]:
                rows.append((0, end, actor, action, returns[actor]))
        end += len(actions)
    return np.array(rows, DECISION)


def _plain_reader(game: Game) -> Callable[[list[Move]], Steps]:
    def read(moves: list[Move]) -> Steps:
        line = replay(game, moves)
        return list(zip((state.actors for state in line.states), line.actions, strict=False))

    return read


def _compiled_reader(game: Game) -> Callable[[list[Move]], Steps]:
    """A reader that checks legality in kernels, as that is most of a replay's cost."""
    linked, start = game_calls.link(game), game.kernels().pack(game.start())
    scratch = np.zeros(game.action_count, np.int64)

    def read(moves: list[Move]) -> Steps:
        state, position, steps = game.start(), start.copy(), []
        for move in moves:
            if not state.actors or not isinstance(move, str):
                raise InputError(f"{move} is not a move here")
            action = game.parse_action(move, state, state.actors[0])
            if not _play_if_legal(linked, position, action, scratch):
                raise InputError(f"{move} is not legal here")
            steps.append((state.actors, (action,)))
            state = state.apply(action)
        return list(steps)

    return read


@lean_kernel
def _play_if_legal(
    game: game_calls.CompiledRules, position: Int64Array, action: int, scratch: Int64Array
) -> bool:
    for index in range(game_calls.legal_actions(game, position, scratch)):
        if scratch[index] == action:
            game_calls.apply(game, position, action)
            return True
    return False


class Demonstrations:
    """Examples whose policy is the move that was played, and whose value is how the game ended."""

    def __init__(self, game: Game, actions: Int64Array) -> None:
        self._game, self._actions = game, actions
        self._compiled = None
        if can_run_compiled(game, "encode"):
            self._compiled = game_calls.link(game), game.kernels().pack(game.start())

    def examples(self, decisions: np.ndarray) -> Examples:
        game, count = self._game, len(decisions)
        encodings = np.zeros((count, prod(game.encoding_shape)), np.float32)
        legal = np.zeros((count, game.action_count), np.bool_)
        with running_rules(game):
            if self._compiled is None:
                self._encode(decisions, encodings, legal)
            else:
                _encode_compiled(*self._compiled, self._actions, decisions, encodings, legal)
        policies = np.zeros(legal.shape, np.float32)
        policies[np.arange(count), decisions["action"]] = 1
        return Examples(encodings, legal, policies, decisions["result"] / return_scale(game))

    def _encode(self, decisions: np.ndarray, encodings: Float32Array, legal: BoolArray) -> None:
        for row, (start, end, mover, _, _) in enumerate(decisions.tolist()):
            state, line = self._game.start(), self._actions[start:end].tolist()
            while line:
                step, line = line[: len(state.actors)], line[len(state.actors) :]
                state = state.apply(*step)
            encodings[row] = encode(self._game, state.observe(mover), mover)
            legal[row, list(state.legal_actions(mover))] = True


@inner_kernel
def replay_line(
    game: game_calls.CompiledRules, start: Int64Array, line: Int64Array, position: Int64Array
) -> None:
    """Make `position` the one that a line of play leads to."""
    copy_array(start, position)
    for action in line:
        game_calls.apply(game, position, action)


@kernel
def _encode_compiled(
    game: game_calls.CompiledRules,
    start: Int64Array,
    actions: Int64Array,
    decisions: np.ndarray,
    encodings: Float32Array,
    legal: BoolArray,
) -> None:
    position, choices = start.copy(), np.zeros(game.action_count, np.int64)
    for row, decision in enumerate(decisions):
        replay_line(game, start, actions[decision.start : decision.end], position)
        game_calls.encode(game, position, decision.mover, encodings[row])
        for choice in choices[: game_calls.legal_actions(game, position, choices)]:
            legal[row, choice] = True
