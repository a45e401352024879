"""Cutting long lists into pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Page(Generic[Item]):
    """At most `limit` items of `total`, after the first `offset`."""

    items: list[Item]
    total: int
    offset: int
    limit: int


def paginate(items: Sequence[Item], offset: int, limit: int) -> Page[Item]:
    return Page(list(items[offset : offset + limit]), len(items), offset, limit)
