"""`arena check`: try out an agent, or a game, before a tournament depends on it."""

from __future__ import annotations

from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.output import Format, note, print_record, print_rows, printable
from arena.core.errors import InputError, located

if TYPE_CHECKING:
    from collections.abc import Sequence

    from arena.core.game import Game
    from arena.hosting.check import Finding
    from arena.hosting.packaging.program import Program
    from arena.tournament.config import AgentKeys, Config

DEFAULT_GAME = "connect_four"
PROTOCOL_GAMES = {"uci": "chess", "gtp": "go(size=9)", "mkagent": "kalah", "gomocup": "gomoku"}
EXIT_FAILED = 1
VERDICTS = {True: "yes", False: "NO", None: "not tried"}

commands = typer.Typer()


class CheckFormat(StrEnum):
    TABLE = Format.TABLE
    JSON = Format.JSON
    CSV = Format.CSV
    MARKDOWN = Format.MARKDOWN
    GRADESCOPE = "gradescope"


@commands.command()
@flags.with_group
def check(
    spec: Annotated[
        str | None,
        typer.Argument(help="The agent, or `SPEC as ROLE`. Leave it out to check the game."),
    ] = None,
    game: Annotated[
        str | None,
        typer.Option(
            metavar="SPEC", help=f"Default: a model's or a protocol's own, or {DEFAULT_GAME}."
        ),
    ] = None,
    tournament: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Take this file's game, limits, languages and marks."),
    ] = None,
    isolation: flags.Isolation = None,
    python: Annotated[str | None, typer.Option(metavar="PATH", help="Its own Python.")] = None,
    seconds: Annotated[
        float | None,
        typer.Option(min=0, help="Stop after this much thinking, even with a seat untried."),
    ] = None,
    repeat: Annotated[bool, typer.Option(help="Check that it repeats under one seed.")] = True,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the matches.")] = 0,
    format: Annotated[
        CheckFormat, typer.Option("--format", help="gradescope is an autograder's results.json.")
    ] = CheckFormat.TABLE,
    *,
    limits: flags.LimitFlags,
) -> None:
    """Say whether an agent loads, plays legally, fits the limits and repeats under one seed.

    With --game alone, check that game's rules. Exits 1 if a check fails.
    """
    if spec is None:
        if game is None:
            raise InputError("name an agent to check, or a game with --game")
        if format is CheckFormat.GRADESCOPE or tournament:
            raise InputError("--tournament and --format gradescope are for an agent. Name one.")
        _check_game(game, seed, Format(format))
        return

    from arena.core.registry import load_game
    from arena.core.seat import Refusal
    from arena.core.snapshots import snapshot_folder
    from arena.hosting.check import Trial, check_agent
    from arena.hosting.host import require
    from arena.hosting.packaging.prepare import prepare_one
    from arena.plugins.agents.random import RandomAgent
    from arena.tournament.config import AgentKeys, load_config
    from arena.tournament.sides import check_role
    from arena.tournament.submission_rules import read_rules

    # Read as a tournament's keys, so that the defaults are the ones that it will meet there.
    given = flags.as_keys(game=game, isolation=isolation, limits=limits.limit_keys())
    config = load_config(tournament or {"game": "", "agents": []}, given)
    # A student need not have the compilers that the rest of the class uses.
    keys, accepted = config.keys, read_rules(config, needs_tools=False)
    require(keys.isolation)
    clocks = keys.limits.resolve()
    with located(config.where("game")) if tournament else nullcontext():
        rules = load_game(keys.game, config.game_folder) if keys.game else None
    spec, roles = _with_roles(spec, config)
    with snapshot_folder() as snapshots:
        try:
            program = prepare_one(spec, snapshots, python, accepted)
            rules = rules or _default_game(program)
            for role in roles:
                check_role(rules, role)
            if program.endpoint:
                note(f"This calls {program.endpoint.url} for each move of some matches.")
            trial = Trial(rules, clocks, keys.isolation, RandomAgent, seconds, seed, roles)
            findings = check_agent(program, trial, repeat)
        except (InputError, Refusal) as error:
            detail = error.detail if isinstance(error, Refusal) else getattr(error, "output", "")
            if format is CheckFormat.GRADESCOPE:  # The student must still be told why.
                findings = _unloaded(str(error), detail, repeat)
            else:
                if detail and format is CheckFormat.TABLE:
                    print(printable(detail))
                if isinstance(error, InputError):
                    raise
                raise InputError(f"{spec} cannot play {rules}: {error}") from error
    if format is CheckFormat.GRADESCOPE:
        submission = AgentKeys(use=spec, python=python, roles=sorted(roles) or None)
        _print_for_gradescope(findings, config, submission, seed)
    else:
        _print_findings(findings, Format(format), title=f"{program.name} in {rules}")
    if not all(finding.passed for finding in findings):
        if rules and not keys.game and any(finding.passed is False for finding in findings):
            note(f"If it is not meant for {rules}, name its game with --game.")
        raise typer.Exit(EXIT_FAILED)


def _with_roles(text: str, config: Config) -> tuple[str, frozenset[str]]:
    """The spec, and its roles: those after `as`, or else those that the tournament gives it."""
    given = flags.agent_keys(text)
    listed = (one.roles for one in config.keys.agents if one.use == given["use"])
    return given["use"], frozenset(given.get("roles") or next(listed, None) or ())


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
    if program.is_external:
        spec = PROTOCOL_GAMES.get(program.options.get("protocol", ""), spec)
    elif program.server and (served := catalogue.describe(program.server)):
        spec = served.game
    elif isinstance(model, Path) and (model / folder.MANIFEST_FILE).is_file():
        spec = folder.read_manifest(model).game
    try:
        return load_stored_game(spec)
    except UntrustedCode as error:
        raise InputError(f"{program.name} plays {spec}. Name that game with --game.") from error


def _unloaded(reason: str, detail: str, repeat: bool) -> list[Finding]:
    from arena.hosting.check import Finding

    untried = ["plays legally", "fits the limits", *["repeats"] * repeat]
    return [Finding("loads", False, reason, detail), *(Finding(one, None, "") for one in untried)]


def _print_for_gradescope(
    findings: Sequence[Finding], config: Config, submission: AgentKeys, seed: int
) -> None:
    from arena.classroom.autograder import gradescope_results, no_marks, play_for_marks

    loads = findings[0].passed
    awards = play_for_marks(config, submission, seed) if loads else no_marks(config)
    print_record(gradescope_results(findings, awards), Format.JSON)


def _print_findings(findings: Sequence[Finding], format: Format, title: str) -> None:
    if format in (Format.JSON, Format.CSV):
        print_rows(map(vars, findings), ("check", "passed", "summary", "detail"), format)
        return
    rows = [{**vars(finding), "passed": VERDICTS[finding.passed]} for finding in findings]
    print_rows(rows, ("check", "passed", "summary"), format, title)
    for finding in findings:
        if finding.detail:
            print(f"\n{printable(finding.detail.rstrip())}")
