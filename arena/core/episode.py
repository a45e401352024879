"""One match that its caller steps, and the request that a seat is sent on its turn."""

from collections.abc import Sequence
from math import inf
from random import Random
from typing import Any, NamedTuple

from arena.core.errors import GameError
from arena.core.game import CHANCE, Game, State, Step
from arena.core.limits import Clock

_new_tuple = tuple.__new__  # Makes a named tuple in a third of the time that its constructor takes.


class Request(NamedTuple):
    """All that a seat is told when it is asked to act."""

    state: State | None
    """None when information is hidden."""
    observation: Any
    legal_actions: Sequence[int]
    """Empty if the action is text or an array."""
    history: Sequence[Step]
    """The steps that this player has seen. From one request to the next it only grows."""
    seconds: float = inf
    """The time for this move, with any margin."""
    clocks: Sequence[Clock] = ()
    """Every player's game clock. Empty if none has one."""


def make_request(
    game: Game,
    state: State,
    player: int,
    history: Sequence[Step],
    seconds: float = inf,
    clocks: Sequence[Clock] = (),
) -> Request:
    """The request for `player` in `state`, with nothing in it that the player may not know."""
    if not (legal := tuple(state.legal_actions(player))) and not game.action_spec(player):
        raise GameError(f"the game {game} gave player {player} no legal action")
    shown = state if game.perfect_information else None
    return _new_tuple(Request, (shown, state.observe(player), legal, history, seconds, clocks))


def seen_step(game: Game, state: State, player: int, actions: tuple[Any, ...]) -> Step | None:
    """What `player` sees of `state.apply(*actions)`, if anything."""
    if game.perfect_information:
        return Step(state.actors, actions)
    return state.observe_step(player, *actions)


def draw_chance(state: State, rng: Random) -> int:
    """One of the state's chance outcomes. It takes one number from `rng`, whatever the odds."""
    actions, probabilities = zip(*state.chance_outcomes(), strict=True)
    return int(rng.choices(actions, probabilities)[0])


def random_actions(game: Game, state: State, rng: Random) -> tuple[Any, ...]:
    """A legal action for each actor. Raises `InputError` if the game cannot sample one."""
    if state.actors == (CHANCE,):
        return (draw_chance(state, rng),)
    return tuple(_random_action(game, state, actor, rng) for actor in state.actors)


def _random_action(game: Game, state: State, player: int, rng: Random) -> Any:
    _, observation, legal, *_ = make_request(game, state, player, ())
    if legal:
        return rng.choice(legal)
    from arena.core.generators import make_generator

    action = game.sample_action(observation, player, make_generator(rng.getrandbits(64)))
    return game.action_spec(player).read(action)  # type: ignore[union-attr]


def can_play_randomly(game: Game) -> bool:
    return game.offers("legal_actions") or game.offers("sample_action")


class Episode:
    """A match in progress: its position, the steps that led there, and what each player saw."""

    __slots__ = ("game", "histories", "state", "steps")

    def __init__(self, game: Game) -> None:
        self.game = game
        self.state = game.start()
        self.steps: list[Step] = []
        """Every step in full."""
        self.histories: list[list[Step]] = [
            self.steps if game.perfect_information else [] for _ in range(game.players)
        ]

    def request(self, player: int, seconds: float = inf, clocks: Sequence[Clock] = ()) -> Request:
        return make_request(self.game, self.state, player, self.histories[player], seconds, clocks)

    def apply(self, actions: tuple[Any, ...]) -> None:
        """Take one step, with a legal action for each actor."""
        game, state, steps = self.game, self.state, self.steps
        if len(steps) >= game.max_steps:
            raise GameError(f"the game {game} did not end within {game.max_steps} steps")
        steps.append(_new_tuple(Step, (state.actors, actions)))
        if not game.perfect_information:
            for player, history in enumerate(self.histories):
                if step := state.observe_step(player, *actions):
                    history.append(step)
        self.state = state.apply(*actions)

    def returns(self) -> tuple[float, ...]:
        """The returns of the finished game, one a player and all finite."""
        returns, players = tuple(map(float, self.state.returns)), self.game.players
        if len(returns) != players or not abs(sum(returns)) < inf:
            raise GameError(f"the game {self.game} returned {returns} to {players} players")
        return returns
