"""How a network reaches a self-play worker: as its files, or as a version on a model server."""

from collections.abc import Mapping
from typing import TypeAlias

from arena.core.game import Game
from arena.models.inference import Function, Graph, load_graphs

Delivery: TypeAlias = Mapping[str, bytes] | str
"""A LiteRT file for each signature, or an address."""


def unpack(delivery: Delivery, game: Game) -> Mapping[str, Function]:
    """A function for each signature. With an address, it waits until that version is served."""
    if isinstance(delivery, str):
        return load_graphs(delivery, game)[1]
    return {signature: Graph(content) for signature, content in delivery.items()}
