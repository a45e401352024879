"""Times that an environment variable may change."""

import os
from math import nan

from arena.core.errors import InputError

MAX_SECONDS = 86_400.0
RETRY_VARIABLE = "ARENA_SERVER_SECONDS"
DEFAULT_RETRY_SECONDS = 30.0


def seconds_from_environment(name: str, default: float) -> float:
    text = os.environ.get(name) or default
    try:
        seconds = float(text)
    except ValueError:
        seconds = nan
    if not 0 < seconds <= MAX_SECONDS:
        raise InputError(
            f"{name} should be a number of seconds above 0 and up to {MAX_SECONDS:.0f}, "
            f'not "{text}"'
        )
    return seconds


def retry_seconds() -> float:
    """For how long a server, or a match that could not be played, is tried again."""
    return seconds_from_environment(RETRY_VARIABLE, DEFAULT_RETRY_SECONDS)
