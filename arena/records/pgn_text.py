"""The text of a PGN file: each game's tags, main line and comments, before any rules apply."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from arena.core.notation import setup_move
from arena.records.streaming import read_lines

RESULTS = {"1-0": (1.0, -1.0), "0-1": (-1.0, 1.0), "1/2-1/2": (0.0, 0.0)}
UNFINISHED = "*"

_KEY_TAGS = {"event", "white", "black", "result"}
"""A second one of these starts another game, in a file that has no moves between its games."""
_TAG = re.compile(r'\[\s*(\w+)\s*"((?:[^"\\]|\\.|"(?!\s*\])){0,100000}+)"\s*\]')
_TOKEN = re.compile(rf"({_TAG.pattern}|[{{}};()]|[^\s{{}};()][^\s{{}};()\[]*)")
"""Its groups are the token, and if that is a tag, its name and value."""
_ESCAPE = re.compile(r'\\(["\\])')
_DECORATION = re.compile(r"^[0-9]*\.+|^\$[0-9]+$")
_DATE = re.compile(r"([0-9]{4})[-./]([0-9?]{1,2})[-./]([0-9?]{1,2})")
_TAG_LINE = re.compile(r'\[\s*\w+\s*"')


@dataclass
class Entry:
    """One game's text: its tags by lower-case name, and its main line."""

    line: int
    tags: dict[str, str] = field(default_factory=dict)
    inline_tags: set[str] = field(default_factory=set)
    """Those that stand on the line where the game before ends."""
    moves: list[str] = field(default_factory=list)
    comments: dict[int, list[str]] = field(default_factory=dict)
    """The words in braces after each move, by its index."""
    ending: str | None = None
    problem: str | None = None

    def line_of_play(self) -> list[str]:
        """The moves, after one that sets up the position in a `FEN` tag."""
        return [setup_move(fen), *self.moves] if (fen := self.tags.get("fen")) else self.moves


def read_entries(lines: Iterable[str], is_book: bool = False, first: int = 1) -> Iterator[Entry]:
    """In a book, a game needs no tags, and whatever might hide a move is a problem."""
    entry = Entry(first) if is_book else None
    in_moves, comment_line, depth = False, 0, 0
    for number, raw in enumerate(lines, first):
        text = raw.strip().lstrip("\ufeff")
        if not text or (not comment_line and text.startswith("%")):
            continue
        if comment_line and _TAG.fullmatch(text):
            # Left open, it would silently swallow every game up to the next brace.
            if entry:
                entry.problem = f"the comment on line {comment_line} is never closed"
            comment_line = 0
        only_tags = True
        for token, name, value in _TOKEN.findall(text):
            if comment_line:
                if token == "}":
                    comment_line = 0
                elif entry and depth <= 0:
                    entry.comments.setdefault(len(entry.moves) - 1, []).append(token)
            elif name or (only_tags and token[0] == "["):
                key = name.lower()
                if entry is None or in_moves or (key in _KEY_TAGS and key in entry.tags):
                    if entry:
                        yield entry
                    entry, in_moves, depth = Entry(number), False, 0
                if not name:
                    entry.problem = f'line {number} should be a tag, such as [White "name"]'
                    break
                entry.tags[key] = (_ESCAPE.sub(r"\1", value) if "\\" in value else value).strip()
                if not only_tags:
                    entry.inline_tags.add(key)
                continue
            elif token == "{":
                comment_line = number
            elif token == ";":
                break
            elif token in "()":
                depth += 1 if token == "(" else -1
            elif entry and depth <= 0 and entry.ending is None:
                in_moves = True
                if token in RESULTS or token == UNFINISHED:
                    entry.ending = token
                elif move := _DECORATION.sub("", token).rstrip("!?"):
                    entry.moves.append(move)
            elif entry and is_book and depth <= 0:
                entry.problem = "start each game on a line of its own"
            only_tags = False
    if entry:
        if is_book and (comment_line or depth):
            entry.problem = "a comment or a variation is never closed"
        yield entry


def split_games(path: Path) -> Iterator[tuple[int, str]]:
    """Each game's first line number and its text, far more quickly than `read_entries`."""
    lines: list[str] = []
    first, in_moves, in_comment = 0, False, False
    for number, line in enumerate(read_lines(path, errors="surrogateescape"), 1):
        text = line.strip().lstrip("\ufeff")
        is_tag = _TAG_LINE.match(text)
        if is_tag and in_moves:
            yield first, "".join(lines)
            lines, in_moves, in_comment = [], False, False
        if not lines:
            if not text or text[0] in "%;":
                continue
            first = number
        lines.append(line)
        if text and not (is_tag and text[-1] == "]"):
            in_moves = True
            if (opened := text.rfind("{")) != (closed := text.rfind("}")):
                in_comment = opened > closed
            if text.endswith((UNFINISHED, *RESULTS)) and not in_comment:
                yield first, "".join(lines)
                lines, in_moves = [], False
    if lines:
        yield first, "".join(lines)


def read_date(text: str) -> float | None:
    """The first day that fits, since PGN writes what it does not know as `??`."""
    if not (found := _DATE.fullmatch(text)):
        return None
    year, month, day = (int(part) if part.isdigit() else 1 for part in found.groups())
    try:
        return datetime(year, month, day, tzinfo=UTC).timestamp()
    except ValueError:
        return None
