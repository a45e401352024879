"""The seat of an agent that runs in another process."""

import json
import reprlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from time import perf_counter
from typing import Any

import arena
from arena.core.episode import Request
from arena.core.errors import MachineError, Unavailable
from arena.core.fault_attribution import ABILITIES
from arena.core.game import Game, State, Step
from arena.core.match import FAULTS
from arena.core.notes import clean_info
from arena.core.seat import (
    BatchItem,
    Fault,
    Refusal,
    Reply,
    as_action,
    batch_seconds,
    share_time,
    timeout,
)
from arena.core.settings import retry_seconds
from arena.core.text import storable
from arena.hosting.packaging.program import Program
from arena.hosting.process.agent_process import (
    QUICK_MILLISECONDS,
    AgentProcess,
    Overdue,
)
from arena.hosting.process.pool import ProcessPool
from arena.hosting.protocol import (
    ACT,
    ACT_BATCH,
    FAILURES,
    FINISH,
    READY,
    START,
    STARTED,
)
from arena.hosting.stopwatch import QUICK_SECONDS

GRACE_SECONDS = 0.05
"""For a request and its reply to travel on a busy machine. The agent's process keeps exact time."""
REPLAY_MARGIN = 2
"""The rules may take this many times as long in the agent's process as in the referee's."""
FINISH_SECONDS = 2.0
SERVER_GRACE_SECONDS = 2.0
"""Beyond its time for retrying, for an agent to say that its model's server has failed."""

_STARTED = {line: started for started, line in STARTED.items()}
_MAX_DIGITS = 20
_OWN_FRAME = f'File "{Path(arena.__file__).parent}/'

_new_tuple = tuple.__new__


