"""A tournament's results as an instructor wants them: one row for everyone who was expected."""

from dataclasses import dataclass

from sqlalchemy import Connection

from arena.store.standings import Standing, read_table
from arena.store.tournaments import Entry, Tournament, latest_tournament


@dataclass(frozen=True, slots=True)
class Grade:
    """One entrant's row. The figures are None for one that has not played."""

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


@dataclass(frozen=True, slots=True)
class Line:
    entry: Entry
    entrant_id: int | None
    grade: Grade


@dataclass(frozen=True, slots=True)
class Gradebook:
    tournament: Tournament
    lines: tuple[Line, ...]
    """Best first, then those who have not played."""

    @property
    def grades(self) -> list[Grade]:
        return [line.grade for line in self.lines]


_COPIED = (
    *("games", "wins", "draws", "losses", "faults", "mean_return"),
    *("mu", "sigma", "elo", "elo_low", "elo_high"),
)


def read_gradebook(connection: Connection, name: str) -> Gradebook:
    """The entrants of the tournament's last run, each judged by the version that ran in it."""
    tournament = latest_tournament(connection, name)
    waiting = {(entry.name, entry.version): entry for entry in tournament.entries}
    lines: list[Line] = []
    for entrant_id, standing in read_table(connection, tournament.scope, all_versions=True).items():
        entry = waiting.get((standing.agent, standing.version))
        if entry and not entry.set_aside:
            del waiting[entry.name, entry.version]
            lines.append(Line(entry, entrant_id, _grade(entry, standing, len(lines) + 1)))
    for entry in sorted(waiting.values(), key=lambda entry: entry.name):
        note = " ".join((entry.set_aside or "has not played yet").split())
        lines.append(Line(entry, None, Grade(entry.name, entry.student_id, entry.spec, note=note)))
    return Gradebook(tournament, tuple(lines))


def _grade(entry: Entry, standing: Standing, rank: int) -> Grade:
    score = (standing.wins + standing.draws / 2) / standing.games
    copied = {key: getattr(standing, key) for key in _COPIED}
    return Grade(entry.name, entry.student_id, entry.spec, rank, score, **copied)
