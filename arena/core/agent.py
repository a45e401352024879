"""What an agent is, what it is shown on its turn, and what it answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING, Any, ClassVar

from arena.core.game import Ability, Game, State, Step
from arena.core.limits import Clock, Limits

if TYPE_CHECKING:
    import numpy as np


class _Resign(Enum):
    RESIGN = "resign"

    def __repr__(self) -> str:
        return "arena.RESIGN"


RESIGN = _Resign.RESIGN
"""An answer in any game: the agent gives up, and loses without being at fault."""


@dataclass(frozen=True, slots=True)
class Decision:
    """An action with notes for the record.

    `info` maps names to numbers or short text. Its `value` is read as the agent's estimate of
    its own return; `depth` and `nodes` are customary. The fields of `Usage`, such as `cost`, are
    summed. `text` is for long reasoning, and is recorded as the note of that name.
    """

    action: Any
    info: Mapping[str, Any] | None = None
    text: str | None = None


class Turn:
    """All that an agent may know when it is asked to act."""

    __slots__ = (
        "_clocks",
        "_deadline",
        "_history",
        "_rng",
        "_state",
        "_steps",
        "game",
        "legal_actions",
        "observation",
        "player",
    )

    def __init__(
        self,
        game: Game,
        player: int,
        state: State | None,
        observation: Any,
        legal_actions: Sequence[int],
        history: Sequence[Step],
        rng: Callable[[], np.random.Generator],
        deadline: float,
        clocks: Sequence[Clock] = (),
    ) -> None:
        self.game = game
        self.player = player
        self.observation = observation
        self.legal_actions = legal_actions
        self._state = state
        self._history = history
        self._steps = len(history)
        self._rng = rng
        self._deadline = deadline
        self._clocks = clocks

    @property
    def history(self) -> tuple[Step, ...]:
        """The steps that this player has seen, the opening included."""
        return tuple(self._history[: self._steps])

    @property
    def seconds_left(self) -> float:
        """What remains of this move's time; `inf` without limits."""
        return max(0.0, self._deadline - perf_counter())

    @property
    def clocks(self) -> tuple[float, ...]:
        """Each player's seconds for the rest of the game, as this turn began; `inf` without."""
        return tuple(clock[0] for clock in self._clocks) or (inf,) * self.game.players

    @property
    def rng(self) -> np.random.Generator:
        """This agent's own generator. An agent that draws only from it repeats under a seed."""
        return self._rng()

    @property
    def state(self) -> State:
        """The position to search from; with hidden information, one sample that fits."""
        if self._state is None:
            self._state = self.sample_state()
        return self._state

    def sample_state(self) -> State:
        """A fresh sample of the positions that fit this player's observation."""
        if self.game.perfect_information and self._state is not None:
            return self._state
        return self.game.sample_state(self.player, self.observation, self.rng)


def full_clocks(turn: Turn) -> Sequence[Clock]:
    """Each player's clock with its increment and period. Empty if no player has a game clock."""
    return list(map(Clock._make, turn._clocks))


class Agent:
    """A player of one match. Its options are the keyword arguments of `__init__`.

    It may also define `act_batch(turns)`, which answers turns from many matches with a list.
    """

    version: ClassVar[int | str] = 1
    """An installed agent changes this when its play changes, and so starts a new rating."""
    needs: tuple[Ability, ...] = ()
    """What the game must offer. A game without one of these is refused before play."""
    reusable: bool = False
    """Whether one instance may play match after match, with `start` and `close` around each."""
    limits: Limits = Limits()
    """Its limits, which are set just before `start`."""

    def start(self, game: Game, player: int) -> None:
        """Load and compile, off the move clock. Raise `InputError` to refuse the game."""

    def act(self, turn: Turn) -> Any:
        """Choose one of `turn.legal_actions`, or if there are none the game's text or array.

        It may also answer `RESIGN`, or wrap its answer in a `Decision`.
        """
        if act_batch := getattr(self, "act_batch", None):
            return act_batch([turn])[0]
        raise NotImplementedError(f"{type(self).__name__} must define act(self, turn)")

    def exact_policy(self, turn: Turn) -> Sequence[float] | None:
        """How likely `act` is to choose each of `turn.legal_actions`, or None if it cannot say.

        `arena exploitability` asks it in place of sampling `act`. The answer must depend on
        `turn` alone, since the agent has not played the moves that led there.
        """
        return None

    def observe(self, step: Step) -> None:
        """Note a step, this agent's own included. Steps arrive before `act`, on its clock."""

    def close(self) -> None:
        """Release what `start` took. Called however the match ends."""
