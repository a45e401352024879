"""Progress on stderr: a tournament's bar and live standings, or one line of status."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.text import Text

from arena.cli.output import build_table, note, printable
from arena.core.match import Match, outcome
from arena.core.teams import sides_of, team_returns
from arena.tournament.runner import Watcher

SHOWN = 12
REDRAW_SECONDS = 0.2
LOG_SECONDS = 30
STATUS_SECONDS = 5
COLUMNS = ("agent", "games", "wins", "draws", "losses", "mean return")


@contextmanager
def show_wait(task: str) -> Iterator[None]:
    """A spinner, in a terminal only, for a task that takes as long as the agents make it."""
    console = Console(stderr=True)
    with console.status(task) if console.is_terminal else nullcontext():
        yield


@contextmanager
def show_status() -> Iterator[Callable[[str], None]]:
    """A terminal gets one line that changes; a log gets a line now and then."""
    console, due = Console(stderr=True), 0.0
    if console.is_terminal:
        with console.status("Playing") as status:
            yield lambda line: status.update(Text(printable(line)))
        return

    def log(line: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + STATUS_SECONDS
            note(line)

    yield log


@contextmanager
def show_progress(name: str, planned: int) -> Iterator[Watcher]:
    """A terminal gets a live display of this run's results; a log gets an occasional line."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _Logger(name, planned).watch
        return
    with Live(console=console, transient=True, auto_refresh=False, redirect_stdout=False) as live:
        yield _Display(live, name, planned).watch


def results_by_side(match: Match) -> Iterator[tuple[str, str, float]]:
    """Each agent's name, outcome and return. One that fills several seats of a team counts once."""
    agents, teams = match.agents, match.pool.teams
    returns = team_returns(match.returns, teams)
    for team in sides_of(teams, len(agents)):
        for name in dict.fromkeys(agents[seat] for seat in team):
            yield name, outcome(match, team[0]), returns[team[0]]


class _Logger:
    def __init__(self, name: str, planned: int) -> None:
        self._name, self._planned, self._due = name, planned, time.monotonic() + LOG_SECONDS

    def watch(self, done: int, matches: Sequence[Match]) -> None:
        if time.monotonic() > self._due:
            self._due = time.monotonic() + LOG_SECONDS
            note(f"{self._name}: {done:,} of {self._planned:,} matches")


class _Display:
    def __init__(self, live: Live, name: str, planned: int) -> None:
        self._live, self._due = live, 0.0
        title = TextColumn("{task.description}", markup=False)
        self._bar = Progress(title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        self._task = self._bar.add_task(printable(name), total=planned)
        self._results = defaultdict[str, Counter[str]](Counter)
        self._returns = defaultdict[str, float](float)

    def watch(self, done: int, matches: Sequence[Match]) -> None:
        for match in matches:
            for name, result, value in results_by_side(match):
                self._results[name][result] += 1
                self._returns[name] += value
        if time.monotonic() > self._due:
            self._due = time.monotonic() + REDRAW_SECONDS
            self._bar.update(self._task, completed=done)
            self._live.update(Group(self._bar, self._standings()), refresh=True)

    def _standings(self) -> RenderableType:
        rows = [
            (
                name,
                seen.total(),
                seen["win"],
                seen["draw"],
                seen["loss"],
                self._returns[name] / seen.total(),
            )
            for name, seen in self._results.items()
        ]
        rows.sort(key=lambda row: -row[-1])
        table: RenderableType = build_table(
            [dict(zip(COLUMNS, row, strict=True)) for row in rows[:SHOWN]], COLUMNS
        )
        return table
