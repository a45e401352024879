"""The 1,968 actions of chess: every move that UCI can name, whatever the position.

Castling is the king's move, `e1g1`, or in Chess960 the king taking its own rook, `e1h1`.
"""

from collections.abc import Iterator

SQUARES = [file + rank for rank in "12345678" for file in "abcdefgh"]
PROMOTIONS = "qrbn"


def _names() -> Iterator[str]:
    for source, source_name in enumerate(SQUARES):
        for target, target_name in enumerate(SQUARES):
            files, ranks = abs(source % 8 - target % 8), abs(source // 8 - target // 8)
            if source != target and (files * ranks in (0, 2) or files == ranks):
                yield source_name + target_name
            if files < 2 and source_name[1] + target_name[1] in ("78", "21"):
                yield from (source_name + target_name + piece for piece in PROMOTIONS)


UCI = tuple(_names())
"""Each action's name."""
ACTIONS = {name: action for action, name in enumerate(UCI)}
"""Each name's action."""
