"""`arena.compare`: is a new agent stronger than an old one?"""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf, isfinite
from typing import Any, Literal

from arena.core.errors import InputError, located
from arena.core.registry import load_game
from arena.core.snapshots import snapshot_folder
from arena.core.specs import parse_spec
from arena.evaluation.pairs import LONGEST_NAME, NEW, OLD, Opponent, Pairs, make_pairs
from arena.evaluation.sprt_match import Evidence, SequentialPairs
from arena.hosting.packaging.prepare import prepare_one
from arena.hosting.packaging.program import Program
from arena.ratings.sprt import Sprt, Verdict
from arena.store.db.database import Database, exists
from arena.store.db.url import Location
from arena.store.log.tournaments import is_legacy, list_tournaments
from arena.tournament.naming import with_options
from arena.tournament.plan import make_plan
from arena.tournament.runner import Run, forfeit_warnings

_log = logging.getLogger("arena")


@dataclass(frozen=True)
class Comparison:
    """The result of a sequential test, from the new agent's side."""

    verdict: Literal["accepted", "rejected", "undecided"]
    new: str
    old: str
    game: str
    games: int
    wins: int
    draws: int
    losses: int
    """Against common opponents, both games of a pair count by which agent did better in it."""
    pentanomial: tuple[int, ...]
    """How many pairs brought 0, 0.5, 1, 1.5 and 2 points."""
    repeated_games: int
    ignored_games: int
    llr: float
    llr_lower: float
    llr_upper: float
    elo: float | None
    """None where the test is on margins. An end of its interval is None if it is infinite."""
    elo_low: float | None
    elo_high: float | None
    normalized_elo: float | None
    superiority: float | None
    mean_margin: float | None
    conclusion: str
    """The verdict and its reason, as a sentence."""
    evidence: str
    """The counts, the gain and the LLR, as one line."""
    warnings: tuple[str, ...]


def compare(
    new: str,
    old: str,
    game: str,
    db: Location = None,
    *,
    elo0: float = 0,
    elo1: float = 30,
    alpha: float = 0.05,
    beta: float = 0.05,
    normalized: bool = False,
    max_games: int = 20_000,
    against: str | Sequence[Opponent] = (),
    role: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    watcher: Callable[[Comparison], object] | None = None,
    **keys: Any,
) -> Comparison:
    """Test whether `new` is stronger than `old`, as `arena compare` does.

    `keys` are a tournament file's, such as `seed`, `openings` and `limits`. `watcher` is given the
    result so far after each round.
    """
    if "games" in keys or not (isinstance(max_games, int) and max_games >= 2):
        raise InputError("give the most games to play as max_games, a whole number of 2 or more")
    test = Sprt(elo0, elo1, alpha, beta, normalized)
    opponents = [against] if isinstance(against, str) else against
    pairs = make_pairs(load_game(game), opponents, role, bool(keys.get("mixed_teams")))
    keys |= {"game": game, "games": max_games}
    return run_test(new, old, pairs, test, keys, db, workers, scheduler, watcher)


def run_test(
    new: str,
    old: str,
    pairs: Pairs,
    test: Sprt,
    keys: Mapping[str, Any],
    db: Location,
    workers: int | None,
    scheduler: str | None,
    watcher: Callable[[Comparison], object] | None,
    first: int = 0,
    names: tuple[str, str] | None = None,
) -> Comparison:
    """Play what the database lacks of a test, from the opening numbered `first`."""
    if pairs.by_margin:
        test = replace(test, normalized=True)
    programs = prepare_each(new, old, *(one["use"] for one in pairs.against))
    names = names or _names(programs, (new, old), db)
    if programs[NEW].version == programs[OLD].version:
        _log.warning("%s and %s are the same version, so any gain is chance", new, old)
    openable = all(program.takes_openings for program in programs)
    config = pairs.config(" vs ".join(names), {names[NEW]: new, names[OLD]: old}, openable, keys)
    evidence = Evidence(*names, test, pairs.by_margin, pairs.head_to_head)

    def summarise() -> Comparison:
        return _summarise(evidence, str(pairs.game), [one.name for one in plan.lineup.entrants])

    schedule = SequentialPairs(pairs, evidence, lambda: watcher and watcher(summarise()), first)
    with (
        make_plan(config, db, workers, scheduler, schedule) as plan,
        Database(db, create=True) as database,
    ):
        schedule.count_workers = plan.executor.count
        (run := Run(plan, database)).play()
    if run.stopped_by:
        return replace(summarise(), conclusion=f"Undecided. {run.stopped_by}")
    return summarise()


def prepare_each(*specs: str) -> list[Program]:
    """Programs for their names and abilities alone: their files are not kept."""
    programs = []
    with snapshot_folder() as snapshots:
        for spec in specs:
            with located(f"agent {spec}"):
                programs.append(prepare_one(spec, snapshots))
    return programs


