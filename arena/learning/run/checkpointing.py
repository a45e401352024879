"""Resuming a network's training, and writing its versions, checkpoints and summaries."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from math import isfinite
from typing import Any, Self, SupportsFloat

import numpy as np
import tensorflow as tf

from arena.core.errors import InputError, MachineError, located
from arena.core.model_server.address import parse_address
from arena.core.specs import Spec
from arena.learning.acting.actor_pool import ExportedNetwork
from arena.learning.networks.litert_export import make_templates
from arena.learning.networks.optimisers import learning_rate
from arena.learning.networks.policy_value import Trainable
from arena.learning.run import model_writer
from arena.learning.run.evaluation import Baselines
from arena.learning.run.options import Options
from arena.learning.run.run import Run
from arena.models.folder import WEIGHTS_FILE, read_file, read_manifest

SUMMARIES = "summaries"
POLICY = Spec("policy")

Metrics = Mapping[str, SupportsFloat]


class Checkpointer:
    """The context of a training loop, which calls `record` after each update.

    Making it restores the network, and `state`, which is saved with the weights. `agent` is the
    installed agent that plays the versions, with its options for the periodic score.
    """

    def __init__(
        self,
        run: Run,
        options: Options,
        network: Trainable,
        state: Sequence[Any],
        agent: Spec = POLICY,
    ) -> None:
        self._run, self._options, self._network, self._agent = run, options, network, agent
        self._variables = [*network.trainable_variables, *state]
        self._baselines = Baselines(run.game, options)
        self._restore()
        self.templates = make_templates(network)
        self._published_steps = run.steps
        self._published_share = int(run.progress * options.versions)
        self._saved_at = self._scored_at = run.seconds
        self._metrics: Metrics = {}
        self._served: dict[int, str] = {}
        self._inspect: Callable[[], Metrics] = dict
        if run.version < 0:
            self._publish()
            run.flush()  # An opponent may need it at once.
        self._summaries = tf.summary.create_file_writer(str(run.path / SUMMARIES))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with closing(self._summaries), closing(self._baselines):
            if error is None:
                self._finish()
            elif isinstance(error, MachineError):
                self._save()  # A lost worker or server has done the network no harm.

    def files(self) -> dict[str, bytes]:
        """The network as it now stands, as LiteRT files by name."""
        weights = self._network.flat_weights().numpy()
        return {name: template.fill(weights) for name, template in self.templates.items()}

    def exported(self, server: str | None = None, version: int | None = None) -> ExportedNetwork:
        """The network to send to self-play: a published `version`, or else the newest."""
        if server is not None:
            return self._find_on(server, self._run.version if version is None else version)
        if version is None:
            files = self.files()
        else:
            folder = self._run.path / str(version)
            files = {name: (folder / name).read_bytes() for name in self.templates}
        return {export.signature: files[export.file] for export in self._network.exports()}

    def record(self, steps: int, metrics: Metrics, inspect: Callable[[], Metrics] = dict) -> None:
        """Count some steps, check the losses, and publish, save or score if one is due.

        `inspect` gives further metrics, which cost too much to compute after every update.
        """
        run, options = self._run, self._options
        self._metrics, self._inspect = self._checked(metrics), inspect
        run.steps += steps
        if (share := int(run.progress * options.versions)) > self._published_share:
            self._published_share = share
            self._publish()
        elif run.seconds - self._saved_at >= options.checkpoint_seconds:
            self._summarise()
            self._save()
        if run.seconds - self._scored_at >= options.score_seconds and run.progress < 1:
            self._score()

    def _finish(self) -> None:
        if self._run.steps > self._published_steps:
            self._publish()
        else:
            self._save()  # The clock has moved on, and the checkpoint says if the budget is spent.
        if not self._run.interrupted:
            self._score()

    def _find_on(self, server: str, version: int) -> str:
        """The address of one of this run's versions, once the server has it."""
        if version not in self._served:
            from arena.models.client import look_up

            self._run.flush()
            address, served = look_up(replace(parse_address(server), version=version))
            if served != read_manifest(self._run.path / str(version)):
                raise InputError(
                    f"server: {address} is not {self._run.path}@{version}. "
                    f"Serve this run's folder: arena models serve {self._run.path}"
                )
            self._served[version] = address.pinned
        return self._served[version]

    def _restore(self) -> None:
        run = self._run
        if run.checkpoint is not None:
            for index, variable in enumerate(self._variables):
                variable.assign(run.checkpoint[f"variable_{index}"])
        elif run.version >= 0:
            raise InputError(
                f"{run.path} has lost its {model_writer.CHECKPOINT_FILE}, so it cannot be resumed. "
                f"Go on from its newest version with --from {run.path} and a new --out."
            )
        elif run.source is not None:
            manifest = read_manifest(run.source)
            with located(f"--from {run.source}"):
                if WEIGHTS_FILE not in manifest.files:
                    raise InputError(f"{manifest.algorithm} trains no network to start from")
                weights = read_file(run.source, manifest, WEIGHTS_FILE)
                self._network.start_from(model_writer.unpack(weights))

    def _save(self) -> None:
        self._saved_at = self._run.seconds
        arrays = enumerate(np.array(variable.numpy()) for variable in self._variables)
        self._run.save({f"variable_{index}": array for index, array in arrays})

    def _publish(self) -> None:
        self._summarise()
        self._save()  # First, so that a killed run never resumes from behind its newest version.
        named = {name: each.numpy() for name, each in self._network.named_weights().items()}
        signatures = {
            export.signature: self.templates[export.file].signature
            for export in self._network.exports()
        }
        self._run.publish(
            self._agent.target, self.files() | {WEIGHTS_FILE: model_writer.pack(named)}, signatures
        )
        self._published_steps = self._run.steps

    def _summarise(self) -> None:
        """Write the last update's metrics. It is also the check that the update was sound."""
        if not self._metrics:
            return
        with np.errstate(all="ignore"):
            norm = np.linalg.norm(self._network.flat_weights().numpy())
            metrics = self._checked({**self._metrics, **self._inspect(), "variable_norm": norm})
        rate = learning_rate(self._options, self._run.progress)
        self._write("training", metrics | {"learning_rate": rate})

    def _score(self) -> None:
        self._run.flush()
        scores = self._baselines.score(self._run.path / str(self._run.version), self._agent.options)
        self._run.status |= {f"vs {name}": score for name, score in scores.items()}
        self._write("score", scores)
        self._scored_at = self._run.seconds

    def _write(self, group: str, metrics: Mapping[str, float]) -> None:
        with self._summaries.as_default(step=self._run.steps):
            for name, value in metrics.items():
                tf.summary.scalar(f"{group}/{name}", value)

    def _checked(self, metrics: Metrics) -> dict[str, float]:
        run, numbers = self._run, {name: float(value) for name, value in metrics.items()}
        for name, value in numbers.items():
            if not isfinite(value):
                raise InputError(
                    f"training diverged after {run.steps:,} steps: the {name.replace('_', ' ')} is "
                    f"{value}. The last good version, {run.path}@{run.version}, is kept. "
                    "Start --from it with a lower learning_rate."
                )
        return numbers
