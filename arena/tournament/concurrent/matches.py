"""A worker's open matches: those in which some seat is waiting for its server.

The referee, the rules and every other agent stay on the worker's main thread. Only a `Remote`
agent's `act` gets a thread. Having an answer, it waits until the coordinator has stored it, so that
a kill loses only what was in flight.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from queue import Empty, SimpleQueue
from threading import Event, Thread
from time import monotonic
from typing import Any, NamedTuple

from arena.core.errors import MachineError, Unavailable, running_rules
from arena.core.referee import Referee
from arena.core.seat import Fault, Reply, Seat
from arena.hosting.packaging.program import Program
from arena.hosting.remote import Answer, RemoteSeat
from arena.hosting.seats.inline import InlinePool
from arena.tournament.jobs import Job, MatchSpec, WorkerContext

QUIET_SECONDS = 0.1
"""With nothing to report, a worker still asks this often whether there is more to begin."""
GATHER_SECONDS = 0.005
"""After one answer, it waits so long for others to report with it."""


class WorkerRequest(NamedTuple):
    """What the coordinator sends. It also says that the last report's answers are stored."""

    matches: Mapping[int, tuple[MatchSpec, Mapping[str, Answer]]]
    """To begin, by slot, each with the answers that earlier attempts got."""
    others: Mapping[int, Job]
    """Jobs that wait on no server, by slot."""
    halt: bool
    """Whether to send servers no more requests."""


class WorkerReply(NamedTuple):
    results: dict[int, Any]
    """By slot. None for a match that was halted."""
    answers: list[tuple[str, str, Answer]]
    """Each with its match's id and its request's hash."""


class Halted(MachineError):
    """Breaks off a match, whose answers so far are kept."""


@dataclass(eq=False)
class _Match:
    slot: int
    programs: list[Program]
    referee: Referee
    actors: tuple[int, ...] = ()
    replies: dict[int, Reply | BaseException] = field(default_factory=dict)


