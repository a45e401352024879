"""Trying an agent out before a tournament: does it load, play legally, fit and repeat?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from time import perf_counter

import psutil

from arena.core.agent import Agent
from arena.core.episode import Request
from arena.core.errors import ArenaError
from arena.core.fault_attribution import try_game
from arena.core.game import Game, Step
from arena.core.limits import DEFAULT_MOVE_SECONDS, Limits
from arena.core.referee import play_match
from arena.core.rng import derive_seed
from arena.core.seat import BatchItem, Fault, InlineSeat, Refusal, Reply, Seat
from arena.core.teams import roles_of
from arena.core.watchdog import watching_rules
from arena.hosting.host import Host, Isolation
from arena.hosting.packaging.program import Program

ROTATIONS = 5
"""How often the agent takes each seat, if it is quick enough."""
DEFAULT_SECONDS = 3.0
"""The thinking time of a pass, except that the first goes on until every seat is tried."""
ENGINE_MOVE_SECONDS = 0.02
"""What an engine that thinks for as long as it may is given, unless a clock is set."""


@dataclass(frozen=True)
class Finding:
    check: str
    passed: bool | None
    """None if an earlier failure, or a lack of time, left it untried."""
    summary: str
    detail: str = ""
    """The traceback, and what the agent printed."""


@dataclass(frozen=True)
class Trial:
    """The conditions that an agent is tried under."""

    game: Game
    limits: Limits
    isolation: Isolation
    opponent: Callable[[], Agent]
    seconds: float | None
    """If given, the most thinking time for each pass, even if that leaves a seat untried."""
    seed: int = 0
    roles: frozenset[str] = frozenset()
    """The only roles that the agent plays, if it is kept to any."""

    @property
    def seats(self) -> list[int]:
        roles, everywhere = roles_of(self.game), range(self.game.players)
        return [seat for seat in everywhere if not self.roles or roles[seat] in self.roles]


def check_agent(program: Program, trial: Trial, repeat: bool = True) -> list[Finding]:
    """Play some matches, and then the same again in a new process. Raises `Refusal`."""
    players = len(trial.seats)
    if _thinks_by_the_clock(program):
        repeat = False
        if trial.limits.move_seconds == DEFAULT_MOVE_SECONDS:  # It may still take that long.
            brief = {"move_seconds": ENGINE_MOVE_SECONDS, "margin_seconds": DEFAULT_MOVE_SECONDS}
            trial = replace(trial, limits=replace(trial.limits, **brief))  # type: ignore[arg-type]
    with watching_rules(trial.game):
        try_game(trial.game)
        first = _play(program, trial, ROTATIONS * players, players if trial.seconds is None else 0)
        last = first if first.fault or not repeat else _play(program, trial, first.matches, 0)
    played = f"{len(first.actions)} moves in {first.matches} matches"
    if untried := ", ".join(map(str, trial.seats[first.finished :])):
        played += f", but none to its end as player {untried}. Raise --seconds, or leave it out."
    findings = [
        Finding("loads", True, f"started in {first.startup:.2f} s"),
        Finding("plays legally", None if untried else True, played),
        Finding("fits the limits", True, _describe_use(first)),
    ]
    if repeat:
        findings.append(_compare(first.actions, last.actions))
    if not (fault := last.fault):
        return findings
    loads, legal, within_limits = findings[:3]
    failed = legal if last.started else loads
    if fault.termination in ("timeout", "memory"):
        failed = within_limits
    printed = last.log if last.log not in fault.detail else ""
    detail = "\n".join(filter(None, [fault.detail, printed and f"It printed:\n{printed}"]))
    summary = f"{fault.termination} as player {last.player}: {fault.reason}"
    reported = {one.check: Finding(one.check, None, "") for one in findings}
    if first.started:
        reported[loads.check] = loads
    reported[failed.check] = Finding(failed.check, False, summary, detail)
    return list(reported.values())


def _thinks_by_the_clock(program: Program) -> bool:
    """Whether it is a UCI engine that only time stops, and so cannot repeat its moves."""
    options = program.options
    is_uci = program.is_external and options.get("protocol") == "uci"
    return is_uci and not (options["nodes"] or options["depth"])


class _TimeIsUp(ArenaError):
    """Breaks off a match."""


@dataclass
class _Pass:
    """A seat that stands in front of the agent's, and notes what it does over several matches."""

    seconds: float
    whole_matches: int
    """So many are finished however long they take."""
    seat: Seat = field(init=False)
    batches: bool = False
    matches: int = 0
    finished: int = 0
    player: int = 0
    started: bool = False
    startup: float = 0.0
    slowest: float = 0.0
    memory_mb: float = 0.0
    actions: list[int] = field(default_factory=list)
    fault: Fault | None = None
    log: str = ""

    def start(self, game: Game, player: int, seed: int) -> None:
        self.matches, self.player, began = self.matches + 1, player, perf_counter()
        try:
            self.seat.start(game, player, seed)
        except Fault as fault:
            self.fault = fault
            raise
        seconds = perf_counter() - began
        self.seconds -= seconds if self.started else 0
        self.started, self.startup = True, max(self.startup, seconds)

    @property
    def has_time(self) -> bool:
        return self.seconds >= 0 or self.finished < self.whole_matches

    def act(self, request: Request) -> Reply:
        if not self.has_time:
            raise _TimeIsUp
        reply = self.seat.act(request)
        self.seconds, self.slowest = self.seconds - reply.seconds, max(self.slowest, reply.seconds)
        self.actions.append(reply.action)
        return reply

    def act_batch(self, items: Sequence[BatchItem]) -> list[Reply]:
        return self.seat.act_batch(items)

    def finish(self, history: Sequence[Step]) -> str:
        self.log = self.seat.finish(history)
        return self.log


