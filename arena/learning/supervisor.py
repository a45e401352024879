"""All that surrounds a network's training loop: resuming, versions, checkpoints and summaries."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from math import isfinite
from typing import Any, SupportsFloat

import numpy as np
import tensorflow as tf

from arena.core.errors import InputError, located
from arena.learning import output
from arena.learning.actor import Actor
from arena.learning.batches import Rollout
from arena.learning.export import make_template
from arena.learning.networks import Network
from arena.learning.optimisers import learning_rate
from arena.learning.options import Options
from arena.learning.policies import log_policy, mean_entropy, mean_kl
from arena.learning.run import Run
from arena.learning.sampling import Chooser, sample
from arena.learning.scoring import Baselines
from arena.models.folder import NETWORK_FILE, WEIGHTS_FILE, read_file, read_manifest
from arena.models.inference import Runner

AGENT = "policy"
SUMMARIES = "summaries"


@contextmanager
def supervise(
    run: Run, options: Options, network: Network, state: Sequence[Any]
) -> Iterator["Supervisor"]:
    """Surround a training loop. `state` is the variables, besides the network's, to checkpoint."""
    rng = np.random.default_rng([options.seed, run.steps])
    with (
        closing(Actor(run.game, options, run.path, network.memory_width, rng)) as actor,
        closing(Supervisor(run, options, network, state, actor, rng)) as supervisor,
    ):
        yield supervisor
        supervisor.finish()


class Supervisor:
    """A trainer calls `play` for each rollout, and `record` once it has learnt from it."""

    def __init__(
        self,
        run: Run,
        options: Options,
        network: Network,
        state: Sequence[Any],
        actor: Actor,
        rng: np.random.Generator,
    ) -> None:
        self.rng = rng
        self._run, self._options, self._network, self._actor = run, options, network, actor
        self._variables = [*network.trainable_variables, *state]
        self._baselines = Baselines(run.game, options)
        self._restore()
        self.template = make_template(network)
        self._published_steps = run.steps
        self._published_share = int(run.progress * options.versions)
        self._saved_at = self._scored_at = run.seconds
        self._last: tuple[Rollout, dict[str, float]] | None = None
        if run.version < 0:
            self._publish()
            run.flush()  # An opponent may need it at once.
        self._summaries = tf.summary.create_file_writer(str(run.path / SUMMARIES))

    def play(self, choose: Chooser = sample) -> Rollout:
        """A rollout by the network as it now stands, under fresh noise if it is noisy."""
        self._network.resample_noise(self.rng)
        self._played = self._network.flat_weights(with_noise=True).numpy()
        return self._actor.play(Runner(self.template.fill(self._played)), choose)

    def record(self, rollout: Rollout, figures: Mapping[str, SupportsFloat]) -> None:
        """Count a rollout, check the losses, and do whatever has fallen due."""
        run, options = self._run, self._options
        self._last = rollout, {name: float(value) for name, value in figures.items()}
        for name, value in self._last[1].items():
            if not isfinite(value):
                raise self._diverged(f"the {name.replace('_', ' ')} is {value}")
        run.steps += rollout.batch.actions.size
        if (share := int(run.progress * options.versions)) > self._published_share:
            self._published_share = share
            self._publish()
        elif run.seconds - self._saved_at >= options.checkpoint_seconds:
            self._summarise()
            self._save()
        if run.seconds - self._scored_at >= options.score_seconds and run.progress < 1:
            self._score()

    def finish(self) -> None:
        if self._run.steps > self._published_steps:
            self._publish()
        else:
            self._save()  # The clock has moved on, and the checkpoint says if the budget is spent.
        if not self._run.interrupted:
            self._score()

    def close(self) -> None:
        self._summaries.close()
        self._baselines.close()

    def _restore(self) -> None:
        run = self._run
        if run.checkpoint is not None:
            for index, variable in enumerate(self._variables):
                variable.assign(run.checkpoint[f"variable_{index}"])
        elif run.version >= 0:
            raise InputError(
                f"{run.path} has lost its {output.CHECKPOINT_FILE}, so it cannot be resumed. "
                f"Go on from its newest version with --from {run.path} and a new --out."
            )
        elif run.source is not None:
            manifest = read_manifest(run.source)
            with located(f"--from {run.source}"):
                if WEIGHTS_FILE not in manifest.files:
                    raise InputError(f"{manifest.algorithm} trains no network to start from")
                self._network.start_from(
                    output.unpack(read_file(run.source, manifest, WEIGHTS_FILE))
                )

    def _save(self) -> None:
        self._saved_at = self._run.seconds
        arrays = enumerate(np.array(variable.numpy()) for variable in self._variables)
        self._run.save({f"variable_{index}": array for index, array in arrays})

    def _publish(self) -> None:
        self._summarise()
        self._save()  # First, so that a killed run never resumes from behind its newest version.
        named = {name: each.numpy() for name, each in self._network.named_weights().items()}
        files = {
            NETWORK_FILE: self.template.fill(self._network.flat_weights().numpy()),
            WEIGHTS_FILE: output.pack(named),
        }
        self._run.publish(AGENT, files, self.template.signature)
        self._published_steps = self._run.steps

    def _summarise(self) -> None:
        """Measure what the last update did. It is also the check that the update was sound."""
        if self._last is None:
            return
        (rollout, figures), run = self._last, self._run
        batch, weights = rollout.batch, self._network.flat_weights(with_noise=True).numpy()
        memory = batch.memory[0, np.arange(len(batch.movers[0])), batch.movers[0]]
        logits, values, _ = Runner(self.template.fill(weights))(batch.encodings[0], memory)
        before, after = (log_policy(each, batch.legal[0]) for each in (batch.logits[0], logits))
        with np.errstate(all="ignore"):
            figures = figures | {
                "entropy": float(mean_entropy(after)),
                "kl": float(mean_kl(before, after)),
                "mean_value": float(values.mean()),
                "update_norm": float(np.linalg.norm(weights - self._played)),
                "variable_norm": float(np.linalg.norm(weights)),
                "learning_rate": learning_rate(self._options, run.progress),
            }
        if not all(map(isfinite, figures.values())):
            raise self._diverged("the network's outputs are no longer finite")
        run.status["entropy"] = figures["entropy"]
        self._write("training", figures)

    def _score(self) -> None:
        self._run.flush()
        scores = self._baselines.score(self._run.path / str(self._run.version))
        self._run.status |= {f"vs {name}": score for name, score in scores.items()}
        self._write("score", scores)
        self._scored_at = self._run.seconds

    def _write(self, group: str, figures: Mapping[str, float]) -> None:
        with self._summaries.as_default(step=self._run.steps):
            for name, value in figures.items():
                tf.summary.scalar(f"{group}/{name}", value)

    def _diverged(self, symptom: str) -> InputError:
        run = self._run
        return InputError(
            f"training diverged after {run.steps:,} steps: {symptom}. The last good version, "
            f"{run.path}@{run.version}, is kept. Start --from it with a lower learning_rate."
        )
