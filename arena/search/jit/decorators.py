"""The decorator that compiles a function, and the few primitives that kernels share.

Numba has no public way to turn off reference counting (`_nrt`) or to extend a cache's key
(`_cache`, `_index_key`). Run the search's tests before allowing a newer Numba.
"""

import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit, types
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, is_jitted

from arena.core.kernels import SEAM, RandomState

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function with Numba when it is first needed, and keep the result on disk.

    It runs without the GIL, and checks neither indices nor divisors.
    """
    return _compile(function)


def lean_kernel(function: Function) -> Function:
    """A `kernel` that makes no arrays, and so need not count references to those it is given."""
    return _compile(function, _nrt=False)


def inner_kernel(function: Function) -> Function:
    """A `lean_kernel` that only compiled code calls. It is inlined, and is quicker to compile."""
    return cast(Function, _jit(function, _nrt=False, no_cpython_wrapper=True, forceinline=True))


def _jit(function: Function, **options: bool) -> Any:
    return njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)


def _compile(function: Function, **options: bool) -> Function:
    dispatcher = _jit(function, **options)
    # With no source file or no folder to write to, it is compiled in every process.
    with suppress(RuntimeError):
        dispatcher._cache = _SourceCache(function)
    return cast(Function, dispatcher)


class _SourceCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache watches a function's own file. This one also watches the files it calls."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _digest(self._py_func.__module__)


@cache
def _digest(module: str) -> str:
    """A hash of a module's source, and of every module whose compiled functions it can reach.

    Constants are compiled in too, so the numbers that these modules name in capitals count.
    """
    names = [module]
    for name in names:
        names.extend(sorted(set(_compiled_imports(name)) - set(names)))
    digest = hashlib.sha256(b"%d" % SEAM)
    for name in names:
        with suppress(OSError):
            digest.update(Path(getattr(sys.modules.get(name), "__file__", "")).read_bytes())
        digest.update(repr(list(_constants(name))).encode())
    return digest.hexdigest()


def _globals(module: str) -> dict[str, Any]:
    return dict(getattr(sys.modules.get(module), "__dict__", {}))


def _constants(module: str) -> Iterator[object]:
    for name, value in _globals(module).items():
        if name.isupper() and _is_numeric(value):
            yield value.tobytes() if isinstance(value, np.ndarray) else value


def _is_numeric(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_numeric, value))
    return isinstance(value, int | float | np.number | np.ndarray)


def _compiled_imports(module: str) -> Iterator[str]:
    for value in _globals(module).values():
        if is_jitted(value):
            yield value.py_func.__module__
        elif isinstance(value, ModuleType) and any(map(is_jitted, list(vars(value).values()))):
            yield value.__name__


def random_state(rng: np.random.Generator) -> RandomState:
    """A new state for `random_below`, seeded from `rng`."""
    return np.full(1, rng.bit_generator.random_raw(), np.uint64)


@kernel
def random_below(rng: RandomState, bound: int) -> int:
    """A uniform integer from 0 to `bound` - 1, for a `bound` below 2**32."""
    # Knuth's 64-bit congruential generator, of which only the upper half is random enough to use.
    rng[0] = rng[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(np.int64((rng[0] >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32)))


@kernel
def count_bits(bits: int) -> int:
    """How many of an integer's 64 bits are set."""
    return int(_population_count(bits))


@kernel
def lowest_bit(bits: int) -> int:
    """The index of the lowest set bit, or 64 if there is none."""
    return count_bits(~bits & (bits - 1))


@intrinsic  # type: ignore[untyped-decorator]
def _population_count(typing_context: Any, bits: Any = None) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate
