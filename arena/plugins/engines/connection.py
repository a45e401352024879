"""Lines to and from an engine's process."""

import errno
import os
import re
import select
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf
from pathlib import Path
from time import perf_counter, sleep

from arena.core.errors import InputError, MachineError
from arena.core.seat import Fault
from arena.hosting.process.exits import describe_exit

MAX_LINE = 2**18
"""It holds the longest text or array that a game may take, however JSON spells it."""
EXIT_SECONDS = 0.5
"""How long an engine has to exit by itself once it has been told to."""

_POLL_SECONDS = 0.025
_QUIET_SECONDS = 0.2
"""How long an engine must rest to be ready, where its processor time is the only sign."""
_IDLE_SHARE = 0.02
"""Of a core. A runtime's timers use a little even while its program waits for input."""
_MAX_BUSY_SECONDS = 10.0
_LINE_END = re.compile(rb"[\r\n]")


class EngineProcess:
    """An engine's process. Its standard error is left alone, and so ends up in the match's log."""

    def __init__(
        self, command: Sequence[str], folder: Path | None, seconds_left: Callable[[], float]
    ) -> None:
        """`seconds_left` is asked when a deadline passes, and may put it off."""
        self._seconds_left = seconds_left
        self.is_open = False
        self._command = command
        self._folder = folder
        self._unread = b""
        self._deadline = inf
        self._overrun = ""

    def open(self) -> None:
        name = Path(self._command[0]).name
        try:
            self._process = subprocess.Popen(
                self._command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=self._folder
            )
        except OSError as error:
            if error.errno in (errno.EAGAIN, errno.ENOMEM):
                raise MachineError(f"cannot start {name}: {error.strerror}") from error
            raise InputError(
                f"cannot run {name}: {error.strerror}. It must be built for this machine, or be a "
                "script whose #! line names an installed program."
            ) from error
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._poller = select.poll()
        self._poller.register(self._output, select.POLLIN)
        self.is_open = True

    def set_deadline(self, seconds: float, task: str) -> None:
        """Set how long `receive` may wait, in all, from now."""
        self._deadline = perf_counter() + seconds
        self._overrun = f"took more than its {seconds:.2g} s to {task}"

    def send(self, *lines: str, end: str = "\n") -> None:
        # If the engine has died, the next `receive` says how.
        with suppress(BrokenPipeError):
            self._input.write("".join(line + end for line in lines).encode())

    def receive(self) -> str:
        """The next line that is not blank. It may end with LF, CRLF or CR."""
        while True:
            line, *rest = _LINE_END.split(self._unread, maxsplit=1)
            if len(line) > MAX_LINE:
                raise Fault("protocol", f"wrote a line of more than {MAX_LINE:,} bytes")
            if not rest:
                self._unread += self._read()
                continue
            self._unread = rest[0]
            if text := line.decode("utf-8-sig", "replace").strip():
                return text

    def wait_until_idle(self) -> None:
        """Wait for the engine to stop computing: some protocols have no word for "ready"."""
        import psutil

        engine, before = psutil.Process(self._process.pid), inf
        # On macOS, psutil calls every sleeping process running.
        statuses = (process.info["status"] for process in psutil.process_iter(["status"]))
        sees_sleep = psutil.STATUS_SLEEPING in statuses
        busy = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP) if sees_sleep else ()
        interval = _POLL_SECONDS if sees_sleep else _QUIET_SECONDS
        # An engine that never rests must still get to play.
        now = perf_counter()
        deadline = now + min((self._deadline - now) / 2, _MAX_BUSY_SECONDS)
        while perf_counter() < deadline:
            if self._process.poll() is not None:
                raise self._exit_fault()
            with suppress(psutil.Error):
                tree = [engine, *engine.children(recursive=True)]
                spent = sum(sum(process.cpu_times()[:2]) for process in tree)
                rested = abs(spent - before) < _IDLE_SHARE * interval
                if rested and not any(process.status() in busy for process in tree):
                    return
                before = spent
            sleep(interval)

    def close(self) -> None:
        self.is_open = False
        self._input.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(EXIT_SECONDS)
        self._process.kill()
        self._process.wait()
        self._output.close()

    def _read(self) -> bytes:
        while True:
            # Checked before the pipe, so that what it wrote just before it died is still read.
            died, left = self._process.poll() is not None, self._deadline - perf_counter()
            if left < 0 and (left := self._seconds_left()) >= 0:
                self._deadline = perf_counter() + left
            if left < 0:
                self._process.kill()
                raise Fault("timeout", self._overrun)
            if self._poller.poll(0 if died else 1000 * min(left, _POLL_SECONDS)):
                if received := os.read(self._output.fileno(), MAX_LINE):
                    return received
                raise self._exit_fault()
            if died:  # A child of its own holds the pipe open.
                raise self._exit_fault()

    def _exit_fault(self) -> Fault:
        try:
            return Fault("crash", f"its engine {describe_exit(self._process.wait(EXIT_SECONDS))}")
        except subprocess.TimeoutExpired:
            return Fault("crash", "its engine closed its standard output")


def unexpected(line: str, wanted: str) -> Fault:
    """The fault of an engine that wrote this line when the protocol called for another."""
    return Fault("protocol", f"wrote {line[:100]!r} in place of {wanted}")
