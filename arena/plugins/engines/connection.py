"""Lines to and from an engine's process."""

import errno
import os
import select
import subprocess
import sys
import weakref
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from math import inf
from pathlib import Path
from time import perf_counter, sleep

from arena.core.errors import InputError, MachineError
from arena.core.seat import MAX_REASON, Fault
from arena.hosting.process.exits import describe_exit

MAX_LINE = 2**18
"""It holds the longest text or array that a game may take, however JSON spells it."""
FLOOD_LINES = 500_000
FLOOD_BYTES = 2**26
"""For one answer. A search of an hour writes a small part of either."""
EXIT_SECONDS = 0.5
"""How long an engine has to exit by itself once it has been told to."""

_POLL_SECONDS = 0.025
_QUIET_SECONDS = 0.2
"""How long an engine must rest to be ready, where its processor time is the only sign."""
_IDLE_SHARE = 0.02
"""Of a core. A runtime's timers use a little even while its program waits for input."""
_MAX_BUSY_SECONDS = 10.0
_CHUNK = 2**16
_KEPT_LINES = 20
_QUOTED_LINES = 3
_QUOTED_LENGTH = 100
_WORDING_LENGTH = 70
"""Room in a reason for the words around a quotation, and for a host's words on a timeout."""


class EngineProcess:
    """An engine's process. What it writes to standard error ends up in the match's log."""

    def __init__(self, command: Sequence[str], folder: Path | None, watched: bool) -> None:
        """A `watched` engine may not flood its output, and its faults quote its last lines."""
        self.seconds_left: Callable[[], float] = lambda: -1.0
        """Asked when a deadline passes, and may put it off."""
        self.is_open = False
        self.is_new = False
        """Whether this is its first match."""
        self._command, self._folder, self._watched = command, folder, watched
        self._process: subprocess.Popen[bytes]
        self._deadline = self._seconds = inf
        self._task = ""
        self._line_count = self._byte_count = 0

    def open(self, environment: Mapping[str, str] | None) -> None:
        """Start the engine, unless it is still running from an earlier match."""
        self.is_new = not self.is_open or self._process.poll() is not None
        if not self.is_new:
            return
        if self.is_open:
            self.close()
        name = Path(self._command[0]).name
        try:
            self._process = process = subprocess.Popen(
                self._command,
                0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE if self._watched else None,
                cwd=self._folder,
                env=environment,
            )
        except OSError as error:
            if error.errno in (errno.EAGAIN, errno.ENOMEM):
                raise MachineError(f"cannot start {name}: {error.strerror}") from error
            raise InputError(
                f"cannot run {name}: {error.strerror}. It must be built for this machine, or be a "
                "script whose #! line names an installed program."
            ) from error
        # Nothing closes an agent that is kept for a match that never comes.
        self._end = weakref.finalize(self, _end, process)
        assert process.stdin and process.stdout
        self._input, self._output = process.stdin, process.stdout.fileno()
        self._poller = select.poll()
        for pipe in filter(None, (process.stdout, process.stderr)):
            self._poller.register(pipe, select.POLLIN)
        self._unended, self._ended_at_cr = b"", False
        self._unread: deque[bytes] = deque()
        self._last: deque[bytes] = deque(maxlen=_KEPT_LINES)
        self.is_open = True

    def set_deadline(self, seconds: float, task: str) -> None:
        """Set how long `receive` may wait, in all, from now."""
        self._deadline, self._seconds, self._task = perf_counter() + seconds, seconds, task
        self._line_count = self._byte_count = 0

    def send(self, *lines: str, end: str = "\n") -> None:
        try:  # noqa: SIM105
            self._input.write(end.join((*lines, "")).encode())
        except BrokenPipeError:  # The engine has died, and the next `receive` says how.
            pass

    def receive(self) -> str:
        """The next line that is not blank."""
        while not (text := self.receive_any()):
            pass
        return text

    def receive_any(self) -> str:
        """The next line. It may end with LF, CRLF or CR."""
        while not self._unread:
            text_so_far = self._unended + self._read()
            if self._ended_at_cr:  # A CRLF may arrive in two parts.
                text_so_far = text_so_far.removeprefix(b"\n")
            self._ended_at_cr = text_so_far.endswith(b"\r")
            if not text_so_far:
                continue
            lines = text_so_far.splitlines()
            if len(text_so_far) > MAX_LINE and max(map(len, lines)) > MAX_LINE:
                self._last.append(max(lines, key=len)[:_QUOTED_LENGTH])
                raise Fault("protocol", f"wrote a line of more than {MAX_LINE:,} bytes")
            self._unended = b"" if text_so_far.endswith((b"\n", b"\r")) else lines.pop()
            self._unread += lines
            self._note(lines, len(text_so_far))
        return _decode(self._unread.popleft())

    def with_last_lines(self, fault: Fault) -> Fault:
        """The fault, with what a watched engine wrote last in its reason and its detail."""
        if not self._watched:
            return fault
        lines = [text[:MAX_REASON] for text in map(_decode, (*self._last, self._unended)) if text]
        quote = " | ".join(line[:_QUOTED_LENGTH] for line in lines[-_QUOTED_LINES:])
        room = max(_QUOTED_LENGTH, MAX_REASON - len(fault.reason) - _WORDING_LENGTH)
        words = f"its last lines: {quote[-room:]}" if lines else "it wrote nothing"
        return Fault(fault.termination, f"{fault.reason}; {words}", "\n".join(lines))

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
        if self._watched:
            self.send("quit")
        self._input.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(EXIT_SECONDS)
        self._end()

    def _read(self) -> bytes:
        died = False
        while True:
            left = self._deadline - perf_counter()
            if left < 0 and (left := self.seconds_left()) >= 0:
                self._deadline = perf_counter() + left
            if left < 0:
                self._process.kill()
                raise Fault("timeout", f"took more than its {self._seconds:.2g} s to {self._task}")
            ready = self._poller.poll(0 if died else 1000 * min(left, _POLL_SECONDS))
            received = None
            for pipe, _ in ready:
                if pipe == self._output:
                    received = os.read(pipe, _CHUNK)
                else:
                    self._relay_errors(pipe)
            if received:
                return received
            if received is not None or (died and not ready):  # A child may hold the pipe open.
                raise self._exit_fault()
            # The pipe is tried once more, for what it wrote just before it died.
            died = self._process.poll() is not None

    def _relay_errors(self, pipe: int) -> None:
        if written := os.read(pipe, _CHUNK):
            sys.stderr.write(written.decode(errors="replace"))
            self._note(written.splitlines(), len(written))
        else:
            self._poller.unregister(pipe)

    def _note(self, lines: Sequence[bytes], size: int) -> None:
        self._last += lines
        self._line_count += len(lines)
        self._byte_count += size
        if self._watched and (self._line_count > FLOOD_LINES or self._byte_count > FLOOD_BYTES):
            self._process.kill()
            raise Fault("protocol", f"flooded its output when it was asked to {self._task}")

    def _exit_fault(self) -> Fault:
        try:
            reason = f"its engine {describe_exit(self._process.wait(EXIT_SECONDS))}"
        except subprocess.TimeoutExpired:
            reason = "its engine closed its standard output"
        for pipe, _ in self._poller.poll(0):
            if pipe != self._output:
                self._relay_errors(pipe)
        return Fault("crash", reason)


def _decode(line: bytes) -> str:
    return line.decode("utf-8", "replace").removeprefix("\ufeff").strip()


def _end(process: "subprocess.Popen[bytes]") -> None:
    with process:  # It closes the pipes, and waits.
        process.kill()


def unexpected(line: str, wanted: str) -> Fault:
    """The fault of an engine that wrote this line when the protocol called for another."""
    return Fault("protocol", f"wrote {line[:100]!r} in place of {wanted}")
