"""The environment variables that agents may inherit."""

import os
import re

_DATABASE_VARIABLES = ("ARENA_DB", "PGPASSWORD")
_DATABASE_URL = re.compile(r"postgres(ql)?(\+\w+)?://", re.IGNORECASE)

_withheld: set[str] = set()
_taken: dict[str, str] = {}


def withhold(name: str) -> None:
    """Keep a variable that holds one entrant's key from the processes of agents and builds."""
    _withheld.add(name)


def take(name: str) -> None:
    """In a worker: keep it from inline agents too. Only `secret` can then read it."""
    if name in os.environ:
        _taken[name] = os.environ.pop(name)


def secret(name: str) -> str:
    return _taken.get(name) or os.environ.get(name, "")


def public_environment() -> dict[str, str]:
    return {name: value for name, value in worker_environment().items() if name not in _withheld}


def worker_environment() -> dict[str, str]:
    """This process's environment, less whatever may hold a database's password."""
    return {
        name: value
        for name, value in os.environ.items()
        if name not in _DATABASE_VARIABLES and not _DATABASE_URL.search(value)
    }
