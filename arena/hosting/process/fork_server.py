"""The fork server: a process that starts a host's agents, and ends them all if the host goes away.

It stands outside the host's process group, so neither Ctrl-C nor a SIGKILL of the run reaches it,
and it adopts every orphan below it. It has already imported what an agent's process needs, so it
starts one with a plain fork, in milliseconds, and they all share its pages. Agents that import the
same libraries share another, which has imported those too, but has run none of their code.

They stay in the host's session, though without its terminal: Linux schedules each session as a
group, and switching between groups would make every move a fifth slower.
"""

import fcntl
import gc
import io
import json
import os
import resource
import signal
import socket
import subprocess
import sys
import termios
import traceback
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from arena.core.errors import MachineError
from arena.hosting.protocol import REPLY_PIPE, REQUEST_PIPE
from arena.hosting.runtime import main as runtime

_LENGTH_BYTES = 4
_OOM_SCORE = "1000"


class Launch(NamedTuple):
    """How to start an agent's process. Without a command, it is a fork of the fork server."""

    command: Sequence[str] = ()
    environment: Mapping[str, str] | None = None
    modules: Sequence[str] = ()
    """What the fork server imports first, for all of its forks to share."""


class ForkServer:
    """The host's handle on its fork server."""

    def __init__(self, boot: Sequence[str], environment: Mapping[str, str]) -> None:
        self._socket, theirs = socket.socketpair()
        self._interrupted = False
        with theirs:
            self._process = subprocess.Popen(
                [*boot, __name__, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=environment,
                pass_fds=[theirs.fileno()],
                process_group=0 if sys.platform == "linux" else None,
                start_new_session=sys.platform != "linux",
            )

    def preload(self, modules: Sequence[str], seconds: float) -> bool:
        """Import libraries for all of its forks to share. If that fails, it has been closed."""
        self._socket.settimeout(seconds)
        with suppress(MachineError):
            if self._ask({"preload": modules}):
                self._socket.settimeout(None)
                return True
        self._process.kill()
        self.close()
        return False

    def spawn(self, launch: Launch, requests: int, replies: int, output: int) -> int:
        """Start a process on these pipes. It leads a group, whose id is returned."""
        answer = self._ask(launch, (requests, replies, output))
        if isinstance(answer, str):
            raise MachineError(answer)
        return int(answer)

    def end(self, pid: int) -> int:
        """End a process with all that it started, and return its exit code.

        Until then it is not reaped, so its id cannot pass to another process.
        """
        return int(self._ask(pid))

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # Even if a fork of this process holds it.
        self._socket.close()
        self._process.wait()

    def _ask(self, request: object, pipes: Sequence[int] = ()) -> Any:
        if self._interrupted:  # The next answer would be to an earlier question.
            self.close()
        self._interrupted = True
        try:
            _send(self._socket, request, pipes)
            answer, _ = _receive(self._socket)
        except (EOFError, OSError) as error:
            raise MachineError("the process that starts the agents has been ended") from error
        self._interrupted = False
        return answer


def main(descriptor: int) -> None:
    channel = socket.socket(fileno=descriptor)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    runtime.adopt_orphans()
    if sys.platform == "linux":
        _leave_terminal()
    agents: set[int] = set()
    try:
        with suppress(EOFError, ConnectionError):
            while True:
                request, pipes = _receive(channel)
                if isinstance(request, int):
                    _send(channel, _end(request, agents))
                elif isinstance(request, dict):
                    _send(channel, _preload(request["preload"]))
                else:
                    _send(channel, _spawn(Launch(*request), pipes, channel, agents))
    finally:
        for pid in agents:
            _kill(pid)
        _end_orphans(set())


def _leave_terminal() -> None:
    """Give up the controlling terminal, through which an agent could type into the user's shell."""
    try:
        terminal = os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return
    fcntl.ioctl(terminal, termios.TIOCNOTTY)
    os.close(terminal)


def _preload(modules: Sequence[str]) -> bool:
    """Import libraries, and say whether this process is still safe to fork.

    It is not if they have left a thread, which a fork would lack, or an open file, such as a
    GPU's. A library that is ready for forks, as OpenBLAS is, ends its threads before one.
    """
    with Path(os.devnull).open("wb") as nowhere:  # Each agent's own import has its own log.
        os.dup2(nowhere.fileno(), 2)
    files = _count("/proc/self/fd")
    try:
        for module in modules:
            import_module(module)
        if torch := sys.modules.get("torch"):
            _warm_up_torch(torch)
    except BaseException:
        return False
    if (pid := os.fork()) == 0:
        os._exit(0)
    os.waitpid(pid, 0)
    return _count("/proc/self/task") == 1 and _count("/proc/self/fd") == files


def _warm_up_torch(torch: Any) -> None:
    """Have PyTorch do here what it puts off until first use, which would cost each fork 8 MB."""
    layer, file = torch.nn.Linear(8, 8), io.BytesIO()
    torch.save(layer.state_dict(), file)
    layer.load_state_dict(torch.load(io.BytesIO(file.getvalue())))
    with torch.no_grad():
        layer(torch.zeros(1, 8)).relu()


def _count(folder: str) -> int:
    return len(os.listdir(folder))  # noqa: PTH208


def _spawn(launch: Launch, pipes: list[int], channel: socket.socket, agents: set[int]) -> int | str:
    for module in launch.modules:
        runtime.preload(module)
    gc.freeze()  # Or each agent's collections would copy the pages that they all share.
    try:
        if (pid := os.fork()) == 0:
            channel.close()
            _run_agent(launch, *pipes)
    except OSError as error:
        return str(error)
    finally:
        for pipe in pipes:
            os.close(pipe)
    agents.add(pid)
    return pid


def _run_agent(launch: Launch, requests: int, replies: int, output: int) -> NoReturn:
    try:
        os.setpgid(0, 0)
        runtime.die_with_parent()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.dup2(output, 1)
        os.dup2(output, 2)
        # By way of copies, since either may now have the number that the other is to get.
        requests, replies = os.dup2(requests, 100), os.dup2(replies, 101)
        os.dup2(requests, REQUEST_PIPE)
        os.dup2(replies, REPLY_PIPE)
        os.closerange(REPLY_PIPE + 1, replies + 1)
        with suppress(OSError):  # If the machine runs out of memory, an agent goes, not the run.
            Path("/proc/self/oom_score_adj").write_text(_OOM_SCORE)
        if launch.command:
            os.execve(launch.command[0], list(launch.command), launch.environment or {})
        runtime.main(REQUEST_PIPE, REPLY_PIPE)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _end(pid: int, agents: set[int]) -> int:
    _kill(pid)
    status = os.waitpid(pid, 0)[1]
    agents.remove(pid)
    _end_orphans(agents)
    return os.waitstatus_to_exitcode(status)


def _end_orphans(agents: set[int]) -> None:
    """End every child but these. Each one's own children are adopted, and go in the next round."""
    found = True
    while found:
        found, running = False, []
        for pid in _pids() - agents:
            try:  # Only a child can be waited for, and asking is far quicker than reading /proc.
                ended = os.waitpid(pid, os.WNOHANG)[0]
            except ChildProcessError:
                continue
            found = True
            if not ended:
                _kill(pid)
                running.append(pid)
        for pid in running:
            os.waitpid(pid, 0)


def _pids() -> set[int]:
    """Every process, on Linux. Nowhere else are orphans adopted."""
    names = os.listdir("/proc") if sys.platform == "linux" else ()  # noqa: PTH208
    return {int(name) for name in names if name.isdigit()}


def _kill(pid: int) -> None:
    with suppress(OSError):
        if os.getsid(pid) != os.getsid(0):  # Then its group holds nothing but an agent's strays.
            os.killpg(os.getpgid(pid), signal.SIGKILL)
    with suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    with suppress(OSError):
        os.kill(pid, signal.SIGKILL)


def _send(channel: socket.socket, message: object, pipes: Sequence[int] = ()) -> None:
    body = json.dumps(message).encode()
    length = len(body).to_bytes(_LENGTH_BYTES)
    if pipes:
        socket.send_fds(channel, [length], pipes)
        channel.sendall(body)
    else:
        channel.sendall(length + body)


def _receive(channel: socket.socket) -> tuple[Any, list[int]]:
    length, pipes, _, _ = socket.recv_fds(channel, _LENGTH_BYTES, 3)
    size = int.from_bytes(length)
    if not size or len(body := channel.recv(size, socket.MSG_WAITALL)) < size:
        raise EOFError
    return json.loads(body), pipes
