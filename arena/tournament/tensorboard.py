"""Logging checkpoints' ratings by training step, in TensorBoard's event files."""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from arena.core.checkpoint_names import checkpoint_step, split_checkpoint
from arena.core.errors import InputError
from arena.store.ratings.standings import Standing

Curve = dict[int, dict[str, float]]
"""Each step's numbers, by their tags."""

_ELO_FIELDS = ("elo", "elo_low", "elo_high")


class RatingLog:
    """A folder with one TensorBoard run for each training run."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file = f"events.out.tfevents.{time.time():.0f}.arena.{os.getpid()}"
        self._written: dict[str, Curve] = {}
        self._make_folder(folder)

    def write(self, standings: Sequence[Standing], listed: Sequence[str]) -> None:
        """Log every curve that has changed. At 0 Elo is the first listed that is no checkpoint."""
        for run, curve in _curves(standings, listed).items():
            if curve != self._written.get(run):
                self._append(run, curve)
                self._written[run] = curve

    def _append(self, run: str, curve: Curve) -> None:
        now = time.time()
        events = (
            [] if run in self._written else [Event(wall_time=now, file_version="brain.Event:2")]
        )
        # A new result moves the earlier ratings too. A restart at step 0 has TensorBoard drop them.
        events.append(Event(wall_time=now, step=0, session_log=SessionLog(status=SessionLog.START)))
        for step, numbers in sorted(curve.items()):
            values = [Summary.Value(tag=tag, simple_value=value) for tag, value in numbers.items()]
            events.append(Event(wall_time=now, step=step, summary=Summary(value=values)))
        # A run is named after a path, which must not lead out of the folder.
        folder = self._folder.joinpath(*(part for part in run.split("/") if part.strip(".")))
        self._make_folder(folder)
        with (folder / self._file).open("ab") as file:
            writer = RecordWriter(file)
            for event in events:
                writer.write(event.SerializeToString())

    @staticmethod
    def _make_folder(folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"--tensorboard: cannot make {folder}: {error.strerror}") from error


def _curves(standings: Sequence[Standing], listed: Sequence[str]) -> dict[str, Curve]:
    # The fit is centred on the field's mean, which would sink the whole curve as the run improves.
    zeros: dict[tuple[object, ...], float] = {}
    for row in sorted(standings, key=lambda row: _anchor_order(row, listed)):
        if row.elo is not None:
            zeros.setdefault((row.role, row.group), row.elo)
    curves: dict[str, Curve] = defaultdict(lambda: defaultdict(dict))
    for row in standings:
        run, step = split_checkpoint(row.agent)
        if step is not None and step < 2**63:
            numbers, prefix = curves[run][step], f"rating/{row.role}" if row.role else "rating"
            for name in _ELO_FIELDS:
                if (value := getattr(row, name)) is not None:
                    numbers[f"{prefix}/{name}"] = value - zeros[row.role, row.group]
            if row.mean_return is not None:
                numbers[f"{prefix}/mean_return"] = row.mean_return
    return curves


def _anchor_order(row: Standing, listed: Sequence[str]) -> tuple[bool, int]:
    place = listed.index(row.agent) if row.agent in listed else len(listed)
    return checkpoint_step(row.agent) is not None, place
