"""Saying how a process ended."""

import signal


def describe_exit(code: int) -> str:
    """The end of a sentence about a process, from its exit code as `subprocess` gives it."""
    if code >= 0:
        return f"exited with status {code}"
    return f"was ended by signal {-code} ({signal.strsignal(-code)})"
