"""Is a new agent stronger than an old one? A sequential test over seat-swapped pairs of games."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from math import sqrt
from random import Random
from typing import Any

from arena.core.errors import InputError, located
from arena.core.game import Game
from arena.core.registry import load_game
from arena.core.snapshots import snapshot_folder
from arena.hosting.packaging.prepare import prepare_one
from arena.hosting.packaging.program import Program
from arena.ratings.sprt import Estimate, Sprt, Verdict, estimate
from arena.store.db.database import Database
from arena.store.db.url import Location
from arena.store.log.schedule_state import SequentialTest, thin
from arena.tournament.config import load_config
from arena.tournament.openings import random_opening
from arena.tournament.plan import make_plan
from arena.tournament.runner import Run
from arena.tournament.schedule import Lineup, Result, Rounds, Schedule

NEW, OLD = 0, 1
LONGEST_NAME = 200
RANDOM_PLIES = 4
ROUND_PAIRS = 16
"""The test looks at a round once it is all played, so at most this many pairs are wasted."""
STALLED_AFTER = 48
"""This many pairs in a row that told nothing mean that no more will."""
LOPSIDED_Z = 5
"""Between equal agents, a lead of so many standard errors comes under 4 times in a million."""

_log = logging.getLogger("arena")


@dataclass
class Comparison:
    """The evidence so far, from the new agent's side."""

    new: str
    old: str
    game: Game
    test: Sprt
    llr: float = 0.0
    pentanomial: list[int] = field(default_factory=lambda: [0] * 5)
    """How many pairs brought 0, 0.5, 1, 1.5 and 2 points."""
    outcomes: list[int] = field(default_factory=lambda: [0] * 3)
    """How many games were lost, drawn and won."""
    total_margin: float = 0.0
    squared_margins: float = 0.0
    openings: set[int] = field(default_factory=set)
    forfeits: Counter[int] = field(default_factory=Counter)
    """By `NEW` and `OLD`, in ignored pairs too."""
    ignored: int = 0
    """Pairs that are left out, because both agents forfeited one of their games."""
    repeats: int = 0
    """How many of the counted pairs repeated an earlier one."""
    stalled: bool = False
    ended: bool = False

    @property
    def pairs(self) -> int:
        return sum(self.pentanomial)

    @property
    def distinct_share(self) -> float:
        """The share of the pairs that are evidence.

        Repeats stay in the score, since the usual game is the one that matters most. Without
        them, an agent that always loses the main line would be judged on the rare others.
        """
        return 1 - self.repeats / max(self.pairs, 1)

    @property
    def gain(self) -> Estimate | None:
        """In Elo, where the game has it and a pair has been counted."""
        if self.game.scoring == "score" or not self.pairs:
            return None
        return estimate([self.distinct_share * count for count in self.pentanomial])

    @property
    def verdict(self) -> Verdict:
        return self.overruling[0] if self.overruling else self.test.verdict(self.llr)

    @property
    def overruling(self) -> tuple[Verdict, str] | None:
        """The verdict and its reason, where the final record is plain and the LLR disagrees.

        Each pair moves the LLR by a small step, so the games can run out before it follows.
        """
        if not self.ended:
            return None
        games, by_llr = 2 * (self.pairs + self.ignored), self.test.verdict(self.llr)
        if self.forfeits[NEW] == games and by_llr is not Verdict.REJECTED:
            return Verdict.REJECTED, f"{self.new} forfeited every game"
        if by_llr is not Verdict.UNDECIDED:
            return None
        if self.forfeits[OLD] == games and not self.forfeits[NEW]:
            return Verdict.ACCEPTED, f"{self.old} forfeited every game"
        z = self._lead_in_errors()
        if z <= -LOPSIDED_Z and self.test.elo1 >= 0:
            return Verdict.REJECTED, f"{self.new} is too far behind {self.old} for chance"
        if z >= LOPSIDED_Z and self.test.elo0 <= 0:
            return Verdict.ACCEPTED, f"{self.new} is too far ahead of {self.old} for chance"
        return None

    def _lead_in_errors(self) -> float:
        """The new agent's lead over the distinct pairs, in standard errors of an even match."""
        total, squares = self.total_margin, self.squared_margins
        if self.game.scoring == "outcome":
            leads = list(enumerate(self.pentanomial, -2))
            total = sum(lead * count for lead, count in leads)
            squares = sum(lead**2 * count for lead, count in leads)
        return total * sqrt(self.distinct_share / squares) if squares else 0.0

    def count(self, pair: Sequence[Result], repeat: bool) -> None:
        half_points, margin = 0, 0.0
        worst, best = self.game.return_bounds
        for result in pair:
            new, old = map(result.fixture.seats.index, (NEW, OLD))
            outcome = 1 + result.ranks[old] - result.ranks[new]
            self.outcomes[outcome] += 1
            half_points += outcome
            # Teammates share a return even after a forfeit, which only the ranks then show.
            lead = result.returns[new] - result.returns[old] or (outcome - 1) * (best - worst)
            margin += lead / (2 * len(pair))
        self.pentanomial[half_points] += 1
        self.repeats += repeat
        self.total_margin += margin
        self.squared_margins += margin**2
        self.openings.add(pair[0].sample)
        if self.game.scoring == "score":
            llr = self.test.llr_of_margins(self.pairs, self.total_margin, self.squared_margins)
        else:
            llr = float(self.test.llr(self.pentanomial))
        self.llr = self.distinct_share * llr


