"""The keys of `[contest]`."""

from contextlib import suppress
from datetime import date, datetime, time
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, field_validator

from arena.tournament.limit_keys import Keys

MAX_UPLOAD_MB = 256
"""What a submission may unpack to."""


class ContestKeys(Keys):
    opens: datetime | None = None
    closes: datetime | None = None
    submissions_per_day: Annotated[int, Field(ge=1, le=10**6)] = 10
    upload_mb: Annotated[float, Field(gt=0, le=MAX_UPLOAD_MB)] = 10.0
    workers: Annotated[int, Field(ge=1)] | None = None
    """None is half of this machine's cores, or all of a cluster."""
    join_code: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    precision: Annotated[float, Field(ge=1, le=1000)] = 25.0
    """An entry whose 95% interval is this many Elo each way needs no more games."""
    https: bool = False
    """Whether browsers reach the site by TLS, and so may send its cookie in no other way."""

    @field_validator("opens", "closes", mode="before")
    @classmethod
    def _as_moment(cls, value: Any, field: ValidationInfo) -> datetime:
        """A time without a zone is this machine's, and a date alone stands for that whole day."""
        for kind in (date, datetime):
            with suppress(TypeError, ValueError):
                value = kind.fromisoformat(value)
        if type(value) is date:
            value = datetime.combine(value, time.min if field.field_name == "opens" else time.max)
        if not isinstance(value, datetime) or not 1970 < value.year < 9999:
            raise ValueError("should be a time such as 2027-03-01T18:00:00+01:00")
        moment = value if value.tzinfo else value.astimezone()
        if (opens := field.data.get("opens")) and moment <= opens:
            raise ValueError("should be later than `opens`")
        return moment