class SubprocessSeat:
    """Borrows a process from the pool for one match, and checks all that it sends back."""

    def __init__(self, pool: ProcessPool, program: Program, deal: int | None) -> None:
        self._pool = pool
        self._program = program
        self._deal = deal
        self._grace = retry_seconds() + SERVER_GRACE_SECONDS if program.server else GRACE_SECONDS
        self.batches = False
        self._sent = 0
        """How many steps the process has been sent."""
        self._sent_by_match: dict[int, int] = {}
        self._needs_finish = True
        self._replay: tuple[State | None, Sequence[Any]] = None, ()
        """The position from which the process last had to catch up, and the steps."""
        self._state: State | None = None
        self._process: AgentProcess | None = None

    def start(self, game: Game, player: int, seed: int) -> None:
        if self._program.server and self._pool.sandboxed:
            raise Refusal(
                "crash",
                f"a sandbox has no network, so it cannot reach {self._program.server}. "
                'Give the model\'s folder, or use isolation = "process".',
            )
        self._game, self._player = game, player
        self._process = self._pool.borrow(self._program, self._deal)
        self._copy = self._pool.copies.get(self._process)
        self._shorten_paths = (self._copy.program if self._copy else self._program).shorten_paths
        began, limits = perf_counter(), self._program.limits or self._pool.limits
        reply = self._ask((START, player, seed), limits.startup_seconds, "start")
        if (started := _STARTED.get(reply)) is None:
            raise self._read_fault(reply)
        self.batches = started.batches
        self._needs_finish = started.needs_finish or not self._program.is_built_in
        if perf_counter() - began > QUICK_MILLISECONDS / 1000:  # It may have started others.
            self._process.stopwatch.recount()

    def act(self, request: Request) -> Reply:
        state, observation, legal, history, seconds, clocks = request
        # With nothing hidden the process replays the steps, which is quicker than pickling.
        shown, steps = observation if state is None else None, [*map(tuple, history[self._sent :])]
        self._sent, began = len(history), perf_counter()
        self._replay, self._state = (self._state, steps), state
        try:
            reply = self._ask((ACT, steps, shown, legal, seconds, clocks), seconds, "move")
            if len(reply) < _MAX_DIGITS and reply[:-1].isdigit() and not clocks and legal:
                spent = perf_counter() - began
                return _new_tuple(Reply, (int(reply), None, spent if spent < seconds else seconds))
            match _parse(reply):
                case int(action) if not clocks and legal:
                    return Reply(action, None, 0.0)
                case ["action", answer, info, float(claimed)] if claimed >= 0:
                    action = as_action(self._game, self._player, legal, answer)
                    return Reply(action, clean_info(info), self._charged(claimed, began, request))
            raise self._read_fault(reply)
        except Fault as fault:
            fault.seconds = perf_counter() - began
            raise

    def act_batch(self, items: Sequence[BatchItem]) -> list[Reply]:
        began, seconds = perf_counter(), batch_seconds(items)
        messages = list(map(self._batch_message, items))
        reply = self._ask((ACT_BATCH, messages), seconds, f"answer {len(items)} turns")
        match _parse(reply):
            case ["actions", list(answers), float(claimed)] if claimed >= 0:
                with suppress(TypeError, ValueError):
                    answers = [
                        (
                            as_action(self._game, player, request.legal_actions, answer),
                            None if info is None else clean_info(info),
                        )
                        for (answer, info), (_, player, _, request) in zip(
                            answers, items, strict=True
                        )
                    ]
                    request = items[0].request._replace(seconds=seconds)
                    return share_time(items, answers, self._charged(claimed, began, request))
        raise self._read_fault(reply)

    def finish(self, history: Sequence[Step]) -> str:
        if (process := self._process) is None:
            return ""
        self._process = None
        reusable = process.usable and not self._needs_finish
        try:
            if process.usable and not reusable:
                request = (FINISH, [*map(tuple, history[self._sent :])])
                reusable = process.ask(request, FINISH_SECONDS) == READY
        except (Fault, Overdue, MachineError):
            pass  # The result stands by now.
        with suppress(MachineError):  # The next match will meet it again.
            self._pool.give_back(self._program, process, reusable)
        printed = process.output.take()
        return printed and self._shorten_paths(printed)

    def _batch_message(self, item: BatchItem) -> tuple[Any, ...]:
        match, player, seed, (state, observation, legal, history, seconds, clocks) = item
        steps = [*map(tuple, history[self._sent_by_match.get(match, 0) :])]
        self._sent_by_match[match] = len(history)
        shown = observation if state is None else None
        return match, player, seed, (ACT, steps, shown, legal, seconds, clocks)

    def _charged(self, claimed: float, began: float, request: Request) -> float:
        """The time to charge for a move that the process says took `claimed`."""
        assert self._process is not None
        if request.clocks or claimed > request.seconds:
            own = self._process.stopwatch.own_seconds(claimed)
            is_explained = own < claimed + QUICK_SECONDS
            claimed = own if is_explained else max(claimed, own - self._replay_seconds())
        return min(claimed, perf_counter() - began)

    def _allowance(self) -> float:
        return self._grace + REPLAY_MARGIN * self._replay_seconds()

    def _replay_seconds(self) -> float:
        """How long the rules take over the steps that the process had to replay before it moved."""
        (state, steps), began = self._replay, perf_counter()
        if steps and self._game.perfect_information:
            state = self._game.start() if state is None else state
            for _, actions in steps:
                state = state.apply(*actions)
            state.observe(self._player)
        return perf_counter() - began

    def _ask(self, request: object, seconds: float, task: str) -> bytes:
        assert self._process is not None
        try:
            return self._process.ask(request, seconds, self._allowance)
        except Overdue:
            fault = self._overdue(seconds, task)
        except Fault as error:
            fault = error
        self._process.end()
        if self._program.server and task == "start" and fault.termination == "timeout":
            server = self._program.server
            raise Unavailable(f"the model server at {server} is too slow to start an agent")
        raise self._charge(fault)

    def _overdue(self, seconds: float, task: str) -> Fault:
        assert self._process is not None
        if self._program.is_built_in and self._program.is_external:
            fault = timeout(seconds, task)
            match _parse(self._process.interrupt()):
                case ["fault", "timeout", str(last_lines), str(detail), *_]:
                    return Fault("timeout", fault.reason + last_lines, detail)
            return fault
        # It may be stuck in the game's code, which the referee then tries for itself.
        stack = self._process.stack()
        method = next((name for name in ABILITIES if f" in {name}\n" in stack), "apply")
        return timeout(seconds, task, _agent_frames(stack), method)

    def _read_fault(self, reply: bytes) -> Exception:
        """The failure that a reply reports, or that it amounts to."""
        assert self._process is not None
        match _parse(reply):
            case [
                "fault" | "refusal" as kind,
                str(termination),
                str(reason),
                str(detail),
                str(method),
                info,
            ] if termination in FAULTS:
                fault = (Fault if kind == "fault" else Refusal)(termination, reason, detail, method)
                fault.info = clean_info(info)
                return self._charge(fault)
            case [str(culprit), str(message)] if culprit in FAILURES:
                failure = FAILURES[culprit](storable(message))
                if self._is_believed(failure):
                    return failure
                reason = f"raised {type(failure).__name__}: {message}"
                return self._charge(Fault("crash", reason, game_method="apply"))
        self._process.end()
        reason = f"wrote {reprlib.repr(reply)} to the pipe that Arena reads"
        return self._charge(Fault("protocol", reason))

    def _is_believed(self, failure: Exception) -> bool:
        """Whether the agent's word is taken that a failure is not its own."""
        if isinstance(failure, Unavailable):
            return not self._pool.sandboxed  # Or a cheat would raise it whenever it was losing.
        if not self._program.entry:
            return True
        return isinstance(failure, MachineError) and bool(self._program.server)

    def _charge(self, fault: Fault) -> Fault:
        if self._copy:
            self._copy.check_present()
        fault.reason = self._shorten_paths(fault.reason)
        fault.detail = self._shorten_paths(fault.detail)
        return fault


def _parse(reply: bytes) -> Any:
    try:
        return json.loads(reply)
    except (ValueError, RecursionError):
        return None


def _agent_frames(stack: str) -> str:
    frames = list(takewhile(lambda line: _OWN_FRAME not in line, stack.splitlines(keepends=True)))
    return "It was here (most recent call last):\n" + "".join(reversed(frames)) if frames else ""
