"""The `arena` command. Its modules parse, call and print; each imports what it calls late."""

import io
import logging
import os
import sys
import traceback

from arena.cli.app import app
from arena.cli.output import printable
from arena.core.errors import ArenaError, InputError

EXIT_BAD_INPUT = 2
EXIT_FAILURE = 4
EXIT_BROKEN_PIPE = 141


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Any name can be printed, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    logging.basicConfig(format="warning: %(message)s")
    try:
        app(prog_name="arena")
    except ArenaError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT if isinstance(error, InputError) else EXIT_FAILURE)
    except BrokenPipeError:  # As under `| head`. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(EXIT_BROKEN_PIPE)
    except Exception:
        traceback.print_exc()
        sys.exit(EXIT_FAILURE)
