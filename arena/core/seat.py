"""The referee's side of an agent: `Seat`, its replies and faults, and the inline seat."""

from __future__ import annotations

import reprlib
import traceback
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from operator import index
from time import perf_counter
from types import FrameType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from arena.core.agent import RESIGN, Agent, Decision, Turn
from arena.core.episode import Request
from arena.core.errors import GameError, InputError, MachineError
from arena.core.game import Game, State, Step
from arena.core.limits import Limits
from arena.core.notes import CUT, Info, clean_info, shorten
from arena.core.text import storable

if TYPE_CHECKING:
    import numpy as np

MAX_REASON = 300
MAX_REFUSAL = 3_000
"""Room to list all the options that an engine offers."""
MAX_DETAIL = 8_000

_ACTION_BITS = 63
_new_tuple = tuple.__new__


class Fault(Exception):
    """An agent did something that forfeits the match."""

    _max_reason = MAX_REASON
    info: Info | None = None
    seconds: float | None = None
    """The notes and the time of the move that it was, where they are known."""

    def __init__(
        self, termination: str, reason: str, detail: str = "", game_method: str = ""
    ) -> None:
        super().__init__(termination, reason, detail, game_method)
        self.termination = termination
        self.game_method = game_method
        """The method of the game or of a state that the agent may have been inside."""
        self.reason = shorten(reason, self._max_reason)
        self.detail = storable(
            detail if len(detail) <= MAX_DETAIL else CUT + detail[1 - MAX_DETAIL :]
        )

    def __str__(self) -> str:
        return self.reason


class Refusal(Fault):
    """An agent cannot be loaded, or says that it cannot play this game with these options."""

    _max_reason = MAX_REFUSAL


class Resignation(Fault):
    """An agent resigned. The referee records a loss with no fault; other callers lack a move."""

    def __init__(self, *_: str) -> None:
        super().__init__("resigned", "resigned")


class Reply(NamedTuple):
    action: Any
    info: Info | None
    seconds: float
    """The time that the agent is charged for the move."""


class BatchItem(NamedTuple):
    """One turn in a batch."""

    match: int
    """Tells this match from the others in flight."""
    player: int
    seed: int
    """Of the agent's generator in that match."""
    request: Request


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

    batches: bool
    """Whether `act_batch` may be called, which is known once the agent has started."""

    def start(self, game: Game, player: int, seed: int) -> None:
        """Make a new instance of the agent and start it. Raises `Fault`."""

    def act(self, request: Request) -> Reply:
        """Ask for an action, which `check_reply` then judges. Raises `Fault`."""

    def act_batch(self, items: Sequence[BatchItem]) -> list[Reply]:
        """Ask for actions in several matches, within the time of the shortest. Raises `Fault`."""

    def finish(self, history: Sequence[Step]) -> str:
        """End the match, however far it got, and return what the agent printed. Never faults."""


def check_reply(request: Request, reply: Reply) -> Reply:
    """The reply, if it came in time and is legal. Raises `Fault`."""
    action, _, seconds = reply
    if seconds > request.seconds:
        raise timeout(request.seconds, "move")
    if action not in (legal := request.legal_actions) and legal:
        raise Fault("illegal", f"chose {action}, but the legal actions were {list(legal)}")
    return reply


def batch_seconds(items: Sequence[BatchItem]) -> float:
    return min([item.request.seconds for item in items])


def share_time(
    items: Sequence[BatchItem], answers: Sequence[tuple[Any, Info | None]], seconds: float
) -> list[Reply]:
    """A batch's replies, each charged an equal share of its time. Raises `Fault`."""
    if seconds > (allowed := batch_seconds(items)):
        raise timeout(allowed, f"answer {len(items)} turns")
    if len(answers) != len(items):
        raise Fault("illegal", f"gave {len(answers)} answers to {len(items)} turns")
    share = seconds / len(items)
    return [_new_tuple(Reply, (action, info, share)) for action, info in answers]


def timeout(seconds: float, task: str, detail: str = "", game_method: str = "") -> Fault:
    return Fault("timeout", f"took more than its {seconds:.3g} s to {task}", detail, game_method)


def make_turn(
    game: Game, player: int, request: Request, rng: Callable[[], np.random.Generator]
) -> Turn:
    """A request as an agent sees it. Its time starts now."""
    state, observation, legal, history, seconds, clocks = request
    deadline = perf_counter() + seconds
    return Turn(game, player, state, observation, legal, history, rng, deadline, clocks)


