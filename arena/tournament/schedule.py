"""What a schedule is: it says who meets whom, round by round."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from arena.core.game import Scoring
from arena.core.match import Entrant
from arena.core.rng import derive_seed


class Fixture(NamedTuple):
    """A match to be played. The same entrants and repetition get the same opening and deal."""

    seats: tuple[int, ...]
    """Indices into `Lineup.entrants`."""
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
    games: int
    seed: int
    baselines: frozenset[int] = frozenset()
    scoring: Scoring = "outcome"
    shared: bool = False
    """Whether every table gets the same openings and deals."""
    legacy: bool = False
    """Whether Arena 0.1.0 began the tournament, whose stored pairings must then stand."""

    @property
    def repetitions(self) -> int:
        """How many whole seat rotations make up `games`."""
        return -(-self.games // self.players)

    def rng(self, purpose: str) -> Random:
        """A generator that is the same in every run, so that a resumed one chooses alike."""
        return Random(derive_seed(self.seed, f"schedule/{purpose}"))

    def rotations(self, table: Iterable[int], repetition: int) -> list[Fixture]:
        """One match for each seat, in which everyone at the table sits everywhere once."""
        seats = sorted(table, key=self.entrants.__getitem__)
        # Who follows whom matters too, so it changes with each repetition.
        if len(seats) > 2 and self.shared:  # Not by name, so that challengers are seated alike.
            seats.sort(key=lambda seat: (seat in self.baselines, self.entrants[seat].version))
            self.rng(f"shared/{repetition}").shuffle(seats)
        elif len(seats) > 2:
            self.rng(f"{[self.entrants[seat] for seat in seats]}/{repetition}").shuffle(seats)
        return [Fixture((*seats[i:], *seats[:i]), repetition) for i in range(len(seats))]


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

    def conclusion(self) -> str | None:
        """A sentence for the summary once `rounds` has ended, such as who won the final."""
        return None
