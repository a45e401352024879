"""The work that a worker does, as picklable values, wherever that worker runs."""

from dataclasses import dataclass
from time import perf_counter
from types import TracebackType
from typing import Any, NamedTuple, Protocol, Self

from arena.core.game import Game
from arena.core.limits import Limits
from arena.core.match import Opening, Play
from arena.core.referee import play_match
from arena.core.registry import load_game
from arena.core.rng import derive_seed
from arena.core.seat import Fault, Seat
from arena.hosting.host import Host, Isolation
from arena.hosting.packaging.program import Program


@dataclass(frozen=True)
class Setup:
    """What a worker is told once."""

    game: str
    limits: Limits
    isolation: Isolation
    programs: tuple[Program, ...]
    seed: int
    capacity: int
    """The most warm agent processes that one worker keeps."""


class Venue:
    """A worker's game and warm agents."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.game = load_game(setup.game)
        self.host = Host(self.game, setup.limits, setup.isolation, setup.capacity)

    def __enter__(self) -> Self:
        self.host.__enter__()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.host.__exit__(kind, error, traceback)


class Job(Protocol):
    """Running a job twice does no harm: only the coordinator stores anything."""

    @property
    def order(self) -> int:
        """Jobs are given, and started, in this order."""

    def run(self, venue: Venue) -> Any: ...


class Tryout(NamedTuple):
    """Start an agent without playing, to learn before any match whether it loads."""

    program: int

    @property
    def order(self) -> int:
        return self.program

    def run(self, venue: Venue) -> Fault | None:
        return try_out(venue.host.seat(venue.setup.programs[self.program], None), venue.game)


def try_out(seat: Seat, game: Game) -> Fault | None:
    try:
        seat.start(game, 0, 0)
    except Fault as fault:
        return fault
    finally:
        seat.finish(())
    return None


class Booking(NamedTuple):
    """One match, with everything that decides how it goes."""

    id: str
    programs: tuple[int, ...]
    repetition: int
    opening: Opening
    deal: int | None
    order: int
    """Counts up through the schedule, and is shared by the matches of one seat rotation."""

    def run(self, venue: Venue) -> Play:
        setup = venue.setup
        seats = [venue.host.seat(setup.programs[index], self.deal) for index in self.programs]
        seeds = [derive_seed(setup.seed, f"agent/{self.id}/{seat}") for seat in range(len(seats))]
        return play_match(venue.game, seats, seeds, self.deal or 0, self.opening, setup.limits)


class Timed(NamedTuple):
    """Play a match only to see how long it takes."""

    order: int
    booking: Booking

    def run(self, venue: Venue) -> float:
        began = perf_counter()
        self.booking.run(venue)
        return perf_counter() - began
