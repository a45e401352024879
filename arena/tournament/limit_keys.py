"""The keys of `[limits]`, and the notation for a game clock."""

import re
from collections.abc import Mapping
from dataclasses import replace
from math import inf
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from arena.core.errors import InputError
from arena.core.limits import DEFAULT_MOVE_SECONDS, Limits

MAX_MEMORY_MB = 10**9
MAX_THREADS = 10_000

Seconds = Annotated[float, Field(gt=0)]
Finite = Annotated[float, Field(ge=0, allow_inf_nan=False)]

_NUMBER = r"(?:\d{1,9}\.?\d*|\.\d+)(?:e-?\d)?"
_CLOCK = re.compile(
    rf"(?:(?:inf|infinite|(?P<moves>[1-9]\d{{0,8}}))/)?(?:(?P<minutes>{_NUMBER}):)?"
    rf"(?P<seconds>{_NUMBER})s?(?:\+(?P<increment>{_NUMBER})s?)?",
    re.ASCII,
)


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class LimitKeys(Keys):
    move_seconds: Seconds | None = None
    game_seconds: Seconds = inf
    increment_seconds: Finite = 0.0
    clock: str | None = None
    margin_seconds: Finite = 0.0
    startup_seconds: Seconds = Limits().startup_seconds
    memory_mb: Annotated[int, Field(ge=1, le=MAX_MEMORY_MB)] | None = None
    threads: Annotated[int, Field(ge=1, le=MAX_THREADS)] | None = None

    @field_validator("clock", mode="before")
    @classmethod
    def _a_number_alone_is_seconds(cls, value: Any) -> Any:
        return str(value) if type(value) in (int, float) else value

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)

    def over(self, others: "LimitKeys") -> "LimitKeys":
        """These keys, and the others where these are silent."""
        return LimitKeys(**merge_limits(others.given(), self.given()))

    def resolve(self) -> Limits:
        limits = Limits(**{key: value for key, value in self if key != "clock"})
        if self.clock is not None:
            if self.increment_seconds or self.game_seconds < inf:
                raise InputError("clock stands for game_seconds and increment_seconds. Keep one.")
            return replace(limits, move_seconds=self.move_seconds or inf, **parse_clock(self.clock))
        if self.increment_seconds and self.game_seconds == inf:
            raise InputError("increment_seconds adds to game_seconds, so set that too")
        # Some clock always runs unless it is turned off, so that a hang cannot stall a night's run.
        default = DEFAULT_MOVE_SECONDS if self.game_seconds == inf else inf
        return replace(limits, move_seconds=self.move_seconds or default)


def merge_limits(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Two tables of limits as one. A game clock in `over` replaces one in the other spelling."""
    replaced = ("game_seconds", "increment_seconds") * ("clock" in over)
    replaced += ("clock",) * ("game_seconds" in over)
    return {key: value for key, value in under.items() if key not in replaced} | dict(over)


def parse_clock(text: str) -> dict[str, Any]:
    """The fields of `Limits` that `[moves/][minutes:]seconds[+increment]` stands for."""
    if (clock := re.sub(r"\s*([/:+])\s*", r"\1", text.strip().lower())) in ("inf", "infinite"):
        return {}
    if found := _CLOCK.fullmatch(clock):
        minutes, seconds, increment = (
            float(found[part] or 0) for part in ("minutes", "seconds", "increment")
        )
        if minutes or seconds or increment:
            return {
                "game_seconds": 60 * minutes + seconds,
                "increment_seconds": increment,
                "period_moves": int(found["moves"] or 0),
                "increment_first": increment > 0,
            }
    raise InputError(
        f"clock: cannot read {text[:40]!r}. Write [moves/][minutes:]seconds[+increment] with some "
        'time in it, such as "10+0.1", "40/60" or "1:30+1", or "inf" for no clock.'
    )
