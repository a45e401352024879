"""Makes the game `chess`, or says which extra it needs."""

from arena.core.extras import import_extra
from arena.core.game import Game


def chess_game(chess960: bool = False, fen: str | None = None) -> Game:
    """Chess. With `chess960`, chance picks the start. `fen` starts every match at one position."""
    import_extra("chess", "chess")
    from arena.plugins.games.chess.rules import Chess

    return Chess(chess960, fen)
