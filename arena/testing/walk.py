"""One random match under inspection, and the error that says where in it a rule broke."""

from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from typing import Any

from arena.core.errors import GameError
from arena.core.game import CHANCE, Game, State
from arena.core.notation import write_step


class BrokenRule(GameError):
    """A game does not keep to the `Game` interface. `moves` lead from the start to the fault."""

    def __init__(self, game: str, rule: str, problem: str, moves: tuple[str, ...]) -> None:
        super().__init__(game, rule, problem, moves)
        self.game, self.rule, self.problem, self.moves = game, rule, problem, moves

    def __str__(self) -> str:
        written = " ".join(map(write_step, self.moves))
        where = f"After the moves: {written}" if self.moves else "At the start."
        return f'{self.game} breaks the rule "{self.rule}": {self.problem}. {where}'


class Violation(Exception):
    """What a check found, before the rule and the moves are added."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Violation(problem)


def options_of(state: State, actor: int) -> list[int]:
    """What an actor may do, whether it is a player or chance."""
    if actor == CHANCE:
        return [action for action, _ in state.chance_outcomes()]
    return list(state.legal_actions(actor))


def is_unlisted(state: State, actor: int) -> bool:
    """Whether an actor is to give text or an array."""
    return actor != CHANCE and not len(state.legal_actions(actor))


def is_legal(state: State, actor: int, action: Any) -> bool:
    if is_unlisted(state, actor):
        return state.illegal_reason(actor, action) is None
    return action in options_of(state, actor)


def players_to_act(state: State) -> tuple[int, ...]:
    return () if state.actors == (CHANCE,) else state.actors


class Walk:
    """A match from its start. `actions[i]` leads from `states[i]` to `states[i + 1]`."""

    def __init__(self, game: Game, rng: Random) -> None:
        self.game = game
        self.rng = rng
        self.states: list[State] = []
        self.actions: list[tuple[int, ...]] = []
        self.names: list[tuple[str, ...]] = []
        self.depth = 0
        """How many steps lead to the state being inspected."""

    def __iter__(self) -> Iterator[tuple[State, tuple[int, ...]]]:
        """Each state and the actions then taken, which are `()` at the end. It moves `depth`."""
        for depth, pair in enumerate(zip(self.states, [*self.actions, ()], strict=True)):
            self.depth = depth
            yield pair

    def sample_states(self, count: int) -> Iterator[State]:
        """The last state and up to `count` others, for a check that is too slow for them all."""
        last = len(self.actions)
        for depth in [*sorted(self.rng.sample(range(last), min(count, last))), last]:
            self.depth = depth
            yield self.states[depth]

    @contextmanager
    def checking(self, rule: str) -> Iterator[None]:
        """Whatever goes wrong inside the block breaks this rule."""
        try:
            yield
        except Violation as violation:
            raise self._broken(rule, str(violation)) from None
        except GameError as error:  # A hang, whose message is whole already.
            raise self._broken(rule, str(error)) from error
        except (Exception, SystemExit) as error:
            raise self._broken(rule, f"{type(error).__name__} was raised: {error}") from error

    def _broken(self, rule: str, problem: str) -> BrokenRule:
        moves = tuple(name for step in self.names[: self.depth] for name in step)
        return BrokenRule(str(self.game), rule, problem.rstrip("."), moves)
