"""More games for the students whose marks are in doubt, and for nobody else."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from arena.classroom.gradebook import Gradebook
from arena.core.errors import InputError
from arena.store.db.database import Database
from arena.store.log.tournaments import note_progress
from arena.tournament.plan import Plan
from arena.tournament.runner import Run, Watcher
from arena.tournament.schedule import Fixture, Lineup, Rounds, Schedule

Doubts = Mapping[str, set[str | None]]
"""By entrant, the baselines against which its score is in doubt. None stands for its rank."""


def find_doubts(book: Gradebook) -> Doubts:
    doubts = defaultdict(set)
    for line in book.lines:
        for award in line.awards:
            if award.borderline:
                doubts[line.entry.name].add(award.mark.against)
    return dict(doubts)


class Borderline(Schedule):
    """Those of another schedule's matches that bear on a mark that is in doubt."""

    def __init__(self, schedule: Schedule, doubts: Doubts) -> None:
        if schedule.uses_results:
            raise InputError(
                "it pairs by results, so it cannot add games for some students alone. "
                'Use "gauntlet" or "round_robin".'
            )
        self._schedule, self._doubts = schedule, doubts
        self.shares_openings = schedule.shares_openings

    def planned(self, lineup: Lineup) -> int:
        self._schedule.planned(lineup)  # It may refuse the lineup.
        return sum(1 for _ in self._fixtures(lineup))

    def rounds(self, lineup: Lineup) -> Rounds:
        yield self._fixtures(lineup)

    def _fixtures(self, lineup: Lineup) -> Iterator[Fixture]:
        rounds = self._schedule.rounds(lineup)
        for fixture in (fixture for fixtures in rounds for fixture in fixtures):
            names = [lineup.entrants[seat].name for seat in fixture.seats]
            wanted = (self._doubts[name] for name in names if name in self._doubts)
            if any(None in against or not against.isdisjoint(names) for against in wanted):
                yield fixture


def play_more(plan: Plan, database: Database, book: Gradebook, watcher: Watcher | None) -> int:
    """Play a plan whose schedule is `Borderline`, and return how many matches were new."""
    before = book.tournament
    _check_unchanged(plan, book)
    run = Run(plan, database, watcher)
    try:
        run.play()
    finally:
        # These games are extra: the tournament is as finished, or not, as it was without them.
        played = run.summary().played
        database.write(
            lambda connection: note_progress(
                connection, before.scope, before.played + played, before.status
            )
        )
    return played


def _check_unchanged(plan: Plan, book: Gradebook) -> None:
    before = book.tournament
    entrants = [
        {(entry.name, entry.version, entry.baseline) for entry in entries if not entry.set_aside}
        for entries in (plan.entries, before.entries)
    ]
    changes = {
        "game or limits": plan.pool != before.scope.pool,
        "seed": plan.lineup.seed != before.seed,
        "entrants": entrants[0] != entrants[1],
        "marks": tuple(plan.marks) != before.marks,
    }
    if changed := [what for what, differs in changes.items() if differs]:
        raise InputError(
            f"{plan.name} was last run with other settings ({'; '.join(changed)}). "
            "Give the flags that it had, or run it again first."
        )
