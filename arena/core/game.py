"""The rules of a game: `Game` describes it, and `State` is one position in it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from arena.core.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from arena.core.kernels import Kernels

CHANCE = -1
"""The actor who rolls the dice and deals the cards."""

Scoring = Literal["outcome", "score"]
Ability = Literal["sample_state", "encode", "symmetries", "evaluate", "draw", "draw_svg", "kernels"]
"""What a game may leave out. Each is named after the `Game` method that provides it."""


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
        """What `player` may do: at least one action for an actor, and none for anyone else."""

    @abstractmethod
    def apply(self, *actions: int) -> State:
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
    version: int | str = 1
    """Change it when the rules change: results under two versions are never pooled."""
    scoring: Scoring = "outcome"
    """Whether who won counts ("outcome"), or by how much ("score")."""
    return_bounds: tuple[float, float] = (-1.0, 1.0)
    """The worst and the best return. A forfeit costs the worst."""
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
    spec: str = ""
    """The spec that names this game, with defaults filled in. `load_game` sets it."""

    @abstractmethod
    def start(self) -> State:
        """The position before anyone has acted."""

    def format_action(
        self, action: int, state: State | None = None, player: int | None = None
    ) -> str:
        """The action's name, with no spaces or commas. `player` may be `CHANCE`."""
        return str(action)

    def parse_action(self, text: str, state: State | None = None, player: int | None = None) -> int:
        """The action that `text` names, in any letter case. Raises `InputError` if none."""
        actions: Sequence[int] = range(self.action_count)
        if state is not None and state.actors == (CHANCE,):
            actions, player = [action for action, _ in state.chance_outcomes()], CHANCE
        wanted = text.strip().casefold()
        for action in actions:
            if self.format_action(action, state, player).casefold() == wanted:
                return action
        raise InputError(f'"{text}" is not a move in {self}')

    def split_moves(self, text: str) -> list[str]:
        """The moves in a written list. Override it to read other spellings of an opening."""
        return text.replace(",", " ").split()

    def offers(self, ability: Ability) -> bool:
        """Whether this game provides the optional method of that name."""
        if ability == "sample_state" and self.perfect_information:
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

    def _lacks(self, ability: Ability) -> InputError:
        return InputError(f"{self} does not offer `{ability}`")
