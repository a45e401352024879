"""A chess match's moves in SAN, and the PGN tags that go with them. It needs python-chess."""

from collections.abc import Iterable

import chess

from arena.core.match import RULINGS, Match
from arena.core.notation import replay_match
from arena.plugins.formats.annotations import write_comments
from arena.plugins.formats.five_in_a_row import ADJUDICATED
from arena.plugins.formats.whole_games import NORMAL, forfeit_reason
from arena.plugins.games.chess.position import MOVES, ChessState

LINE_LENGTH = 79

_TERMINATIONS = {
    **dict.fromkeys((*RULINGS, ADJUDICATED), "adjudication"),
    **dict.fromkeys((NORMAL, "resigned"), NORMAL),
    "timeout": "time forfeit",
    "illegal": "illegal move",
}
"""As fastchess has them. Any other is "abandoned"."""


def write_game(match: Match, result: str) -> tuple[dict[str, str], str]:
    """The tags, of which an empty one is to be left out, and the movetext."""
    _, line = replay_match(match)
    words, plies = [], 0
    for state, comment in zip(line.states[1:], write_comments(match), strict=True):
        assert isinstance(state, ChessState)
        if (before := state.parent) is None or state.action is None:
            continue
        word = before.board.san(MOVES[state.action])
        if before.ply % 2 == 0 or not plies:
            word = f"{before.fullmove_number}{'...' if before.ply % 2 else '.'} {word}"
        words += [word, *(f"{{{comment}}}".split() if comment else ())]
        plies += 1
    tags = {
        "PlyCount": str(plies),
        "Termination": _TERMINATIONS.get(match.termination, "abandoned"),
        "TimeControl": match.limits.time_control or "-" if match.limits else "",
        "ArenaTermination": match.termination,
        "ArenaReason": forfeit_reason(match),
    }
    end = line.states[-1]
    if isinstance(end, ChessState) and (end.chess960 or end.start_fen != chess.STARTING_FEN):
        tags |= {"Variant": "Chess960" * end.chess960, "SetUp": "1", "FEN": end.start_fen}
    return tags, _wrap([*words, result])


def _wrap(words: Iterable[str]) -> str:
    lines = [""]
    for word in words:
        if len(lines[-1]) + len(word) >= LINE_LENGTH:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
    return "\n".join(lines)
