"""The referee: plays one match between seats, and says how it ended."""

from collections.abc import Sequence
from random import Random
from time import perf_counter
from typing import Any

from arena.core.errors import ArenaError, GameError
from arena.core.game import CHANCE, Game, State, Step
from arena.core.limits import Limits
from arena.core.match import Forfeit, Move, Play, rank
from arena.core.seat import Fault, Info, Seat

NO_LIMITS = Limits()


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
        referee.start_agents(seeds)
        state = referee.play(opening)
        returns, ranks = referee.score(state)
    except ArenaError:
        raise
    except Exception as error:
        raise GameError(f"the game {game} failed: {type(error).__name__}: {error}") from error
    finally:
        logs = [seat.finish(seen) for seat, seen in zip(seats, referee.histories, strict=True)]
    return Play(
        returns,
        ranks,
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
        state = self.game.start()
        for actions in opening:
            state = self.advance(state, state.actors, tuple(actions))
        dice = None
        for _ in range(self.game.max_steps + 1 - len(opening)):
            actors = state.actors
            if not actors or self.forfeits:
                return state
            seconds: Any
            info: Any
            if len(actors) > 1:
                answers = [self.ask(state, player) for player in actors]
                actions, seconds, info = zip(*answers, strict=True)
                info = info if any(info) else None
            elif actors[0] == CHANCE:
                dice = dice or Random(self.deal)
                actions, seconds, info = (draw_chance(state, dice),), 0.0, None
            else:
                action, seconds, info = self.ask(state, actors[0])
                actions = (action,)
            if self.forfeits:
                return state
            state = self.advance(state, actors, actions, seconds, info)
        raise GameError(f"the game {self.game} did not end within {self.game.max_steps} steps")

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
            self.charge(player, fault)
            return 0, 0.0, None
        seconds = perf_counter() - began
        self.clocks[player] = (clock - seconds if seconds < clock else 0) + limits.increment_seconds
        self.seat_seconds[player] += seconds
        self.seat_moves[player] += 1
        return action, seconds, info

    def advance(
        self,
        state: State,
        actors: tuple[int, ...],
        actions: tuple[int, ...],
        seconds: float | tuple[float, ...] = 0.0,
        info: Any = None,
    ) -> State:
        name = self.game.format_action
        if len(actors) == 1:
            self.moves.append(name(actions[0], state, actors[0]))
        else:
            self.moves.append(tuple(map(name, actions, [state] * len(actors), actors)))
        self.seconds.append(seconds)
        self.infos.append(info)
        if self.hidden:
            for player, history in enumerate(self.histories):
                if step := state.observe_step(player, *actions):
                    history.append(step)
        else:
            self.histories[0].append(Step(actors, actions))
        return state.apply(*actions)

    def charge(self, player: int, fault: Fault) -> None:
        self.forfeits.append(Forfeit(player, fault.termination, fault.reason, fault.detail))

    def score(self, state: State) -> tuple[tuple[float, ...], tuple[int, ...]]:
        """Each seat's return and rank."""
        count = len(self.seats)
        if not self.forfeits:
            returns = tuple(map(float, state.returns))
            if len(returns) != count or not abs(sum(returns)) < float("inf"):
                raise GameError(f"the game {self.game} returned {returns} to {count} players")
            return returns, rank(returns)
        # A forfeit costs the worst return, so that crashing never beats losing. If every seat
        # is at fault, every seat is last: none has drawn.
        worst, best = self.game.return_bounds
        at_fault = {forfeit.seat for forfeit in self.forfeits}
        others = count - len(at_fault)
        return (
            tuple(float(worst) if seat in at_fault else best / others for seat in range(count)),
            tuple((others or count) if seat in at_fault else 0 for seat in range(count)),
        )


def _illegal(action: int, legal: Sequence[int]) -> Fault:
    shown = action if abs(action) < 2**63 else "a huge number"
    return Fault("illegal", f"chose {shown}, but the legal actions were {list(legal)}")
