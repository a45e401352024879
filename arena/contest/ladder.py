"""The ladder while its field stays the same: choosing tables, and storing and rating them."""

import time
from collections import Counter, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Self

from sqlalchemy import Connection

from arena.contest.contest import Contest
from arena.contest.matchmaking import Matchmaker, QuotaMatchmaker, UncertaintyMatchmaker
from arena.core.match import Match, Play
from arena.core.registry import installed
from arena.ratings.ladder import Field
from arena.store.contest.authors import get_account
from arena.store.contest.challenges import finish_challenge, waiting_challenges
from arena.store.log.scopes import Scope, ensure_entrants
from arena.store.log.tournaments import Status, note_progress
from arena.store.log.write import save_matches
from arena.store.ratings import recompute
from arena.store.ratings.head_to_head import read_pairings
from arena.store.ratings.ladder import LadderRatings, keep_current
from arena.store.ratings.standings import read_table
from arena.tournament.dispatch import run_jobs
from arena.tournament.jobs import MatchSpec
from arena.tournament.plan import Plan
from arena.tournament.runner import RATE_SECONDS, RATE_SHARE
from arena.tournament.schedule import Fixture
from arena.tournament.seating import Table
from arena.tournament.sides import by_seat

POLL_SECONDS = 0.5
STORE_SHARE = 0.2
"""The most of its time that the coordinator spends on storing, while it has work to give."""
LEAST_SECONDS = 2.0
"""The least time between plans, so that frequent uploads cannot stop all play."""
FIRST_CHALLENGE = 2**40
"""A challenge's repetition is counted from here, so that it never shows a rated match's deal."""


@dataclass(eq=False)
class _Rotation:
    """One table's matches. They are stored together, so nobody has had a seat more often."""

    table: Table
    size: int
    matches: list[Match] = field(default_factory=list)


