"""`arena models`: listing, describing, exporting and serving."""

from collections.abc import Iterator
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from arena.cli.flags import GameFiles, OutputFormat
from arena.cli.output import Format, note, print_record, print_rows
from arena.core.errors import InputError

DEFAULT_PORT = 8500
"""TensorFlow Serving's."""
DEFAULT_BATCH = 256

ShippedGame = Annotated[
    str | None, typer.Option("--game", metavar="SPEC", help="Which game's, for a shipped model.")
]


class _ListByDefault(TyperGroup):
    """Reads `arena models [PATH]` as `arena models list [PATH]`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args or args[0] not in (*self.commands, "--help"):
            args = ["list", *args]
        return super().parse_args(ctx, args)


commands = typer.Typer()
models = typer.Typer(cls=_ListByDefault, rich_markup_mode=None)
commands.add_typer(models, name="models", help="List, describe, export and serve models.")


@models.command("list")
def list_models(
    path: Annotated[
        str | None,
        typer.Argument(
            metavar="[PATH]",
            help="A folder of models to list, a model whose versions to list, an address, or "
            "MODEL@N to describe in full. Default: the shipped models and those in runs/.",
        ),
    ] = None,
    format: OutputFormat = Format.TABLE,
) -> None:
    """List or describe models. The word `list` may be left out."""
    from arena.models import catalogue

    if path is not None and (manifest := catalogue.describe(path)):
        record = asdict(manifest)
        if format is Format.JSON:
            print_record(record, format)
        else:
            rows = [{"key": key, "value": value} for key, value in _flatten(record)]
            print_rows(rows, ["key", "value"], format)
        return
    columns = ["model", "version", "algorithm", "game", "steps", "seconds"]
    listed = catalogue.listing(path)
    print_rows(({"model": name, **asdict(found)} for name, found in listed), columns, format)


@models.command()
def export(
    model: Annotated[
        str,
        typer.Argument(help="A folder (its newest version), MODEL@N or MODEL@FIRST:LAST."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Each version goes in DIR/VERSION.")],
    game: ShippedGame = None,
    game_file: GameFiles = None,
) -> None:
    """Write SavedModels, laid out as TensorFlow Serving reads them."""
    from arena.core.stored_games import trust
    from arena.models.folder import is_model
    from arena.models.selection import select

    trust(game_file or ())
    versions = select(model, game)
    if is_model(out):
        raise InputError(f"--out: {out} is a model folder. Name another for the SavedModels.")

    from arena.learning.model_server import saved_model

    for number, path in versions.items():
        target = out / str(number)
        note(f"Wrote {target}" if saved_model.export(path, target) else f"{target} is up to date")


@models.command()
def serve(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="MODEL...", help="Model folders, or what `export` has written."),
    ],
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = DEFAULT_PORT,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    name: Annotated[
        str | None, typer.Option(help="What requests call the model. Default: its folder's name.")
    ] = None,
    batch: Annotated[
        int, typer.Option(min=1, help="The most rows to join into a batch. 1 turns batching off.")
    ] = DEFAULT_BATCH,
    game: ShippedGame = None,
    game_file: GameFiles = None,
) -> None:
    """Answer TensorFlow Serving's gRPC calls, and pick up new versions as they appear."""
    from arena.core.extras import missing_extra
    from arena.core.stored_games import trust
    from arena.models.selection import find_sources

    if find_spec("tensorflow_serving") is None:
        raise missing_extra("serving", ImportError("No module named 'tensorflow_serving'"))
    trust(game_file or ())
    sources = find_sources(paths, game, name)

    from arena.learning.model_server import server

    server.serve(sources, host, port, batch, announce=note)


def _flatten(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, "" if value is None else str(value)
