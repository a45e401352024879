"""What a schedule is: it says who meets whom, round by round."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from arena.core.game import Scoring
from arena.core.match import Entrant
from arena.core.rng import derive_seed
from arena.tournament.seating import Seating, partner_cycle

if TYPE_CHECKING:  # A plugin imports this module, and should not pay for SQLAlchemy.
    from arena.store.log.schedule_state import ScheduleState


class Fixture(NamedTuple):
    """A match to be played. The same entrants and repetition get the same opening and deal."""

    seats: tuple[int, ...]
    """Indices into `Lineup.entrants`, one for each of `Lineup.players`."""
    repetition: int


class Result(NamedTuple):
    """How a fixture ended."""

    fixture: Fixture
    ranks: tuple[int, ...]
    returns: tuple[float, ...]
    at_fault: tuple[int, ...]
    sample: int
    """Equal for matches of one table that share an opening or a deal."""
    game: int
    """Equal for move-for-move repeats."""


Rounds = Generator[Iterable[Fixture], Sequence[Result], None]


@dataclass(frozen=True)
class Lineup:
    """A tournament's entrants, and the settings that a schedule needs."""

    entrants: tuple[Entrant, ...]
    """In the order listed."""
    players: int
    """How many entrants a match has. One that fills a whole team counts once."""
    games: int
    seed: int
    baselines: frozenset[int] = frozenset()
    scoring: Scoring = "outcome"
    shared: bool = False
    """Whether every table gets the same openings and deals."""
    legacy: bool = False
    """Internal: whether Arena 0.1.0 began the tournament, whose pairings must then stand."""
    seating: Seating = field(default_factory=Seating)
    """Internal: who may sit where. `rotations` applies it."""

    @property
    def repetitions(self) -> int:
        """How many whole seat rotations make up `games`."""
        return -(-self.games // self.players)

    def rng(self, purpose: str) -> Random:
        """A generator that is the same in every run, so that a resumed one chooses alike."""
        return Random(derive_seed(self.seed, f"schedule/{purpose}"))

    def rotations(self, table: Iterable[int], repetition: int) -> list[Fixture]:
        """One match for each seat, in which everyone at the table sits everywhere once.

        Entrants with roles keep to them, for as many matches. A table that cannot has none.
        """
        seats = sorted(table, key=self.entrants.__getitem__)
        if len(seats) > 2 and self.shared:  # Not by name, so that challengers are seated alike.
            seats.sort(key=lambda seat: (seat in self.baselines, self.entrants[seat].version))
        if not self.seating.restricted.isdisjoint(seats):
            return self._rotations_in_roles(seats, repetition)
        if self.seating.partners and len(seats) == self.players:
            cycle = partner_cycle(self.seating.partners)
            self._order_rng(seats, repetition // len(cycle)).shuffle(seats)
            seats = [seats[place] for place in cycle[repetition % len(cycle)]]
        elif len(seats) > 2:  # Who follows whom matters too, so it changes with each repetition.
            self._order_rng(seats, repetition).shuffle(seats)
        return [Fixture((*seats[i:], *seats[:i]), repetition) for i in range(len(seats))]

    def _rotations_in_roles(self, table: list[int], repetition: int) -> list[Fixture]:
        if len(table) != self.players or not self.seating.fits(table):
            return []
        ways, size = self.seating.arrangements(table), len(table)
        # Where there are fewer seatings than seats, each comes round again with a new deal.
        return [
            Fixture(
                ways.nth(number, self._order_rng(table, repetition // ways.count)),
                number // min(ways.count, size),
            )
            for number in range(repetition * size, (repetition + 1) * size)
        ]

    def _order_rng(self, table: list[int], number: int) -> Random:
        label = "shared" if self.shared else [self.entrants[seat] for seat in table]
        return self.rng(f"{label}/{number}")


class Schedule(ABC):
    """Its options are the keyword arguments of `__init__`.

    A schedule keeps nothing between runs. To resume, the runner starts it again and answers from
    the database, so it must depend on the lineup and the results alone.
    """

    uses_results: bool = False
    shares_openings: bool = False
    """The default of `shared` in a tournament's `openings`."""

    @abstractmethod
    def planned(self, lineup: Lineup) -> int:
        """The most matches that it will ask for. Raises `InputError` if it cannot serve."""

    @abstractmethod
    def rounds(self, lineup: Lineup) -> Rounds:
        """Yield each round's fixtures, which may be played in any order or all at once.

        With `uses_results`, `results = yield fixtures` receives them in the fixtures' order.
        """

    def state(self) -> "ScheduleState | None":
        """Internal: what the pages show of the schedule so far, such as a bracket."""
        return None

    def conclusion(self) -> str | None:
        """A sentence for the summary once `rounds` has ended, such as who won the final."""
        return None
