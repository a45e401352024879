"""Where a database is, and how to say so without giving away its password."""

import os
import re
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from arena.core.errors import InputError

Location = str | os.PathLike[str] | None
"""A path or a URL. By default `ARENA_DB`, then `arena.db`."""

_PLACE_KEYS = ("host", "hostaddr", "port", "dbname", "user", "service")
_MISSHAPEN = re.compile(r"^\s*postgres(ql)?(\+\w+)?(:|//)|\bpassword\s*=|^[^/]*:.*@", re.I)
"""A server's address that is no URL. As a file's name, it would be printed with its password."""
_HOW_TO_WRITE = (
    "cannot read the database URL. Write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
    "with %40 for any other @."
)


def parse_location(location: Location) -> URL:
    """No message repeats the text, since there is no telling where in it a password lies."""
    where = os.fspath(location or os.environ.get("ARENA_DB") or "arena.db")
    if "://" not in where:
        if _MISSHAPEN.search(where):
            raise InputError(_HOW_TO_WRITE)
        return _check_path(URL.create("sqlite", database=where))
    try:
        url = make_url(where.strip())
    except (ArgumentError, ValueError):
        raise InputError(_HOW_TO_WRITE) from None
    kind = url.get_backend_name()
    if kind == "sqlite":
        return _check_path(url)
    if kind not in ("postgres", "postgresql"):
        raise InputError(f"Arena stores matches in SQLite or PostgreSQL, and not in {kind}")
    if "\0" in where or _is_misread(where, url):
        raise InputError(_HOW_TO_WRITE)
    return url.set(drivername="postgresql")


def public_name(url: URL) -> str:
    """A server's URL, with only those parts that say where it is."""
    place = {key: url.query[key] for key in _PLACE_KEYS if key in url.query}
    return str(URL.create(url.drivername, url.username, None, *url[3:6], place))


def file_of(location: Location) -> Path | None:
    """Where a SQLite database lies, or is to lie. None for a server's."""
    url = parse_location(location)
    return Path(url.database or "").resolve() if url.get_backend_name() == "sqlite" else None


def _check_path(url: URL) -> URL:
    """Refuse a path that cannot even be looked up, as when it is too long or holds a NUL."""
    path = url.database or ""
    try:
        Path(path).stat()
    except (FileNotFoundError, NotADirectoryError):
        pass
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        shown = path if len(path) <= 200 else f"{path[:200]}..."
        raise InputError(
            f"cannot use the database {shown!r}: {reason}. Name another with --db."
        ) from error
    return url


def _is_misread(text: str, url: URL) -> bool:
    """Whether a stray mark may have put some of the password where another part belongs."""
    values = (value for key, value in url.query.items() if not key.endswith("password"))
    if re.search(r"password\s*=", f"{url.host} {url.database} {[*values]}", re.IGNORECASE):
        return True
    if url.username is None:
        return "@" in text.partition("?")[0]
    credentials, _, place = text.rpartition("@")
    return "@" in credentials.partition("://")[2].partition(":")[2] + place or bool(
        re.search(r"\?\w+=", credentials)
    )
