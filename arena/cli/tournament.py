"""`arena tournament`: run one, and see how far each has got."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli import flags
from arena.cli.leaderboard import print_standings, warn_of_repetition
from arena.cli.output import Format, note, print_record, print_rows, resumable
from arena.core.errors import InputError
from arena.core.garbage import collect_rarely

if TYPE_CHECKING:
    from arena.store.log.tournaments import Entry, Tournament
    from arena.tournament.plan import Plan
    from arena.tournament.runner import Summary

LIST_COLUMNS = ("name", "game", "clock", "status", "played", "planned", "agents", "updated")
BRIEF_COLUMNS = ("name", "game", "clock", "status", "played", "updated")
ENTRY_COLUMNS = ("name", "version", "spec", "student_id", "set_aside")

commands = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Run a tournament, or see how far one has got.")
commands.add_typer(group, name="tournament")


@group.command()
@flags.with_group
def run(
    file: Annotated[Path | None, typer.Argument(help="A tournament file (TOML).")] = None,
    game: Annotated[str | None, typer.Option(metavar="SPEC", help="The game.")] = None,
    agent: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="An agent. Repeat for each.")
    ] = None,
    games: Annotated[int | None, typer.Option(help="Games a pairing. Default: 20.")] = None,
    name: Annotated[str | None, typer.Option(help="Default: the file's, or the game's.")] = None,
    schedule: Annotated[str | None, typer.Option(metavar="SPEC", help="Who meets whom.")] = None,
    *,
    play: flags.Play,
    shared_openings: Annotated[
        bool | None,
        typer.Option(
            "--shared-openings/--no-shared-openings",
            help="Give every table the same openings and deals. Default: in a gauntlet.",
            show_default=False,
        ),
    ] = None,
    replay_faults: Annotated[
        str | None,
        typer.Option(metavar="KINDS", help="Play these forfeits again, such as crash,timeout."),
    ] = None,
    max_hours: Annotated[
        float | None, typer.Option(min=0, help="Stop after this long, evenly covered.")
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Go on, and rate new checkpoints as they appear.")
    ] = False,
    tensorboard: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Log checkpoints' ratings here, by step.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Estimate matches and time, and store nothing.")
    ] = False,
    db: flags.Db = None,
    format: flags.OutputFormat = Format.TABLE,
) -> None:
    """Play the matches that the database lacks, and print the standings.

    Flags override a file's keys.
    """
    from arena.cli.progress import show_wait
    from arena.tournament.config import load_config
    from arena.tournament.plan import make_plan
    from arena.tournament.runner import parse_faults

    if file is None and not (game and agent):
        raise InputError("give a tournament file, or --game and an --agent for each entrant")
    if file is not None and agent:
        raise InputError(f"--agent cannot be used with a file. List the agents in {file}.")
    if dry_run and watch:
        raise InputError("--dry-run cannot be used with --watch. Leave one out.")
    overrides = play.keys_with(game=game, agents=agent, games=games, name=name, schedule=schedule)
    if shared_openings is not None:
        overrides["openings"] = overrides.get("openings", {}) | {"shared": shared_openings}
    terminations = parse_faults(() if replay_faults is None else replay_faults)
    config = load_config(file or {}, overrides)
    session = Session(db, terminations, None if dry_run else tensorboard, watch)
    with resumable():
        if watch:
            from arena.tournament.watch import watch as watch_for_checkpoints

            with suppress(KeyboardInterrupt):  # It is how a watch is meant to end.
                watch_for_checkpoints(
                    config, db, play.workers, play.scheduler, max_hours, session.play
                )
        else:
            with ExitStack() as stack:
                with show_wait("Starting each agent once"):
                    planning = make_plan(config, db, play.workers, play.scheduler, offline=dry_run)
                    plan = stack.enter_context(planning)
                if dry_run:
                    _print_estimate(plan, db, terminations, format)
                    return
                session.play(plan, max_hours)
    session.report(format)


class Session:
    """The runs of one command: one, or with `--watch` one for each change of entrants."""

    def __init__(
        self,
        db: str | None,
        replay_faults: frozenset[str] = frozenset(),
        tensorboard: Path | None = None,
        watch: bool = False,
    ) -> None:
        self.summary: Summary | None = None
        self.by_score = False
        self._db, self._replay_faults, self._watch = db, replay_faults, watch
        self._log = None
        if tensorboard:
            from arena.tournament.tensorboard import RatingLog

            self._log = RatingLog(tensorboard)

    def play(self, plan: Plan, max_hours: float | None) -> None:
        from arena.cli.progress import show_progress
        from arena.store.db.database import Database
        from arena.tournament.dispatch import Unfinished
        from arena.tournament.runner import Run

        playing = sorted(plan.playing.values(), key=lambda one: not one.baseline)
        names = [one.name for one in playing]
        log = partial(self._log.write, listed=names) if self._log else None
        replay_faults, self._replay_faults = self._replay_faults, frozenset()
        known = self.summary.set_aside if self.summary else ()
        _note_set_aside(entry for entry in plan.entries if entry not in known)
        with Database(self._db, create=True) as database:
            collect_rarely()  # Again, for what planning has imported.
            with show_progress(plan.name, plan.planned) as watcher:
                run = Run(plan, database, watcher, log)
                try:
                    with suppress(Unfinished):  # The summary says why.
                        run.play(max_hours, replay_faults)
                except KeyboardInterrupt:
                    if self._watch:
                        self._keep(plan, run.summary())
                    raise
            self._keep(plan, run.summary())

    def report(self, format: Format) -> None:
        from arena.tournament.dispatch import Unfinished

        if (summary := self.summary) is None:
            raise InputError("the watch ended before there were enough entrants for a match")
        _print_summary(summary, self.by_score, format)
        if summary.unavailable:
            raise Unfinished(f"the tournament is unfinished: {summary.unavailable}")

    def _keep(self, plan: Plan, summary: Summary) -> None:
        new = summary.played
        if earlier := self.summary:
            played, replayed = earlier.played + summary.played, earlier.replayed + summary.replayed
            summary = replace(summary, played=played, replayed=replayed, reused=earlier.reused)
        self.summary, self.by_score = summary, plan.pool.scoring == "score"
        if self._watch:
            note(f"Rated {len(plan.playing):,} entrants, after {new:,} new matches.")


def _print_estimate(
    plan: Plan, db: str | None, terminations: frozenset[str], format: Format
) -> None:
    from arena.cli.progress import show_wait
    from arena.tournament.dry_run import estimate

    _note_set_aside(plan.entries)
    for one in plan.playing.values():
        if endpoint := one.program and one.program.endpoint:
            price = "which charges for it" if endpoint.is_priced else "which may charge for it"
            note(f"A real run calls {endpoint.url} for each move of {one.name}, {price}.")
    if any(one.program and one.program.endpoint for one in plan.playing.values()):
        note("A dry run calls no server, and its time leaves out the language models' matches.")
    with show_wait("Timing some matches"):
        found = estimate(plan, db, terminations)
    print_record(_describe_estimate(vars(found), format), format)


@group.command("list")
def list_(db: flags.Db = None, format: flags.OutputFormat = Format.TABLE) -> None:
    """List the tournaments in the database, with their progress."""
    from arena.store.db.database import Database
    from arena.store.log.tournaments import list_tournaments

    with Database(db) as database, database.reading() as connection:
        _print_tournaments(list_tournaments(connection), format)


@group.command()
def show(name: str, db: flags.Db = None, format: flags.OutputFormat = Format.TABLE) -> None:
    """Show a tournament's progress and entrants, and why any were set aside."""
    from arena.store.db.database import Database
    from arena.store.log.tournaments import latest_tournament
    from arena.store.ratings.standings import short_version

    with Database(db) as database, database.reading() as connection:
        tournament = latest_tournament(connection, name)
    entries = [asdict(entry) for entry in tournament.entries]
    if format is Format.JSON:
        seed = str(tournament.seed)  # A double would round it.
        print_record(_describe(tournament) | {"seed": seed, "entrants": entries}, format)
        return
    if format is not Format.CSV:
        _print_tournaments([tournament], format)
        print()
        entries = [entry | {"version": short_version(entry["version"] or "")} for entry in entries]
    used = [key for key in ENTRY_COLUMNS if format is Format.CSV or any(e[key] for e in entries)]
    print_rows(entries, used, format)


