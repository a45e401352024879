"""The sequential test over pairs of games: its evidence, and the schedule that gathers it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from math import exp, sqrt

from arena.evaluation.pairs import NEW, OLD, Pairs, Score
from arena.ratings.sprt import Estimate, Sprt, Verdict, estimate
from arena.store.log.schedule_state import SequentialTest, thin
from arena.tournament.schedule import Lineup, Result, Rounds, Schedule

ROUND_PAIRS = 16
"""The test looks at a round once it is all played, so at most this many pairs are wasted."""
STALLED_AFTER = 48
"""This many pairs in a row that told nothing mean that no more will."""
LOPSIDED_SHARE = 0.1
"""A final lead decides if its chance between equal agents is under this share of alpha or beta."""


@dataclass
class Evidence:
    """The evidence so far, from the new agent's side."""

    new: str
    old: str
    test: Sprt
    by_margin: bool
    """Whether the test is on each pair's margin, and not on its points."""
    head_to_head: bool
    llr: float = 0.0
    pentanomial: list[int] = field(default_factory=lambda: [0] * 5)
    """How many pairs brought 0, 0.5, 1, 1.5 and 2 points."""
    outcomes: list[int] = field(default_factory=lambda: [0] * 3)
    """How many games were lost, drawn and won."""
    total_margin: float = 0.0
    squared_margins: float = 0.0
    openings: set[int] = field(default_factory=set)
    forfeits: Counter[int] = field(default_factory=Counter)
    """By place in the lineup, in ignored pairs too."""
    ignored: int = 0
    """Pairs that are left out, because both agents forfeited or an opponent did."""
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
        if self.by_margin or not self.pairs:
            return None
        return estimate([self.distinct_share * count for count in self.pentanomial])

    @property
    def verdict(self) -> Verdict:
        return self.forced_verdict[0] if self.forced_verdict else self.test.verdict(self.llr)

    @property
    def forced_verdict(self) -> tuple[Verdict, str] | None:
        """The verdict and its reason, where the final record is plain and the LLR disagrees.

        Each pair moves the LLR by a small step, so the games can run out before it follows.
        """
        if not self.ended:
            return None
        games = (self.pairs + self.ignored) * (2 if self.head_to_head else 1)
        by_llr = self.test.verdict(self.llr)
        if self.forfeits[NEW] == games and by_llr is not Verdict.REJECTED:
            return Verdict.REJECTED, f"{self.new} forfeited every game"
        if by_llr is not Verdict.UNDECIDED:
            return None
        if self.forfeits[OLD] == games and not self.forfeits[NEW]:
            return Verdict.ACCEPTED, f"{self.old} forfeited every game"
        z = self._z_score()
        chance = exp(-(z**2) / 2)  # Hoeffding's bound, which holds for few pairs too.
        if z < 0 <= self.test.elo1 and chance < LOPSIDED_SHARE * self.test.beta:
            return Verdict.REJECTED, f"{self.new} is too far behind {self.old} for chance"
        if z > 0 >= self.test.elo0 and chance < LOPSIDED_SHARE * self.test.alpha:
            return Verdict.ACCEPTED, f"{self.new} is too far ahead of {self.old} for chance"
        return None

    def _z_score(self) -> float:
        """The new agent's lead over the distinct pairs, in standard errors of an even match."""
        total, squares = self.total_margin, self.squared_margins
        if not self.by_margin:
            leads = list(enumerate(self.pentanomial, -2))
            total = sum(lead * count for lead, count in leads)
            squares = sum(lead**2 * count for lead, count in leads)
        return total * sqrt(self.distinct_share / squares) if squares else 0.0

    def count(self, score: Score, opening: int, repeat: bool) -> None:
        outcomes, margin = score
        for outcome in outcomes:
            self.outcomes[outcome] += 1
        self.pentanomial[sum(outcomes)] += 1
        self.repeats += repeat
        self.total_margin += margin
        self.squared_margins += margin**2
        self.openings.add(opening)
        if self.by_margin:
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

    def __init__(
        self, pairs: Pairs, evidence: Evidence, on_round: Callable[[], object], first: int = 0
    ) -> None:
        """`first` is the repetition, and so the opening, of the first pair."""
        self.count_workers: Callable[[], int] = lambda: 1
        """Asked before each round, which has a pair for every worker."""
        self._pairs, self._evidence, self._on_round, self._first = pairs, evidence, on_round, first
        self._seen = set[tuple[int, ...]]()
        self._idle_in_a_row = 0
        self._llr = [(0, 0.0)]

    def planned(self, lineup: Lineup) -> int:
        self._pairs.check(lineup)
        return lineup.games // 2 * 2

    def rounds(self, lineup: Lineup) -> Rounds:
        evidence = self._evidence
        repetitions = iter(range(self._first, self._first + lineup.games // 2))
        while batch := list(islice(repetitions, max(ROUND_PAIRS, self.count_workers()))):
            results = yield [
                fixture
                for repetition in batch
                for fixture in self._pairs.fixtures(lineup, repetition)
            ]
            for pair in zip(results[::2], results[1::2], strict=True):
                self._take(pair)
                if evidence.stalled or evidence.verdict is not Verdict.UNDECIDED:
                    evidence.ended = True
                    return
            self._on_round()
        evidence.ended = True

    def state(self) -> SequentialTest:
        evidence, test = self._evidence, self._evidence.test
        return SequentialTest(
            evidence.new,
            evidence.old,
            test.elo0,
            test.elo1,
            test.normalized,
            test.bounds,
            evidence.verdict.value,
            thin(self._llr),
        )

    def _take(self, pair: Sequence[Result]) -> None:
        evidence, game = self._evidence, self._pairs.game
        at_fault = Counter(r.fixture.seats[seat] for r in pair for seat in r.at_fault)
        evidence.forfeits += at_fault
        games = tuple(result.game for result in pair)
        # Where nothing is hidden, a repeat means that the agents are deterministic. Elsewhere good
        # agents play at random, and may well do the same thing twice.
        repeat = games in self._seen and game.perfect_information and not game.simultaneous
        # A forfeit cuts the moves short, so such games look alike whatever they would have been.
        repeat &= len(at_fault) != 1
        self._seen.add(games)
        if (score := self._pairs.score(pair)) is None:
            evidence.ignored += 1
        else:
            evidence.count(score, pair[0].sample, repeat)
            self._llr.append((evidence.pairs, evidence.llr))
        self._idle_in_a_row = self._idle_in_a_row + 1 if repeat or score is None else 0
        evidence.stalled = self._idle_in_a_row >= STALLED_AFTER
