"""Arena's measured claims. Each module here is a group with a `measure()` that yields figures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """One row of the table. `met` is None for a figure that is reported without a target."""

    measure: str
    target: str
    result: str
    met: bool | None
