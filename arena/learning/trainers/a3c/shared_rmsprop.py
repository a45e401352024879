"""RMSProp on weights and statistics that several processes share, and write without locks."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arena.core.arrays import Float32Array
from arena.core.errors import MachineError
from arena.search.jit.decorators import kernel


class SharedArray:
    """An array mapped from a file, with a variable's `numpy` and `assign`.

    A pickled copy maps the same memory. The file may be deleted once every process has its copy.
    """

    def __init__(self, file: Path, initial: NDArray[Any]) -> None:
        try:
            file.write_bytes(initial.tobytes())
        except OSError as error:
            raise MachineError(f"cannot write {file}: {error.strerror}") from error
        self.__setstate__((file, initial.dtype))

    def __getstate__(self) -> tuple[Path, np.dtype[Any]]:
        return self._file, self._array.dtype

    def __setstate__(self, state: tuple[Path, np.dtype[Any]]) -> None:
        self._file, self._array = state[0], np.asarray(np.memmap(*state))

    def numpy(self) -> NDArray[Any]:
        return self._array

    def assign(self, values: ArrayLike) -> None:
        self._array[:] = values


class SharedRmsProp:
    """The weights that all workers train, their gradients' mean squares, and the learning rate."""

    def __init__(self, folder: Path, size: int, decay: float, epsilon: float) -> None:
        self.weights = SharedArray(folder / "weights", np.zeros(size, np.float32))
        self.squares = SharedArray(folder / "squares", np.zeros(size, np.float32))
        self.rate = SharedArray(folder / "rate", np.zeros(1, np.float32))
        self._constants = np.float32(decay), np.float32(epsilon)

    def apply(self, gradient: Float32Array) -> None:
        weights, squares, rate = self.weights.numpy(), self.squares.numpy(), self.rate.numpy()[0]
        _rmsprop(weights, squares, gradient, rate, *self._constants)


@kernel
def _rmsprop(
    weights: Float32Array,
    squares: Float32Array,
    gradient: Float32Array,
    rate: Any,
    decay: Any,
    epsilon: Any,
) -> None:
    for index in range(len(weights)):
        square = gradient[index] * gradient[index]
        # The floor keeps an idle weight's statistic from decaying into slow subnormal numbers.
        square = max(square + decay * (squares[index] - square), epsilon * epsilon)
        squares[index] = square
        weights[index] -= rate * gradient[index] / np.sqrt(square)
