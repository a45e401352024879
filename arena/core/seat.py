"""The referee's side of an agent: `Seat`, its replies and faults, and the inline seat."""

from __future__ import annotations

import reprlib
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from math import isfinite
from numbers import Integral, Real
from operator import index
from time import perf_counter
from types import FrameType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from arena.core.agent import Agent, Decision, Turn
from arena.core.episode import Request
from arena.core.errors import GameError, InputError, MachineError
from arena.core.game import Game, State, Step
from arena.core.text import storable

if TYPE_CHECKING:
    import numpy as np

MAX_REASON = 300
MAX_DETAIL = 8_000
MAX_INFO_KEYS = 16
MAX_INFO_TEXT = 200

Info = dict[str, Any]

_new_tuple = tuple.__new__


class Fault(Exception):
    """An agent did something that forfeits the match."""

    def __init__(
        self, termination: str, reason: str, detail: str = "", game_method: str = ""
    ) -> None:
        super().__init__(termination, reason, detail, game_method)
        self.termination = termination
        self.game_method = game_method
        """The method of the game or of a state that the agent may have been inside."""
        self.reason = storable(reason[:MAX_REASON])
        self.detail = storable(detail[-MAX_DETAIL:])

    def __str__(self) -> str:
        return self.reason


class Refusal(Fault):
    """An agent cannot be loaded, or says that it cannot play this game with these options."""


class Reply(NamedTuple):
    action: int
    info: Info | None
    seconds: float
    """The time that the agent is charged for the move."""


class Stopwatch(Protocol):
    """Tells an agent's own time from the time that the machine kept it waiting."""

    def start(self, now: float, seconds: float) -> None:
        """An agent has these seconds, from `now` on `perf_counter`."""

    def own_seconds(self, elapsed: float) -> float:
        """The agent's share of `elapsed`. Raises `Unavailable` if a stall made it overrun."""

    def seconds_left(self) -> float:
        """How much longer to wait for a reply before asking again. Negative once it is overdue."""


class Seat(Protocol):
    """One agent in one match, wherever it runs."""

    def start(self, game: Game, player: int, seed: int) -> None:
        """Make a new instance of the agent and start it. Raises `Fault`."""

    def act(self, request: Request) -> Reply:
        """Ask for an action, which `check_reply` then judges. Raises `Fault`."""

    def finish(self, history: Sequence[Step]) -> str:
        """End the match, however far it got, and return what the agent printed. Never faults."""


def check_reply(request: Request, reply: Reply) -> Reply:
    """The reply, if it came in time and is legal. Raises `Fault`."""
    action, _, seconds = reply
    if seconds > request.seconds:
        raise timeout(request.seconds, "move")
    if action not in (legal := request.legal_actions):
        shown = action if abs(action) < 2**63 else "a huge number"
        raise Fault("illegal", f"chose {shown}, but the legal actions were {list(legal)}")
    return reply


def timeout(seconds: float, task: str, detail: str = "", game_method: str = "") -> Fault:
    return Fault("timeout", f"took more than its {seconds:.3g} s to {task}", detail, game_method)


def make_turn(
    game: Game, player: int, request: Request, rng: Callable[[], np.random.Generator]
) -> Turn:
    """A request as an agent sees it. Its time starts now."""
    state, observation, legal, history, seconds, _ = request
    return Turn(game, player, state, observation, legal, history, rng, perf_counter() + seconds)


