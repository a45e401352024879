"""Fitting a match on one page, however many steps it has and however slowly they are drawn."""

import zlib
from dataclasses import replace
from math import ceil, gcd, inf
from time import perf_counter

from arena.web.replays import MAX_DRAWN_CHARACTERS, Frame, Record, ReplayedMatch

MAX_LISTED_ACTIONS = 5_000
MAX_LISTED_CHARACTERS = 2_000_000
MAX_DRAWN_BYTES = 8_000_000
"""Once compressed, which an embedded picture already is."""
DRAWING_SECONDS = 8.0


def thin_steps(record: Record) -> Record:
    """The record, with evenly spaced steps kept and the rest emptied if there are too many."""
    moves = [action.move for step in record.steps for action in step]
    excess = max(len(moves) / MAX_LISTED_ACTIONS, sum(map(len, moves)) / MAX_LISTED_CHARACTERS)
    stride, last = max(1, ceil(excess)), len(record.steps)
    while gcd(stride, len(record.summary.players)) > 1:  # Or it would show one seat's turns alone.
        stride += 1
    steps = enumerate(record.steps, start=1)
    return replace(
        record, steps=[step if n % stride == 0 or n == last else [] for n, step in steps]
    )


def draw_views(replay: ReplayedMatch, record: Record) -> list[dict[int, Frame]]:
    """The whole view's frames and each viewer's, by the number of steps that lead to them."""
    wanted = [0, *(number for number, step in enumerate(record.steps, start=1) if step)]
    viewers = [None, *replay.viewers]
    return [_draw_view(replay, viewer, wanted, 1 / len(viewers)) for viewer in viewers]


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
