"""The environment variables that agents may inherit."""

import os
import re

_DATABASE_VARIABLES = ("ARENA_DB", "PGPASSWORD")
_DATABASE_URL = re.compile(r"postgres(ql)?(\+\w+)?://", re.IGNORECASE)


def public_environment() -> dict[str, str]:
    """This process's environment, less whatever may hold a database's password."""
    return {
        name: value
        for name, value in os.environ.items()
        if name not in _DATABASE_VARIABLES and not _DATABASE_URL.search(value)
    }
