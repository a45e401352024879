"""What a trainer is, and what it may ask of the run that it trains in."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path

    from numpy.typing import NDArray

    from arena.core.game import Game


class TrainingRun(Protocol):
    """One `arena train`. Its clock starts at the first call of `going`."""

    steps: int
    """All the steps so far, a resumed run's included. The trainer adds to it."""
    status: dict[str, float]
    """A few metrics for the progress bar. The trainer sets them."""

    @property
    def game(self) -> Game: ...

    @property
    def source(self) -> Path | None:
        """The version's folder that `--from` names, checked against the game."""

    @property
    def checkpoint(self) -> Mapping[str, NDArray[Any]] | None:
        """What `save` was last given, if this run is resumed. Keys under `run/` are Arena's."""

    @property
    def progress(self) -> float:
        """The share of the budget that is spent, from 0 to 1."""

    def going(self) -> bool:
        """Whether to train on: false once the budget is spent, or after Ctrl-C."""

    def publish(self, agent: str, files: Mapping[str, bytes]) -> None:
        """Write the next version. The installed `agent` plays it, given its folder as `model`."""

    def save(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """Replace the checkpoint, in the background. The arrays must not change afterwards."""


class Trainer(Protocol):
    """What `arena_trainers` offers: a class whose keyword arguments are its hyperparameters.

    It may list, in a class attribute `adjustable`, those that can change when a run is resumed.
    """

    def train(self, run: TrainingRun) -> None:
        """Train while `run.going()`, publishing versions. `InputError` refuses the game."""
