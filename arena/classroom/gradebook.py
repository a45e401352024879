"""A tournament's results as an instructor wants them: one row for everyone who was expected."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from math import isfinite
from typing import Any

from sqlalchemy import Connection

from arena.classroom.marks import DECIMALS, Award, Rank, baselines_of, judge, total
from arena.classroom.scores import Score, scores_against
from arena.core.specs import parse_spec
from arena.store.log.tournaments import Author, Entry, Tournament, latest_tournament
from arena.store.ratings.recompute import load_log
from arena.store.ratings.standings import Leaderboard, RankBy, Standing


@dataclass(frozen=True, slots=True)
class Grade:
    """One student's row, in one role. The figures are None for one that has not played."""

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
    late: bool = False
    mark: float | None = None
    """The points from all of the tournament's marks, the same in each of a student's rows."""
    borderline: str = ""
    """The marks whose thresholds lie inside the student's intervals."""


@dataclass(frozen=True, slots=True)
class GradedEntry:
    """A tournament's entry with one student's grade. `entrant_id` is None if it has not played."""

    entry: Entry
    entrant_id: int | None
    grade: Grade
    author: Author | None = None
    awards: tuple[Award, ...] = ()
    scores: Mapping[str, Score] = field(default_factory=dict)
    """Against each baseline that a mark names."""


@dataclass(frozen=True, slots=True)
class Gradebook:
    tournament: Tournament
    lines: tuple[GradedEntry, ...]
    """Role by role and best first, then those who have not played. Baselines have none."""

    @property
    def grades(self) -> list[Grade]:
        return [line.grade for line in self.lines]

    @property
    def columns(self) -> list[str]:
        baselines = baselines_of(self.tournament.marks)
        scores = (column for name in baselines for column in _score_columns(name))
        return [*(field.name for field in fields(Grade)), *scores]

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each line by column: its grade, then its score against each baseline."""
        empty = dict.fromkeys(self.columns)
        for line in self.lines:
            row = empty | asdict(line.grade)
            for name, score in line.scores.items():
                row.update(zip(_score_columns(name), map(_rounded, score), strict=True))
            yield row


_COUNTS = ("games", "wins", "draws", "losses", "faults")
_ESTIMATES = ("mean_return", "adjusted_return", "mu", "sigma", "elo", "elo_low", "elo_high")


def read_gradebook(connection: Connection, name: str, rank_by: RankBy = "elo") -> Gradebook:
    """The entrants of the tournament's last run, judged by their matches with one another.

    Wins over a version that has since been replaced are left out, as its author never had them.
    """
    tournament = latest_tournament(connection, name)
    scope = tournament.scope
    playing = {(one.name, one.version): one for one in tournament.entries if not one.set_aside}
    rated = Leaderboard(connection, scope).entrants.values()
    entries = {one.id: entry for one in rated if (entry := playing.get((one.name, one.version)))}
    among = list(entries) if any(one.id not in entries for one in rated) else None
    baselines = {entry.name: number for number, entry in entries.items() if entry.baseline}
    table = Leaderboard(
        connection, scope, among=among, rank_by=rank_by, unranked=set(baselines.values())
    ).table()
    group_sizes: dict[str | None, Counter[int]] = defaultdict(Counter)
    for standing in table.values():
        group_sizes[standing.role][standing.group] += 1
    lines, ranks = [], defaultdict(list)
    for (number, _), standing in table.items():
        grade = _grade(entries[number], standing, group_sizes[standing.role])
        lines.append(GradedEntry(entries[number], number, grade))
        ranks[number].append(Rank(grade.rank or 0, grade.rank_low or 0, grade.rank_high or 0))
    marked = {name: baselines[name] for name in baselines_of(tournament.marks) if name in baselines}
    log = load_log(connection, scope, among) if marked and lines else None
    against = {name: scores_against(log, number) for name, number in marked.items() if log}
    for place, line in enumerate(lines):
        number = line.entrant_id or 0
        scores = {name: found[number] for name, found in against.items() if number in found}
        awards = tuple(judge(mark, scores, ranks[number]) for mark in tournament.marks)
        lines[place] = replace(line, awards=awards, scores=scores)
    lines += _unplayed(tournament, {line.entry.name for line in lines})
    return Gradebook(tournament, tuple(each for line in lines for each in _for_each_student(line)))


def _unplayed(tournament: Tournament, played: Collection[str]) -> Iterator[GradedEntry]:
    for entry in sorted(tournament.entries, key=lambda entry: entry.name):
        if entry.name not in played and not entry.baseline:
            note = " ".join((entry.set_aside or "has not played yet").split())
            grade = Grade(entry.name, entry.student_id, _submission(entry), note=note)
            earned = False if entry.set_aside else None
            awards = tuple(Award(mark, earned) for mark in tournament.marks)
            yield GradedEntry(entry, None, grade, awards=awards)


def _for_each_student(line: GradedEntry) -> Sequence[GradedEntry]:
    """The line with its mark, once for each student who has a share in the submission."""
    doubts = "; ".join(award.title for award in line.awards if award.borderline)
    grade = replace(line.grade, late=line.entry.late, mark=total(line.awards), borderline=doubts)
    return [
        replace(line, author=author, grade=replace(grade, name=author.name, student_id=author.id))
        for author in line.entry.authors
    ] or [replace(line, grade=grade)]


def _score_columns(baseline: str) -> tuple[str, str, str]:
    return f"against_{baseline}", f"against_{baseline}_low", f"against_{baseline}_high"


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
    return None if value is None or not isfinite(value) else round(value, DECIMALS) + 0.0
