"""Printing rows as a table, JSON, CSV or Markdown. Users' text stays text in each."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Any

import typer

from arena.core.errors import InputError
from arena.core.files import replacing
from arena.core.spreadsheet import write_csv

Row = Mapping[str, Any]

EXIT_INTERRUPTED = 130

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~]|\b_|_\b")
_MOST_RICH_CELLS = 2000
"""Rich takes a tenth of a millisecond to lay out each cell."""


@contextmanager
def resumable() -> Iterator[None]:
    """Turn Ctrl-C during play into a note and the usual exit status."""
    try:
        yield
    except KeyboardInterrupt:
        note("Stopped. The finished matches are stored; the same command plays the rest.")
        raise typer.Exit(EXIT_INTERRUPTED) from None


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"


def print_rows(
    rows: Iterable[Row], columns: Sequence[str], format: Format, title: str | None = None
) -> None:
    """Print these columns of the rows to stdout. JSON and CSV stream, and keep every digit."""
    if format is Format.JSON:
        opener = "["
        for row in rows:
            print(opener, json.dumps({key: row[key] for key in columns}), sep="\n  ", end="")
            opener = ","
        print("[]" if opener == "[" else "\n]")
    elif format is Format.CSV:
        cell = _flat_and_printable if sys.stdout.isatty() else _flat
        write_csv(
            sys.stdout,
            list(map(cell, columns)),
            ([cell(row[key]) for key in columns] for row in rows),
        )
    elif format is Format.MARKDOWN:
        if title:
            print(f"**{_escape_markdown(title)}**\n")
        print(f"| {' | '.join(map(_escape_markdown, columns))} |\n|{'---|' * len(columns)}")
        for row in rows:
            print(f"| {' | '.join(_escape_markdown(_cell(row[key])) for key in columns)} |")
    else:
        if title:
            print(printable(title))
        rows = list(rows)
        # A narrow terminal folds cells; a pipe or a long table gets each row whole on one line.
        if sys.stdout.isatty() and len(rows) * len(columns) <= _MOST_RICH_CELLS:
            from rich.console import Console

            Console().print(build_table(rows, columns))
        else:
            _print_plain_table(rows, columns)


def print_record(record: Row, format: Format) -> None:
    """Print one row: in JSON an object, not a list."""
    if format is Format.JSON:
        print(json.dumps(record, indent=2))
    else:
        print_rows([record], list(record), format)


def build_table(rows: Sequence[Row], columns: Sequence[str]) -> Any:
    """A Rich table in which no cell is read as markup."""
    from rich.box import SIMPLE_HEAD
    from rich.table import Table
    from rich.text import Text

    table = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for key in columns:
        numeric = _is_numeric(rows, key)
        justify: Any = "right" if numeric else "left"
        table.add_column(Text(printable(key)), justify=justify, no_wrap=numeric, overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(row[key])) for key in columns))
    return table


def note(message: str) -> None:
    """Tell the user something that is not data."""
    print(printable(message), file=sys.stderr)


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that it cannot drive a terminal."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found.group()):02x}", text)


def _print_plain_table(rows: Sequence[Row], columns: Sequence[str]) -> None:
    from rich.cells import cell_len

    padded = []
    for key in columns:
        cells = [printable(key), *(_cell(row[key]).expandtabs() for row in rows)]
        width, right = max(map(cell_len, cells)), _is_numeric(rows, key)
        gaps = ((cell, " " * (width - cell_len(cell))) for cell in cells)
        padded.append([gap + cell if right else cell + gap for cell, gap in gaps])
    header, *lines = map("  ".join, zip(*padded, strict=True))

    print(header.rstrip(), "─" * cell_len(header), *map(str.rstrip, lines), sep="\n")


def _is_numeric(rows: Sequence[Row], key: str) -> bool:
    return any(isinstance(row[key], int | float) for row in rows)


def _flat(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return ", ".join(" ".join(v) if isinstance(v, list | tuple) else _cell(v) for v in value)
    return value


def _flat_and_printable(value: Any) -> Any:
    return printable(value) if isinstance(value, str) else _flat(value)


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.2f}"
    return printable(str(_flat(value))).replace("\n", " ")


def _escape_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def check_suffix(out: Path, formats: Sequence[str]) -> str:
    if (format := out.suffix.lower().removeprefix(".")) in formats:
        return format
    raise InputError(f"--out: {out} should end in {' or '.join(f'.{name}' for name in formats)}")


def write_file(out: Path, content: bytes) -> None:
    try:
        with replacing(out) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from error
    note(f"Wrote {out}")
