"""The types of the options that the search agents share."""

from typing import Annotated

from pydantic import BeforeValidator, Field


def _refuse_bool(value: object) -> object:
    if isinstance(value, bool):  # Pydantic would read `true` as 1.
        raise ValueError("should be a number")
    return value


Whole = Annotated[int, BeforeValidator(_refuse_bool)]
Real = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_refuse_bool)]
Count = Annotated[Whole, Field(ge=1)]
Positive = Annotated[Real, Field(gt=0)]
BatchSize = Annotated[Count, Field(le=1_024)]
