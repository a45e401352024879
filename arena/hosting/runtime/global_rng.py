"""The global generators of `random`, NumPy and PyTorch, which agents use in place of `turn.rng`."""

import random
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any


def seed_globals(seed: int, torch: bool = True) -> None:
    """Seed them all for one match. Forked processes would otherwise draw the same numbers."""
    random.seed(seed)
    with suppress(ImportError):
        import numpy as np

        np.random.seed(seed % 2**32)
    if torch:
        seed_torch(seed)


def seed_torch(seed: int) -> None:
    if generator := _torch_generator():
        generator.manual_seed(seed % 2**63)


def save_globals(libraries: Collection[str]) -> Callable[[], None]:
    """A function that puts the generators of these libraries back as they are now."""
    restorers: list[Callable[[], object]] = []
    if "random" in libraries:
        restorers.append(partial(random.setstate, random.getstate()))
    if "numpy" in libraries:
        import numpy as np

        restorers.append(partial(np.random.set_state, np.random.get_state()))
    if "torch" in libraries and (generator := _torch_generator()):
        restorers.append(partial(generator.set_state, generator.get_state()))

    def restore() -> None:
        for restorer in restorers:
            restorer()

    return restore


def _torch_generator() -> Any:
    return getattr(sys.modules.get("torch"), "default_generator", None)
