"""Finding out an agent's policy: by asking for its probabilities, or by sampling its actions."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from arena.core.agent import Agent
from arena.core.arrays import Float64Array
from arena.core.episode import make_request
from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.limits import Limits
from arena.core.rng import derive_seed
from arena.core.seat import Fault, Refusal, check_reply, make_turn
from arena.hosting.host import Host
from arena.hosting.packaging.program import Program
from arena.hosting.runtime.loader import Loader
from arena.solvers.exploitability import tabulate
from arena.solvers.probe import ask_exact_policy, probed, read_answer
from arena.solvers.sequence_form import GameTree, InfoSet

LIMITS = Limits(move_seconds=10.0)
"""The clock for each question, so that an agent that hangs is reported."""
SUM_TOLERANCE = 1e-5

Ask = Callable[[InfoSet], Sequence[float] | None]

_log = logging.getLogger("arena")


class AgentPolicy(NamedTuple):
    policy: Float64Array
    samples: int | None
    """How many actions were drawn in each info set. None if the policy is exact."""


class _NotExact(Exception):
    """The agent gives no `exact_policy`. A message says what was wrong with one that it gave."""


def find_policy(
    tree: GameTree,
    program: Program,
    samples: int,
    seed: int,
    advance: Callable[[], None] = lambda: None,
) -> AgentPolicy:
    """The policy that `program` plays. `advance` is called after each information set."""
    game, seeds = tree.game, (derive_seed(seed, f"exploitability/{number}") for number in count())
    with Host(game, LIMITS, "inline" if program.is_built_in else "process", 1) as host:
        hosted = partial(_ask_hosted, host, game, program)
        ask = _ask_here(game, program) if program.is_built_in else hosted
        try:
            return AgentPolicy(tabulate(tree, partial(_checked, ask), advance=advance), None)
        except _NotExact as problem:
            if problem.args:
                _log.warning("%s is sampled, as its `exact_policy` %s", program.name, problem)

        def sample(seen: InfoSet) -> list[float]:
            chosen = Counter(_act(host, game, program, seen, next(seeds)) for _ in range(samples))
            return [chosen[action] / samples for action in seen.actions]

        return AgentPolicy(tabulate(tree, sample, game.perfect_information, advance), samples)


def _checked(ask: Ask, seen: InfoSet) -> Sequence[float]:
    if not (policy := ask(seen)):
        raise _NotExact
    is_valid = all(isinstance(each, float) and each >= 0 for each in policy)
    if not is_valid or len(policy) != len(seen.actions) or abs(sum(policy) - 1) > SUM_TOLERANCE:
        raise _NotExact(f"is not one probability for each legal action {_where(seen)}")
    return policy


def _ask_here(game: Game, program: Program) -> Ask:
    """Asks one instance for each seat, in this process. Only Arena's own agents are so trusted."""
    loader = Loader(program, LIMITS)

    @cache
    def started(player: int) -> Agent:
        agent = loader.make_agent()
        if type(agent).exact_policy is Agent.exact_policy or not all(map(game.offers, agent.needs)):
            raise _NotExact
        agent.start(game, player)
        return agent

    def ask(seen: InfoSet) -> list[float] | None:
        request = make_request(game, seen.state, seen.player, seen.history)
        turn = make_turn(game, seen.player, request, np.random.default_rng)
        return ask_exact_policy(started(seen.player), turn)

    return ask


def _ask_hosted(host: Host, game: Game, program: Program, seen: InfoSet) -> Any:
    """Asks a new instance, in the agent's own process and on the clock."""
    seat = host.seat(probed(program, "exact_policy"), None)
    request = make_request(game, seen.state, seen.player, seen.history, LIMITS.move_seconds)
    has_started = False
    try:
        seat.start(game, seen.player, 0)
        has_started = True
        return json.loads(read_answer(seat, request))
    except (Fault, ValueError) as fault:
        if not has_started:
            return None  # Sampling meets the same fault, and reports it.
        raise _NotExact(f"{fault} {_where(seen)}") from fault
    finally:
        seat.finish(seen.history)


def _act(host: Host, game: Game, program: Program, seen: InfoSet, seed: int) -> int:
    """One action of a new instance, which is given the history as it would be given an opening."""
    seat = host.seat(program, None)
    request = make_request(game, seen.state, seen.player, seen.history, LIMITS.move_seconds)
    try:
        seat.start(game, seen.player, seed)
        return int(check_reply(request, seat.act(request)).action)
    except Refusal as refusal:
        raise InputError(f"{program.name}: {refusal}") from refusal
    except Fault as fault:
        raise InputError(f"{program.name} cannot be scored: {_where(seen)} it {fault}") from fault
    finally:
        seat.finish(seen.history)


def _where(seen: InfoSet) -> str:
    moves = " ".join(move if isinstance(move, str) else " ".join(move) for move in seen.moves)
    return f"after {moves}" if moves else "at the start"
