"""Any OpenSpiel game with finite play, as an Arena game."""

from __future__ import annotations

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from math import prod
from typing import TYPE_CHECKING, Any

from arena.core.errors import InputError
from arena.core.game import CHANCE, Ability, Game, State
from arena.core.partnerships import openspiel_teams
from arena.plugins.bridges.hidden import SEED_OUTCOMES, SEED_STEPS, View, dealt_seed
from arena.plugins.bridges.openspiel_rules import LoadedGame

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MAX_SAMPLED_NODES = 50_000
"""A hidden-information game offers `sample_state` if its tree has at most this many nodes."""


@dataclass(frozen=True)
class OpenSpielState(State):
    """A position is the steps that led to it. OpenSpiel's own state follows from them."""

    rules: LoadedGame
    steps: tuple[tuple[int, ...], ...] = ()

    @cached_property
    def native(self) -> Any:
        """OpenSpiel's state, which must not be changed; None until the seed is dealt."""
        game, steps = self.rules.native, self.steps
        if self.rules.sampled:
            if len(steps) < SEED_STEPS:
                return None
            game = self.rules.load(**{self.rules.seed_parameter: dealt_seed(steps)})
            steps = steps[SEED_STEPS:]
        native = game.new_initial_state()
        for actions in steps:
            _advance(native, actions)
        return native

    @cached_property
    def actors(self) -> tuple[int, ...]:
        return (CHANCE,) if self.native is None else _actors(self.native)

    @property
    def returns(self) -> tuple[float, ...]:
        return tuple(self.native.returns())

    def legal_actions(self, player: int) -> tuple[int, ...]:
        acts = player != CHANCE and player in self.actors
        return tuple(self.native.legal_actions(player)) if acts else ()

    def chance_outcomes(self) -> Sequence[tuple[int, float]]:
        if self.native is None:
            return SEED_OUTCOMES
        outcomes = self.native.chance_outcomes() if self.actors == (CHANCE,) else ()
        return [(action, probability) for action, probability in outcomes if probability > 0]

    def apply(self, *actions: int) -> OpenSpielState:
        child = OpenSpielState(self.rules, (*self.steps, actions))
        if self.rules.clones:  # Otherwise the child replays its steps when it is first asked.
            vars(child)["native"] = native = self.native.clone()
            _advance(native, actions)
        return child

    def observe(self, player: int) -> OpenSpielState | View:
        if not self.rules.hidden:
            return self
        if self.actors == (CHANCE,):  # Many games cannot be observed in the middle of a deal.
            return View()
        features = array("f", self.rules.tensor(self.native, player)).tobytes()
        return View(self.rules.text(self.native, player), features, self.legal_actions(player))

    def move_names(self, actor: int) -> dict[int, str]:
        """OpenSpiel's names for what `actor` may do, each made one distinct word."""
        known: dict[int, dict[int, str]] = vars(self).setdefault("_names", {})
        if actor not in known:
            actions = dict(self.chance_outcomes()) if actor == CHANCE else self.legal_actions(actor)
            words = {action: self._word(actor, action) for action in actions}
            fold = str if _writes_san(self.rules) else str.casefold
            uses = Counter(map(fold, words.values()))
            known[actor] = {
                action: word if uses[fold(word)] == 1 else f"{word}~{action}"
                for action, word in words.items()
            }
        return known[actor]

    def _word(self, actor: int, action: int) -> str:
        text = "" if self.native is None else self.native.action_to_string(actor, action)
        return "_".join(re.findall(r"[^\s,]+", text)) or str(action)

    def __reduce__(self) -> tuple[Any, ...]:
        return OpenSpielState, (self.rules, self.steps)


