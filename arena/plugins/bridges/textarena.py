"""TextArena's games, in which every move and every observation is free text."""

from __future__ import annotations

import io
import re
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from arena.core.actions import MAX_TEXT, TextSpace
from arena.core.errors import InputError, located, suggest
from arena.core.extras import import_extra
from arena.core.game import CHANCE, Game, State
from arena.core.notes import cut_middle
from arena.core.text import without_colour
from arena.hosting.runtime.global_rng import save_globals, seed_globals
from arena.plugins.bridges.hidden import SEED_STEPS
from arena.plugins.bridges.pettingzoo.runner import GLOBAL_GENERATORS, Runner, Snapshot
from arena.plugins.bridges.pettingzoo.state import EnvironmentState, Trajectory

if TYPE_CHECKING:
    import numpy as np

_JUDGED = "Debate", "GuessWho", "ScenarioPlanning", "TwentyQuestions"
_WORDS = "Codenames", "DontSayIt", "Hangman", "LetterAuction", "SpellingBee", "WordChains"
LEFT_OUT = {
    **dict.fromkeys(_JUDGED, "it calls a language model's service to judge the play"),
    **dict.fromkeys(
        (*_WORDS, "WordLadder", "Wordle", "WordSearch"), "it downloads a list of words"
    ),
    "BabyAiText": "it needs MiniGrid, and data of its own",
}
"""By the name of the game's folder. Even importing one of them may reach the network."""

MAX_PLAYERS = 20
MAX_DRAWN = 6_000

_BRACKETED = re.compile(r"\[[^\[\]\n]{1,60}\]")
_SPEAKER = re.compile(r"^\[(GAME|Player[^\]]*)\]", re.MULTILINE)


@dataclass(frozen=True)
class TextEnvironment:
    """How to make one of TextArena's environments. Each match has a new one."""

    name: str
    players: int
    options: Mapping[str, Any] = field(hash=False)
    truncate_after: int | None = None
    seeds_globals = True
    is_parallel = False
    spaces = (None,) * MAX_PLAYERS

    @property
    def factory(self) -> str:
        return self.name

    def borrow(self, render_mode: str | None = None) -> TextRunner:
        return TextRunner(self)

    def give_back(self, runner: Runner, render_mode: str | None = None) -> None:
        pass


class TextRunner(Runner):
    """What the environment prints is dropped, since it would land among a command's data."""

    def __init__(self, environment: TextEnvironment) -> None:
        self._environment, self._restore_generators = environment, save_globals(())
        self._shown: dict[int, str] = {}
        self._logged = 0

    def reset(self, seed: int) -> None:
        self.snapshot = self._reset(seed)

    def step(self, actions: Sequence[Any]) -> None:
        self.snapshot = self._step(dict(zip(self.snapshot.actors, actions, strict=True)))

    def observe(self, seat: int) -> str:
        """What it was shown on its last turn, and the messages that wait for its next."""
        waiting = self.env.state.observations.get(seat, ())
        return self._shown.get(seat, "") + self._transcript(waiting)

    def render(self) -> str:
        """All that was said in the last step, and at the end why it ended."""
        state = self.env.state
        reason = state.game_info.get(0, {}).get("reason") if state.done else None
        return self._transcript(state.logs[self._logged :]) + (f"\n\n{reason}" if reason else "")

    def _reset(self, seed: int) -> Snapshot:
        environment, library = self._environment, import_extra("textarena", "textarena")
        # TextArena seeds only `random`, and only after its constructor has drawn.
        seed_globals(seed, torch=False)
        with redirect_stdout(io.StringIO()):
            self.env = library.make(environment.name, **environment.options)
            self.env.reset(num_players=environment.players, seed=seed)
            if isinstance(self.env.state, library.FFAMultiPlayerState):
                _draw_once_all_are_out(self.env.state)
            return self._snapshot(done=False)

    def _step(self, actions: dict[Any, Any]) -> Snapshot:
        self._logged = len(self.env.state.logs)
        with redirect_stdout(io.StringIO()):
            return self._snapshot(self.env.step(*actions.values())[0])

    def _snapshot(self, done: bool) -> Snapshot:
        seats = range(self._environment.players)
        if done:
            rewards = self.env.close()[0] or {}
            # Its Poker can pay more than 1, though all of its games say that they do not.
            scale = max([1, *map(abs, rewards.values())])
            return Snapshot((), {}, {}, tuple(rewards.get(seat, 0) / scale for seat in seats))
        seat, seen = self.env.get_observation()
        if not isinstance(seen, str):  # A "-raw" variant gives the new messages as a list.
            seen = self._shown.get(seat, "") + self._transcript(seen)
        self._shown[seat] = seen
        return Snapshot((seat,), {seat: seen}, {}, (0.0,) * len(seats))

    def _transcript(self, messages: Sequence[tuple[Any, ...]]) -> str:
        names = self.env.state.role_mapping
        return "".join(
            f"\n[{names.get(who, f'Player {who}')}] {said}" for who, said, *_ in messages
        )


