"""The rules of a game: `Game` describes it, and `State` is one position in it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from inspect import cleandoc
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from arena.core.actions import ActionSpace, ArraySpace
from arena.core.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from arena.core.kernels import Kernels

CHANCE = -1
"""The actor who rolls the dice and deals the cards."""

SETUP = "setup:"
"""Begins a match's first move if that sets up a position, such as a FEN, in place of the start.

`Game.parse_action` reads such a move as text, which the first state's `apply` takes. It is among
nobody's legal actions, so only an opening can play it.
"""

Scoring = Literal["outcome", "score"]
Ability = Literal[
    "legal_actions",
    "sample_action",
    "sample_state",
    "encode",
    "symmetries",
    "evaluate",
    "draw",
    "draw_svg",
    "kernels",
]
"""What a game may leave out. Each is named after the method that provides it."""


class Step(NamedTuple):
    """One `State.apply`: who acted and what each did. An action not seen is None."""

    actors: tuple[int, ...]
    actions: tuple[int | None, ...]


class State(ABC):
    """A position: immutable, hashable and picklable.

    Players are seats numbered from 0, and need not alternate. Actions are integers below
    `Game.action_count`. `actors` and `returns` may be fields or properties.
    """

    __slots__ = ()

    if TYPE_CHECKING:  # At run time, a property here would become a dataclass field's default.

        @property
        def actors(self) -> tuple[int, ...]:
            """Who acts now: one player, several at once, `(CHANCE,)`, or `()` when it is over."""

        @property
        def returns(self) -> Sequence[float]:
            """One number a player, once the game is over. Higher is better."""

    @abstractmethod
    def legal_actions(self, player: int) -> Sequence[int]:
        """What `player` may do: at least one action for an actor, and none for anyone else.

        It is empty for an actor too if the action is text or an array: see `Game.action_spec`.
        """

    def illegal_reason(self, player: int, action: Any) -> str | None:
        """Why this text or array, which fits the game's `action_spec`, may not be played now."""
        return None

    @abstractmethod
    def apply(self, *actions: Any) -> State:
        """The position after one legal action for each actor, in the order of `actors`."""

    def chance_outcomes(self) -> Sequence[tuple[int, float]]:
        """The (action, probability) pairs from which the referee draws when chance acts."""
        return ()

    def observe(self, player: int) -> Hashable:
        """All that `player` has seen, and nothing more. Override it if anything is hidden."""
        return self

    def observe_step(self, player: int, *actions: int) -> Step | None:
        """What `player` sees of `apply(*actions)`, or None if not even that it happened.

        Asked only in games of hidden information. By default players see their own actions
        alone; override it to show the public ones.
        """
        if player not in self.actors:
            return None
        pairs = zip(self.actors, actions, strict=True)
        return Step(self.actors, tuple(act if actor == player else None for actor, act in pairs))


