"""The `arena` command. Its modules parse, call and print; each imports what it calls late."""

import errno
import io
import logging
import os
import sys
import traceback
from typing import NoReturn

from arena.cli.app import app
from arena.cli.db import without_urls
from arena.cli.output import note, printable
from arena.core.errors import ArenaError, InputError
from arena.core.extras import explaining_missing_libraries
from arena.core.garbage import collect_rarely
from arena.core.paths import checking_paths

EXIT_BAD_INPUT = 2
EXIT_FAILURE = 4
EXIT_BROKEN_PIPE = 141


class _WarningFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"warning: {printable(super().format(record))}"


def main() -> None:
    collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Any name can be printed, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    warnings = logging.StreamHandler()
    warnings.setFormatter(_WarningFormatter())
    logging.basicConfig(handlers=[warnings])
    try:
        try:
            with checking_paths(), explaining_missing_libraries():
                app(without_urls(sys.argv[1:]), prog_name="arena")
        except SystemExit as ending:
            # Typer and Rich turn a closed pipe into status 1, which `compare` gives a meaning.
            if isinstance(ending.__context__, BrokenPipeError):
                raise ending.__context__ from None
            raise
        finally:
            sys.stdout.flush()  # Here, where a failure can still be explained.
    except ArenaError as error:
        _fail(str(error), EXIT_BAD_INPUT if isinstance(error, InputError) else EXIT_FAILURE)
    except BrokenPipeError:  # As under `| head`.
        _drop_output()
        sys.exit(EXIT_BROKEN_PIPE)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            _drop_output()
            _fail(f"cannot write {error.filename or 'the output'}: the disk is full", EXIT_FAILURE)
        note(traceback.format_exc().rstrip())
        sys.exit(EXIT_FAILURE)


def _fail(message: str, status: int) -> NoReturn:
    note(f"error: {message}")
    sys.exit(status)


def _drop_output() -> None:
    """Discard what stdout still holds, or Python would fail again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