class OpenSpielGame(Game):
    """An OpenSpiel game by name. Further options are that game's parameters."""

    def __init__(self, game: str, **parameters: Any) -> None:
        self.rules = rules = LoadedGame.named(game, parameters)
        native, kind = rules.native, rules.kind
        self.version = f"open_spiel {version('open_spiel')}"
        if rules.misdeclared:  # Not to be pooled with matches whose chance the referee never drew.
            self.version += " with chance"
        self.players = rules.players
        self.case_sensitive = _writes_san(rules)
        self.teams = openspiel_teams(f"openspiel({rules.parameters})", self.players) or None
        self.action_count = native.num_distinct_actions()
        self.perfect_information = not rules.hidden
        self.has_chance = rules.has_chance
        self.simultaneous = self.players > 1 and kind.dynamics == kind.Dynamics.SIMULTANEOUS
        self.return_bounds = rules.return_bounds
        contest = self.players > 1 and kind.utility != kind.Utility.IDENTICAL
        self.scoring = "outcome" if contest and self.return_bounds == (-1, 1) else "score"
        # OpenSpiel's length leaves out chance steps, whose bound few games give.
        self.max_steps = Game.max_steps + 10 * native.max_game_length()
        self._board = _board_shape(rules)
        if self._board:
            planes, rows, columns = self._board
            self.encoding_shape = (rows, columns, planes + self.players)
        elif rules.tensor_shape:
            self.encoding_shape = (prod(rules.tensor_shape) + self.players,)

    def describe(self) -> str:
        """OpenSpiel has only each game's name and parameters."""
        return (
            f"The game is {self.rules.kind.long_name}, which OpenSpiel calls {self.rules.native}."
        )

    def start(self) -> OpenSpielState:
        return OpenSpielState(self.rules)

    def offers(self, ability: Ability) -> bool:
        if ability == "encode":
            return bool(self.rules.tensor_shape)
        if ability == "sample_state":
            return self.perfect_information or bool(self._worlds)
        return super().offers(ability)

    def format_action(
        self, action: int, state: State | None = None, player: int | None = None
    ) -> str:
        """OpenSpiel's name for the action. Without the state, its number."""
        return _move_names(state, player).get(action, str(action))

    def parse_action(self, text: str, state: State | None = None, player: int | None = None) -> int:
        wanted = text.strip().casefold()
        names = _move_names(state, player)
        fold = _fold_san if self.case_sensitive else str.casefold
        for action, name in names.items():
            # Release 0.1.0 stored `Bxc3` with its number wherever `bxc3` was legal too.
            if fold(name) == fold(text.strip()) or f"{name}~{action}".casefold() == wanted:
                return action
        number = int(wanted) if re.fullmatch(r"[0-9]{1,9}", wanted) else -1
        if number in names or number in range(self.action_count):
            return number
        raise InputError(f'"{text}" is not a move in {self}')

    def sample_state(self, player: int, observation: Any, rng: np.random.Generator) -> State:
        if self.perfect_information:
            return super().sample_state(player, observation, rng)
        if not self._worlds:
            raise self._lacks("sample_state")
        worlds = self._worlds[player, observation]
        total = sum(worlds.values())
        return list(worlds)[rng.choice(len(worlds), p=[odds / total for odds in worlds.values()])]

    def encode(self, observation: OpenSpielState | View, player: int) -> NDArray[np.float32]:
        """OpenSpiel's tensor, and the seat: many games show every player the same tensor."""
        import numpy as np

        if not self.offers("encode"):
            raise self._lacks("encode")
        if isinstance(observation, View):
            tensor = np.frombuffer(observation.features, np.float32)
        else:
            tensor = np.array(self.rules.tensor(observation.native, player), np.float32)
        encoding = np.zeros(self.encoding_shape, np.float32)
        if tensor.size:
            shaped = tensor.reshape(self._board).transpose(1, 2, 0) if self._board else tensor
            encoding[..., : -self.players] = shaped
        encoding[..., player - self.players] = 1
        return encoding

    def draw(self, state: OpenSpielState, viewer: int | None = None) -> str:
        if viewer is not None and isinstance(view := state.observe(viewer), View):
            return view.text or "(nothing seen)"
        return str(state.native or "") or "(not yet dealt)"

    @cached_property
    def _worlds(self) -> dict[tuple[int, Any], dict[State, float]]:
        """For each player and observation, the states that fit, with the odds of their deals.

        It is built from the rules alone, and is empty if the game is too large. OpenSpiel's
        `resample_from_infostate` will not do: it starts from the true state.
        """
        from arena.solvers.enumeration import TooLarge, walk

        worlds: dict[tuple[int, Any], dict[State, float]] = defaultdict(dict)
        try:
            for state, odds, _ in walk(self, MAX_SAMPLED_NODES):
                for player in set(state.actors) - {CHANCE}:
                    worlds[player, state.observe(player)][state] = odds
        except TooLarge:
            return {}
        return dict(worlds)


def _actors(native: Any) -> tuple[int, ...]:
    if native.is_simultaneous_node():
        return tuple(seat for seat in range(native.num_players()) if native.legal_actions(seat))
    if native.is_terminal():
        return ()
    return (CHANCE,) if native.is_chance_node() else (native.current_player(),)


def _advance(native: Any, actions: tuple[int, ...]) -> None:
    if native.is_simultaneous_node():
        # OpenSpiel wants a placeholder from a player who has nothing to do.
        chosen = dict(zip(_actors(native), actions, strict=True))
        native.apply_actions([chosen.get(seat, 0) for seat in range(native.num_players())])
    else:
        native.apply_action(*actions)


def _writes_san(rules: LoadedGame) -> bool:
    return rules.kind.short_name in ("chess", "crazyhouse", "antichess")


def _fold_san(move: str) -> str:
    """The move in lower case, but for the `B` that tells a bishop's capture from a pawn's."""
    return move[0] + move[1:].casefold() if move.startswith(("Bx", "BX")) else move.casefold()


def _move_names(state: State | None, player: int | None) -> dict[int, str]:
    if not isinstance(state, OpenSpielState) or not state.actors:
        return {}
    return state.move_names(state.actors[0] if player is None else player)


def _board_shape(rules: LoadedGame) -> tuple[int, ...] | None:
    """(planes, rows, columns), if the game's tensor is laid out so."""
    shape = rules.tensor_shape
    if shape is None or len(shape) != 3:
        return None
    return shape if rules.native.observation_tensor_layout().name == "CHW" else None
