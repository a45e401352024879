"""Fixing a leaderboard's Elo scale on an agent."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isfinite
from operator import attrgetter
from typing import TYPE_CHECKING

from arena.core.errors import InputError, suggest

if TYPE_CHECKING:
    from arena.store.ratings.standings import Standing, Table


def check_anchor(anchor: Mapping[str, float], rows: Sequence[Standing]) -> None:
    if not isinstance(anchor, Mapping):
        raise InputError(f'anchor: should be a mapping such as {{"random": 0}}, not {anchor!r}')
    names = {row.agent for row in rows if row.elo is not None}
    for name, elo in anchor.items():
        if name not in names:
            raise InputError(f'cannot anchor "{name}": it has no Elo. {suggest(name, names)}')
        if not isfinite(elo):
            raise InputError(f'cannot anchor "{name}" at {elo}. Give a finite Elo.')


def anchored(table: Table, latest: Sequence[Standing], anchor: Mapping[str, float]) -> Table:
    """The table with each scale shifted, so that an anchor's `latest` version has its Elo."""
    scale = attrgetter("role", "group")
    shifts: dict[tuple[str | None, int], tuple[str, float]] = {}
    for row in latest:
        if row.agent in anchor and row.elo is not None:
            first, _ = shifts.setdefault(scale(row), (row.agent, anchor[row.agent] - row.elo))
            if first != row.agent:
                raise InputError(f'"{first}" and "{row.agent}" are on one scale: anchor only one')

    def shifted(row: Standing) -> Standing:
        values = {key: getattr(row, key) for key in ("elo", "elo_low", "elo_high")}
        shift = shifts[scale(row)][1]
        return replace(row, **{key: v + shift for key, v in values.items() if v is not None})

    return {key: shifted(row) if scale(row) in shifts else row for key, row in table.items()}