class TextArenaGame(Game):
    """One of TextArena's games, by its id. Further options go to the environment.

    `players` is by default the fewest that it takes, from two up. After `max_steps` moves it is a
    draw, since some of them never end unless somebody plays sense.
    """

    perfect_information = False
    has_chance = True
    action_count = 1

    def __init__(
        self,
        env: str,
        players: Annotated[int, Field(ge=1, le=MAX_PLAYERS)] | None = None,
        max_steps: Annotated[int, Field(ge=1, le=10**6)] = 1000,
        **options: Any,
    ) -> None:
        import_extra("textarena", "textarena")
        with located(f'textarena(env="{env}")'):
            _check_offered(env)
            counts = [players] if players else [*range(2, MAX_PLAYERS + 1), 1]
            self._environment = _first_that_starts(
                [TextEnvironment(env, count, options, max_steps) for count in counts]
            )
        self.players = self._environment.players
        self.version = f"textarena {version('textarena')}"
        self.scoring = "score" if self.players == 1 else "outcome"
        self.max_steps = SEED_STEPS + max_steps

    def start(self) -> EnvironmentState:
        return EnvironmentState(Trajectory(self._environment, []))

    def describe(self) -> str:
        """TextArena tells each player the rules, with what only that player may know."""
        name = self._environment.name
        return f"The game is TextArena's {name}. Its rules are at the start of what you see."

    def action_spec(self, player: int) -> TextSpace:
        return TextSpace(MAX_TEXT)

    def sample_action(self, observation: str, player: int, rng: np.random.Generator) -> str:
        """Something in brackets, from the last line that lists moves if there is one.

        TextArena has no list of legal moves, so this one may be invalid.
        """
        text = _SPEAKER.sub("", observation)
        listed = re.split(r"(?i)(?:available|valid|legal|possible) (?:moves|actions)", text)[-1]
        moves = _BRACKETED.findall(listed) or _BRACKETED.findall(text) or ["[pass]"]
        return str(moves[int(rng.random() * len(moves))])

    def parse_action(self, text: str, state: State | None = None, player: int | None = None) -> Any:
        if player == CHANCE or (state is not None and state.actors == (CHANCE,)):
            return super().parse_action(text, state, player)
        try:
            return self.action_spec(0).parse(text)
        except ValueError as error:
            raise InputError(f'"{text[:100]}" is not a move in {self}: it {error}') from error

    def draw(self, state: EnvironmentState, viewer: int | None = None) -> str:
        if state.length < SEED_STEPS:
            return "Chance draws the environment's seed."
        text = state.render("text") if viewer is None else state.observe(viewer)
        return cut_middle(without_colour(text).strip("\n"), MAX_DRAWN)


def _draw_once_all_are_out(state: Any) -> None:
    """Otherwise TextArena looks for the next player for ever."""
    step = state.step

    def checked_step(*arguments: Any, **options: Any) -> Any:
        if not state.done and len(set(state.elimination_order)) == state.num_players:
            state.set_draw("Every player was eliminated.")
        return step(*arguments, **options)

    state.step = checked_step


def _check_offered(name: str) -> None:
    from textarena.envs.registration import ENV_REGISTRY

    if name not in ENV_REGISTRY:
        close = next((one for one in ENV_REGISTRY if one.lower() == f"{name}-v0".lower()), None)
        plain = [one for one in ENV_REGISTRY if one.endswith("-v0")]
        advice = f'Did you mean "{close}"?' if close else suggest(name, plain)
        raise InputError(f"TextArena has no such game. {advice}")
    folder = str(ENV_REGISTRY[name].entry_point).removeprefix("textarena.envs.").partition(".")[0]
    if reason := LEFT_OUT.get(folder):
        raise InputError(f"it is left out, as {reason}")


def _first_that_starts(environments: Sequence[TextEnvironment]) -> TextEnvironment:
    restore, errors = save_globals(GLOBAL_GENERATORS), list[Exception]()
    try:
        for environment in environments:
            try:
                environment.borrow().reset(0)
                return environment
            except (AssertionError, ValueError) as error:  # How it refuses a number of players.
                errors.append(error)
            except Exception as error:
                errors.insert(0, error)
                break
    finally:
        restore()
    hint = ". It needs Python 3.12 or newer" if isinstance(errors[0], SyntaxError) else ""
    raise InputError(f"TextArena cannot start it: {type(errors[0]).__name__}: {errors[0]}{hint}")