def _names(programs: Sequence[Program], specs: Sequence[str], db: Location) -> tuple[str, str]:
    """The agents' own names, unless one is taken, as it is by two checkouts of one bot."""
    new, old, *others = (program.name for program in programs)
    marked = (
        f"{new} (new)" if new in (old, *others) else new,
        f"{old} (old)" if old in (new, *others) else old,
    )
    ours, theirs = (parse_spec(spec).options for spec in specs)
    if new != old or new in others or ours == theirs or _began_in_first_release(marked, db):
        return marked
    # One file with other options, such as two checkpoints, is told apart by those that differ.
    differing = (
        {key: value for key, value in own.items() if other.get(key) != value}
        for own, other in ((ours, theirs), (theirs, ours))
    )
    new, old = (with_options(new, options) for options in differing)
    return (new, old) if max(len(new), len(old)) <= LONGEST_NAME else marked


def _began_in_first_release(names: Sequence[str], db: Location) -> bool:
    """Such a test keeps the names that it has, so that its games are not played again."""
    if not exists(db):
        return False
    with Database(db) as database, database.reading() as connection:
        runs = list_tournaments(connection, " vs ".join(names))
        return any(is_legacy(connection, run.scope) for run in runs)


def _summarise(evidence: Evidence, game: str, names: Sequence[str]) -> Comparison:
    pairs, (losses, draws, wins) = evidence.pairs, evidence.outcomes
    gains = [inf] * 5
    if gain := evidence.gain:
        gains = [gain.elo, gain.low, gain.high, gain.normalized_elo, gain.superiority]
    elo, low, high, normalized, superiority = (one if isfinite(one) else None for one in gains)
    return Comparison(
        verdict=evidence.verdict.value,
        new=evidence.new,
        old=evidence.old,
        game=game,
        games=2 * pairs,
        wins=wins,
        draws=draws,
        losses=losses,
        pentanomial=tuple(evidence.pentanomial),
        repeated_games=2 * evidence.repeats,
        ignored_games=2 * evidence.ignored,
        llr=evidence.llr,
        llr_lower=evidence.test.bounds[0],
        llr_upper=evidence.test.bounds[1],
        elo=elo,
        elo_low=low,
        elo_high=high,
        normalized_elo=normalized,
        superiority=superiority,
        mean_margin=evidence.total_margin / pairs if pairs else None,
        conclusion=_conclusion(evidence),
        evidence=_describe(evidence),
        warnings=tuple(_warnings(evidence, names)),
    )


def _conclusion(evidence: Evidence) -> str:
    new, old, test = evidence.new, evidence.old, evidence.test
    unit = "normalized Elo" if test.normalized else "Elo"
    if evidence.forced_verdict:
        verdict, reason = evidence.forced_verdict
        return f"{verdict.capitalize()}: {reason}."
    if evidence.verdict is Verdict.ACCEPTED:
        return f"Accepted: {new} gains more than {test.elo0:g} {unit} on {old}."
    if evidence.verdict is Verdict.REJECTED:
        return f"Rejected: {new} gains less than {test.elo1:g} {unit} on {old}."
    if evidence.stalled:
        return f"Undecided: further games between {new} and {old} tell nothing new."
    return f"Undecided: {new} against {old} needs more games. Raise --max-games to go on."


def _describe(evidence: Evidence) -> str:
    losses, draws, wins = evidence.outcomes
    lower, upper = evidence.test.bounds
    counts = f"+{wins:,} ={draws:,} -{losses:,}"
    if not evidence.head_to_head:
        counts = f"better in {wins // 2:,} pairs, level in {draws // 2:,}, worse in {losses // 2:,}"
    parts = [f"{2 * evidence.pairs:,} games: {counts}"]
    if evidence.repeats:
        parts.append(f"{2 * (evidence.pairs - evidence.repeats):,} distinct")
    if gain := evidence.gain:
        parts.append(f"Elo {gain.elo:+z.0f} ({gain.low:+z.0f} to {gain.high:+z.0f})")
    elif evidence.pairs:
        parts.append(f"mean margin {evidence.total_margin / evidence.pairs:+.3f}")
    return ", ".join([*parts, f"LLR {evidence.llr:.2f} ({lower:.2f} to {upper:.2f})"])


def _warnings(evidence: Evidence, names: Sequence[str]) -> list[str]:
    warnings = forfeit_warnings((names[one], n) for one, n in sorted(evidence.forfeits.items()))
    if evidence.repeats > evidence.pairs / 10:
        warnings.append(
            f"warning: {2 * evidence.repeats:,} games repeated earlier ones, and told nothing. "
            "For distinct games, use more openings: a larger book, or else --random-plies 6."
        )
    elif evidence.pairs > 2 * len(evidence.openings):
        warnings.append(
            f"warning: the verdict is for these {len(evidence.openings):,} openings, which were "
            "each played several times. For a general one, use more."
        )
    return warnings
