"""A move's evaluation and time as a comment, in the form of fastchess and cutechess.

`+0.77/5 0.012s, n=300, pv="e2e4 e7e5"` gives the mover's score in pawns, the depth, the time, the
nodes and the line. `-M4` is a mate against the mover in four plies. `book` marks a given move.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from arena.core.game import SETUP
from arena.core.match import Match
from arena.records.format import Record

BOOK = "book"

_SCORE = re.compile(r"([-+]?)(?:M([0-9]{1,4})|([0-9]{1,9}\.[0-9]{1,9}))(?:/([0-9]{1,9}))?(?![\w.])")
_SECONDS = re.compile(r"(?<![^ ])([0-9]{1,9}(?:\.[0-9]{1,9})?)s\b")
_NODES = re.compile(r"\bn=([0-9]{1,18})\b")
_LINE = re.compile(r"[A-Za-z0-9 ]{1,200}")
_PV = re.compile(rf'\bpv="({_LINE.pattern})"')


def write_comments(match: Match) -> list[str]:
    """One for each step, which is empty if nothing is known of it."""
    play, comments = match.play, []
    for step in range(len(play.moves or ())):
        info = play.infos[step] if step < len(play.infos) else None
        seconds = play.seconds[step] if step < len(play.seconds) else None
        comments.append(BOOK if step < match.opening else _write(info, seconds))
    return comments


def annotate(record: Record, moves: Sequence[str], comments: Sequence[str]) -> Record:
    """The record with these moves, and with what their comments say."""
    opening = int(bool(moves) and moves[0].startswith(SETUP))
    while opening < len(moves) and comments[opening].partition(",")[0].strip() == BOOK:
        opening += 1
    times, infos = list(map(_SECONDS.search, comments)), list(map(_read_info, comments))
    return replace(
        record,
        moves=moves,
        opening=opening,
        seconds=[float(time[1]) if time else 0.0 for time in times] if any(times) else (),
        infos=infos if any(infos) else (),
    )


def _write(info: object, seconds: object) -> str:
    given = info if isinstance(info, Mapping) else {}
    # An agent may put anything under these keys, and a brace would end the comment.
    numbers = {key: value for key, value in given.items() if type(value) in (int, float)}
    score = ""
    if "mate" in numbers:
        moves = int(numbers["mate"])
        score = f"+M{2 * moves - 1}" if moves > 0 else f"-M{-2 * moves}"
    elif "score" in numbers:
        score = f"{numbers['score'] / 100:+.2f}"
    if score and "depth" in numbers:
        score += f"/{int(numbers['depth'])}"
    time = f"{seconds:.3f}s" if isinstance(seconds, int | float) else ""
    parts = [f"{score} {time}".strip()]
    if "nodes" in numbers:
        parts.append(f"n={int(numbers['nodes'])}")
    if isinstance(line := given.get("pv"), str) and _LINE.fullmatch(line):
        parts.append(f'pv="{line}"')
    return ", ".join(filter(None, parts))


def _read_info(comment: str) -> dict[str, Any] | None:
    info: dict[str, Any] = {}
    if found := _SCORE.match(comment):
        sign, plies, pawns, depth = -1 if found[1] == "-" else 1, *found.group(2, 3, 4)
        if plies:
            info["mate"] = sign * ((int(plies) + 1) // 2)
        else:
            info["score"] = sign * round(100 * float(pawns))
        if depth:
            info["depth"] = int(depth)
    if found := _NODES.search(comment):
        info["nodes"] = int(found[1])
    if found := _PV.search(comment):
        info["pv"] = found[1]
    return info or None
