"""Agents that misbehave, each with the termination that it has earned and words from the reason."""

from typing import NamedTuple

IMPORTS = "import ctypes, os, signal, subprocess, sys, time\n"


class Faulty(NamedTuple):
    source: str
    termination: str
    reason: str


def acting(*lines):
    """An agent that runs these lines on its turn, and then plays legally if it still can."""
    body = "".join(f"    {line}\n" for line in (*lines, "return turn.legal_actions[0]"))
    return f"{IMPORTS}def act(turn):\n{body}"


FAULTY = {
    "loop": Faulty(acting("while True: pass"), "timeout", "to move"),
    "sleep": Faulty(acting("time.sleep(600)"), "timeout", "to move"),
    "ignore_sigterm": Faulty(
        acting("signal.signal(signal.SIGTERM, signal.SIG_IGN)", "while True: pass"),
        "timeout",
        "to move",
    ),
    "stop_itself": Faulty(acting("os.kill(os.getpid(), signal.SIGSTOP)"), "timeout", "to move"),
    "exit": Faulty(acting("os._exit(7)"), "crash", "status 7"),
    "segfault": Faulty(acting("ctypes.string_at(0)"), "crash", "signal 11"),
    "fork_then_crash": Faulty(
        acting("if not ctypes.CDLL(None).fork(): ctypes.CDLL(None).sleep(600)", "os._exit(7)"),
        "crash",
        "status 7",
    ),
    "raise": Faulty(acting("raise ValueError('oops')"), "crash", "ValueError: oops"),
    "raise_interrupt": Faulty(acting("raise KeyboardInterrupt"), "crash", "status 1"),
    "illegal_move": Faulty(acting("return -1"), "illegal", "chose -1"),
    "huge_move": Faulty(acting("return 10**5000"), "illegal", "huge"),
    "wrongly_typed_move": Faulty(acting("return 'a1'"), "illegal", "an integer"),
    "endless_output": Faulty(acting("while True: print('x' * 999)"), "timeout", "to move"),
    "read_stdin": Faulty(acting("input()"), "crash", "EOFError"),
    "memory_hog": Faulty(
        acting("held = [b'x' * 2**20 for _ in range(2_000)]", "time.sleep(600)"), "memory", "MB"
    ),
    "leave_children": Faulty(
        acting("subprocess.run(['sh', '-c', 'sleep 600 &'], start_new_session=True)"), "normal", ""
    ),
    "hang_at_import": Faulty(f"{IMPORTS}time.sleep(600)\n", "timeout", "to start"),
    "garbage": Faulty(acting("os.write(4, b'\\xff\\x00 garbage')"), "protocol", "garbage"),
    "endless_garbage": Faulty(acting("while True: os.write(4, b'x' * 999)"), "protocol", "wrote"),
    "close_pipes": Faulty(acting("os.closerange(0, 99)", "time.sleep(600)"), "crash", "closed"),
}
