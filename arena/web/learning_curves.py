"""Learning curves: the strength of each group of training runs, step by step."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from arena.core.arrays import Float64Array
from arena.core.checkpoint_names import checkpoint_run, checkpoint_step
from arena.core.errors import InputError, located, suggest
from arena.core.game import Scoring
from arena.store.ratings.standings import Standing
from arena.web.board_roles import BoardRole, name_measure
from arena.web.scoreboards import strength

Warn = Callable[[str], None]


@dataclass(frozen=True)
class Curve:
    """Strengths with a band around them, [steps] each. NaN stands for an unknown end."""

    steps: Float64Array
    values: Float64Array
    lows: Float64Array
    highs: Float64Array


@dataclass(frozen=True)
class RunGroup:
    """The runs that one pattern matches, such as an algorithm's seeds."""

    pattern: str
    runs: list[Curve]
    """Each with its 95% intervals."""
    is_baseline: bool
    """Whether it has no steps where other groups do. Each run is then a single point."""

    def mean(self) -> Curve:
        """The runs' mean, between the lowest run and the highest. A lone run keeps its intervals.

        Each run is interpolated linearly at the others' steps, and counts from its first step to
        its last. So a run that has only just begun takes nothing from the rest of the curve.
        """
        if len(self.runs) == 1:
            return self.runs[0]
        steps = np.unique(np.concatenate([run.steps for run in self.runs]))
        values = np.array([np.interp(steps, r.steps, r.values, np.nan, np.nan) for r in self.runs])
        return Curve(steps, *(over(values, axis=0) for over in (np.nanmean, np.nanmin, np.nanmax)))


@dataclass(frozen=True)
class LearningCurves:
    """The groups of runs on one board and in one role, all on one scale."""

    title: str
    measure: str
    anchor: Mapping[str, float]
    by_step: bool
    """False if no name has a step, so that a name's versions are counted from 1 instead."""
    groups: list[RunGroup]


def read_learning_curves(
    boards: Sequence[BoardRole], patterns: Sequence[str], anchor: Mapping[str, float], warn: Warn
) -> list[LearningCurves]:
    """The curves of each board on which a pattern matches. `warn` is told what is left out."""
    names = [board.names() for board in boards]
    everyone = set().union(*names)
    chosen = {pattern: _matching(pattern, everyone) for pattern in patterns}
    curves = []
    for board, present in zip(boards, names, strict=True):
        if matched := {p: found & present for p, found in chosen.items() if found & present}:
            with located(board):
                curves.append(_read_board(board, matched, anchor, warn))
    return curves


def _matching(pattern: str, names: set[str]) -> set[str]:
    """The names of a run's checkpoints, or else those whose run or whole name fits the pattern."""
    runs = {name: checkpoint_run(name) for name in names}
    found = {name for name, run in runs.items() if run == checkpoint_run(pattern)} or {
        name
        for name, run in runs.items()
        if fnmatchcase(run, pattern) or fnmatchcase(name, pattern)
    }
    if not found:
        advice = suggest(pattern, set(runs.values()))
        raise InputError(f'no agent named "{pattern}" has a rating. {advice}')
    return found


def _read_board(
    board: BoardRole, matched: Mapping[str, set[str]], anchor: Mapping[str, float], warn: Warn
) -> LearningCurves:
    scoring = board.scoring
    if anchor and scoring == "score":
        warn(f"{board} is ranked by mean return, which an anchor does not move.")
        anchor = {}
    table = board.table(anchor, all_versions=True)
    rows = [table[key] for key in board.entrants]
    wanted = [row for row in rows if any(row.agent in names for names in matched.values())]
    by_step = any(checkpoint_step(row.agent) is not None for row in wanted)
    if by_step:  # A checkpoint that was written again counts once, as on the leaderboard.
        wanted = list({row.agent: row for row in wanted}.values())

    # Ratings compare only among agents that have met, at least through others.
    if anchor:
        scales = {*{row.agent: row.group for row in rows if row.agent in anchor}.values()}
        others = "the anchor " + " or ".join(f'"{name}"' for name in anchor)
    else:
        scales = {Counter(row.group for row in reversed(wanted)).most_common(1)[0][0]}
        others = "the other agents drawn"

    groups = []
    for pattern, names in matched.items():
        members = [row for row in wanted if row.agent in names]
        rated = [r for r in members if r.group in scales and strength(r, scoring).value is not None]
        if not rated:
            raise InputError(
                f'"{pattern}" never met {others}, even through others, so they share no scale. '
                "Play them in one tournament."
            )
        _warn_left_out(members, rated, f"never met {others}", warn)
        stepped = [row for row in rated if checkpoint_step(row.agent) is not None]
        _warn_left_out(rated, stepped or rated, "has no @STEP in its name", warn)
        runs = _runs(stepped or rated, scoring)
        group = RunGroup(pattern, runs, is_baseline=by_step and not stepped)
        if not group.is_baseline and len({(r.steps[0], r.steps[-1]) for r in runs}) > 1:
            warn(f'the runs of "{pattern}" span different steps. Its mean is of those present.')
        groups.append(group)
    return LearningCurves(str(board), name_measure(rows, scoring), anchor, by_step, groups)


def _runs(rows: Sequence[Standing], scoring: Scoring) -> list[Curve]:
    points: dict[str, list[tuple[float | None, ...]]] = defaultdict(list)
    for row in rows:
        run = points[checkpoint_run(row.agent)]
        step, value = checkpoint_step(row.agent), strength(row, scoring)
        run.append((len(run) + 1 if step is None else step, value.value, value.low, value.high))
    tables = (np.array(run, np.float64) for run in points.values())
    return [Curve(*table[table[:, 0].argsort()].T) for table in tables]


def _warn_left_out(
    rows: Sequence[Standing], kept: Sequence[Standing], why: str, warn: Warn
) -> None:
    drawn = set(kept)
    if missing := [row.agent for row in rows if row not in drawn]:
        more = f" (and {len(missing) - 1:,} more like it)" if len(missing) > 1 else ""
        warn(f'left out "{missing[0]}", which {why}{more}.')
