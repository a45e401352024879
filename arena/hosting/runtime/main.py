"""The agent's side of its process: it answers the host's requests, match after match."""

import ctypes
import faulthandler
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

from arena.core.episode import Request
from arena.core.errors import GameError, MachineError
from arena.core.game import Game, Step
from arena.core.limits import Clock
from arena.core.seat import MAX_DETAIL, BatchItem, Fault, Refusal
from arena.hosting.protocol import (
    ACT,
    ACT_BATCH,
    FAILURES,
    NOT_REUSABLE,
    READY,
    SHOW_STACK,
    SMALL_READ,
    START,
    STARTED,
    Started,
    encode_line,
)
from arena.hosting.runtime.loader import Loader

GENERATORS = "arena.core.generators"
"""What `turn.rng` imports, NumPy and all. No agent's clock should pay for that."""

_LARGE_READ = 2**20
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36

Steps = Sequence[tuple[tuple[int, ...], tuple[int, ...]]]
Act = tuple[int, Steps, Any, Sequence[int], float, Sequence[Clock]]

_new_tuple = tuple.__new__  # Makes a named tuple without a call to Python code.


def main(request_pipe: int, reply_pipe: int) -> NoReturn:
    try:
        _set_up_process(request_pipe, reply_pipe)
        _serve(request_pipe, reply_pipe)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)  # Without waiting for any thread that the agent has left.


def _serve(request_pipe: int, reply_pipe: int) -> NoReturn:
    program, limits, packed_game = _receive(request_pipe)
    game = _unpack_game(packed_game)
    loader = Loader(program, program.limits or limits, game=game)
    preload(GENERATORS)
    if program.is_built_in and program.is_external:
        signal.signal(SHOW_STACK, _give_up)
    reply = READY
    while True:
        while reply:
            reply = reply[os.write(reply_pipe, reply) :]
        request = _receive(request_pipe)
        try:
            if request[0] == START:
                match = _Match(loader, game, request[1])
                reply = match.start(request[2])
            elif request[0] == ACT:
                reply = match.act(request)
            elif request[0] == ACT_BATCH:
                reply = match.act_batch(request[1])
            else:
                reply = match.finish(request[1])
        except Fault as fault:
            kind = "refusal" if isinstance(fault, Refusal) else "fault"
            details = fault.termination, fault.reason, fault.detail, fault.game_method
            reply = encode_line(kind, *details, fault.info)
        except (GameError, MachineError) as error:
            culprit = next(word for word, kind in FAILURES.items() if isinstance(error, kind))
            reply = encode_line(culprit, str(error)[:MAX_DETAIL])


def _give_up(*_: object) -> NoReturn:
    """Ends the wait for an overdue engine, whose last lines say more than this process's stack."""
    raise Fault("timeout", "")


def preload(module: str) -> None:
    """Import a module ahead of its use, if this Python has it."""
    with suppress(ImportError):
        import_module(module)


def adopt_orphans() -> None:
    """Become the parent of any descendant that loses its own, so that none leaves the tree."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


class _View:
    """One player's view of one match. Where nothing is hidden, it replays the steps itself."""

    def __init__(self, game: Game, player: int) -> None:
        self.history: list[Step] = []
        self._player = player
        self._state = game.start() if game.perfect_information else None

    def request(self, message: Act) -> Request:
        _, steps, observation, legal, seconds, clocks = message
        state, history = self._state, self.history
        for step in steps:
            history.append(_new_tuple(Step, step))
            if state is not None:
                state = state.apply(*step[1])
        if state is not None:
            self._state, observation = state, state.observe(self._player)
        return _new_tuple(Request, (state, observation, legal, history, seconds, clocks))


class _Match:
    """An agent from `start` to `finish`: one match, or a group of them in batches."""

    def __init__(self, loader: Loader, game: Game, player: int) -> None:
        self._loader = loader
        self._game = game
        self._player = player
        self._seat = loader.seat()
        self._imports = loader.imports()
        self._view = _View(game, player)
        self._batched: dict[int, _View] = {}

    def start(self, seed: int) -> bytes:
        if self._imports:
            self._imports.enter()
        if not self._loader.program.is_built_in:
            self._loader.seed(seed)
        self._seat.start(self._game, self._player, seed)
        return STARTED[Started(self._seat.batches, self._loader.needs_finish)]

    def act(self, message: Act) -> bytes:
        action, info, spent = self._seat.act(self._view.request(message))
        seconds, clocks = message[4:]
        if type(action) is int and info is None and spent <= seconds and not clocks:
            return b"%d\n" % action
        return encode_line("action", action, info, spent)

    def act_batch(self, messages: Sequence[tuple[int, int, int, Act]]) -> bytes:
        items = []
        for match, player, seed, message in messages:
            if match not in self._batched:
                self._batched[match] = _View(self._game, player)
            request = self._batched[match].request(message)
            items.append(_new_tuple(BatchItem, (match, player, seed, request)))
        replies = self._seat.act_batch(items)
        spent = replies[0].seconds * len(replies)
        return encode_line("actions", [reply[:2] for reply in replies], spent)

    def finish(self, steps: Steps) -> bytes:
        self._view.history += map(Step._make, steps)
        self._seat.finish(self._view.history)
        del self._seat
        if self._imports:
            self._imports.leave()
        if _left_something_running(self._loader.has_agent):
            return NOT_REUSABLE
        self._loader.release()
        return READY


def _set_up_process(*pipes: int) -> None:
    adopt_orphans()
    faulthandler.enable(2)
    faulthandler.register(SHOW_STACK, 2, all_threads=False)
    for pipe in pipes:
        os.set_inheritable(pipe, False)
    unclosed = list(pipes)

    def close_pipes() -> None:  # A fork that held them open would hide this process's death.
        while unclosed:
            with suppress(OSError):
                os.close(unclosed.pop())

    os.register_at_fork(after_in_child=close_pipes)


def _receive(pipe: int) -> Any:
    """The next request. The host sends one at a time, so it is whole once it can be unpickled."""
    received, size = b"", SMALL_READ
    while part := os.read(pipe, size):
        received += part
        try:
            return pickle.loads(received)
        except (EOFError, pickle.UnpicklingError):
            size = _LARGE_READ
    os._exit(0)


def _unpack_game(packed: bytes | str) -> Game:
    if isinstance(packed, bytes):
        return pickle.loads(packed)[1]  # type: ignore[no-any-return]
    from arena.core.registry import load_game

    return load_game(packed)


def _left_something_running(is_reused: bool) -> bool:
    if is_reused:  # Its threads and children live as long as it does, and are paused with it.
        return False
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return threading.active_count() > 1
    return True


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))
