"""`arena check`: try out an agent, or a game, before a tournament depends on it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.output import Format, note, print_record, print_rows, printable
from arena.core.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from arena.core.game import Game
    from arena.hosting.check import Finding
    from arena.hosting.packaging.program import Program

DEFAULT_GAME = "connect_four"
EXIT_FAILED = 1
VERDICTS = {True: "yes", False: "NO", None: "not tried"}

commands = typer.Typer()


@commands.command()
def check(
    spec: Annotated[
        str | None, typer.Argument(help="The agent. Leave it out to check the game.")
    ] = None,
    game: Annotated[
        str | None, typer.Option(metavar="SPEC", help=f"Default: a model's own, or {DEFAULT_GAME}.")
    ] = None,
    isolation: flags.Isolation = None,
    move_seconds: flags.MoveSeconds = None,
    game_seconds: flags.GameSeconds = None,
    increment_seconds: flags.IncrementSeconds = None,
    startup_seconds: flags.StartupSeconds = None,
    memory_mb: flags.MemoryMb = None,
    threads: flags.Threads = None,
    python: Annotated[str | None, typer.Option(metavar="PATH", help="Its own Python.")] = None,
    seconds: Annotated[
        float | None,
        typer.Option(min=0, help="Stop after this much thinking, even with a seat untried."),
    ] = None,
    repeat: Annotated[bool, typer.Option(help="Check that it repeats under one seed.")] = True,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the matches.")] = 0,
    format: flags.OutputFormat = Format.TABLE,
) -> None:
    """Say whether an agent loads, plays legally, fits the limits and repeats under one seed.

    With --game alone, check that game's rules. Exits 1 if a check fails.
    """
    if spec is None:
        if game is None:
            raise InputError("name an agent to check, or a game with --game")
        _check_game(game, seed, format)
        return

    from arena.core.registry import load_game
    from arena.core.seat import Refusal
    from arena.core.snapshots import snapshot_folder
    from arena.hosting.check import Trial, check_agent
    from arena.hosting.host import require
    from arena.hosting.packaging.prepare import prepare_one
    from arena.plugins.agents.random import RandomAgent
    from arena.tournament.config import load_config

    limits = flags.as_keys(
        move_seconds=move_seconds,
        game_seconds=game_seconds,
        increment_seconds=increment_seconds,
        startup_seconds=startup_seconds,
        memory_mb=memory_mb,
        threads=threads,
    )
    # Read as a tournament's keys, so that the defaults are the ones that it will meet there.
    keys = load_config(flags.as_keys(game="", agents=[], isolation=isolation, limits=limits)).keys
    require(keys.isolation)
    with snapshot_folder() as snapshots:
        program = prepare_one(spec, snapshots, python)
        rules = load_game(game) if game else _default_game(program)
        trial = Trial(rules, keys.limits.resolve(), keys.isolation, RandomAgent, seconds, seed)
        try:
            findings = check_agent(program, trial, repeat)
        except Refusal as refusal:
            if refusal.detail and format is Format.TABLE:
                print(printable(refusal.detail))
            raise InputError(f"{spec} cannot play {rules}: {refusal}") from refusal
    _print_findings(findings, format, title=f"{program.name} in {rules}")
    if not all(finding.passed for finding in findings):
        if game is None and any(finding.passed is False for finding in findings):
            note(f"If it is not meant for {rules}, name its game with --game.")
        raise typer.Exit(EXIT_FAILED)


def _check_game(spec: str, seed: int, format: Format) -> None:
    from arena.core.registry import load_game
    from arena.testing import BrokenRule, check_game

    game = load_game(spec)
    try:
        report = check_game(game, seed=seed)
    except BrokenRule as broken:
        note(str(broken))
        raise typer.Exit(EXIT_FAILED) from broken
    counts = {"matches": report.matches, "steps": report.steps, "abilities": report.abilities}
    print_record({"game": str(game), "result": "passed", **counts}, format)


def _default_game(program: Program) -> Game:
    from arena.core.stored_games import UntrustedCode, load_stored_game
    from arena.models import catalogue, folder

    spec, model = DEFAULT_GAME, program.options.get("model")
    if program.server and (served := catalogue.describe(program.server)):
        spec = served.game
    elif isinstance(model, Path) and (model / folder.MANIFEST_FILE).is_file():
        spec = folder.read_manifest(model).game
    try:
        return load_stored_game(spec)
    except UntrustedCode as error:
        raise InputError(f"{program.name} plays {spec}. Name that game with --game.") from error


def _print_findings(findings: Sequence[Finding], format: Format, title: str) -> None:
    if format in (Format.JSON, Format.CSV):
        print_rows(map(vars, findings), ("check", "passed", "summary", "detail"), format)
        return
    rows = [{**vars(finding), "passed": VERDICTS[finding.passed]} for finding in findings]
    print_rows(rows, ("check", "passed", "summary"), format, title)
    for finding in findings:
        if finding.detail:
            print(f"\n{printable(finding.detail.rstrip())}")
