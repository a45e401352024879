"""`arena tune`: find an agent's best options."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Annotated, Any

import typer

from arena.cli import flags
from arena.cli.compare import MOST_GAMES, Against, Role
from arena.cli.output import Format, note, print_record, printable, resumable
from arena.core.errors import InputError, located
from arena.core.specs import parse_value

MOST_PAIRS = 100_000

commands = typer.Typer()


@commands.command()
@flags.with_group
def tune(
    spec: Annotated[
        str, typer.Argument(metavar="SPEC", help="An agent with ranges: 'bot.py(c=0.5..3)'.")
    ],
    game: flags.GameSpec,
    games: Annotated[
        int, typer.Option(min=2, max=MOST_GAMES, help="How many to tune on. Raise it to go on.")
    ] = 16_000,
    pairs: Annotated[
        int, typer.Option(min=1, max=MOST_PAIRS, help="Pairs of games a step, played at once.")
    ] = 16,
    start: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE",
            help="Where an option starts. Default: the agent's default, or the range's middle.",
        ),
    ] = None,
    test_games: Annotated[
        int, typer.Option(min=0, max=MOST_GAMES, help="The most for the final test. 0 skips it.")
    ] = 4_000,
    elo0: Annotated[float, typer.Option(help="The test should reject a gain so small.")] = 0,
    elo1: Annotated[float, typer.Option(help="The test should accept a gain so large.")] = 30,
    against: Against = None,
    role: Role = None,
    *,
    play: flags.Play,
    db: flags.Db = None,
    format: flags.OutputFormat = Format.TABLE,
) -> None:
    """Tune the options that have ranges, by SPSA, and print the spec that was found.

    It ends by testing that spec against the start, on openings that the tuning did not use.
    """
    from arena.cli.progress import show_status
    from arena.evaluation.tuning.tune import Settings, tune
    from arena.ratings.sprt import Sprt

    opponents = list(map(flags.agent_keys, against or ()))
    settings = Settings(
        games, pairs, test_games, Sprt(elo0, elo1), _starts(start or ()), opponents, role
    )
    keys = play.keys_with(game=game)
    with resumable(), show_status() as show:
        found = tune(spec, settings, keys, db, play.workers, play.scheduler, show)
    note(f"Tuned on {found.games:,} games, from {found.start}.")
    if test := found.test:
        note(test.conclusion.replace("--max-games", "--test-games"))
        note(test.evidence)
    elif found.spec == found.start:
        note("That is also where it ended, so there is nothing to test.")
    for warning in (*found.warnings, *(test.warnings if test else ())):
        note(warning)
    if format is Format.TABLE:
        print(printable(found.spec))
    elif format is Format.JSON:
        print_record(asdict(found), format)
    else:
        row = {"spec": found.spec, "start": found.start, "games": found.games}
        print_record(row | {"verdict": test and test.verdict, "elo": test and test.elo}, format)


def _starts(texts: Iterable[str]) -> dict[str, Any]:
    starts = {}
    for text in texts:
        name, _, value = text.rpartition("=")
        if not name.strip():
            raise InputError(f'--start: cannot read "{text}". Write NAME=VALUE, as in c=1.4.')
        with located("--start"):
            starts[name.strip()] = parse_value(value)
    return starts
