"""A stored match, played again by its game's rules and drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from arena.core.errors import ArenaError, InputError
from arena.core.game import Game, State
from arena.core.match import Match
from arena.core.notation import Line, replay_match, split_setup, without_setup
from arena.core.text import without_colour
from arena.web.listings import Summary, summarise
from arena.web.pseudonyms import HIDDEN
from arena.web.restricted import find_visible_match
from arena.web.scoreboards import NotFound

MAX_DRAWN_CHARACTERS = 64_000_000
"""For all the frames of one answer together."""


@dataclass(frozen=True)
class Action:
    """What one actor did in a step."""

    seat: int | None
    """-1 for chance; None if the rules are not at hand to say."""
    move: str
    """In the game's notation."""
    seconds: float | None
    """The time that it took; None for chance and the opening."""
    info: dict[str, Any]
    """The agent's notes, such as `value`, `score`, `depth` and `nodes`. `text` is its reasoning."""
    hidden_from: list[int]
    """The seats that did not see it."""


@dataclass(frozen=True)
class Output:
    """What a seat printed, and the traceback of its forfeit."""

    seat: int
    """Counted from 0."""
    log: str
    """The end of what it printed."""
    traceback: str
    """Empty unless it forfeited with one."""


@dataclass(frozen=True)
class Record:
    """A match, step by step."""

    summary: Summary
    """Who played, and how it ended."""
    steps: list[list[Action]]
    """For each step, what each of its actors did."""
    opening: int
    """How many of the steps were given."""
    viewers: list[int]
    """The seats from whose side it can be seen. There are none if nothing is hidden."""
    problem: str | None
    """Why it cannot be drawn."""
    outputs: list[Output]
    """Empty unless the server was started with `--logs`."""
    setup: str | None
    """The position that the steps start from, such as a FEN; None for the game's own start."""
    forfeited: list[Action]
    """The time and the notes of each move that forfeited. Its `move` is empty."""


@dataclass(frozen=True)
class Frame:
    """A position. `svg` comes from the game's plugin, so show it only as an image."""

    svg: str | None
    """A whole SVG document, if the game draws one."""
    text: str
    """Empty if the game has no drawing as text."""


class ReplayedMatch:
    """A match with its positions, where its game is installed or trusted, and accepts its moves."""

    def __init__(self, match: Match, anonymous: bool = False) -> None:
        self.match, self._anonymous = without_setup(match), anonymous
        self._setup, _ = split_setup(match)
        self._summary = summarise(match)
        self._game: Game | None = None
        self._line = Line((), ())
        self._problem: str | None = None
        try:
            self._game, line = replay_match(match)
            first = int(self._setup is not None)
            self._line = Line(line.states[first:], line.actions[first:])
            self._steps = self._replayed_steps(self._game)
        except Exception as error:  # A plugin's fault should cost the board, not the page.
            self._game, self._line, self._problem = None, Line((), ()), self._explain(error)
            self._steps = self._written_steps()

    @property
    def positions(self) -> int:
        return len(self._line.states)

    @property
    def viewers(self) -> list[int]:
        hidden = self._game is not None and not self._game.perfect_information
        return list(range(len(self.match.entrants))) if hidden else []

    @property
    def colours(self) -> Sequence[str]:
        """Each seat's pieces, in a game of black and white ones."""
        return (self._game and self._game.colours) or ()

    def record(self, logs: bool) -> Record:
        return Record(
            self._summary,
            self._steps,
            self.match.opening,
            self.viewers,
            self._problem,
            _outputs(self.match) if logs else [],
            self._setup,
            [
                Action(one.seat, "", one.seconds, dict(one.info or {}), [])
                for one in self.match.play.forfeits
            ],
        )

    def frames(self, viewer: int | None, start: int = 0, stop: int | None = None) -> list[Frame]:
        """The positions, from the first, whole or as `viewer` saw them. Raises `InputError`."""
        if self._game is None:
            raise InputError(self._problem)
        if viewer is not None and viewer >= len(self.match.entrants):
            raise InputError(f"viewer: the seats are 0 to {len(self.match.entrants) - 1}.")
        frames, size = [], 0
        for state in self._line.states[start:stop]:
            try:
                frames.append(_frame(self._game, state, viewer))
            except Exception as error:
                raise InputError(self._explain(error)) from error
            size += len(frames[-1].svg or "") + len(frames[-1].text)
            if size > MAX_DRAWN_CHARACTERS:
                raise InputError("its drawings are too large for one page")
        return frames

    def _explain(self, error: Exception) -> str:
        if self._anonymous:
            return HIDDEN
        if isinstance(error, ArenaError):
            return without_colour(str(error))
        return without_colour(f"the game failed: {type(error).__name__}: {error}")

    def _replayed_steps(self, game: Game) -> list[list[Action]]:
        steps = []
        for number, actions in enumerate(self._line.actions):
            state = self._line.states[number]
            seen = {seat: state.observe_step(seat, *actions) for seat in self.viewers}
            steps.append(
                [
                    Action(
                        actor,
                        game.format_action(action, state, actor),
                        *self._notes(number, place),
                        [s for s, step in seen.items() if not step or step.actions[place] is None],
                    )
                    for place, (actor, action) in enumerate(zip(state.actors, actions, strict=True))
                ]
            )
        return steps

    def _written_steps(self) -> list[list[Action]]:
        return [
            [
                Action(None, move, *self._notes(number, place), [])
                for place, move in enumerate((step,) if isinstance(step, str) else step)
            ]
            for number, step in enumerate(self.match.moves or ())
        ]

    def _notes(self, number: int, place: int) -> tuple[float | None, dict[str, Any]]:
        play = self.match.play
        # Chance and the opening are stored as taking no time.
        return _part(play.seconds, number, place) or None, _part(play.infos, number, place) or {}


def find_replay(connection: Connection, match_id: str, anonymous: bool) -> ReplayedMatch:
    try:
        return ReplayedMatch(find_visible_match(connection, match_id), anonymous)
    except InputError as error:
        raise NotFound(str(error)) from error


def _frame(game: Game, state: State, viewer: int | None) -> Frame:
    svg = game.draw_svg(state, viewer) if game.offers("draw_svg") else None
    return Frame(svg, without_colour(_text(game, state, viewer)))


def _text(game: Game, state: State, viewer: int | None) -> str:
    """The game's drawing, or else a `__str__` that its author wrote. A `repr` is no drawing."""
    if game.offers("draw"):
        return game.draw(state, viewer)
    seen = state if viewer is None else state.observe(viewer)
    return "" if type(seen).__str__ is object.__str__ else str(seen)


def _part(steps: Sequence[Any], number: int, place: int) -> Any:
    """One actor's part of a step's times or notes, which an imported match may lack."""
    step = steps[number] if number < len(steps) else None
    parts = step if isinstance(step, tuple) else (step,)
    return parts[place] if place < len(parts) else None


def _outputs(match: Match) -> list[Output]:
    logs = dict(enumerate(match.play.logs))
    tracebacks = {forfeit.seat: forfeit.detail for forfeit in match.play.forfeits}
    outputs = (
        Output(seat, without_colour(logs.get(seat, "")), without_colour(tracebacks.get(seat, "")))
        for seat in range(len(match.entrants))
    )
    return [output for output in outputs if output.log or output.traceback]
