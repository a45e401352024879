"""Finding the agent or the game that a user's file holds."""

from collections.abc import Callable
from types import ModuleType
from typing import Any


def leaf_subclasses(
    module: ModuleType, base: type, is_neighbour: Callable[[str], bool]
) -> set[type[Any]]:
    """The module's subclasses of `base` that no other of them builds on.

    A module that defines none may import them from a neighbour, which is told by its name.
    """
    classes = {v for v in vars(module).values() if isinstance(v, type) and issubclass(v, base)}
    defined = {one for one in classes if one.__module__ == module.__name__} or {
        one for one in classes if is_neighbour(one.__module__)
    }
    return defined - {parent for one in defined for parent in one.__mro__[1:]}
