"""Adjudicating chess by Syzygy endgame tables."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arena.core.adjudication import Ruling
from arena.core.errors import InputError, MachineError
from arena.core.game import Game
from arena.core.specs import parse_spec

if TYPE_CHECKING:
    import chess.syzygy

WIN = 2
"""A table's 1 is a win that the fifty-move rule makes a draw."""

_MAGIC = b"\x71\xe8\x23\x5d"


@dataclass(frozen=True)
class Syzygy:
    """The win, draw and loss tables in some folders. They are too large to copy to a cluster."""

    files: tuple[Path, ...]
    pieces: int
    """The most in any position that is looked up."""

    @classmethod
    def find(cls, game: Game, start: Path, folders: str, pieces: int | None) -> Syzygy:
        """The tables in `folders`, which are separated as in a PATH."""
        if parse_spec(str(game)).target != "chess":
            raise InputError(f"these tables are for chess, not {game}")
        found: dict[str, Path] = {}
        for name in filter(None, folders.split(os.pathsep)):
            folder = (start / os.path.expanduser(name)).absolute()  # noqa: PTH111
            if not (tables := list(folder.glob("K*vK*.rtbw"))):
                raise InputError(f"there are no .rtbw files in {folder}")
            found |= {table.stem: table for table in tables}
        # A table is named as in KQvKR.
        pieces = min(pieces or 7, max((len(name) - 1 for name in found), default=0))
        files = tuple(found[name] for name in sorted(found) if len(name) - 1 <= pieces)
        if not files:
            raise InputError(f'"{folders}" holds no table of few enough pieces')
        for file in files:
            _check_is_whole(file)
        return cls(files, pieces)

    @property
    def identity(self) -> str:
        return sha256(" ".join(file.stem for file in self.files).encode()).hexdigest()

    def probe(self, state: Any) -> Ruling | None:
        board = state.shared_board
        # The tables assume that the count towards fifty moves has just begun.
        if board.halfmove_clock or board.occupied.bit_count() > self.pieces:
            return None
        try:
            result = _open(self.files).get_wdl(state.board)
        except OSError as error:
            raise MachineError(f"cannot read the Syzygy tables on this machine: {error}") from error
        if result is None:
            return None
        (mover,) = state.actors
        return Ruling("tablebase", {WIN: (1 - mover,), -WIN: (mover,)}.get(result, ()))


def _check_is_whole(file: Path) -> None:
    """By the format's first bytes, and by its size, which is 16 more than a multiple of 64."""
    try:
        with file.open("rb") as table:
            is_whole = table.read(len(_MAGIC)) == _MAGIC and file.stat().st_size % 64 == 16
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error
    if not is_whole:
        raise InputError(f"{file} is not a whole Syzygy table. Download it again.")


@cache
def _open(files: tuple[Path, ...]) -> chess.syzygy.Tablebase:
    import chess.syzygy

    tables = chess.syzygy.Tablebase()
    for file in files:
        file.stat()  # python-chess would pass over a table that is missing.
        tables.add_file(str(file))
    return tables
