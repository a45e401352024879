"""`arena leaderboard` and `arena ratings`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, fields
from itertools import groupby
from math import isfinite
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from arena.cli import flags
from arena.cli.output import Format, note, print_rows
from arena.core.checkpoint_names import checkpoint_step
from arena.core.errors import InputError
from arena.core.notes import format_cost

if TYPE_CHECKING:
    from arena.store.ratings.head_to_head import Repetition
    from arena.store.ratings.standings import Standing

commands = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Follow a name's versions, or rebuild the ratings.")

AgentPattern = Annotated[
    str | None, typer.Option("--agent", metavar="PATTERN", help='Only names such as "ppo*".')
]
MinGames = Annotated[
    int, typer.Option("--min-games", min=0, help="Only agents with this many games.")
]
AllVersions = Annotated[
    bool, typer.Option("--all-versions", help="Show earlier versions of each name too.")
]
Role = Annotated[str | None, typer.Option("--role", metavar="NAME", help="Only this role.")]
RankBy = Annotated[
    Literal["elo", "trueskill"],
    typer.Option("--rank-by", help="A game of scores is ranked by mean return either way."),
]

Board = tuple[str, bool, Sequence["Standing"]]
"""A title, whether the game is ranked by score, and the rows."""


@commands.command()
def leaderboard(
    game: flags.GameFilter = None,
    tournament: flags.TournamentFilter = None,
    agent: AgentPattern = None,
    min_games: MinGames = 0,
    all_versions: AllVersions = False,
    anchor: Annotated[
        list[str] | None, typer.Option(metavar="NAME=ELO", help="Fix the Elo scale on an agent.")
    ] = None,
    rank_by: RankBy = "elo",
    role: Role = None,
    db: flags.Db = None,
    format: flags.OutputFormat = Format.TABLE,
) -> None:
    """Print the standings of each pool and role, best first."""
    from arena.store.db.database import Database
    from arena.store.log.scopes import find_scopes
    from arena.store.ratings.standings import query_tables

    anchors = dict(map(read_anchor, anchor or ()))
    with Database(db) as database, database.reading() as connection:
        scopes = find_scopes(connection, game, tournament)
        tables = query_tables(
            connection, scopes, agent, min_games, all_versions, anchors, rank_by, role=role
        )
    boards = [
        (str(scope), scope.pool.scoring == "score", list(table.values()))
        for scope, table in zip(scopes, tables, strict=True)
    ]
    print_standings(boards, format, versions=all_versions)


commands.add_typer(group, name="ratings")


@group.command()
def history(
    name: str,
    game: flags.GameFilter = None,
    tournament: flags.TournamentFilter = None,
    role: Role = None,
    db: flags.Db = None,
    format: flags.OutputFormat = Format.TABLE,
) -> None:
    """Print a name's rating across its versions, oldest first. NAME@STEP gives the `step`."""
    from arena.store.db.database import Database
    from arena.store.log.scopes import find_scopes
    from arena.store.ratings.standings import Leaderboard, check_role

    with Database(db) as database, database.reading() as connection:
        scopes = find_scopes(connection, game, tournament)
        check_role(role, scopes)
        boards = [
            (str(scope), scope.pool.scoring == "score", list(table.values()))
            for scope in scopes
            if (table := Leaderboard(connection, scope).history(name, role))
        ]
    if not boards:
        raise InputError(f'no agent named "{name}" has a rating. `arena leaderboard` lists them.')
    print_standings(boards, format, versions=True, steps=True)


@group.command()
def rebuild(db: flags.Db = None) -> None:
    """Work out every stored rating again from the matches."""
    from arena.store.db.database import Database
    from arena.store.log.scopes import all_scopes
    from arena.store.ratings.recompute import refresh

    with Database(db) as database:
        with database.reading() as connection:
            scopes = all_scopes(connection)
        refresh(database, scopes, rebuild=True)
    note(f"Rated {sum(scope.matches for scope in scopes if not scope.tournament):,} matches.")


def print_standings(
    boards: Sequence[Board], format: Format, versions: bool = False, steps: bool = False
) -> None:
    """Every field for a program; for a person, a brief table for each board and role."""
    from arena.store.ratings.standings import Standing

    boards = [
        (title if role is None else f"{title}, as {role}", by_score, list(rows))
        for title, by_score, standings in boards
        for role, rows in groupby(standings, lambda standing: standing.role)
    ]
    if format in (Format.JSON, Format.CSV):
        everyone = (row for _, _, standings in boards for row in standings)
        rows = (asdict(row) | {"step": checkpoint_step(row.agent)} for row in everyone)
        print_rows(rows, [field.name for field in fields(Standing)] + ["step"] * steps, format)
    elif not boards:
        note("No ratings to show.")
    for index, (title, by_score, standings) in enumerate(boards):
        split = len({standing.group for standing in standings}) > 1
        if format in (Format.TABLE, Format.MARKDOWN):
            print("\n" * bool(index), end="")
            cells = [_cells(standing, by_score, versions, split) for standing in standings]
            if any(standing.cost is not None for standing in standings):
                cells = [own | _usage_cells(row) for own, row in zip(cells, standings, strict=True)]
            print_rows(cells, list(cells[0]), format, title)
        if split:
            note(f"warning: {title}: the groups never met, so each is ranked alone.")


def warn_of_repetition(pairs: Sequence[Repetition]) -> None:
    if pairs:
        agent, opponent, games, distinct = pairs[0]
        others = f" (and {len(pairs) - 1:,} more pairs repeat too)" if len(pairs) > 1 else ""
        note(
            f"warning: {agent} and {opponent} played only {distinct:,} distinct games in "
            f"{games:,}{others}. Repeats are no evidence: add openings, as with --random-plies 4."
        )


def _cells(row: Standing, by_score: bool, versions: bool, split: bool) -> dict[str, Any]:
    from arena.store.ratings.standings import short_version

    cells: dict[str, Any] = {"group": row.group} if split else {}
    cells |= {"rank": row.rank, "range": f"{row.rank_low}..{row.rank_high}", "agent": row.agent}
    if versions:
        cells["version"] = short_version(row.version)
    if row.adjusted_return is not None:
        cells["adjusted"] = row.adjusted_return
        cells["95%"] = _interval(row.adjusted_low, row.adjusted_high, ".2f")
        cells["return"] = row.mean_return
    elif by_score:
        cells["return"] = row.mean_return
        cells["95%"] = _interval(row.return_low, row.return_high, ".2f")
    else:
        cells["elo"] = None if row.elo is None else round(row.elo)
        cells["95%"] = _interval(row.elo_low, row.elo_high, ".0f")
    cells |= {"mu": row.mu, "sigma": row.sigma}
    return cells | {"W-D-L": f"{row.wins}-{row.draws}-{row.losses}", "faults": row.faults}


def _usage_cells(row: Standing) -> dict[str, Any]:
    if row.cost is None:
        return dict.fromkeys(("tokens", "cost", "illegal"))
    tokens = (row.input_tokens or 0) + (row.output_tokens or 0)
    return {"tokens": tokens, "cost": format_cost(row.cost), "illegal": row.illegal_tries}


def _interval(low: float | None, high: float | None, digits: str) -> str:
    return "" if low is None or high is None else f"{low:z{digits}}..{high:z{digits}}"


def read_anchor(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        if name and isfinite(elo := float(number)):
            return name, elo
    except ValueError:
        pass
    raise InputError(f'--anchor: cannot read "{text}". Write NAME=ELO, as in random=0.')
