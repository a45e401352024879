"""Playing many matches at once, so that an agent with `act_batch` answers many turns in one call.

A batch that goes wrong costs nobody: its matches are played again one at a time, where a fault
has one match and one move to belong to.
"""

import logging
from collections import defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from time import perf_counter

from arena.core.errors import Unavailable, running_rules
from arena.core.match import Play
from arena.core.referee import Referee
from arena.core.seat import BatchItem, Fault, Reply, Seat
from arena.tournament.jobs import MatchSpec, WorkerContext

FIRST_GROUP = 128
MAX_BATCH = 256
GROUP_SECONDS = 5.0
"""About how long a group of matches may take, since none of them is stored before it ends."""

_log = logging.getLogger("arena")
_new_tuple = tuple.__new__  # Makes a named tuple without a call to Python code.


class Batcher:
    """Picks, from the jobs that a worker is given, a group that can be played at once."""

    def __init__(self, context: WorkerContext) -> None:
        self._context, setup = context, context.setup
        self._size = FIRST_GROUP
        # A sandboxed process is never shown one deal twice, even in turn.
        is_allowed = not (setup.isolation == "sandbox" and context.game.has_chance)
        # On a game clock, a result would depend on how many other turns shared a batch's time.
        is_allowed &= setup.limits.game_seconds == inf
        trivial = {index for index, program in enumerate(setup.programs) if program.is_trivial}
        self._programs = {
            index
            for index, program in enumerate(setup.programs)
            if program.batches and is_allowed and not program.limits
        }
        # Only a game with kernels is known to be small and quick. Another may hold a simulator for
        # each match, and nobody who entered `random` asked for hundreds of those.
        if not context.game.offers("kernels"):
            self._programs -= trivial
        self._quicker_alone = trivial if setup.isolation == "inline" else set()
        """The programs that join a batch only for a rival's sake."""

    def play(self, jobs: Sequence[object]) -> dict[int, Play]:
        """The results of those that it could play together, by their places in `jobs`."""
        if self._programs <= self._quicker_alone or len(chosen := self._choose(jobs)) < 2:
            return {}
        began, group = perf_counter(), _Group(self._context, chosen)
        plays = group.play()
        self._programs -= group.failed
        self._size = max(FIRST_GROUP, int(len(plays) * GROUP_SECONDS / (perf_counter() - began)))
        return plays

    def _choose(self, jobs: Sequence[object]) -> dict[int, MatchSpec]:
        chosen: dict[int, MatchSpec] = {}
        seated: set[int] = set()
        for place, job in enumerate(jobs):
            if isinstance(job, MatchSpec) and self._programs.issuperset(job.programs):
                if len(set(job.programs)) < len(job.programs):  # Each seat needs its own instance.
                    continue
                if self._quicker_alone.issuperset(job.programs):
                    continue
                seated.update(job.programs)
                if len(seated) > self._context.setup.capacity or len(chosen) == self._size:
                    break
                chosen[place] = job
        return chosen


@dataclass(eq=False)
class _Match:
    place: int
    spec: MatchSpec
    referee: Referee
    seeds: list[int]
    actors: tuple[int, ...] = ()
    replies: dict[int, Reply] = field(default_factory=dict)
    dropped: bool = False


class _Group:
    """Matches in flight together, with one instance of each agent for all of its seats."""

    def __init__(self, context: WorkerContext, specs: Mapping[int, MatchSpec]) -> None:
        self.failed: set[int] = set()
        """The programs that are not to be batched again."""
        self._context, self._specs = context, specs
        self._seats: dict[int, Seat] = {}
        self._out: set[int] = set()
        """The programs that take no further part in this group."""
        self._turns: dict[int, list[tuple[_Match, BatchItem]]] = defaultdict(list)
        """What each program has yet to be asked."""
        self._waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        """Matches that share a secret are played in turn. The first of each queue is in flight."""
        self._finished: list[_Match] = []

    def play(self) -> dict[int, Play]:
        with running_rules(self._context.game):
            try:
                self._play()
            finally:
                logs = {program: seat.finish(()) for program, seat in self._seats.items()}
            # What an agent printed cannot be told apart by match, so its first has it all.
            return {
                match.place: match.referee.result([logs.pop(p, "") for p in match.spec.programs])
                for match in self._finished
            }

    def _play(self) -> None:
        for place, spec in self._specs.items():
            self._waiting[self._secret(spec)].append(place)
        for queue in self._waiting.values():
            self._begin_next(queue)
        while self._turns:
            program = max(self._turns, key=lambda program: len(self._turns[program]))
            turns = self._turns.pop(program)
            if later := turns[MAX_BATCH:]:
                self._turns[program] = later
            self._ask(program, [turn for turn in turns[:MAX_BATCH] if not turn[0].dropped])

    def _secret(self, spec: MatchSpec) -> Hashable:
        """Equal for matches in which one's view gives away something hidden in the other."""
        if spec.deal is not None:
            return spec.deal
        return spec.id if self._context.game.perfect_information else spec.opening or spec.id

    def _begin_next(self, queue: deque[int]) -> None:
        context, setup = self._context, self._context.setup
        while queue:
            spec = self._specs[place := queue.popleft()]
            seeds = spec.seeds(setup.seed)
            if all(map(self._is_seated, spec.programs, range(len(seeds)), seeds)):
                seats = [self._seats[program] for program in spec.programs]
                referee = Referee(
                    context.game, seats, spec.deal, spec.opening, setup.limits, setup.adjudication
                )
                self._advance(_Match(place, spec, referee, seeds))
                return

    def _is_seated(self, program: int, player: int, seed: int) -> bool:
        if program not in self._seats:
            seat = self._context.host.seat(self._context.setup.programs[program], None)
            self._seats[program] = seat
            self._out.add(program)
            with suppress(Unavailable):
                with suppress(Fault):
                    seat.start(self._context.game, player, seed)
                if seat.batches:
                    self._out.remove(program)
                else:
                    self.failed.add(program)
        return program not in self._out

    def _advance(self, match: _Match) -> None:
        match.actors = match.referee.advance()
        for player in match.actors:
            item = match.place, player, match.seeds[player], match.referee.request(player)
            self._turns[match.spec.programs[player]].append((match, _new_tuple(BatchItem, item)))
        if not match.actors:
            self._finished.append(match)
            self._begin_next(self._waiting[self._secret(match.spec)])

    def _ask(self, program: int, turns: list[tuple[_Match, BatchItem]]) -> None:
        replies = self._replies(program, turns)
        if replies is None:
            self._out.add(program)
            for match, _ in turns:
                match.dropped = True
            return
        for (match, item), reply in zip(turns, replies, strict=True):
            actors, given = match.actors, [reply]
            if len(actors) > 1:
                match.replies[item.player] = reply
                if len(match.replies) < len(actors):
                    continue
                given = list(map(match.replies.pop, actors))
            match.referee.record(actors, given)
            self._advance(match)

    def _replies(self, program: int, turns: list[tuple[_Match, BatchItem]]) -> list[Reply] | None:
        if program in self._out or not turns:
            return None if turns else []
        try:
            replies = self._seats[program].act_batch([item for _, item in turns])
            return [
                match.referee.check(item.player, item.request, reply)
                for (match, item), reply in zip(turns, replies, strict=True)
            ]
        except Fault as fault:
            self.failed.add(program)
            # The user can do nothing about `random`, and did not ask for it to be batched.
            if not (own := self._context.setup.programs[program]).is_trivial:
                _log.warning(
                    "%s will play one match at a time: in a batch it %s", own.name, fault.reason
                )
        except Unavailable:
            pass
        return None