class SequentialPairs(Schedule):
    """Pairs until there is a verdict.

    They are counted one at a time in the order that they were drawn, and the first verdict stands.
    So neither the size of a round nor the order in which its games end can change it.
    """

    uses_results = True

    def __init__(self, comparison: Comparison, watcher: Callable[[Comparison], None]) -> None:
        self.count_workers: Callable[[], int] = lambda: 1
        """Asked before each round, which has a pair for every worker."""
        self._comparison, self._watcher = comparison, watcher
        self._seen = set[tuple[int, ...]]()
        self._idle_in_a_row = 0
        self._llr = [(0, 0.0)]

    def planned(self, lineup: Lineup) -> int:
        return lineup.games // 2 * 2

    def rounds(self, lineup: Lineup) -> Rounds:
        comparison, repetitions = self._comparison, iter(range(lineup.games // 2))
        while batch := list(islice(repetitions, max(ROUND_PAIRS, self.count_workers()))):
            results = yield [
                fixture
                for repetition in batch
                for fixture in lineup.rotations((NEW, OLD), repetition)
            ]
            for pair in zip(results[::2], results[1::2], strict=True):
                self._take(pair)
                if comparison.stalled or comparison.verdict is not Verdict.UNDECIDED:
                    comparison.ended = True
                    return
            self._watcher(comparison)
        comparison.ended = True

    def state(self) -> SequentialTest:
        comparison, test = self._comparison, self._comparison.test
        return SequentialTest(
            comparison.new,
            comparison.old,
            test.elo0,
            test.elo1,
            test.normalized,
            test.bounds,
            comparison.verdict.value,
            thin(self._llr),
        )

    def _take(self, pair: Sequence[Result]) -> None:
        comparison, game = self._comparison, self._comparison.game
        at_fault = Counter(r.fixture.seats[seat] for r in pair for seat in r.at_fault)
        comparison.forfeits += at_fault
        games = tuple(result.game for result in pair)
        # Where nothing is hidden, a repeat means that the agents are deterministic. Elsewhere good
        # agents play at random, and may well do the same thing twice.
        repeat = games in self._seen and game.perfect_information and not game.simultaneous
        # A forfeit cuts the moves short, so such games look alike whatever they would have been.
        repeat &= len(at_fault) != 1
        self._seen.add(games)
        if void := any(len(result.at_fault) == game.players for result in pair):
            comparison.ignored += 1
        else:
            comparison.count(pair, repeat)
            self._llr.append((comparison.pairs, comparison.llr))
        self._idle_in_a_row = self._idle_in_a_row + 1 if repeat or void else 0
        comparison.stalled = self._idle_in_a_row >= STALLED_AFTER


def compare(
    new: str,
    old: str,
    test: Sprt,
    keys: Mapping[str, Any],
    db: Location,
    workers: int | None,
    scheduler: str | None,
    watcher: Callable[[Comparison], None],
) -> Comparison:
    """Play what the database lacks of this comparison, and tell `watcher` after each round.

    `keys` are a tournament file's, less the agents; `games` is the most that are played.
    """
    game = load_game(keys["game"])
    if game.players != 2:
        raise InputError(
            f"compare needs a game for two players, and {game} is for {game.players}. "
            'Run a tournament with schedule = "gauntlet".'
        )
    if game.scoring == "score":
        test = replace(test, normalized=True)
    programs = _programs(new, old)
    names = _names(programs)
    if programs[NEW].version == programs[OLD].version:
        _log.warning("%s and %s are the same version, so any gain is chance", new, old)
    openable = all(program.takes_openings for program in programs)
    defaults = {
        "name": " vs ".join(names)[:LONGEST_NAME],
        "agents": [{"use": new, "name": names[NEW]}, {"use": old, "name": names[OLD]}],
        "openings": {"random_plies": _default_plies(game) if openable else 0},
    }
    comparison = Comparison(*names, game, test)
    schedule = SequentialPairs(comparison, watcher)
    with (
        make_plan(load_config({**defaults, **keys}), db, workers, scheduler, schedule) as plan,
        Database(db, create=True) as database,
    ):
        schedule.count_workers = plan.executor.count
        Run(plan, database).play()
    comparison.ended = True
    return comparison


def _programs(*specs: str) -> list[Program]:
    programs = []
    with snapshot_folder() as snapshots:
        for spec in specs:
            with located(f"agent {spec}"):
                programs.append(prepare_one(spec, snapshots))
    return programs


def _names(programs: Sequence[Program]) -> tuple[str, str]:
    """The agents' own names, unless they have the same one, as two checkouts of one bot do."""
    new, old = (program.name for program in programs)
    return (new, old) if new != old else (f"{new} (new)", f"{old} (old)")


def _default_plies(game: Game) -> int:
    """None where chance varies the games already, and fewer in a game that is over by then."""
    for plies in range(0 if game.has_chance else RANDOM_PLIES, 0, -1):
        with suppress(InputError):
            random_opening(game, 2 * plies, Random(0))  # The agents must be left as much to play.
            return plies
    return 0
