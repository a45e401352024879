"""Playing SPSA's trials as an ordinary tournament, whose two entrants change options each step.

The log therefore gains two entrants however many settings are tried. To resume, the steps are
taken again from the stored results.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from hashlib import sha256
from typing import Any, NamedTuple

from arena.core.match import Play
from arena.evaluation.pairs import Pairs
from arena.evaluation.tuning.ranges import Range, with_values
from arena.evaluation.tuning.spsa import Spsa, Trial
from arena.hosting.packaging.program import Program
from arena.tournament.jobs import MatchSpec, WorkerContext
from arena.tournament.match_spec import MatchSpecBuilder
from arena.tournament.plan import Plan
from arena.tournament.schedule import Fixture, Lineup, Rounds, Schedule
from arena.workers.pool import Workers


class Trials(Schedule):
    """One round for each step of SPSA. The first entrant plays `plus`, and the second `minus`."""

    uses_results = True

    def __init__(
        self, pairs: Pairs, ranges: Sequence[Range], step_pairs: int, on_step: Callable[[], object]
    ) -> None:
        self.spsa = Spsa(ranges)
        self.games = 0
        self.forfeits = Counter[int]()
        self.trial = Trial((), (), ())
        """The one in play."""
        self._pairs, self._ranges = pairs, ranges
        self._step_pairs, self._on_step = step_pairs, on_step

    def planned(self, lineup: Lineup) -> int:
        self._pairs.check(lineup)
        return lineup.games // 2 * 2

    def rounds(self, lineup: Lineup) -> Rounds:
        repetitions = range(lineup.games // 2)
        for first in repetitions[:: self._step_pairs]:
            self.trial = self.spsa.ask(lineup.rng(f"trial/{first}"))
            results = yield [
                fixture
                for repetition in repetitions[first : first + self._step_pairs]
                for fixture in self._pairs.fixtures(lineup, repetition)
            ]
            scores = map(self._pairs.score, zip(results[::2], results[1::2], strict=True))
            self.spsa.tell(self.trial, [self._pairs.lead(score) for score in scores if score])
            self.games += len(results)
            self.forfeits.update(r.fixture.seats[side] for r in results for side in r.at_fault)
            self._on_step()

    def apply_to(self, plan: Plan) -> Plan:
        """The plan, with its first two entrants following the trial in play."""
        entered = [plan.playing[index].program for index in (0, 1)]

        def programs() -> tuple[Program, ...]:
            return tuple(
                replace(
                    program,
                    version=f"{program.version}{values}",
                    options=with_values(program.options, self._ranges, values),
                )
                for program, values in zip(entered, self.trial[1:], strict=True)
                if program
            )

        return replace(
            plan,
            match_specs=_TrialSpecs(plan.match_specs, self),
            executor=_TrialWorkers(plan.executor, programs),
        )


class _TrialSpecs(MatchSpecBuilder):
    """Adds the settings to each match's id, so that a result is never taken for another's."""

    def __init__(self, builder: MatchSpecBuilder, trials: Trials) -> None:
        self._builder, self._trials = builder, trials

    def build(self, fixtures: Iterable[Fixture]) -> Iterator[MatchSpec]:
        _, plus, minus = self._trials.trial
        for spec in self._builder.build(fixtures):
            yield spec._replace(id=sha256(f"{spec.id}{plus}{minus}".encode()).hexdigest()[:32])


class _TrialWorkers:
    """Sends each match with the programs that stand in for the first two entrants."""

    def __init__(self, workers: Workers, programs: Callable[[], tuple[Program, ...]]) -> None:
        self._workers, self._programs = workers, programs

    def count(self) -> int:
        return self._workers.count()

    def idle(self) -> Sequence[Hashable]:
        return self._workers.idle()

    def send(self, worker: Any, request: Any) -> None:
        programs = self._programs()
        self._workers.send(worker, [_TrialMatch(spec.order, spec, programs) for spec in request])

    def receive(self) -> Sequence[tuple[Hashable, Any]]:
        return self._workers.receive()


class _TrialMatch(NamedTuple):
    order: int
    spec: MatchSpec
    programs: tuple[Program, ...]

    def run(self, context: WorkerContext) -> Play:
        programs = (*self.programs, *context.setup.programs[len(self.programs) :])
        context.host.keep_only(programs)
        own = copy(context)
        own.setup = replace(context.setup, programs=programs)
        return self.spec.run(own)
