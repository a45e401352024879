"""Newton's method with a bounded step, which every Elo fit uses."""

from collections.abc import Callable

from arena.core.arrays import Float64Array

MAX_STEPS = 100
LARGEST_STEP = 2.0  # log odds: the curvature holds no further


def maximise(
    newton_step: Callable[[Float64Array], tuple[Float64Array, float]],
    start: Float64Array,
    tolerance: float,
) -> Float64Array:
    """The parameters at a likelihood's maximum.

    `newton_step` gives the step from some parameters, and the most that it moves any log odds.
    """
    parameters = start
    for _ in range(MAX_STEPS):
        step, size = newton_step(parameters)
        parameters = parameters + step * LARGEST_STEP / max(size, LARGEST_STEP)
        if size < tolerance:
            break
    return parameters