class Ladder:
    """Plays one plan's ladder. As an iterator of jobs, it may yield more after it has stopped."""

    def __init__(self, contest: Contest, plan: Plan) -> None:
        self._contest, self._plan, self._database = contest, plan, contest.database
        self._places = {entrant.name: n for n, entrant in enumerate(plan.lineup.entrants)}
        self._queue = deque[MatchSpec]()
        self._rotations: dict[str, _Rotation] = {}
        """Those in play, by the id of each match that is still to come."""
        self._complete: list[_Rotation] = []
        self._challenges: dict[str, int] = {}
        self._ending = self._no_table_wanted = False
        self._next_store = self._next_rating = self._next_poll = 0.0
        self._scope, self._ids = self._database.write(self._begin)
        self._played = self._repetition = self._scope.matches
        self._rng = Random(self._played)
        recompute.refresh(self._database, [self._scope])
        self._ratings = self._ratings_by_elo()
        self._matchmaker: Matchmaker
        if self._ratings is None:
            self._matchmaker = self._database.read(self._quota)
        self._store("running")

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> MatchSpec:
        if not self._queue:
            table = None if self._ending else self._matchmaker.next_table()
            self._no_table_wanted = table is None
            if table is None:
                raise StopIteration
            self._repetition += 1
            specs = self._build(self._plan.lineup.rotations(table, self._repetition))
            self._rotations |= dict.fromkeys(
                (one.id for one in specs), _Rotation(table, len(specs))
            )
            self._queue += specs
        return self._queue.popleft()

    def play(self, has_changed: Callable[[], bool]) -> None:
        """Play, or idle, until the field `has_changed` and the matches in play have ended."""
        is_idle, may_end = False, time.monotonic() + LEAST_SECONDS
        while not self._ending:
            for finished in run_jobs(self._plan.executor, self):
                for spec, play in finished:
                    self._take(spec, play)
                if self._complete and (
                    self._no_table_wanted or time.monotonic() > self._next_store
                ):
                    is_idle = False
                    self._store("running")
                if (now := time.monotonic()) > self._next_poll:
                    self._next_poll = now + POLL_SECONDS
                    self._ending |= (is_idle or now > may_end) and has_changed()
                    self._queue_challenges()
            if self._complete or not is_idle:
                is_idle = not self._complete
                self._store("idle" if is_idle else "running")
            elif not self._ending:
                time.sleep(POLL_SECONDS)

    def _begin(self, connection: Connection) -> tuple[Scope, list[int]]:
        scope = self._plan.begin(connection)
        ids = list(ensure_entrants(connection, self._plan.lineup.entrants).values())
        keep_current(connection, scope, ids)
        return scope, ids

    def _ratings_by_elo(self) -> LadderRatings | None:
        """None for the games whose ratings are fitted to the whole log."""
        pool, lineup, precision = self._plan.pool, self._plan.lineup, self._contest.rules.precision
        if pool.scoring == "score" or pool.roles or lineup.seating.partners or lineup.players < 2:
            return None
        return LadderRatings(self._scope, self._ids, lineup.players, lineup.games, precision)

    def _quota(self, connection: Connection) -> QuotaMatchmaker:
        lineup, ids = self._plan.lineup, self._ids
        played, met = Counter[int](), Counter[tuple[int, int]]()
        for (entrant_id, _), standing in read_table(connection, self._scope).items():
            played[entrant_id] += standing.games
        places = {entrant_id: place for place, entrant_id in enumerate(ids)}
        for one in read_pairings(connection, self._scope, ids, ids):
            met[places[one.entrant_id], places[one.opponent_id]] += (
                one.wins + one.draws + one.losses
            )
        games = [played[one] for one in ids]
        return QuotaMatchmaker(games, met, lineup.games, lineup.players, lineup.seating, self._rng)

    def _build(self, fixtures: list[Fixture]) -> list[MatchSpec]:
        seating = self._plan.lineup.seating
        return list(self._plan.match_specs.build(by_seat(seating, one) for one in fixtures))

    def _take(self, spec: MatchSpec, play: Play) -> None:
        match = self._plan.match(spec, play, time.time())
        if (challenge := self._challenges.pop(spec.id, None)) is not None:
            self._database.write(partial(finish_challenge, challenge_id=challenge, match=match))
            return
        (rotation := self._rotations.pop(spec.id)).matches.append(match)
        if len(rotation.matches) == rotation.size:
            self._complete.append(rotation)

    def _store(self, status: Status) -> None:
        began, scope = time.monotonic(), self._scope
        matches = [match for rotation in self._complete for match in rotation.matches]
        new: dict[str, Match] = {}

        def commit(connection: Connection) -> Field | None:
            if self._ratings:
                stored, found = self._ratings.add(connection, matches)
            else:
                stored, found = save_matches(connection, scope, matches), None
            new.update((match.id, match) for match in stored)
            note_progress(connection, scope, self._played + len(new), status)
            return found

        if found := self._database.write(commit):
            ahead = [rotation.table for rotation in dict.fromkeys(self._rotations.values())]
            self._matchmaker = UncertaintyMatchmaker(
                found, self._plan.lineup.players, ahead, self._rng
            )
        self._complete, self._played = [], self._played + len(new)
        installed().announce(list(new.values()))
        now = time.monotonic()
        self._next_store = now + max(POLL_SECONDS, (now - began) / STORE_SHARE)
        if not found and (status == "idle" or now > self._next_rating):
            recompute.refresh(self._database, [scope])
            self._next_rating = now + max(RATE_SECONDS, (time.monotonic() - now) / RATE_SHARE)

    def _queue_challenges(self) -> None:
        if self._ending:
            return
        for number, names in self._database.read(self._waiting).items():
            if spec := self._challenge(number, names):
                self._challenges[spec.id] = number
                self._queue.appendleft(spec)
            else:
                self._database.write(partial(finish_challenge, challenge_id=number, match=None))

    def _waiting(self, connection: Connection) -> Mapping[int, tuple[str, str]]:
        """The author and the baseline of each challenge that is not yet in play."""
        return {
            one.id: (get_account(connection, one.author_id).name, one.baseline)
            for one in waiting_challenges(connection, self._contest.id)
            if one.id not in self._challenges.values()
        }

    def _challenge(self, number: int, names: tuple[str, str]) -> MatchSpec | None:
        """The author against the baseline. Other baselines, and then entries, fill the table."""
        lineup = self._plan.lineup
        if not all(name in self._places for name in names):
            return None
        wanted = [*map(self._places.__getitem__, names), *sorted(lineup.baselines)]
        queue = dict.fromkeys([*wanted, *self._places.values()])
        table = lineup.seating.fill((), queue, lineup.players)
        specs = self._build(lineup.rotations(table, FIRST_CHALLENGE + number))
        return specs[number % len(specs)] if specs else None
