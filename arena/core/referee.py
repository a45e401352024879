"""The referee: plays one match between seats, and says how it ended."""

from collections.abc import Sequence
from itertools import repeat
from math import inf
from random import Random
from time import perf_counter
from typing import Any

from arena.core.errors import GameError, running_rules
from arena.core.fault_attribution import examine
from arena.core.game import CHANCE, Game, State, Step
from arena.core.limits import Limits
from arena.core.match import Forfeit, Move, Play, forfeit_returns, rank
from arena.core.seat import Fault, Info, Seat

NO_LIMITS = Limits()

_new_tuple = tuple.__new__  # Makes a `Step` in a third of the time that its constructor takes.


def play_match(
    game: Game,
    seats: Sequence[Seat],
    seeds: Sequence[int],
    deal: int = 0,
    opening: Sequence[Sequence[int]] = (),
    limits: Limits = NO_LIMITS,
) -> Play:
    """Play one match. `seeds` seed the agents, and `deal` seeds chance.

    `opening` holds the actions of the steps that are given. An agent's fault ends the match as
    a forfeit; a fault of the game raises `GameError`.
    """
    referee = _Referee(game, seats, deal, limits)
    try:
        with running_rules(game):
            referee.start_agents(seeds)
            state = game.start() if referee.forfeits else referee.play(opening)
            returns = referee.score(state)
    finally:
        logs = [seat.finish(seen) for seat, seen in zip(seats, referee.histories, strict=True)]
    return Play(
        returns,
        rank(returns, referee.forfeits),
        referee.moves,
        referee.seconds,
        referee.infos if any(referee.infos) else (),
        referee.seat_seconds,
        referee.seat_moves,
        referee.forfeits[0].termination if referee.forfeits else "normal",
        tuple(referee.forfeits),
        logs if any(logs) else (),
    )


def draw_chance(state: State, rng: Random) -> int:
    """One of the state's chance outcomes. It takes one number from `rng`, whatever the odds."""
    actions, probabilities = zip(*state.chance_outcomes(), strict=True)
    return int(rng.choices(actions, probabilities)[0])


class _Referee:
    """The running record of one match."""

    def __init__(self, game: Game, seats: Sequence[Seat], deal: int, limits: Limits) -> None:
        self.game = game
        self.seats = seats
        self.deal = deal
        self.limits = limits
        self.hidden = not game.perfect_information
        count = len(seats)
        # With nothing hidden, every player shares one history.
        self.histories: list[list[Step]] = [[] for _ in seats] if self.hidden else [[]] * count
        self.clocks = [limits.game_seconds] * count
        self.seat_seconds = [0.0] * count
        self.seat_moves = [0] * count
        self.moves: list[Move] = []
        self.seconds: list[Any] = []
        self.infos: list[Any] = []
        self.forfeits: list[Forfeit] = []

    def start_agents(self, seeds: Sequence[int]) -> None:
        # Every seat is tried, so that an agent that could not have started is never the winner.
        for player, seat in enumerate(self.seats):
            try:
                seat.start(self.game, player, seeds[player])
            except Fault as fault:
                self.charge(player, fault)

    def play(self, opening: Sequence[Sequence[int]]) -> State:
        """Play to the end or to a forfeit. Every move of every match passes through this loop."""
        game, ask, hidden = self.game, self.ask, self.hidden
        name, shared_history = game.format_action, self.histories[0]
        given, dice, state = len(opening), None, game.start()
        seconds: Any
        info: Any
        for step in range(game.max_steps + 1):
            if not (actors := state.actors):
                return state
            if step < given:
                actions, seconds, info = tuple(opening[step]), 0.0, None
            elif len(actors) > 1:
                answers = map(ask, repeat(state), actors)
                actions, seconds, info = zip(*answers, strict=True)
                info = info if any(info) else None
            elif actors[0] == CHANCE:
                dice = dice or Random(self.deal)
                actions, seconds, info = (draw_chance(state, dice),), 0.0, None
            else:
                action, seconds, info = ask(state, actors[0])
                actions = (action,)
            if self.forfeits:
                return state

            if len(actors) == 1:
                self.moves.append(name(actions[0], state, actors[0]))
            else:
                self.moves.append(tuple(map(name, actions, repeat(state), actors)))
            self.seconds.append(seconds)
            self.infos.append(info)
            if hidden:
                self.tell_each(state, actions)
            else:
                shared_history.append(_new_tuple(Step, (actors, actions)))
            state = state.apply(*actions)
        raise GameError(f"the game {game} did not end within {game.max_steps} steps")

    def ask(self, state: State, player: int) -> tuple[int, float, Info | None]:
        """One player's action, time and notes. They mean nothing if the player forfeits."""
        legal = tuple(state.legal_actions(player))
        if not legal:
            raise GameError(f"the game {self.game} gave player {player} no legal action")
        observation = state.observe(player)
        limits, clock = self.limits, self.clocks[player]
        budget = clock if clock < limits.move_seconds else limits.move_seconds
        began = perf_counter()
        try:
            action, info = self.seats[player].act(
                None if self.hidden else state, observation, legal, self.histories[player], budget
            )
            if action not in legal:
                raise _illegal(action, legal)
        except Fault as fault:
            examine(self.game, state, fault)
            self.charge(player, fault)
            return 0, 0.0, None
        seconds = perf_counter() - began
        if clock < inf:
            self.clocks[player] = max(0.0, clock - seconds) + limits.increment_seconds
        self.seat_seconds[player] += seconds
        self.seat_moves[player] += 1
        return action, seconds, info

    def tell_each(self, state: State, actions: tuple[int, ...]) -> None:
        for player, history in enumerate(self.histories):
            if step := state.observe_step(player, *actions):
                history.append(step)

    def charge(self, player: int, fault: Fault) -> None:
        self.forfeits.append(Forfeit(player, fault.termination, fault.reason, fault.detail))

    def score(self, state: State) -> tuple[float, ...]:
        if self.forfeits:
            return forfeit_returns(self.game, {forfeit.seat for forfeit in self.forfeits})
        returns, count = tuple(map(float, state.returns)), len(self.seats)
        if len(returns) != count or not abs(sum(returns)) < inf:
            raise GameError(f"the game {self.game} returned {returns} to {count} players")
        return returns


def _illegal(action: int, legal: Sequence[int]) -> Fault:
    shown = action if abs(action) < 2**63 else "a huge number"
    return Fault("illegal", f"chose {shown}, but the legal actions were {list(legal)}")