class Game(ABC):
    """A set of rules. Its options are the keyword arguments of `__init__`."""

    players: int = 2
    action_count: int
    perfect_information: bool = True
    has_chance: bool = False
    """Whether chance ever acts."""
    simultaneous: bool = False
    """Whether several players ever act at once."""
    teams: Sequence[Sequence[int]] | None = None
    """The seats that win and lose together, such as ((0, 2), (1, 3))."""
    roles: Sequence[str] | None = None
    """Each seat's role, such as ("predator", "prey"). Agents are ranked within a role."""
    colours: Sequence[Literal["black", "white"]] | None = None
    """Each seat's pieces, where they are black and white. A replay marks the players to match."""
    _foreign_values = False
    """Whether actions and observations are another library's: perhaps negative, or unhashable."""
    version: int | str = 1
    """Change it when the rules change: results under two versions are never pooled."""
    scoring: Scoring = "outcome"
    """Whether who won counts ("outcome"), or by how much ("score")."""
    return_bounds: tuple[float, float] = (-1.0, 1.0)
    """The worst and the best return. A forfeit costs the worst."""
    forfeit_prize: float | None = None
    """What the other sides share after a forfeit. With None, it follows from `return_bounds`."""
    zero_sum: bool | None = None
    """Whether the returns always add up to 0. With None, training assumes so until they do not."""
    max_steps: int = 10_000
    """A match that runs longer is a fault of the rules."""
    encoding_shape: tuple[int, ...]
    """The shape of `encode`: (features,), or (rows, columns, planes) for a board."""
    actions_are_cells: bool | None = None
    """Whether action `n` acts on cell `n` of a (rows, columns, planes) encoding, row by row.

    One more action may be a pass. Networks then share what they learn between cells. With None,
    training finds out from a few random moves.
    """
    case_sensitive: bool = False
    """Whether letter case may tell two moves apart, as it does `Bxc3` and `bxc3`."""
    book_formats: tuple[str, ...] = ()
    """Which of "epd", "pgn" and "sgf" it takes openings from, besides lists of moves."""
    spec: str = ""
    """The spec that names this game, with defaults filled in. `load_game` sets it."""

    @abstractmethod
    def start(self) -> State:
        """The position before anyone has acted."""

    def describe(self) -> str:
        """The rules and the notation in words, for a language model. By default, the docstring."""
        return cleandoc(type(self).__doc__ or "") or f"The game is {self}."

    def action_spec(self, player: int) -> ActionSpace | None:
        """The text or the array that `player` gives when it has no list of legal actions."""
        return None

    def sample_action(self, observation: Any, player: int, rng: np.random.Generator) -> Any:
        """A random legal action of those that cannot be listed. By default any array is one."""
        if isinstance(space := self.action_spec(player), ArraySpace):
            return space.sample(rng)
        raise self._lacks("sample_action")

    def format_action(
        self, action: Any, state: State | None = None, player: int | None = None
    ) -> str:
        """The action's name, with no spaces or commas. `player` may be `CHANCE`."""
        if type(action) is tuple and player is not None:
            return self.action_spec(player).format(action)  # type: ignore[union-attr, arg-type]
        return str(action)

    def parse_action(self, text: str, state: State | None = None, player: int | None = None) -> Any:
        """The action that `text` names, in any case unless `case_sensitive`, or `InputError`."""
        if state is not None and player is not None and (space := self._unlisted(state, player)):
            try:
                return space.parse(text)
            except ValueError as error:
                raise InputError(f'"{text[:100]}" is not a move in {self}: it {error}') from error
        actions: Sequence[int]
        if state is not None and state.actors == (CHANCE,):
            actions, player = [action for action, _ in state.chance_outcomes()], CHANCE
        else:
            actions = range(self.action_count)
        fold = str if self.case_sensitive else str.casefold
        wanted = fold(text.strip())
        for action in actions:
            if fold(self.format_action(action, state, player)) == wanted:
                return action
        raise InputError(f'"{text}" is not a move in {self}')

    def split_moves(self, text: str) -> list[str]:
        """The moves in a written list. Override it to read other spellings of an opening."""
        return text.replace(",", " ").split()

    def offers(self, ability: Ability) -> bool:
        """Whether this game provides the optional method of that name."""
        if ability == "sample_state" and self.perfect_information:
            return True
        if ability in ("legal_actions", "sample_action"):
            declares = type(self).action_spec is not Game.action_spec
            spaces = [self.action_spec(player) for player in range(self.players * declares)]
            if ability == "legal_actions":
                return not any(spaces)
            if any(spaces) and all(isinstance(one, ArraySpace) for one in spaces if one):
                return True
        return getattr(type(self), ability) is not getattr(Game, ability)

    def sample_state(self, player: int, observation: Any, rng: np.random.Generator) -> State:
        """A random state in which `player`, who is to act, would make this observation."""
        if self.perfect_information and isinstance(observation, State):
            return observation
        raise self._lacks("sample_state")

    def encode(self, observation: Any, player: int) -> NDArray[np.float32]:
        """A network's input: `state.observe(player)`, seen from that player's side."""
        raise self._lacks("encode")

    def symmetries(self) -> Sequence[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        """Index arrays (cells, actions) for each symmetry, the identity first.

        `encoding.ravel()[cells]` encodes an equivalent position, whose policy is
        `policy[actions]`.
        """
        raise self._lacks("symmetries")

    def evaluate(self, state: Any, player: int) -> float:
        """A guess at `player`'s return from an unfinished state, inside `return_bounds`."""
        raise self._lacks("evaluate")

    def draw(self, state: Any, viewer: int | None = None) -> str:
        """The position as text: all of it, or what `viewer` has seen."""
        raise self._lacks("draw")

    def draw_svg(self, state: Any, viewer: int | None = None) -> str:
        """The position as a whole SVG document: all of it, or what `viewer` has seen."""
        raise self._lacks("draw_svg")

    def parse_board(self, text: str, player: int | None = None) -> State | Sequence[int]:
        """The position that `text` shows, or better, the actions that lead to it from the start.

        `player` is who the user says is to move, if anyone. Raises `InputError` for a bad board.
        """
        raise InputError(f"a board of {self} cannot be read. Give the moves that lead to it.")

    def kernels(self) -> Kernels:
        """The rules again as Numba functions, which search and training run at native speed."""
        raise self._lacks("kernels")

    def __str__(self) -> str:
        return self.spec or type(self).__name__

    def _unlisted(self, state: State, player: int) -> ActionSpace | None:
        is_listed = player == CHANCE or player not in state.actors or state.legal_actions(player)
        return None if is_listed else self.action_spec(player)

    def _lacks(self, ability: Ability) -> InputError:
        return InputError(f"{self} does not offer `{ability}`")
