"""An agent that reports another agent's `exact_policy`, so that it is asked in its own process."""

from contextlib import ExitStack
from inspect import signature

from arena.core.agent import Agent, Decision, Turn
from arena.core.game import Game
from arena.core.seat import MAX_INFO_KEYS
from arena.hosting.packaging.program import Program
from arena.hosting.runtime.loader import Imports, Loader


def ask_exact_policy(agent: Agent, turn: Turn) -> list[float] | None:
    """The agent's `exact_policy`. None if it has none, or uses the name for something else."""
    try:
        signature(agent.exact_policy).bind(turn)
    except (TypeError, ValueError):
        return None
    policy = agent.exact_policy(turn)
    return None if policy is None else list(map(float, policy))


class PolicyProbe(Agent):
    """Answers in `Decision.info`. That holds few values, so each `act` gives the next few."""

    def __init__(self, program: Program) -> None:
        self._program, self._cleanup = program, ExitStack()
        self._unsent: list[float] | None = None

    def start(self, game: Game, player: int) -> None:
        loader = Loader(self._program, self.limits, game=game)
        if entry := self._program.entry:
            imports = Imports(loader, entry)
            imports.enter()
            self._cleanup.callback(imports.leave)
        self._seat = loader.seat()
        self._cleanup.callback(self._seat.finish, ())
        self._seat.start(game, player, 0)

    def act(self, turn: Turn) -> Decision:
        if self._unsent is None:
            agent = self._seat.agent
            assert agent is not None
            for step in turn.history:
                agent.observe(step)
            self._unsent = ask_exact_policy(agent, turn) or []
        page, self._unsent = self._unsent[:MAX_INFO_KEYS], self._unsent[MAX_INFO_KEYS:]
        return Decision(turn.legal_actions[0], {str(n): each for n, each in enumerate(page)})

    def close(self) -> None:
        self._cleanup.close()
