"""Operations on flat arrays that allocate nothing, so that a `lean_kernel` may call them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.search.jit.decorators import inner_kernel


@inner_kernel
def copy_array(source: NDArray[Any], target: NDArray[Any]) -> None:
    """`target[:] = source`, without the checks and the temporary array that it would cost."""
    for index in range(len(source)):
        target[index] = source[index]


@inner_kernel
def softmax(values: NDArray[Any]) -> None:
    """Replace logits with their probabilities."""
    highest, total = -np.inf, 0.0
    for value in values:
        highest = max(highest, value)
    for index in range(len(values)):
        values[index] = np.exp(values[index] - highest)
        total += values[index]
    for index in range(len(values)):
        values[index] /= total
