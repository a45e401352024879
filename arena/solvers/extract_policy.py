"""Finding out an agent's policy: by asking for its probabilities, or by sampling its actions."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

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
from arena.solvers.sequence_form import Floats, GameTree, Situation

LIMITS = Limits(move_seconds=10.0)
"""So that an agent that hangs is reported."""


class AgentPolicy(NamedTuple):
    policy: Floats
    samples: int | None
    """How many actions were drawn in each situation. None if the policy is exact."""


class _NoProbabilities(Exception):
    """The agent cannot say how likely its actions are."""


def find_policy(
    tree: GameTree,
    program: Program,
    samples: int,
    seed: int,
    advance: Callable[[], None] = lambda: None,
) -> AgentPolicy:
    """The policy that `program` plays. `advance` is called as each situation is dealt with."""
    game = tree.game
    try:
        return AgentPolicy(tabulate(tree, _exact(game, program), advance=advance), None)
    except _NoProbabilities:
        pass
    seeds = (derive_seed(seed, f"exploitability/{number}") for number in count())
    with Host(game, LIMITS, "inline" if program.is_built_in else "process", 1) as host:

        def sample(situation: Situation) -> list[float]:
            chosen = Counter(
                _act(host, game, program, situation, next(seeds)) for _ in range(samples)
            )
            return [chosen[action] / samples for action in situation.actions]

        return AgentPolicy(tabulate(tree, sample, game.perfect_information, advance), samples)


def _exact(game: Game, program: Program) -> Callable[[Situation], Sequence[float]]:
    """Built-in agents may have `probabilities(turn)`. Others' code never runs in this process."""
    if not program.is_built_in:
        raise _NoProbabilities
    loader = Loader(program, LIMITS)
    agents: list[Any] = [loader.make_agent() for _ in range(game.players)]
    if not hasattr(agents[0], "probabilities") or not all(map(game.offers, agents[0].needs)):
        raise _NoProbabilities
    for player, agent in enumerate(agents):
        agent.start(game, player)

    def ask(seen: Situation) -> Sequence[float]:
        request = make_request(game, seen.state, seen.player, seen.history)
        turn = make_turn(game, seen.player, request, np.random.default_rng)
        odds: Sequence[float] | None = agents[seen.player].probabilities(turn)
        if odds is None:
            raise _NoProbabilities
        return odds

    return ask


def _act(host: Host, game: Game, program: Program, seen: Situation, seed: int) -> int:
    """One action of a new instance, which is given the way here as it would be an opening."""
    seat = host.seat(program, None)
    request = make_request(game, seen.state, seen.player, seen.history, LIMITS.move_seconds)
    try:
        seat.start(game, seen.player, seed)
        action = check_reply(request, seat.act(request)).action
    except Refusal as refusal:
        raise InputError(f"{program.name}: {refusal}") from refusal
    except Fault as fault:
        moves = " ".join(move if isinstance(move, str) else " ".join(move) for move in seen.moves)
        where = f"after {moves}" if moves else "at the start"
        raise InputError(f"{program.name} cannot be scored: {where} it {fault}") from fault
    finally:
        seat.finish(seen.history)
    return action