def _print_summary(summary: Summary, by_score: bool, format: Format) -> None:
    from arena.tournament.runner import forfeit_warnings

    print_standings([(summary.name, by_score, summary.standings)], format)
    earlier = f", and {summary.reused:,} were already stored" if summary.reused else ""
    note(f"Played {summary.played:,} matches{earlier}.")
    if summary.replayed:
        note(f"Replaced {summary.replayed:,} forfeits. `arena matches list --void` lists them.")
    if summary.conclusion:
        note(summary.conclusion)
    if not (summary.finished or summary.unavailable or summary.conclusion):
        note("Out of time. The same command plays the rest.")
    if names := "; ".join(entry.name for entry in summary.set_aside):
        note(f"Set aside: {names}. `arena tournament show` gives the reasons.")
    for line in forfeit_warnings((one.agent, one.faults) for one in summary.standings):
        note(line)
    warn_of_repetition(summary.repetitive)


def _note_set_aside(entries: Iterable[Entry]) -> None:
    for entry in entries:
        if entry.set_aside:
            note(f"set aside {entry.name}: {entry.set_aside}")


def _print_tournaments(tournaments: Iterable[Tournament], format: Format) -> None:
    rows = map(_describe, tournaments)
    if format is Format.TABLE:
        print_rows(map(_brief, rows), BRIEF_COLUMNS, format)
    else:
        print_rows(rows, LIST_COLUMNS, format)


def _brief(row: dict[str, Any]) -> dict[str, Any]:
    """A row cut down to suit 80 columns."""
    updated = datetime.fromisoformat(row["updated"])
    return row | {
        "played": f"{row['played']}/{row['planned']}" if row["planned"] else str(row["played"]),
        "updated": f"{updated:%b %d %H:%M}",
    }


def _describe(tournament: Tournament) -> dict[str, Any]:
    updated = datetime.fromtimestamp(tournament.updated_at).astimezone()
    return {
        "name": tournament.scope.tournament,
        "game": tournament.scope.pool.game,
        "clock": tournament.scope.pool.clock,
        "status": tournament.status,
        "played": tournament.played,
        "planned": tournament.planned,
        "agents": sum(not entry.set_aside for entry in tournament.entries),
        "updated": updated.isoformat(timespec="seconds"),
    }


def _describe_estimate(estimate: Mapping[str, Any], format: Format) -> Mapping[str, Any]:
    if format in (Format.JSON, Format.CSV):
        return estimate
    shown = {key.replace("_", " "): value for key, value in estimate.items()}
    if not shown.pop("exact"):
        shown |= {key: f"about {shown[key]:,}" for key in ("stored", "to play")}
    seconds = min(shown.pop("seconds"), timedelta.max.days * 86_400)
    return shown | {"estimated time": str(timedelta(seconds=round(seconds)))}
