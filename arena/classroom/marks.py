"""Judging an entrant by each of a tournament's marks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import fsum, isfinite
from typing import NamedTuple

from arena.classroom.scores import Score
from arena.store.log.tournaments import Mark

DECIMALS = 4


class Rank(NamedTuple):
    """A place among the students' entrants, and the best and worst that the evidence allows."""

    place: int
    low: int
    high: int


@dataclass(frozen=True, slots=True)
class Award:
    """How one entrant did by one mark."""

    mark: Mark
    earned: bool | None
    """None if it has yet to play the games that decide."""
    borderline: bool = False
    """Whether the interval straddles the threshold, so that more games could change `earned`."""
    evidence: str = "not played"

    @property
    def points(self) -> float:
        return self.mark.points if self.earned else 0.0

    @property
    def title(self) -> str:
        mark = self.mark
        if mark.rank is not None:
            return f"rank {mark.rank} or better"
        return f"score {mark.score:g} against {mark.against}"


def judge(mark: Mark, scores: Mapping[str, Score], ranks: Sequence[Rank]) -> Award:
    """`scores` are by baseline. `ranks` has one for each role played, and the best counts."""
    if mark.rank is not None and ranks:
        place, low, high = map(min, zip(*ranks, strict=True))
        evidence = f"rank {place} ({low} to {high})"
        return Award(mark, place <= mark.rank, low <= mark.rank < high, evidence)
    if mark.score is not None and (score := scores.get(mark.against or "")):
        interval = (
            f"{score.low:.2f} to {score.high:.2f}" if isfinite(score.low) else "too few games"
        )
        evidence = f"scored {round(score.mean, DECIMALS):g} ({interval})"
        earned = round(score.mean - mark.score, 9) >= 0  # A mean of returns has rounding errors.
        return Award(mark, earned, score.low < mark.score <= score.high, evidence)
    return Award(mark, None)


def total(awards: Sequence[Award]) -> float | None:
    """The points earned, or None if there are no marks or one cannot be judged yet."""
    if not awards or any(award.earned is None for award in awards):
        return None
    return round(fsum(award.points for award in awards), DECIMALS) + 0.0


def baselines_of(marks: Iterable[Mark]) -> list[str]:
    """The names that the marks are against, each once."""
    return list(dict.fromkeys(mark.against for mark in marks if mark.against is not None))


def format_points(points: float) -> str:
    """Plain digits, with no exponent and no trailing zeros."""
    return f"{points:.{DECIMALS}f}".rstrip("0").rstrip(".")
