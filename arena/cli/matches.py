"""`arena matches`: list stored matches, and show one."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime
from itertools import islice
from typing import Annotated, Any

import typer

from arena.cli import flags
from arena.cli.output import Format, note, print_record, print_rows, printable
from arena.core.errors import ArenaError, InputError
from arena.core.match import SHORT_ID, Match, limits_to_keys
from arena.core.notation import quote_move, split_setup, without_setup, write_step
from arena.core.notes import TEXT, format_cost

COLUMNS = ("id", "agents", "moves", "returns", "ranks", "at_fault", "termination", "game", "reason")
SEATING_COLUMNS = ("teams", "roles")
BRIEF_COLUMNS = ("id", "agents", "returns", "steps", "termination", "reason")

Void = Annotated[
    bool, typer.Option("--void", help="The old records of forfeits that were played again.")
]

commands = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="List stored matches, or show one.")
commands.add_typer(group, name="matches")


@group.command("list")
def list_(
    tournament: flags.TournamentFilter = None,
    game: flags.GameFilter = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Only this agent's.")] = None,
    faults: Annotated[bool, typer.Option("--faults", help="Only forfeits.")] = False,
    void: Void = False,
    limit: Annotated[int | None, typer.Option(min=0, max=2**62, help="At most this many.")] = None,
    db: flags.Db = None,
    format: flags.OutputFormat = Format.TABLE,
) -> None:
    """List matches, newest first."""
    from arena.store.db.database import Database
    from arena.store.log.read import Selection, stream_matches, versions_of
    from arena.store.log.scopes import find_scopes
    from arena.store.log.void import stream_void

    with Database(db) as database, database.reading() as connection:
        selection = Selection(
            find_scopes(connection, game, tournament),
            None if agent is None else versions_of(connection, agent),
            at_fault=faults and not void,
        )
        if void:
            old = (record.match for record in stream_void(connection, selection))
            if faults and agent is not None:
                old = (one for one in old if agent in [one.agents[seat] for seat in one.at_fault])
            matches: Iterable[Match] = islice(old, limit)
        else:
            matches = stream_matches(connection, selection, newest_first=True, limit=limit)
        if format in (Format.JSON, Format.CSV):
            describe = _describe if format is Format.JSON else _describe_in_cells
            print_rows(
                map(describe, matches), (*COLUMNS, *SEATING_COLUMNS, "start", "usage"), format
            )
        else:
            print_rows(map(_brief, matches), BRIEF_COLUMNS, format)


@group.command()
def show(
    id: Annotated[str, typer.Argument(help="A match's id, or the start of it.")],
    void: Void = False,
    game_file: flags.GameFiles = None,
    db: flags.Db = None,
    format: flags.OutputFormat = Format.TABLE,
) -> None:
    """Show a match: its moves, its last position, and why anyone forfeited."""
    from arena.core.stored_games import trust
    from arena.store.db.database import Database
    from arena.store.log.read import find_match
    from arena.store.log.void import void_records

    trust(game_file or ())
    with Database(db) as database, database.reading() as connection:
        match = find_match(connection, id)
        old = void_records(connection, match.id)
    if void and not old:
        raise InputError(f"match {match.id[:SHORT_ID]} has no void record. Leave out --void.")
    describe = _describe_fully if format is Format.JSON else _describe_in_cells
    if void and format is Format.TABLE:
        for record in old:
            heading = f"Void since {datetime.fromtimestamp(record.voided_at):%Y-%m-%d %H:%M}"
            print(printable("\n".join([heading, *_text_lines(record.match), ""])))
    elif void:
        rows = [describe(record.match) | {"voided_at": record.voided_at} for record in old]
        print_rows(rows, list(rows[0]), format)
    elif format is Format.TABLE:
        print(printable("\n".join(_text_lines(match))))
    else:
        print_record(describe(match), format)
    if old and not void:
        note("This match replaced a forfeit. Add --void to see the old record.")


def _describe_fully(match: Match) -> dict[str, Any]:
    described, match = _describe(match), without_setup(match)
    setup: dict[str, Any] = {"opening": match.opening, "repetition": match.repetition}
    for key, number in (("seed", match.seed), ("deal", match.deal)):
        setup[key] = None if number is None else str(number)  # A double would round it.
    setup["limits"] = match.limits and limits_to_keys(match.limits)
    versions = {"versions": [entrant.version for entrant in match.entrants]}
    return described | versions | setup | asdict(match.play) | {"usage": described["usage"]}


def _describe(match: Match) -> dict[str, Any]:
    reasons = [f"{match.agents[f.seat]} {f.reason}" for f in match.play.forfeits]
    contract = {key: getattr(match, key) for key in COLUMNS[:-2]}
    seating = {key: getattr(match.pool, key) or None for key in SEATING_COLUMNS}
    start, contract["moves"] = split_setup(match)
    more = {"game": match.pool.game, "reason": "; ".join(reasons) or None}
    usage = [used and used._asdict() for used in match.play.usage] or None
    return contract | more | seating | {"start": start, "usage": usage}


def _describe_in_cells(match: Match) -> dict[str, Any]:
    _, steps = split_setup(match)
    moves = steps and [
        quote_move(step) if isinstance(step, str) else " ".join(map(quote_move, step))
        for step in steps
    ]
    teams = [" ".join(map(str, team)) for team in match.pool.teams]
    usage = [json.dumps(used and used._asdict()) for used in match.play.usage]
    return _describe(match) | {"moves": moves, "teams": teams, "usage": usage}


def _brief(match: Match) -> dict[str, Any]:
    described = _describe(match)
    steps = None if described["moves"] is None else len(described["moves"])
    return described | {"id": match.id[:SHORT_ID], "steps": steps}


def _text_lines(match: Match) -> list[str]:
    play = match.play
    lines = [f"{match.id}  {match.pool}"]
    if match.played_at is not None:
        lines[0] += f"  {datetime.fromtimestamp(match.played_at):%Y-%m-%d %H:%M}"
    for seat, name in enumerate(match.agents):
        spent = f", {play.seat_seconds[seat]:.3f} s" if any(play.seat_moves) else ""
        if used := play.usage and play.usage[seat]:
            spent += (
                f", {used.input_tokens:,} + {used.output_tokens:,} tokens, "
                f"cost {format_cost(used.cost)}, {used.illegal_tries:,} illegal tries"
            )
        part = [f"team {n}" for n, team in enumerate(match.pool.teams) if seat in team]
        part += match.pool.roles[seat : seat + 1]
        who = f"player {seat} ({', '.join(part)})" if part else f"player {seat}"
        lines.append(f"  {who}: {name}, return {match.returns[seat]:g}{spent}")
    if match.limits:
        limits = (f"{key} = {value}" for key, value in limits_to_keys(match.limits).items())
        lines.append(f"  limits: {', '.join(limits) or 'none'}")
    start, moves = split_setup(match)
    if start is not None:
        lines.append(f"  start: {start}")
    if match.moves:
        steps = list(map(write_step, moves or ()))
        if given := match.opening - (start is not None):
            steps.insert(given, "|")
        lines += ["", " ".join(steps), "", _board(match)]
    for forfeit in play.forfeits:
        who = f"player {forfeit.seat}, {match.agents[forfeit.seat]}"
        lines += ["", f"Forfeit by {who} ({forfeit.termination}): {forfeit.reason}"]
        lines += forfeit.detail.splitlines()
        lines += str((forfeit.info or {}).get(TEXT, "")).splitlines()
    for seat, log in enumerate(play.logs):
        if log:
            lines += ["", f"Output of player {seat}, {match.agents[seat]}:", log.rstrip("\n")]
    return lines


def _board(match: Match) -> str:
    from arena.core.notation import draw, replay_match

    try:
        game, line = replay_match(match)
    except ArenaError as error:
        return f"The board cannot be drawn: {error}"
    return draw(game, line.states[-1])
