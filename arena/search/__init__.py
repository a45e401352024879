"""Tree search over any game, and what a game's author needs in order to write its kernels.

Names load on first use, so that searching a game without kernels never imports Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from arena.core.kernels import OVER, Kernels

if TYPE_CHECKING:
    from arena.search.jit.decorators import count_bits, kernel, lowest_bit, random_below

__all__ = ["OVER", "Kernels", "count_bits", "kernel", "lowest_bit", "random_below"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("arena.search.jit.decorators"), name)