class _Opponent(InlineSeat):
    """It is charged no time, since its forfeit would cut short the match of the agent on trial."""

    def act(self, request: Request) -> Reply:
        return super().act(request)._replace(seconds=0.0)


def _play(program: Program, trial: Trial, matches: int, whole_matches: int) -> _Pass:
    seconds = DEFAULT_SECONDS if trial.seconds is None else trial.seconds
    game, record = trial.game, _Pass(seconds, whole_matches)
    # Memory is only measured under a limit, so one is set that it cannot reach.
    memory_mb = trial.limits.memory_mb or psutil.virtual_memory().total // 2**20
    with Host(game, replace(trial.limits, memory_mb=memory_mb), trial.isolation, 1) as host:
        while record.matches < matches and not record.fault and record.has_time:
            deal = derive_seed(trial.seed, f"deal/{record.matches}")
            seeds = [derive_seed(deal, f"seat/{seat}") for seat in range(game.players)]
            seats: list[Seat] = [_Opponent(trial.opponent) for _ in seeds]
            seats[trial.seats[record.matches % len(trial.seats)]] = record
            record.seat = host.seat(program, None)
            try:
                play = play_match(game, seats, seeds, deal, limits=trial.limits)
            except _TimeIsUp:
                break
            record.finished += 1
            if isinstance(record.fault, Refusal):
                raise record.fault
            for forfeit in play.forfeits:
                if forfeit.seat == record.player:
                    record.fault = Fault(forfeit.termination, forfeit.reason, forfeit.detail)
        record.memory_mb = host.peak_memory_mb
    return record


def _describe_use(record: _Pass) -> str:
    memory = f", {record.memory_mb:,.0f} MB at most" if record.memory_mb else ""
    return f"slowest move {record.slowest:.3f} s{memory}"


def _compare(first: Sequence[int], second: Sequence[int]) -> Finding:
    for number, (before, after) in enumerate(zip(first, second, strict=False), 1):
        if before != after:
            advice = "Draw from turn.rng, and budget by work done rather than by time"
            return Finding("repeats", False, f"move {number} differed under one seed. {advice}.")
    return Finding("repeats", True, f"the same {min(len(first), len(second))} moves under one seed")
