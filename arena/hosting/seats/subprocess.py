"""The seat of an agent that runs in another process."""

import json
import reprlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

import arena
from arena.core.errors import GameError, MachineError
from arena.core.game import Game, State, Step
from arena.core.model_server.timeouts import Delay, patience
from arena.core.seat import Fault, Info, Refusal, clean_info
from arena.hosting.packaging.program import Program
from arena.hosting.process.agent_process import AgentProcess, Overdue
from arena.hosting.process.pool import ProcessPool
from arena.hosting.runtime.main import ACT, CAREFREE, FINISH, READY, START

GRACE_SECONDS = 0.05
"""For a request and its reply to travel on a busy machine. The agent's process keeps exact time."""
FINISH_SECONDS = 2.0
SERVER_GRACE_SECONDS = 2.0
"""Beyond its patience, for an agent to say that its model's server has failed."""

_TERMINATIONS = ("crash", "illegal", "memory", "protocol", "timeout")
_FAILURES = {"game": GameError, "machine": MachineError, "delay": Delay}
_MAX_DIGITS = 20
_OWN_FRAME = f'File "{Path(arena.__file__).parent}/'


class RemoteSeat:
    """Borrows a process from the pool for one match, and believes nothing that it says."""

    def __init__(self, pool: ProcessPool, program: Program, deal: int | None) -> None:
        self._pool = pool
        self._program = program
        self._deal = deal
        self._grace = patience() + SERVER_GRACE_SECONDS if program.server else GRACE_SECONDS
        self._sent = 0
        self._carefree = False
        self._process: AgentProcess | None = None

    def start(self, game: Game, player: int, seed: int) -> None:
        if self._program.server and self._pool.sandboxed:
            raise Refusal(
                "crash",
                f"a sandbox has no network, so it cannot reach {self._program.server}. "
                'Give the model\'s folder, or use isolation = "process".',
            )
        self._process = self._pool.borrow(self._program, self._deal)
        seconds = self._pool.limits.startup_seconds
        reply = self._ask((START, player, seed), seconds, "start")
        self._carefree = reply == CAREFREE and self._program.is_built_in
        if reply != READY and not self._carefree:
            raise self._read_fault(reply)

    def act(
        self,
        state: State | None,
        observation: Any,
        legal_actions: Sequence[int],
        history: Sequence[Step],
        seconds: float,
    ) -> tuple[int, Info | None]:
        # With nothing hidden the process replays the steps, which is quicker than pickling.
        shown = observation if state is None else None
        steps = [*map(tuple, history[self._sent :])]
        self._sent = len(history)
        reply = self._ask((ACT, steps, shown, legal_actions, seconds), seconds, "move")
        if len(reply) < _MAX_DIGITS and reply[:-1].isdigit():
            return int(reply), None
        match _parse(reply):
            case int(action):
                return action, None
            case ["action", int(action), info]:
                return int(action), clean_info(info)
        raise self._read_fault(reply)

    def finish(self, history: Sequence[Step]) -> str:
        if (process := self._process) is None:
            return ""
        self._process = None
        reusable = process.usable and self._carefree
        try:
            if process.usable and not reusable:
                request = (FINISH, [*map(tuple, history[self._sent :])])
                reusable = process.ask(request, FINISH_SECONDS) == READY
        except (Fault, Overdue, MachineError):
            pass  # The result stands by now.
        with suppress(MachineError):  # The next match will meet it again.
            self._pool.give_back(self._program, process, reusable)
        printed = process.output.take()
        return printed and self._program.shorten_paths(printed)

    def _ask(self, request: object, seconds: float, task: str) -> bytes:
        assert self._process is not None
        try:
            return self._process.ask(request, seconds + self._grace)
        except Overdue:
            reason = f"took more than its {seconds:.3g} s to {task}"
            fault = Fault("timeout", reason, _agent_frames(self._process.stack()))
        except Fault as error:
            fault = error
        self._process.end()
        if self._program.server and task == "start" and fault.termination == "timeout":
            raise Delay(f"the model server at {self._program.server} is too slow to start an agent")
        raise self._charge(fault)

    def _read_fault(self, reply: bytes) -> Exception:
        """The failure that a reply reports, or that it amounts to."""
        assert self._process is not None
        match _parse(reply):
            case ["fault" | "refusal" as kind, str(termination), str(reason), str(detail)] if (
                termination in _TERMINATIONS
            ):
                fault = Fault if kind == "fault" else Refusal
                return self._charge(fault(termination, reason, detail))
            case ["game" | "machine" | "delay" as culprit, str(message)]:
                # A submission's word is not enough to stop a run, unless it was given a server.
                if self._program.entry and (culprit == "game" or not self._program.server):
                    return self._charge(Fault("crash", message))
                return _FAILURES[culprit](message)
        self._process.end()
        reason = f"wrote {reprlib.repr(reply)} to the pipe that Arena reads"
        return self._charge(Fault("protocol", reason))

    def _charge(self, fault: Fault) -> Fault:
        self._pool.check_machine(self._program, fault)
        fault.reason = self._program.shorten_paths(fault.reason)
        fault.detail = self._program.shorten_paths(fault.detail)
        return fault


def _parse(reply: bytes) -> Any:
    try:
        return json.loads(reply)
    except (ValueError, RecursionError):
        return None


def _agent_frames(stack: str) -> str:
    frames = list(takewhile(lambda line: _OWN_FRAME not in line, stack.splitlines(keepends=True)))
    return "It was here (most recent call last):\n" + "".join(reversed(frames)) if frames else ""
