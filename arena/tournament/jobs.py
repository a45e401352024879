"""The work that a worker does, as picklable values, wherever that worker runs."""

from collections.abc import Hashable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from random import Random
from time import perf_counter
from typing import Any, NamedTuple, Protocol, Self

from arena.core.adjudication import Adjudication
from arena.core.episode import Episode, can_play_randomly, random_actions
from arena.core.errors import Unavailable, running_rules
from arena.core.fault_attribution import raise_if_game_at_fault, try_game
from arena.core.game import Game
from arena.core.limits import Limits, start_clock
from arena.core.match import Opening, Play
from arena.core.referee import play_match
from arena.core.registry import load_game
from arena.core.rng import derive_seed
from arena.core.seat import Fault, Seat
from arena.core.watchdog import watching_rules
from arena.hosting.host import Host, Isolation
from arena.hosting.packaging.program import Program
from arena.hosting.process import environment
from arena.hosting.remote import RemoteSeat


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
    adjudication: Adjudication | None = None


class WorkerContext:
    """What a worker holds from job to job: the game, and the host of its agents."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        for endpoint in (program.endpoint for program in setup.programs):
            if endpoint and endpoint.key_env:
                environment.take(endpoint.key_env)
        self.game = load_game(setup.game)
        self.host = Host(self.game, setup.limits, setup.isolation, setup.capacity)
        self._has_own_limits = any(program.limits for program in setup.programs)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(self.host)
            stack.enter_context(watching_rules(self.game))
            try_game(self.game)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def limits_of(self, programs: Sequence[Program]) -> Limits | list[Limits]:
        """A match's limits: by seat, if anyone has their own."""
        shared = self.setup.limits
        return (
            [program.limits or shared for program in programs] if self._has_own_limits else shared
        )


class Job(Hashable, Protocol):
    """Running a job twice does no harm: only the coordinator stores anything."""

    @property
    def order(self) -> int:
        """Jobs are given, and started, in this order."""

    def run(self, context: WorkerContext) -> Any: ...


class LoadCheck(NamedTuple):
    """Start an agent without playing, to learn before any match whether it loads."""

    program: int
    player: int = 0
    """A seat that its roles allow."""

    @property
    def order(self) -> int:
        return self.program

    def run(self, context: WorkerContext) -> Fault | None:
        program = context.setup.programs[self.program]
        return check_loads(context.host, program, context.game, self.player)


def check_loads(host: Host, program: Program, game: Game, player: int = 0) -> Fault | None:
    """Why the agent cannot start, if that is its own fault."""
    seat, episode = host.seat(program, None), Episode(game)
    try:
        seat.start(game, player, 0)
        if isinstance(seat, RemoteSeat):
            seat.check_server()
        if program.is_checkpoint:
            _try_one_move(seat, player, episode, program.limits or host.limits)
    except Unavailable:  # It has loaded, and its matches will wait for it.
        pass
    except Fault as fault:
        host.check_machine(program, fault)
        with running_rules(game):
            raise_if_game_at_fault(episode, player, fault)
        return fault
    finally:
        seat.finish(())
    return None


def _try_one_move(seat: Seat, player: int, episode: Episode, limits: Limits) -> None:
    """Raise the `Fault` of a network that loads, but cannot take this game's positions."""
    game, rng = episode.game, Random(0)
    with running_rules(game):
        while (
            episode.state.actors and player not in episode.state.actors and can_play_randomly(game)
        ):
            episode.apply(random_actions(game, episode.state, rng))
        if player not in episode.state.actors:
            return
        request = episode.request(player, min(limits.move_seconds, start_clock(limits).seconds))
    try:
        seat.act(request)
    except Fault as fault:
        if fault.termination == "crash":  # A slow or illegal move is for a match to judge.
            raise


class MatchSpec(NamedTuple):
    """One match, with everything that decides how it goes."""

    id: str
    programs: tuple[int, ...]
    repetition: int
    opening: Opening
    deal: int | None
    order: int
    """Counts up through the schedule, and is shared by the matches of one seat rotation."""
    shared_versions: tuple[str, ...] = ()
    """Each seat's version, in a tournament with shared openings."""

    def seeds(self, tournament_seed: int) -> list[int]:
        """The seed of each seat's generator.

        With shared openings it does not depend on the opponents, so that a baseline draws the same
        numbers against every challenger.
        """
        if self.shared_versions:
            return [
                derive_seed(tournament_seed, f"shared/agent/{version}/{self.repetition}/{seat}")
                for seat, version in enumerate(self.shared_versions)
            ]
        seats = range(len(self.programs))
        return [derive_seed(tournament_seed, f"agent/{self.id}/{seat}") for seat in seats]

    def run(self, context: WorkerContext) -> Play:
        setup = context.setup
        programs = [setup.programs[index] for index in self.programs]
        seats = [context.host.seat(program, self.deal) for program in programs]
        seeds = self.seeds(setup.seed)
        limits = context.limits_of(programs)
        try:
            play = play_match(
                context.game, seats, seeds, self.deal, self.opening, limits, setup.adjudication
            )
        except Unavailable as error:
            raise Unavailable(f"{programs[error.player or 0].name}: {error}") from error
        for forfeit in play.forfeits:
            context.host.check_machine(programs[forfeit.seat], forfeit)
        return play


class Timed(NamedTuple):
    """Play a match only to see how long it takes."""

    order: int
    spec: MatchSpec

    def run(self, context: WorkerContext) -> float:
        began = perf_counter()
        self.spec.run(context)
        return perf_counter() - began