class InlineSeat:
    """Calls an agent in this process. An overrun shows afterwards, and a hang cannot be ended."""

    def __init__(
        self,
        make_agent: Callable[[], Agent],
        reword: Callable[[str], str] = str,
        stopwatch: Stopwatch | None = None,
    ) -> None:
        """`reword` puts a refusal in the user's terms. Without a stopwatch, time is wall time."""
        self._make_agent = make_agent
        self._reword = reword
        self._stopwatch = stopwatch
        self.agent: Agent | None = None
        self._generator: np.random.Generator | None = None
        self._observes = False
        self._observed = 0

    def start(self, game: Game, player: int, seed: int) -> None:
        self._game, self._player, self._seed = game, player, seed
        try:
            self.agent = agent = self._make_agent()
            for ability in agent.needs:
                if not game.offers(ability):
                    raise InputError(f"needs a game that offers `{ability}`, and {game} does not")
            agent.start(game, player)
        except InputError as error:
            raise Refusal("crash", self._reword(str(error))) from error
        except (Exception, SystemExit) as error:
            raise blame(error) from error
        self._act = agent.act
        self._observes = type(agent).observe is not Agent.observe

    def act(self, request: Request) -> Reply:
        began, stopwatch = perf_counter(), self._stopwatch
        if stopwatch:
            stopwatch.start(began, request.seconds)
        turn = make_turn(self._game, self._player, request, self._rng)
        try:
            if self._observes:
                self._catch_up(request.history)
            answer = self._act(turn)
            action, info = (answer, None) if type(answer) is int else _read_answer(answer)
        except (Exception, SystemExit) as error:
            raise blame(error) from error
        seconds = perf_counter() - began
        if stopwatch and (request.clocks or seconds > request.seconds):
            seconds = stopwatch.own_seconds(seconds)
        return _new_tuple(Reply, (action, info, seconds))

    def finish(self, history: Sequence[Step]) -> str:
        # The result stands by now, so an agent's failure to tidy up changes nothing.
        if self._observes:
            with suppress(Exception, SystemExit):
                self._catch_up(history)
        if self.agent is not None and type(self.agent).close is not Agent.close:
            with suppress(Exception, SystemExit):
                self.agent.close()
        return ""

    def _catch_up(self, history: Sequence[Step]) -> None:
        assert self.agent is not None
        for step in history[self._observed :]:
            self._observed += 1
            self.agent.observe(step)

    def _rng(self) -> np.random.Generator:
        if self._generator is None:
            self._generator = _generator_maker()(self._seed)
        return self._generator


@cache
def _generator_maker() -> Callable[[int], np.random.Generator]:
    # Not imported before it is asked for: an entrant's own Python may lack NumPy.
    from arena.core.generators import make_generator

    return make_generator


def blame(error: BaseException) -> Exception:
    """The fault that an exception in an agent's code amounts to."""
    if isinstance(error, Fault | GameError | MachineError):
        return error
    own_frames = error.__traceback__
    while own_frames and own_frames.tb_frame.f_code.co_filename == __file__:
        own_frames = own_frames.tb_next
    call = game_frame(frame for frame, _ in traceback.walk_tb(own_frames))
    return Fault(
        "memory" if isinstance(error, MemoryError) else "crash",
        "raised " + traceback.format_exception_only(error)[-1].strip(),
        "".join(traceback.format_exception(type(error), error, own_frames)),
        call.f_code.co_name if call else "",
    )


def game_frame(frames: Iterable[FrameType]) -> FrameType | None:
    """The first of these frames that is a method of a game or of a state."""
    for frame in frames:
        is_method = frame.f_code.co_varnames[:1] == ("self",)
        if is_method and isinstance(frame.f_locals.get("self"), Game | State):
            return frame
    return None


def clean_info(info: object) -> Info | None:
    """A decision's notes cut down to a few finite numbers and short strings."""
    if not isinstance(info, Mapping) or not info:
        return None
    return {
        storable(str(key)[:MAX_INFO_TEXT]): _clean_value(value)
        for key, value in islice(info.items(), MAX_INFO_KEYS)
    }


def _clean_value(value: object) -> object:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Integral):
        return int(value) if abs(int(value)) < 2**63 else None
    if isinstance(value, Real):
        return float(value) if isfinite(value) else None
    return storable(str(value)[:MAX_INFO_TEXT])


def _read_answer(answer: Any) -> tuple[int, Info | None]:
    info = None
    if isinstance(answer, Decision):
        answer, info = answer.action, clean_info(answer.info)
    try:
        return index(answer), info
    except TypeError:
        reason = f"answered {reprlib.repr(answer)}, but an action is an integer"
        if isinstance(answer, str):
            reason += ", which turn.game.parse_action(text) gives"
        raise Fault("illegal", reason) from None
