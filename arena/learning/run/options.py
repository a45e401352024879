"""The hyperparameters that every network trainer has. Each trainer adds its own."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, ClassVar, Literal, TypeVar

from pydantic import AfterValidator, Field

from arena.core.model_server.address import is_address, parse_address

Count = Annotated[int, Field(ge=1, lt=2**63)]
Size = Annotated[int, Field(ge=1, le=10**12)]
"""The length of an array. NumPy refuses a much longer one without trying to allocate it."""
BatchSize = Annotated[int, Field(ge=1, le=65_536)]
OpeningPlies = Annotated[int, Field(ge=0, le=1000)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, le=1)]
Schedule = Literal["constant", "linear", "cosine"]
FeedForward = Literal["auto", "mlp", "residual_mlp", "residual"]
OptimiserName = Literal["adam", "rmsprop", "sgd"]

Base = TypeVar("Base", bound="Options")


def _check_server(text: str) -> str:
    if not is_address(text) or "@" in text:
        raise ValueError("should be grpc://HOST:PORT/NAME")
    return str(parse_address(text))


Server = Annotated[str, AfterValidator(_check_server)]


@dataclass(frozen=True, kw_only=True)
class Options:
    """The network, the learning rate, and how often versions are written and scored.

    A trainer that extends this has `make_network(game)`: the untrained network, into which a
    version's `weights.npz` fits.
    """

    adjustable: ClassVar[frozenset[str]] = frozenset(
        {"workers", "server", "threads", "versions", "checkpoint_seconds"}
        | {"baselines", "score_seconds", "score_games"}
    )

    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0

    network: Literal["auto", "mlp", "residual_mlp", "residual", "recurrent"] = "auto"
    """`auto` is `residual` for a board of more than 64 cells, and otherwise `mlp`."""
    width: Annotated[int, Field(ge=1, le=2048)] | None = None
    """Units in a layer: by default 128, or 32 filters in a residual network."""
    depth: Annotated[int, Field(ge=1, le=40)] = 2
    """Hidden layers, or residual blocks."""

    learning_rate: Positive = 2e-3
    schedule: Schedule = "linear"
    """How the learning rate falls to zero as the budget is spent, if it does."""
    max_gradient_norm: Positive = 1.0
    threads: Annotated[int, Field(ge=1, le=1024)] = 1
    """TensorFlow's threads. More than one pays only with a large network."""

    versions: Count = 100
    """How many versions to publish, evenly spread over the budget."""
    checkpoint_seconds: Positive = 60.0
    """The longest time between checkpoints. One is also written with every version."""
    baselines: Sequence[str] | None = None
    """Agent specs to be scored against: by default `random`, and plain UCT if there are kernels."""
    score_seconds: Positive = 30.0
    score_games: Annotated[int, Field(ge=0)] = 40
    """How often the newest version is scored, and in how many games against each baseline."""

    def narrowed(self, base: type[Base]) -> Base:
        """A base class's options, to send to workers. A trainer's own would load TensorFlow."""
        return base(**{field.name: getattr(self, field.name) for field in fields(base)})


@dataclass(frozen=True, kw_only=True)
class RolloutOptions(Options):
    """For trainers that learn from the network's own play: how it plays, and against whom."""

    noisy: bool = False
    """Explore with NoisyNet layers, in place of the entropy bonus or epsilon."""
    games: BatchSize = 256
    """How many games step at once."""
    rollout_steps: Annotated[int, Field(ge=1, le=4096)] = 32
    """Moves played in each game between updates."""
    opening_plies: OpeningPlies = 12
    """A game that hides nothing starts with up to this many random moves."""
    opponent: str = "self"
    """`self`, `first` (version 0), `refreshed`, `pool`, or any agent spec."""
    refresh_versions: Count = 5
    """The `refreshed` opponent catches up once in this many versions."""
    pool_versions: Count = 20
    """The `pool` opponent is drawn from this many of the newest versions."""
    discount: Share = 0.99
