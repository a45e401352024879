"""`arena analyse`."""

from __future__ import annotations

import os
from dataclasses import asdict
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.output import Format, print_record, print_rows, printable
from arena.core.errors import InputError, located

if TYPE_CHECKING:
    from arena.core.game import Game
    from arena.core.notation import Line
    from arena.evaluation.analyse import Analysis

ROWS_SHOWN = 10
"""The most moves in a table. JSON and CSV have every move."""
COLUMNS = ("move", "visits", "value", "proven", "probability", "line")

commands = typer.Typer()


@commands.command()
def analyse(
    game: flags.GameSpec,
    agent: Annotated[str, typer.Option(metavar="SPEC", help="The agent to ask.")],
    moves: Annotated[
        str | None, typer.Option(metavar="TEXT", help='The moves so far, such as "4 4 3".')
    ] = None,
    board: Annotated[
        str | None,
        typer.Option(metavar="FILE|TEXT", help='Or the board, such as "X../.O./...". - is stdin.'),
    ] = None,
    player: Annotated[
        int | None, typer.Option(min=0, help="Who moves, where the position does not settle it.")
    ] = None,
    move_seconds: Annotated[float, typer.Option(min=0, help="The clock for the move.")] = inf,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the agent.")] = 0,
    format: flags.OutputFormat = Format.TABLE,
) -> None:
    """Show the move that an agent chooses, with its visits, values and expected line."""
    from arena.core.game_properties import require_listed_actions
    from arena.core.notation import draw, replay
    from arena.core.registry import load_game
    from arena.evaluation import analyse as analysis

    if moves is not None and board is not None:
        raise InputError("give the position with --moves or with --board, not both")
    rules = load_game(game)
    require_listed_actions(rules, "analyse")
    if board is None:
        with located("--moves"):
            line = replay(rules, rules.split_moves(moves or ""))
    else:
        line = _read_board(rules, board, player)
    found = analysis.analyse(rules, agent, line, player, move_seconds, seed)
    if format is Format.JSON:
        print_record(asdict(found), format)
        return
    if format is Format.TABLE:
        print(printable(draw(rules, line.states[-1], found.player)), end="\n\n")
    _print_candidates(found, format)


def _read_board(game: Game, board: str, player: int | None) -> Line:
    from arena.core.text import read_text
    from arena.evaluation.analyse import read_board

    if board == "-":
        where, board = "--board", read_text(Path("/dev/stdin"))
    elif os.path.exists(board):  # noqa: PTH110 (`Path.exists` fails on a board too long for a name)
        where, board = board, read_text(Path(board))
    elif len(board.split()) == 1 and Path(board).suffix.strip(".XOxo-_"):
        raise InputError(f"--board: there is no file {board}")
    else:
        where = "--board"
    with located(where):
        return read_board(game, board, player)


def _print_candidates(found: Analysis, format: Format) -> None:
    rows = [{**asdict(candidate), "line": None} for candidate in found.candidates]
    rows[0]["line"] = " ".join(found.line)
    if format is Format.CSV:
        print_rows(rows, COLUMNS, format)
        return
    rows = [{**row, "proven": "yes" if row["proven"] else None} for row in rows[:ROWS_SHOWN]]
    if len(found.line) == 1:
        rows[0]["line"] = None
    columns = [key for key in COLUMNS if any(row[key] is not None for row in rows)]
    notes = [f"{key} {value}" for key, value in found.info.items() if key not in columns]
    title = f"Player {found.player} plays {found.move}" + f" ({', '.join(notes)})" * bool(notes)
    print_rows(rows, columns, format, title)
