"""A tournament's results as an instructor wants them: one row for everyone who was expected."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from arena.core.specs import parse_spec
from arena.store.log.tournaments import Entry, Tournament, latest_tournament
from arena.store.ratings.standings import Leaderboard, RankBy, Standing


@dataclass(frozen=True, slots=True)
class Grade:
    """One entrant's row, in one role. The figures are None for one that has not played."""

    name: str
    student_id: str | None
    submission: str
    rank: int | None = None
    score: float | None = None
    """The share of games won, with a draw as half."""
    games: int = 0
    wins: int = 0
    draws: int = 0
    losses: int = 0
    faults: int = 0
    mean_return: float | None = None
    mu: float | None = None
    sigma: float | None = None
    elo: float | None = None
    elo_low: float | None = None
    elo_high: float | None = None
    note: str = ""
    """Why it has not played."""
    rank_low: int | None = None
    """With `rank_high`, the ranks that the evidence allows."""
    rank_high: int | None = None
    adjusted_return: float | None = None
    role: str | None = None


@dataclass(frozen=True, slots=True)
class GradedEntry:
    """A tournament's entry with its grade. `entrant_id` is None if it has not played."""

    entry: Entry
    entrant_id: int | None
    grade: Grade


@dataclass(frozen=True, slots=True)
class Gradebook:
    tournament: Tournament
    lines: tuple[GradedEntry, ...]
    """Role by role and best first, then those who have not played."""

    @property
    def grades(self) -> list[Grade]:
        return [line.grade for line in self.lines]


_COUNTS = ("games", "wins", "draws", "losses", "faults")
_ESTIMATES = ("mean_return", "adjusted_return", "mu", "sigma", "elo", "elo_low", "elo_high")
DECIMALS = 4


def read_gradebook(connection: Connection, name: str, rank_by: RankBy = "elo") -> Gradebook:
    """The entrants of the tournament's last run, judged by their matches with one another.

    Wins over a version that has since been replaced are left out, as its author never had them.
    """
    tournament = latest_tournament(connection, name)
    entries = {(entry.name, entry.version): entry for entry in tournament.entries}
    waiting = dict(entries)
    playing = {key for key, entry in waiting.items() if not entry.set_aside}
    leaderboard = Leaderboard(connection, tournament.scope, rank_by=rank_by)
    rated = leaderboard.entrants.values()
    current = [one.id for one in rated if (one.name, one.version) in playing]
    if len(current) < len(rated):
        leaderboard = Leaderboard(connection, tournament.scope, among=current, rank_by=rank_by)
    lines: list[GradedEntry] = []
    table = leaderboard.table()
    group_sizes: dict[str | None, Counter[int]] = defaultdict(Counter)
    for standing in table.values():
        group_sizes[standing.role][standing.group] += 1
    for (entrant_id, _), standing in table.items():
        entry = entries[standing.agent, standing.version]
        waiting.pop((standing.agent, standing.version), None)
        grade = _grade(entry, standing, group_sizes[standing.role])
        lines.append(GradedEntry(entry, entrant_id, grade))
    for entry in sorted(waiting.values(), key=lambda entry: entry.name):
        note = " ".join((entry.set_aside or "has not played yet").split())
        grade = Grade(entry.name, entry.student_id, _submission(entry), note=note)
        lines.append(GradedEntry(entry, None, grade))
    return Gradebook(tournament, tuple(lines))


def _grade(entry: Entry, standing: Standing, group_sizes: Counter[int]) -> Grade:
    score = _rounded((standing.wins + standing.draws / 2) / standing.games)
    figures: dict[str, Any] = {key: getattr(standing, key) for key in (*_COUNTS, "role")}
    figures |= {key: _rounded(getattr(standing, key)) for key in _ESTIMATES}
    # Ranks run on through groups that never met, though any of those could be better or worse.
    rank = standing.rank + sum(
        size for group, size in group_sizes.items() if group < standing.group
    )
    in_other_groups = group_sizes.total() - group_sizes[standing.group]
    figures |= {"rank_low": standing.rank_low, "rank_high": standing.rank_high + in_other_groups}
    return Grade(entry.name, entry.student_id, _submission(entry), rank, score, **figures)


def _submission(entry: Entry) -> str:
    """A path as it is, without the quotes that it may need in a spec."""
    if entry.spec.startswith('"') and entry.spec.endswith('"'):
        return parse_spec(entry.spec).target
    return entry.spec


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, DECIMALS) + 0.0
