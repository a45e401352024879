"""Each fixture's opening, deal and match id."""

import json
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256

from arena.core.match import Opening, Pool
from arena.core.rng import derive_seed
from arena.tournament.jobs import MatchSpec
from arena.tournament.openings import Book
from arena.tournament.schedule import Fixture, Lineup


class MatchSpecBuilder:
    """Turns fixtures into matches to play, whatever their place and whoever else has entered."""

    def __init__(
        self,
        pool: Pool,
        lineup: Lineup,
        programs: Sequence[int],
        book: Book | None,
        chance: bool,
        adjudication: str = "",
    ) -> None:
        """`adjudication` changes the ids, and neither the openings nor the deals."""
        self._adjudication = adjudication
        self._seed, self._programs, self._book, self._chance = lineup.seed, programs, book, chance
        self._pool = json.dumps([pool.game, pool.rules_version, pool.clock])
        self._labels = [json.dumps(entrant) for entrant in lineup.entrants]
        self._shared, self._entrants = lineup.shared, lineup.entrants
        self._whole_teams, self._rotation = bool(lineup.seating.sides), 0

    def build(self, fixtures: Iterable[Fixture]) -> Iterator[MatchSpec]:
        opening: Opening = ()
        rotation, deal = None, None
        # A shared match has another deal and other generators, so it needs another id.
        suffix = ("/shared" if self._shared else "") + self._adjudication
        for seats, repetition in fixtures:
            labels = [self._labels[seat] for seat in seats]
            # Unequal teams share a deal too, though they change how often each label comes.
            table = sorted(set(labels) if self._whole_teams else labels)
            if rotation != (rotation := (table, repetition)):
                self._rotation += 1
                opening, deal = self._draw("".join(table), repetition)
            # Text is escaped, since which characters `repr` escapes depends on Python's version.
            identity = f"{self._pool}{self._seed}{''.join(labels)}{opening!a}{repetition}{suffix}"
            programs = tuple([self._programs[seat] for seat in seats])
            match_id = sha256(identity.encode()).hexdigest()[:32]
            shared = tuple([self._entrants[seat].version for seat in seats if self._shared])
            yield MatchSpec(match_id, programs, repetition, opening, deal, self._rotation, shared)

    def _draw(self, table: str, repetition: int) -> tuple[Opening, int | None]:
        if not (self._book or self._chance):
            return (), None
        # Where a table has its own deals, what an agent learns at one is no use at another.
        seed = derive_seed(self._seed, f"table/{self._pool}{'shared' if self._shared else table}")
        return (
            self._book(seed, repetition) if self._book else (),
            derive_seed(seed, f"deal/{repetition}") if self._chance else None,
        )
