"""A whole tuning: check the ranges, play the trials, and test what was found against the start."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from arena.core.errors import InputError
from arena.core.registry import installed, load_game
from arena.core.snapshots import snapshot_folder
from arena.core.specs import Spec, parse_spec
from arena.core.static_analysis import parse_source, read_signature
from arena.evaluation.compare import Comparison, prepare_each, run_test
from arena.evaluation.pairs import Opponent, make_pairs
from arena.evaluation.tuning.ranges import Range, find_ranges, with_starts, with_values
from arena.evaluation.tuning.trials import Trials
from arena.hosting.packaging.prepare import prepare_one
from arena.ratings.sprt import Sprt
from arena.store.db.database import Database
from arena.store.db.url import Location
from arena.tournament.plan import make_plan
from arena.tournament.runner import Run, forfeit_warnings

NEAR_END = 0.05
"""As a share of the range."""


@dataclass(frozen=True)
class Settings:
    games: int
    step_pairs: int
    test_games: int
    test: Sprt
    start: Mapping[str, Any]
    """By the names of ranges."""
    against: Sequence[Opponent] = ()
    role: str | None = None


@dataclass(frozen=True)
class Tuning:
    """What a tuning found."""

    spec: str
    start: str
    values: Mapping[str, float]
    games: int
    test: Comparison | None
    """None if no test was asked for, or if the start is what was found."""
    warnings: tuple[str, ...]


def tune(
    text: str,
    settings: Settings,
    keys: Mapping[str, Any],
    db: Location,
    workers: int | None,
    scheduler: str | None,
    show: Callable[[str], object],
) -> Tuning:
    """Play what the database lacks of a tuning. `keys` are a tournament file's, with `game`."""
    if keys.get("max_cost") is not None:
        raise InputError("--max-cost cannot stop a tuning's trials. Bound them with --games.")
    spec = parse_spec(text)
    ranges = find_ranges(spec)
    game = load_game(keys["game"])
    pairs = make_pairs(game, settings.against, settings.role, bool(keys.get("mixed_teams")))
    name, defaults, openable = _inspect(_filled(spec, ranges, [one.start for one in ranges]))
    ranges = with_starts(ranges, defaults, settings.start)
    openable &= all(p.takes_openings for p in prepare_each(*(o["use"] for o in pairs.against)))

    # The entrants are listed at the ends of the ranges, so that both ends are tried before play.
    ends = {
        f"{name} (plus)": str(_filled(spec, ranges, [one.high for one in ranges])),
        f"{name} (minus)": str(_filled(spec, ranges, [one.low for one in ranges])),
    }
    # Shared openings are numbered alike in both parts, so the test can go on where the trials end.
    keys = {
        **keys,
        "games": settings.games,
        "openings": {**keys.get("openings", {}), "shared": True},
    }
    config = pairs.config(f"tune {spec}", ends, openable, keys)

    def values() -> dict[str, float]:
        return dict(zip((one.name for one in ranges), trials.spsa.best, strict=True))

    def show_step() -> None:
        found = ", ".join(f"{key}={value}" for key, value in values().items())
        show(f"{trials.games:,} of {plan.planned:,} games: {found}")

    trials = Trials(pairs, ranges, settings.step_pairs, show_step)
    with (
        make_plan(config, db, workers, scheduler, trials) as plan,
        Database(db, create=True) as database,
    ):
        Run(trials.apply_to(plan), database).play()

    found = str(_filled(spec, ranges, trials.spsa.best))
    start = str(_filled(spec, ranges, [one.start for one in ranges]))
    test = None
    if settings.test_games >= 2 and found != start:
        test = run_test(
            found,
            start,
            pairs,
            settings.test,
            keys
            | {
                "name": f"{plan.name}: test",
                "games": settings.test_games,
                "seed": plan.lineup.seed,
            },
            db,
            workers,
            scheduler,
            lambda so_far: show(f"Testing {found}: {so_far.evidence}"),
            first=trials.games // 2,
            names=(f"{name} (tuned)", f"{name} (start)"),
        )
    warnings = _warnings(trials, ranges, [one.name for one in plan.lineup.entrants])
    return Tuning(found, start, values(), trials.games, test, tuple(warnings))


def _filled(spec: Spec, ranges: Sequence[Range], values: Sequence[float]) -> Spec:
    return replace(spec, options=with_values(spec.options, ranges, values))


def _inspect(spec: Spec) -> tuple[str, dict[str, Any], bool]:
    """An agent's name and defaults, and whether it takes openings. None of its code is run."""
    with snapshot_folder() as snapshots:
        program = prepare_one(spec, snapshots)
        if program.entry:
            defaults = read_signature(parse_source(program.entry, spec.target)).defaults
            return program.name, defaults, True
    factory = installed().find("agent", parse_spec(program.spec).target).load()
    parameters = inspect.signature(factory).parameters
    return spec.target, {k: one.default for k, one in parameters.items()}, program.takes_openings


def _warnings(trials: Trials, ranges: Sequence[Range], names: Sequence[str]) -> list[str]:
    warnings = forfeit_warnings((names[one], n) for one, n in sorted(trials.forfeits.items()))
    if not trials.spsa.has_moved:
        return [*warnings, "warning: no pair favoured either setting, so nothing was learned."]
    return warnings + [
        f"warning: {one.name} ended near an end of its range, and may do better beyond it."
        for one, value in zip(ranges, trials.spsa.best, strict=True)
        if not NEAR_END < one.position(value) < 1 - NEAR_END
    ]
