"""Arena's measured claims. Each module here is a group with a `measure()` that yields figures."""

import sys
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(sys.prefix, "peers")
"""Where `make bench` puts `peers.lock`. Beside TensorFlow, JAX would be imported with it."""


@dataclass(frozen=True)
class Figure:
    """One row of the table. `met` is None for a figure that is reported without a target."""

    measure: str
    target: str
    result: str
    met: bool | None
