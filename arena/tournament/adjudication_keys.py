"""The keys of `[adjudication]`."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from arena.core.adjudication import Adjudication, DrawRule, ResignRule, Tablebase
from arena.core.errors import InputError, located
from arena.core.game import Game
from arena.tournament.limit_keys import Finite, Keys

Moves = Annotated[int, Field(ge=1, le=10**6)]


class ResignKeys(Keys):
    moves: Moves
    score: Finite
    twosided: bool = False


class DrawKeys(Keys):
    after: Annotated[int, Field(ge=0, le=10**6)] = 0
    moves: Moves
    score: Finite


class AdjudicationKeys(Keys):
    resign: ResignKeys | None = None
    draw: DrawKeys | None = None
    max_moves: Moves | None = None
    syzygy: str | None = None
    syzygy_pieces: Annotated[int, Field(ge=3, le=7)] | None = None

    def resolve(self, game: Game, folder: Path) -> Adjudication | None:
        """The rules, or None if there are none. Relative paths start at `folder`."""
        resign = ResignRule(**dict(self.resign)) if self.resign else None
        draw = DrawRule(**dict(self.draw)) if self.draw else None
        rules = Adjudication(resign, draw, self.max_moves, self._tablebase(game, folder))
        return rules if rules.identity else None

    def _tablebase(self, game: Game, folder: Path) -> Tablebase | None:
        if self.syzygy is None:
            if self.syzygy_pieces:
                raise InputError("syzygy_pieces limits the tables in syzygy, so set that too")
            return None
        from arena.tournament.syzygy import Syzygy

        with located("syzygy"):
            return Syzygy.find(game, folder, self.syzygy, self.syzygy_pieces)
