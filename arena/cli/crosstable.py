"""`arena crosstable`: what a single rating hides."""

import json
from collections import defaultdict
from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli import flags
from arena.cli.leaderboard import AgentPattern, AllVersions, MinGames, Role
from arena.cli.output import Format, note, print_rows

if TYPE_CHECKING:
    from arena.store.ratings.crosstable import Crosstable

commands = typer.Typer()

MOST_AGENTS = 500

_PAIRING = ("game", "clock", "agent", "opponent", "games", "wins", "draws", "losses", "score")
_SEAT = ("agent", "seat", "games", "wins", "draws", "losses", "mean_return")


@commands.command()
def crosstable(
    db: flags.Db = None,
    game: flags.GameFilter = None,
    tournament: flags.TournamentFilter = None,
    agent: AgentPattern = None,
    min_games: MinGames = 0,
    all_versions: AllVersions = False,
    role: Role = None,
    top: Annotated[
        int,
        typer.Option(min=1, max=MOST_AGENTS, help="Only so many of the best agents of each role."),
    ] = 50,
    format: flags.OutputFormat = Format.TABLE,
) -> None:
    """Show head-to-head scores, results by seat, significant cycles and Nash averages."""
    from arena.store.db.database import Database
    from arena.store.log.scopes import find_scopes
    from arena.store.ratings.crosstable import best_of_each_role, read_crosstable
    from arena.store.ratings.standings import check_role, query_tables

    tables = []
    with Database(db) as database, database.reading() as connection:
        scopes = find_scopes(connection, game, tournament)
        check_role(role, scopes)
        scopes = [scope for scope in scopes if role in (None, *scope.pool.roles)]
        chosen = query_tables(connection, scopes, agent, min_games, all_versions)
        for scope, standings in zip(scopes, chosen, strict=True):
            if len(best := best_of_each_role(standings, top)) < len(standings):
                note(f"{scope}: showing the best {len(best)} of {len(standings)} agents (--top).")
            if standings:
                tables.append(read_crosstable(connection, scope, best, role))
    if not tables:
        note("No matches to show.")
    if format is Format.JSON:
        print(json.dumps([_as_record(table) for table in tables], indent=2))
    elif format is Format.CSV:
        rows = (asdict(t.pool) | asdict(pairing) for t in tables for pairing in t.pairings)
        print_rows(rows, (*_PAIRING, "margin", "mean_return", "role", "opponent_role"), format)
    else:
        for table in tables:
            if len(set(table.pool.roles)) > 1:
                _print_roles(table, format)
                _print_seats(table, format)
                continue
            _print_scores(table, format)
            _print_seats(table, format)
            _print_cycles(table, format)
            _print_nash(table, format)


def _as_record(table: "Crosstable") -> dict[str, Any]:
    record = asdict(table)
    del record["pool"]
    return {"game": table.pool.game, "clock": table.pool.clock, **record}


def _print_scores(table: "Crosstable", format: Format) -> None:
    by_margin = table.pool.scoring == "score"
    # Columns are numbered, since names would not fit.
    column = {row.agent: str(number) for number, row in enumerate(table.agents, 1)}
    rows: dict[str, dict[str, Any]] = {
        name: {"#": int(number), "agent": name, **dict.fromkeys(column.values())}
        for name, number in column.items()
    }
    for pairing in table.pairings:
        cell = pairing.margin if by_margin else round(100 * pairing.score)
        rows[pairing.agent][column[pairing.opponent]] = cell
    measure = "mean margin of return" if by_margin else "score in percent"
    title = f"{table.pool}: each row's {measure} against each column"
    print_rows(rows.values(), ("#", "agent", *column.values()), format, title)
    print()


def _print_roles(table: "Crosstable", format: Format) -> None:
    """A table for each role against each that it has met."""
    by_return = table.pool.scoring == "score"
    number = {
        (row.agent, role): place
        for role, rows in groupby(table.agents, lambda row: row.role)
        for place, row in enumerate(rows, 1)
    }
    blocks = defaultdict(list)
    for pairing in table.pairings:
        blocks[pairing.role, pairing.opponent_role].append(pairing)
    for (role, other), pairings in blocks.items():
        # A column is headed by its name too, as it is not among the rows.
        column = {name: f"{n}. {name}" for (name, its), n in number.items() if its == other}
        rows: dict[str, dict[str, Any]] = {
            name: {"#": place, "agent": name, **dict.fromkeys(column.values())}
            for (name, its), place in number.items()
            if its == role
        }
        for pairing in pairings:
            cell = pairing.mean_return if by_return else round(100 * pairing.score)
            rows[pairing.agent][column[pairing.opponent]] = cell
        measure = "mean return" if by_return else "score in percent"
        title = f"{table.pool}: each row's {measure} as {role}, against each column as {other}"
        print_rows(rows.values(), ("#", "agent", *column.values()), format, title)
        print()


def _print_seats(table: "Crosstable", format: Format) -> None:
    findings = []
    if table.advantage is not None:
        findings.append(f"moving first is worth {table.advantage:+.0f} Elo")
    if table.draw_rate is not None:
        findings.append(f"equals draw {table.draw_rate:.0%} of games")
    title = f"By seat: {', and '.join(findings)}" if findings else "By seat"
    columns = ("role", *_SEAT) if table.pool.roles else _SEAT
    print_rows(map(asdict, table.seats), columns, format, title)
    print()


def _print_cycles(table: "Crosstable", format: Format) -> None:
    if table.cycles:
        rows = ({"cycle": " > ".join((*cycle, cycle[0]))} for cycle in table.cycles)
        print_rows(rows, ("cycle",), format, "Significant cycles, in which each beats the next")
    else:
        print("No cycle is statistically significant.")
    print()


def _print_nash(table: "Crosstable", format: Format) -> None:
    if table.agents[0].nash_weight is None:
        print("Nash averaging needs two or more agents that have all met one another.")
    else:
        rows = sorted(table.agents, key=lambda row: (-(row.nash_average or 0), row.agent))
        title = "Nash averaging: each agent against the hardest mixture of them"
        print_rows(map(asdict, rows), ("agent", "nash_weight", "nash_average"), format, title)
    print()
