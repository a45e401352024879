"""A game in two files, and agents for it, for tests that need rules which are not installed."""

from pathlib import Path
from textwrap import dedent

import arena
from arena.core.game_files import Code

NIM = dedent(
    """
    from dataclasses import dataclass

    import arena
    from utils import MOST


    @dataclass(frozen=True)
    class Heap(arena.State):
        counters: int
        mover: int = 0

        @property
        def actors(self):
            return (self.mover,) if self.counters else ()

        @property
        def returns(self):
            return (1, -1) if self.mover else (-1, 1)

        def legal_actions(self, player):
            return range(min(MOST, self.counters) if player in self.actors else 0)

        def apply(self, action):
            return Heap(self.counters - action - 1, 1 - self.mover)


    class Nim(arena.Game):
        action_count = MOST
        encoding_shape = (4,)

        def __init__(self, counters: int = 9):
            self.counters = counters

        def start(self):
            return Heap(self.counters)

        def encode(self, observation, player):
            import numpy as np

            return np.eye(4, dtype=np.float32)[observation.counters % 4]

        def draw(self, state, viewer=None):
            return "heap of " + "o" * state.counters
    """
)

PERFECT = dedent(
    """
    from nim import Heap


    def act(turn):
        assert isinstance(turn.state, Heap)
        return max(turn.state.counters % 4 - 1, 0)
    """
)


def write_nim(folder: Path, most=3) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "utils.py").write_text(f"MOST = {most}\n")
    (folder / "nim.py").write_text(NIM)
    return folder / "nim.py"


class Bridge(arena.Game):
    """Plays whichever game its option names."""

    code_options = ("env",)
    action_count = 3

    def __init__(self, env: Code | str):
        self.env = env

    def start(self):
        return self.env.load()().start()
