"""Trust-region policy optimisation (Schulman et al., 2015)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from arena.core.arrays import Float32Array
from arena.core.game import Game
from arena.learning.acting.rollout_collector import collect_rollouts
from arena.learning.data.gae import with_targets
from arena.learning.data.trajectory import Batch
from arena.learning.networks.losses import log_policy, mean_entropy, mean_kl, taken
from arena.learning.networks.optimisers import Optimiser
from arena.learning.networks.policy_value import Network, Tensor, assign_flat, flatten
from arena.learning.run.options import Count, OptimiserName, Positive, RolloutOptions, Share, Weight
from arena.learning.run.run import Run

SOLVED = 1e-12
"""The share of the squared residual at which conjugate gradients stop early."""


@dataclass(frozen=True, kw_only=True)
class Trpo(RolloutOptions):
    """One natural-gradient step a rollout, as long as the KL allows.

    `optimiser` and `learning_rate` are for the baseline, which has a torso of its own.
    """

    optimiser: OptimiserName = "adam"
    max_kl: Positive = 0.01
    cg_iterations: Count = 10
    damping: Weight = 0.1
    """Added to the diagonal of the Fisher matrix."""
    backtracks: Count = 10
    """How many times the line search may halve the step."""
    minibatches: Count = 8
    """The baseline takes this many steps a rollout, and the Fisher matrix comes from one part."""
    gae_lambda: Share = 0.8
    entropy_weight: Weight = 0.05

    def make_network(self, game: Game) -> Network:
        return Network(game, self, noisy=self.noisy, separate_baseline=True)

    def train(self, run: Run) -> None:
        network = self.make_network(run.game)
        policy_weights, baseline_weights = network.split_weights()
        region = TrustRegion(self, network, policy_weights)
        optimiser = Optimiser(self.optimiser, self, baseline_weights)
        fit = tf.function(partial(_fit_baseline, network, optimiser), autograph=False)
        with collect_rollouts(run, self, network, optimiser.state) as collector:
            while run.going():
                rollout = collector.play()
                batch = with_targets(rollout, self.discount, self.gae_lambda, normalise=True)
                optimiser.anneal(run.progress)
                for minibatch in batch.shuffled(self.minibatches, collector.rng):
                    value_loss = fit(minibatch)
                metrics = region.step(batch, minibatch)
                collector.record(rollout, metrics | {"value_loss": value_loss})


class TrustRegion:
    """The policy's step, and the compiled functions that it needs."""

    def __init__(self, options: Trpo, network: Network, weights: list[Any]) -> None:
        self._options, self._network, self._weights = options, network, weights

    def step(self, batch: Batch, sample: Batch) -> dict[str, Any]:
        """Move the policy, or leave it if no step both gains and stays inside the region."""
        options = self._options
        batch, sample = tf.nest.map_structure(tf.constant, (batch, sample))
        start, gain, gradient = (tensor.numpy() for tensor in self._gradient(batch))
        step = natural_step(
            lambda vector: self.fisher_product(sample, vector).numpy() + options.damping * vector,
            gradient,
            options.max_kl,
            options.cg_iterations,
        )
        for _ in range(options.backtracks):
            new_gain, kl = self._try(batch, start + step)
            if new_gain > gain and kl <= options.max_kl:
                break
            step /= 2
        else:
            self._try(batch, start)
        return {"policy_loss": -gain, "gradient_norm": np.linalg.norm(gradient)}

    @tf.function(autograph=False)  # type: ignore[untyped-decorator]
    def fisher_product(self, batch: Batch, vector: Tensor) -> Tensor:
        """The Fisher matrix, which is the KL's Hessian at the present policy, times a vector."""
        with tf.GradientTape() as outer:
            with tf.GradientTape() as inner:
                policy = log_policy(self._network.unroll(batch)[0], batch.legal)
                kl = mean_kl(tf.stop_gradient(policy), policy)
            slope = tf.reduce_sum(flatten(inner.gradient(kl, self._weights)) * vector)
        return flatten(outer.gradient(slope, self._weights))

    @tf.function(autograph=False)  # type: ignore[untyped-decorator]
    def _gradient(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        with tf.GradientTape() as tape:
            gain, _ = self._measure(batch)
        return flatten(self._weights), gain, flatten(tape.gradient(gain, self._weights))

    @tf.function(autograph=False)  # type: ignore[untyped-decorator]
    def _try(self, batch: Batch, flat_weights: Tensor) -> tuple[Tensor, Tensor]:
        assign_flat(self._weights, flat_weights)
        return self._measure(batch)

    def _measure(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The surrogate gain, and the KL from the policy that played."""
        options = self._options
        played = log_policy(batch.logits, batch.legal)
        policy = log_policy(self._network.unroll(batch)[0], batch.legal)
        gain = tf.reduce_mean(tf.exp(taken(policy - played, batch.actions)) * batch.advantages)
        bonus = 0.0 if options.noisy else options.entropy_weight * mean_entropy(policy)
        return gain + bonus, mean_kl(played, policy)


def natural_step(
    fisher_product: Callable[[Float32Array], Float32Array],
    gradient: Float32Array,
    max_kl: float,
    iterations: int,
) -> Float32Array:
    """Solve F x = g by conjugate gradients, and scale x so that x'F x / 2 is `max_kl`.

    SciPy's `cg` returns no residual, and does not stop where an undamped F has no curvature.
    """
    solution, residual, direction = np.zeros_like(gradient), gradient.copy(), gradient.copy()
    error = first_error = residual @ residual
    for _ in range(iterations):
        if error <= SOLVED * first_error:
            break
        product = fisher_product(direction)
        if not (curvature := direction @ product) > 0:
            break
        solution += error / curvature * direction
        residual -= error / curvature * product
        error, last_error = residual @ residual, error
        direction[:] = residual + error / last_error * direction
    size = solution @ (gradient - residual)  # x'F x, as the residual is g - F x.
    return solution * np.sqrt(2 * max_kl / size) if size > 0 else solution


def _fit_baseline(network: Network, optimiser: Optimiser, batch: Batch) -> Tensor:
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(network.unroll(batch)[1] - batch.targets))
    optimiser.descend(tape, loss)
    return loss
