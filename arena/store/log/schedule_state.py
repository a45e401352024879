"""What a schedule knows that its matches do not show: a bracket, or the course of a test.

It is kept as JSON in the tournament's settings, and each run writes it anew.
"""

import json
from dataclasses import asdict, dataclass
from typing import Literal

from sqlalchemy import Connection, select

from arena.store.log.scopes import Scope
from arena.store.schema import tournaments

LLR_POINTS = 200


@dataclass(frozen=True)
class Tie:
    """The games between two entrants in one round of a knockout."""

    agent: str
    """The higher seed."""
    opponent: str | None
    """None for a bye."""
    games: int = 0
    """How many decided it."""
    lead: float = 0.0
    """How far `agent` came out ahead: in games won, or in a game of scores, in total return."""
    winner: str | None = None
    """None until the round is over."""


@dataclass(frozen=True)
class Bracket:
    """A knockout's draw."""

    rounds: list[list[Tie]]
    """Those that have begun. The winners of two neighbouring ties meet in the next."""


@dataclass(frozen=True)
class SequentialTest:
    """The test of `arena compare`."""

    new: str
    """The agent that is tested."""
    old: str
    """The agent that it has to beat."""
    elo0: float
    """The gain that is to be rejected."""
    elo1: float
    """The gain that is to be accepted."""
    normalized: bool
    """Whether those gains are in normalized Elo."""
    bounds: tuple[float, float]
    """The log-likelihood ratios at which the test rejects and accepts."""
    verdict: Literal["accepted", "rejected", "undecided"]
    """Whether `new` is stronger."""
    llr: list[tuple[int, float]]
    """Pairs of games counted, and the log-likelihood ratio then. The last is the latest."""


ScheduleState = Bracket | SequentialTest


def thin(llr: list[tuple[int, float]]) -> list[tuple[int, float]]:
    """The first point, and up to `LLR_POINTS` evenly spaced ones that end with the last."""
    return llr[:1] + llr[: 0 : -(len(llr) // LLR_POINTS + 1)][::-1]


def save_state(connection: Connection, scope: Scope, state: ScheduleState) -> None:
    settings = _settings(connection, scope)
    settings["bracket" if isinstance(state, Bracket) else "test"] = asdict(state)
    update = tournaments.update().where(tournaments.c.scope_id == scope.id)
    connection.execute(update.values(settings=json.dumps(settings)))


def read_state(connection: Connection, scope: Scope) -> ScheduleState | None:
    """None for a pool, for other schedules, and for a run of Arena 0.1.0."""
    from pydantic import TypeAdapter

    settings = _settings(connection, scope)
    if "bracket" in settings:
        return TypeAdapter(Bracket).validate_python(settings["bracket"])
    if "test" in settings:
        return TypeAdapter(SequentialTest).validate_python(settings["test"])
    return None


def _settings(connection: Connection, scope: Scope) -> dict[str, object]:
    query = select(tournaments.c.settings).where(tournaments.c.scope_id == scope.id)
    settings: dict[str, object] = json.loads(connection.scalar(query) or "{}")
    return settings
