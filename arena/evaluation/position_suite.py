"""Scoring an agent on positions whose best moves are known."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from arena.core.errors import InputError, located
from arena.core.game import CHANCE, Game
from arena.core.game_files import origin_of
from arena.core.game_properties import require_listed_actions
from arena.core.limits import Limits
from arena.core.match import Move
from arena.core.notation import read_action, replay
from arena.core.rng import derive_seed
from arena.core.seat import Fault, Refusal, check_reply
from arena.core.snapshots import snapshot_folder
from arena.core.text import read_text
from arena.hosting.packaging.prepare import prepare_one
from arena.tournament.dispatch import run_jobs, start_executor
from arena.tournament.jobs import Setup, WorkerContext


@dataclass(frozen=True)
class Score:
    positions: int
    mistakes: int
    faults: int
    """The mistakes that were forfeits rather than bad moves."""
    first_fault: str | None


class Problem(NamedTuple):
    """A position for a new instance of the agent."""

    order: int
    moves: tuple[Move, ...]
    best: frozenset[int]

    def run(self, context: WorkerContext) -> int | Fault:
        game, setup = context.game, context.setup
        line = replay(game, self.moves)
        (player,) = line.states[-1].actors
        request = line.request(game, player, setup.limits.move_seconds)
        seat = context.host.seat(setup.programs[0], None)
        try:
            seat.start(game, player, derive_seed(setup.seed, f"suite/{self.order}"))
            return int(check_reply(request, seat.act(request)).action)
        except Refusal as refusal:
            raise InputError(f"{setup.programs[0].spec} cannot play: {refusal}") from refusal
        except Fault as fault:
            context.host.check_machine(setup.programs[0], fault)
            return fault
        finally:
            seat.finish(request.history)


def run_suite(
    path: Path, game: Game, agent: str, limits: Limits, seed: int = 0, workers: int | None = None
) -> Score:
    require_listed_actions(game, "suite")
    problems = list(read_problems(path, game))
    if not problems:
        raise InputError(f"{path} holds no positions")
    with snapshot_folder() as snapshots:
        setup = Setup(
            origin_of(game).spec, limits, "process", (prepare_one(agent, snapshots),), seed, 1
        )
        with start_executor(setup, workers) as executor:
            answers = [pair for finished in run_jobs(executor, problems) for pair in finished]
    answers.sort(key=lambda pair: pair[0].order)
    faults = [answer.reason for _, answer in answers if isinstance(answer, Fault)]
    mistakes = sum(answer not in problem.best for problem, answer in answers)
    return Score(len(problems), mistakes, len(faults), next(iter(faults), None))


def read_problems(path: Path, game: Game) -> Iterator[Problem]:
    """Read JSON Lines of `moves` and `best`, each a written move list or a list of moves."""
    lines = [pair for pair in enumerate(read_text(path).split("\n"), 1) if pair[1].strip()]
    for order, (number, text) in enumerate(lines):
        with located(f"{path}: line {number}"):
            try:
                record = json.loads(text)
            except (ValueError, RecursionError) as error:
                problem = getattr(error, "msg", error)  # Without its own count of lines.
                raise InputError(f"not valid JSON: {problem}. Write one object a line.") from error
            moves, best = (_move_list(game, record, key) for key in ("moves", "best"))
            state = replay(game, moves).states[-1]
            if len(state.actors) != 1 or state.actors == (CHANCE,):
                raise InputError("these moves must end where exactly one player is to move")
            if not best:
                raise InputError('"best" must name at least one move')
            with located("best"):
                actions = frozenset(read_action(game, state, state.actors[0], b) for b in best)
        yield Problem(order, tuple(moves), actions)


def _move_list(game: Game, record: Any, key: str) -> list[str]:
    value = record.get(key) if isinstance(record, dict) else None
    if isinstance(value, list):
        return [str(move) for move in value]
    if isinstance(value, str | int):
        return game.split_moves(str(value))
    raise InputError(f'needs "{key}": a list of moves, as in {{"moves": "4 4", "best": ["3"]}}')