class OpenMatches:
    def __init__(self, context: WorkerContext) -> None:
        self._context = context
        self._caps = request_caps(context.setup.programs)
        self._built_in: InlinePool | None = None
        self._open: set[_Match] = set()
        self._events = SimpleQueue[Callable[[], None]]()
        """From the threads, to be run on the main one."""
        self._report = WorkerReply({}, [])
        self._storing: list[Event] = []
        self.is_halted = False

    def close(self) -> None:
        for match in self._open:
            match.referee.finish()

    def exchange(
        self, request: WorkerRequest, run: Callable[[list[Job]], dict[int, Any]]
    ) -> WorkerReply:
        """Begin what is ordered, and play on until there is something to report."""
        self.is_halted, self._report = request.halt, WorkerReply({}, [])
        while self._storing:
            self._storing.pop().set()
        with running_rules(self._context.game):
            for slot, (spec, answers) in request.matches.items():
                self._begin(slot, spec, answers)
        if slots := list(request.others):
            done = run(list(request.others.values()))
            self._report.results.update((slots[place], result) for place, result in done.items())
        deadline = monotonic() + QUIET_SECONDS * (not slots)
        with running_rules(self._context.game), suppress(Empty):
            while self._open:
                if any(self._report):
                    deadline = min(deadline, monotonic() + GATHER_SECONDS)
                self._events.get(timeout=max(0.0, deadline - monotonic()))()
                if monotonic() > deadline + QUIET_SECONDS:  # Slow opponents must not hold it up.
                    break
        return self._report

    def keep(self, match_id: str, request: str, answer: Answer) -> None:
        """On a seat's thread: return once the coordinator has stored the answer."""
        stored = Event()

        def report() -> None:
            self._report.answers.append((match_id, request, answer))
            self._storing.append(stored)

        self._events.put(report)
        stored.wait()

    def _begin(self, slot: int, spec: MatchSpec, answers: Mapping[str, Answer]) -> None:
        context, setup = self._context, self._context.setup
        programs = [setup.programs[index] for index in spec.programs]
        seats = [self._seat(program, spec.deal) for program in programs]
        settings = spec.deal, spec.opening, context.limits_of(programs), setup.adjudication
        self._open.add(match := _Match(slot, programs, Referee(context.game, seats, *settings)))
        try:
            match.referee.start(spec.seeds(setup.seed))
        except Unavailable as error:
            return self._end(match, error)
        for player, seat in enumerate(seats):
            if isinstance(seat, RemoteSeat) and seat.agent:
                seat.agent.journal = _Journal(self, spec.id, player, answers)
                seat.agent.limit_requests(self._caps.get(seat.agent.endpoint.url))
        return self._advance(match)

    def _seat(self, program: Program, deal: int | None) -> Seat:
        """Arena's own agents sit here too, or each waiting match would hold a process."""
        context = self._context
        if needs_process(program) or program.endpoint:
            return context.host.seat(program, deal)
        self._built_in = self._built_in or InlinePool(context.game, context.setup.limits)
        return self._built_in.seat(program)

    def _advance(self, match: _Match) -> None:
        """Play on until a server must be waited for. Those who move at once are asked at once."""
        referee = match.referee
        while actors := referee.advance():
            match.actors, match.replies = actors, {}
            for player in sorted(actors, key=lambda player: not match.programs[player].endpoint):
                asking = referee.seats[player], referee.request(player)
                if match.programs[player].endpoint:
                    Thread(target=self._ask, args=(match, player, *asking), daemon=True).start()
                else:
                    match.replies[player] = _attempt(*asking)
            if len(match.replies) < len(actors) or not self._record(match):
                return
        self._end(match)

    def _ask(self, match: _Match, player: int, *asking: Any) -> None:
        reply = _attempt(*asking)

        def take() -> None:
            match.replies[player] = reply
            if len(match.replies) == len(match.actors) and self._record(match):
                self._advance(match)

        self._events.put(take)

    def _record(self, match: _Match) -> bool:
        """Judge the step's replies. Returns whether the match can go on."""
        referee, replies = match.referee, list[Reply]()
        for player in match.actors:
            try:
                if isinstance(reply := match.replies[player], BaseException):
                    raise reply
                replies.append(referee.check(player, referee.request(player), reply))
            except Fault as fault:
                referee.charge(player, fault)
            except (Unavailable, Halted) as error:
                if isinstance(error, Unavailable):
                    error.player = player
                self._end(match, error)
                return False
        referee.record(match.actors, replies)
        return True

    def _end(self, match: _Match, error: Unavailable | Halted | None = None) -> None:
        self._open.remove(match)
        logs, result = match.referee.finish(), None
        if isinstance(error, Unavailable):
            result = Unavailable(f"{match.programs[error.player or 0].name}: {error}")
        elif error is None:
            for forfeit in (play := match.referee.result(logs)).forfeits:
                self._context.host.check_machine(match.programs[forfeit.seat], forfeit)
        self._report.results[match.slot] = result if error else play


def request_caps(programs: Iterable[Program]) -> dict[str, int]:
    """By server, the lowest `max_requests` that any entrant gives it."""
    caps: dict[str, int] = {}
    for endpoint in (program.endpoint for program in programs):
        if endpoint and (cap := endpoint.max_requests):
            caps[endpoint.url] = min(cap, caps.get(endpoint.url, cap))
    return caps


def needs_process(program: Program) -> bool:
    """Whether it is someone else's code, and so is hosted as the tournament says."""
    return not program.is_built_in or program.is_external or program.python is not None


def _attempt(seat: Seat, request: Any) -> Reply | BaseException:
    try:
        return seat.act(request)
    except Exception as error:  # It is judged with the step's other replies.
        return error


class _Journal:
    """One seat's `Journal`. A request is known by its place too, since a prompt may recur."""

    def __init__(
        self, matches: OpenMatches, match_id: str, player: int, answers: Mapping[str, Answer]
    ) -> None:
        self._matches, self._match_id, self._answers = matches, match_id, answers
        self._last = str(player)

    def recall(self, request: str) -> Answer | None:
        self._last = sha256(f"{self._last}{request}".encode()).hexdigest()[:32]
        return self._answers.get(self._last)

    def check(self) -> None:
        if self._matches.is_halted:
            raise Halted

    def keep(self, answer: Answer) -> None:
        self._matches.keep(self._match_id, self._last, answer)
