"""The types of the options that the search agents share."""

from typing import Annotated

from pydantic import Field

Real = Annotated[float, Field(allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[Real, Field(gt=0)]
BatchSize = Annotated[Count, Field(le=1_024)]
