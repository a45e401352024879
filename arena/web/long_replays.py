"""Fitting a match on a page, however many steps it has and however slowly they are drawn.

A served page holds the first moves and frames, and its script asks for the rest. A report has
nobody to ask, so it holds evenly spaced ones.
"""

import gzip
import json
import zlib
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, gcd, inf
from time import perf_counter

from arena.core.errors import InputError
from arena.core.notes import TEXT
from arena.web.replays import MAX_DRAWN_CHARACTERS, Frame, Record, ReplayedMatch

MAX_LISTED_ACTIONS = 5_000
MAX_LISTED_CHARACTERS = 2_000_000
MAX_DRAWN_BYTES = 8_000_000
"""Once compressed, which an embedded picture already is."""
DRAWING_SECONDS = 8.0
SERVED_SHARE = 0.1
"""Those limits are a report's. A served page gets this share of each."""
SERVED_FRAMES = 100


@dataclass(frozen=True)
class PackedReplay:
    """A replay, ready for its template and the page's script."""

    record: Record
    listed: Sequence[int]
    """The numbers of the steps that the page lists, counted from 1."""
    colours: Sequence[str]
    frames: str | None = None
    """Gzipped JSON in Base64: the whole view's frames, and then each viewer's, by move.

    One frame is much like the last, so a match shrinks to little more than its first frame.
    """
    last: Frame | None = None
    """The last position, which is all that a reader without scripts sees."""
    problem: str | None = None


def pack_for_server(replay: ReplayedMatch, logs: bool) -> PackedReplay:
    record = replay.record(logs)
    drawn = range(1, min(len(record.steps), SERVED_FRAMES))
    return _pack(replay, record, stretch_of(record, 1), drawn, SERVED_SHARE)


def pack_for_report(replay: ReplayedMatch, logs: bool = False) -> PackedReplay:
    record = replay.record(logs)
    stride, last = max(1, ceil(_excess(record))), len(record.steps)
    while gcd(stride, len(record.summary.players)) > 1:  # Or it would show one seat's turns alone.
        stride += 1
    listed = [*range(stride, last, stride), last] if last else []
    return _pack(replay, record, listed, listed, 1)


def stretch_of(record: Record, move: int) -> range:
    """The steps that a served page lists together with this one."""
    last = len(record.steps)
    size = max(1, int(last / max(1, _excess(record) / SERVED_SHARE)))
    first = max(0, min(move, last) - 1) // size * size + 1
    return range(first, min(first + size, last + 1))


def _excess(record: Record) -> float:
    """The size of the whole list of moves, as a multiple of the limits."""
    moves = [action.move for step in record.steps for action in step]
    texts = sum(len(str(action.info.get(TEXT, ""))) for step in record.steps for action in step)
    return max(
        len(moves) / MAX_LISTED_ACTIONS, (sum(map(len, moves)) + texts) / MAX_LISTED_CHARACTERS
    )


def _pack(
    replay: ReplayedMatch, record: Record, listed: Sequence[int], drawn: Sequence[int], share: float
) -> PackedReplay:
    wanted, viewers = sorted({0, *drawn, len(record.steps)}), [None, *replay.viewers]
    try:
        views = [_draw_view(replay, viewer, wanted, share / len(viewers)) for viewer in viewers]
    except InputError as error:
        return PackedReplay(record, listed, replay.colours, problem=str(error))
    packed = gzip.compress(json.dumps(views, default=vars).encode(), compresslevel=6, mtime=0)
    frames = b64encode(packed).decode()
    return PackedReplay(record, listed, replay.colours, frames, views[0][wanted[-1]])


def _draw_view(
    replay: ReplayedMatch, viewer: int | None, wanted: list[int], share: float
) -> dict[int, Frame]:
    """As many evenly spaced frames as this share of the limits allows, and always the last.

    They are drawn in order, since some games can only play forward.
    """
    frames: dict[int, Frame] = {}
    room, deadline = share, perf_counter() + share * DRAWING_SECONDS
    place, quickest = 0, inf
    while True:
        began = perf_counter()
        (frame,) = replay.frames(viewer, wanted[place], wanted[place] + 1)
        frames[wanted[place]] = frame
        if not (left := len(wanted) - 1 - place):
            return frames
        now, size = perf_counter(), _size(frame)
        room, quickest = room - size, min(quickest, now - began)
        # The first frame's time is no guide: it may have gone on importing a library.
        affordable = min(room / size, (deadline - now) / quickest if place else inf)
        place += min(left, ceil(left / max(affordable, 1)))


def _size(frame: Frame) -> float:
    """A frame's share of the limits on size."""
    content = f"{frame.svg}{frame.text}".encode(errors="replace")
    return max(
        len(content) / MAX_DRAWN_CHARACTERS, len(zlib.compress(content, 1)) / MAX_DRAWN_BYTES
    )
