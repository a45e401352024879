"""`arena compare`: is a change an improvement? The exit status says."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli import flags
from arena.cli.output import EXIT_INTERRUPTED, Format, note, print_record, printable

if TYPE_CHECKING:
    from arena.evaluation.sprt_match import Comparison

EXIT_STATUS = {"accepted": 0, "rejected": 1, "undecided": 3}
MOST_GAMES = 10**9
"""As in a tournament file, whose reader is too slow to import for `--help`."""
LOG_SECONDS = 5

commands = typer.Typer()


@commands.command()
@flags.with_play
def compare(
    new: Annotated[str, typer.Argument(metavar="NEW", help="The agent on trial.")],
    old: Annotated[str, typer.Argument(metavar="OLD", help="The agent that it must beat.")],
    game: flags.GameSpec,
    elo0: Annotated[float, typer.Option(help="A gain so small should be rejected.")] = 0,
    elo1: Annotated[float, typer.Option(help="A gain so large should be accepted.")] = 30,
    alpha: Annotated[float, typer.Option(help="The chance of accepting a gain of elo0.")] = 0.05,
    beta: Annotated[float, typer.Option(help="The chance of rejecting a gain of elo1.")] = 0.05,
    normalized: Annotated[
        bool, typer.Option("--normalized", help="The gains are in normalized Elo, as in fastchess.")
    ] = False,
    max_games: Annotated[
        int, typer.Option(min=2, max=MOST_GAMES, help="Give up, undecided, after so many.")
    ] = 20_000,
    *,
    play: flags.Play,
    db: flags.Db = None,
    format: flags.OutputFormat = Format.TABLE,
) -> None:
    """Test whether NEW is stronger than OLD: exit 0 if accepted, 1 if rejected, 3 if undecided.

    Each opening is played from both seats. By default it is 4 random plies, or none in a game of
    chance or for an engine that cannot take an opening.
    """
    from arena.evaluation.sprt_match import compare
    from arena.ratings.sprt import Sprt

    test = Sprt(elo0, elo1, alpha, beta, normalized)
    keys = play.keys_with(game=game, games=max_games)
    try:
        with _show_progress() as watcher:
            comparison = compare(new, old, test, keys, db, play.workers, play.scheduler, watcher)
    except KeyboardInterrupt:
        note("Stopped. The finished games are stored; the same command goes on from here.")
        raise typer.Exit(EXIT_INTERRUPTED) from None
    if format is Format.TABLE:
        print(printable(_conclusion(comparison)), _evidence(comparison), sep="\n")
    else:
        print_record(_as_record(comparison), format)
    _warn(comparison)
    raise typer.Exit(EXIT_STATUS[comparison.verdict])


@contextmanager
def _show_progress() -> Iterator[Callable[[Comparison], None]]:
    """A terminal gets one line that changes; a log gets a line now and then."""
    if sys.stderr.isatty():
        from rich.console import Console

        with Console(stderr=True, highlight=False).status("Playing") as status:
            yield lambda comparison: status.update(_evidence(comparison))
        return
    due = 0.0

    def log(comparison: Comparison) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + LOG_SECONDS
            note(_evidence(comparison))

    yield log


def _conclusion(comparison: Comparison) -> str:
    new, old, test = comparison.new, comparison.old, comparison.test
    unit = "normalized Elo" if test.normalized else "Elo"
    if comparison.overruling:
        verdict, reason = comparison.overruling
        return f"{verdict.capitalize()}: {reason}."
    if comparison.verdict == "accepted":
        return f"Accepted: {new} gains more than {test.elo0:g} {unit} on {old}."
    if comparison.verdict == "rejected":
        return f"Rejected: {new} gains less than {test.elo1:g} {unit} on {old}."
    if comparison.stalled:
        return f"Undecided: further games between {new} and {old} tell nothing new."
    return f"Undecided: {new} against {old} needs more games. Raise --max-games to go on."


def _evidence(comparison: Comparison) -> str:
    losses, draws, wins = comparison.outcomes
    lower, upper = comparison.test.bounds
    parts = [f"{2 * comparison.pairs:,} games: +{wins:,} ={draws:,} -{losses:,}"]
    if comparison.repeats:
        parts.append(f"{2 * (comparison.pairs - comparison.repeats):,} distinct")
    if gain := comparison.gain:
        parts.append(f"Elo {gain.elo:+z.0f} ({gain.low:+z.0f} to {gain.high:+z.0f})")
    elif comparison.pairs:
        parts.append(f"mean margin {comparison.total_margin / comparison.pairs:+.3f}")
    return ", ".join([*parts, f"LLR {comparison.llr:.2f} ({lower:.2f} to {upper:.2f})"])


def _as_record(comparison: Comparison) -> dict[str, Any]:
    pairs, (losses, draws, wins) = comparison.pairs, comparison.outcomes
    gains = [math.nan] * 5
    if gain := comparison.gain:
        gains = [gain.elo, gain.low, gain.high, gain.normalized_elo, gain.superiority]
    names = ("elo", "elo_low", "elo_high", "normalized_elo", "superiority")
    return {
        "verdict": comparison.verdict.value,
        "new": comparison.new,
        "old": comparison.old,
        "game": str(comparison.game),
        "games": 2 * pairs,
        "wins": wins,
        "draws": draws,
        "losses": losses,
        "pentanomial": comparison.pentanomial,
        "repeated_games": 2 * comparison.repeats,
        "ignored_games": 2 * comparison.ignored,
        "llr": comparison.llr,
        "llr_lower": comparison.test.bounds[0],
        "llr_upper": comparison.test.bounds[1],
        **{key: v if math.isfinite(v) else None for key, v in zip(names, gains, strict=True)},
        "mean_margin": comparison.total_margin / pairs if pairs else None,
    }


def _warn(comparison: Comparison) -> None:
    if forfeits := sorted(comparison.forfeits.items()):
        names = comparison.new, comparison.old
        counts = ", ".join(f"{names[agent]} {count:,}" for agent, count in forfeits)
        note(f"Forfeits: {counts}. `arena matches list --faults` gives the reasons.")
    if comparison.repeats > comparison.pairs / 10:
        note(
            f"warning: {2 * comparison.repeats:,} games repeated earlier ones, and told nothing. "
            "For distinct games, use more openings, as with --random-plies 6."
        )
    elif comparison.pairs > 2 * len(comparison.openings):
        note(
            f"warning: the verdict is for these {len(comparison.openings):,} openings, which were "
            "each played several times. For a general one, use more."
        )