class InlineSeat:
    """Calls an agent in this process. An overrun shows afterwards, and a hang cannot be ended."""

    def __init__(
        self,
        make_agent: Callable[[], Agent],
        reword: Callable[[str], str] = str,
        stopwatch: Stopwatch | None = None,
        keep: Callable[[Agent], object] | None = None,
    ) -> None:
        """`reword` puts a refusal in the user's terms. Without a stopwatch, time is wall time.

        `keep` is handed a reusable agent that has come through its match without an exception.
        """
        self.batches = False
        self._keep, self._is_sound = keep, False
        self._generator: np.random.Generator | None = None
        self._generators: dict[int, np.random.Generator] = {}
        self._make_agent = make_agent
        self._reword = reword
        self._stopwatch = stopwatch
        self.agent: Agent | None = None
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
        # The margin is for delays, so an agent is not told that it has that time.
        self._margin = agent.limits.margin_seconds if type(agent.limits) is Limits else 0.0
        self._observes = type(agent).observe is not Agent.observe
        self.batches = callable(getattr(agent, "act_batch", None)) and not self._observes
        self._is_sound = True

    def act(self, request: Request) -> Reply:
        state, observation, legal, history, allowed, clocks = request
        began, stopwatch = perf_counter(), self._stopwatch
        if stopwatch:
            stopwatch.start(began, allowed)
        due = began + allowed - self._margin
        turn = Turn(
            self._game, self._player, state, observation, legal, history, self._rng, due, clocks
        )
        try:
            if self._observes:
                self._catch_up(history)
            action, info = self._act(turn), None
            if type(action) is not int or action not in legal:
                action, info = _read_answer(action, turn)
        except (Exception, SystemExit) as error:
            self._is_sound = isinstance(error, Resignation)
            if isinstance(fault := blame(error), Fault):
                fault.seconds = perf_counter() - began
            raise fault from error
        seconds = perf_counter() - began
        if stopwatch and (clocks or seconds > allowed):
            seconds = stopwatch.own_seconds(seconds)
        return _new_tuple(Reply, (action, info, seconds))

    def act_batch(self, items: Sequence[BatchItem]) -> list[Reply]:
        began, stopwatch, allowed = perf_counter(), self._stopwatch, batch_seconds(items)
        if stopwatch:
            stopwatch.start(began, allowed)
        game, rng, due = self._game, self._batch_rng, began + allowed - self._margin
        turns = [
            Turn(game, player, state, observation, legal, history, partial(rng, match, seed), due)
            for match, player, seed, (state, observation, legal, history, _, _) in items
        ]
        try:
            answers = list(map(_read_answer, self.agent.act_batch(turns), turns))  # type: ignore[union-attr]
        except (Exception, SystemExit) as error:
            self._is_sound = False
            raise blame(error) from error
        seconds = perf_counter() - began
        if stopwatch and seconds > allowed:
            seconds = stopwatch.own_seconds(seconds)
        return share_time(items, answers, seconds)

    def finish(self, history: Sequence[Step]) -> str:
        if (agent := self.agent) is None:
            return ""
        # The result stands by now, so an agent's failure to tidy up changes nothing.
        if self._observes:
            self._attempt(self._catch_up, history)
        if type(agent).close is not Agent.close:
            self._attempt(agent.close)
        if self._keep and self._is_sound and agent.reusable is True:
            self._keep(agent)
        return ""

    def _attempt(self, call: Callable[..., object], *arguments: object) -> None:
        try:
            call(*arguments)
        except (Exception, SystemExit):
            self._is_sound = False

    def _catch_up(self, history: Sequence[Step]) -> None:
        assert self.agent is not None
        for step in history[self._observed :]:
            self._observed += 1
            self.agent.observe(step)

    def _rng(self) -> np.random.Generator:
        if self._generator is None:
            self._generator = _generator_maker()(self._seed)
        return self._generator

    def _batch_rng(self, match: int, seed: int) -> np.random.Generator:
        if match not in self._generators:
            self._generators[match] = _generator_maker()(seed)
        return self._generators[match]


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
        "raised " + " ".join(traceback.format_exception_only(error)[-1].split()),
        "".join(traceback.format_exception(type(error), error, own_frames)),
        call.f_code.co_name if call else "",
    )


def game_frame(frames: Iterable[FrameType]) -> FrameType | None:
    """The first of these frames that is a method of a game or of a state."""
    # Reading a frame's locals keeps them alive, which an agent's library may not allow: LiteRT
    # refuses to run while a view of its memory exists. So only likely frames are read.
    names = {base.__qualname__ for kind in _subclasses(Game, State) for base in kind.__mro__}
    for frame in frames:
        code = frame.f_code
        is_likely = code.co_qualname.rpartition(".")[0] in names
        is_method = is_likely and code.co_varnames[:1] == ("self",)
        if is_method and isinstance(frame.f_locals.get("self"), Game | State):
            return frame
    return None


def _subclasses(*kinds: type) -> list[type]:
    return [*kinds, *(one for kind in kinds for one in _subclasses(*kind.__subclasses__()))]


def as_action(game: Game, player: int, legal_actions: Sequence[int], answer: Any) -> Any:
    """An answer as the kind of action that the game takes. Raises `Fault`."""
    if answer is RESIGN:
        raise Resignation
    if not legal_actions:
        try:
            return game.action_spec(player).read(answer)  # type: ignore[union-attr]
        except ValueError as error:
            raise Fault("illegal", str(error)) from None
    try:
        action = index(answer)
    except TypeError:
        reason = f"answered {reprlib.repr(answer)}, but an action is an integer"
        if isinstance(answer, str):
            reason += ", which turn.game.parse_action(text) gives"
        raise Fault("illegal", reason) from None
    if action.bit_length() > _ACTION_BITS:
        raise Fault("illegal", "chose a huge number")
    return action


def _read_answer(answer: Any, turn: Turn) -> tuple[Any, Info | None]:
    if type(answer) is int and answer in turn.legal_actions:
        return answer, None
    info = None
    if isinstance(answer, Decision):
        answer, info = answer.action, clean_info(answer.info, answer.text)
    try:
        return as_action(turn.game, turn.player, turn.legal_actions, answer), info
    except Fault as fault:
        fault.info = info
        raise
