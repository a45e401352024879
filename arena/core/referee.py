"""The referee: plays one match between seats, keeps its clocks, and says how it ended."""

import reprlib
from collections.abc import Sequence
from itertools import repeat
from math import inf
from random import Random
from typing import Any

from arena.core.adjudication import Adjudication, Adjudicator, Ruling
from arena.core.episode import Episode, Request, draw_chance, make_request
from arena.core.errors import Unavailable, running_rules
from arena.core.fault_attribution import (
    bounded_returns,
    check_declares_chance,
    raise_if_game_at_fault,
)
from arena.core.game import CHANCE, Game
from arena.core.limits import Clock, Limits, press_clock, start_clock
from arena.core.match import Forfeit, Move, Play, drawn_returns, forfeit_returns, rank
from arena.core.notation import sets_up
from arena.core.notes import (
    MAX_INFO_TEXT,
    MAX_MATCH_TEXT,
    TEXT,
    USAGE_KEYS,
    Info,
    Usage,
    cut_middle,
)
from arena.core.seat import Fault, Reply, Seat, check_reply
from arena.core.teams import teams_of

NO_LIMITS = Limits()


def play_match(
    game: Game,
    seats: Sequence[Seat],
    seeds: Sequence[int],
    deal: int | None = 0,
    opening: Sequence[Sequence[int]] = (),
    limits: Limits | Sequence[Limits] = NO_LIMITS,
    adjudication: Adjudication | None = None,
) -> Play:
    """Play one match. `seeds` seed the agents, and `deal` seeds chance, if the game declares any.

    `opening` holds the actions of the steps that are given, and `limits` are for all or by seat.
    An agent's fault ends the match as a forfeit; a fault of the game raises `GameError`.
    """
    with running_rules(game):
        referee = Referee(game, seats, deal, opening, limits, adjudication)
        try:
            referee.start(seeds)
            while actors := referee.advance():
                if len(actors) == 1 and referee.is_plain:
                    referee.play_turns(actors[0])
                else:
                    referee.record(actors, list(map(referee.ask, actors)))
        finally:
            logs = referee.finish()
        return referee.result(logs)


class Referee:
    """The clocks and the record of one match, which its caller steps as `play_match` does."""

    def __init__(
        self,
        game: Game,
        seats: Sequence[Seat],
        deal: int | None,
        opening: Sequence[Sequence[int]],
        limits: Limits | Sequence[Limits],
        adjudication: Adjudication | None = None,
    ) -> None:
        self.seats = seats
        self.episode = Episode(game)
        self._game, self._deal, self._opening = game, deal, opening
        self._dice: Random | None = None
        if isinstance(limits, Limits):
            self._limits: Sequence[Limits] = [limits] * len(seats)
            is_timed = limits.game_seconds < inf
        else:
            self._limits, is_timed = limits, any(own.game_seconds < inf for own in limits)
        self._clocks: list[Clock] = list(map(start_clock, self._limits)) if is_timed else []
        self._adjudicator = adjudication and Adjudicator(
            adjudication, len(seats), len(opening) - sets_up(game, opening)
        )
        self.is_plain = isinstance(limits, Limits) and not (is_timed or adjudication)
        """Whether all seats have the same limits, no game clock runs and nothing is adjudicated."""
        self._ruling: Ruling | None = None
        self._seat_seconds = [0.0] * len(seats)
        self._seat_moves = [0] * len(seats)
        self._moves: list[Move] = []
        self._seconds: list[Any] = []
        self._infos: list[Any] = []
        self._forfeits: list[Forfeit] = []
        self._usage: dict[int, Usage] = {}
        self._written: dict[int, int] = {}

    def start(self, seeds: Sequence[int]) -> None:
        # Every seat is tried, so that an agent that could not have started is never the winner.
        for player, seat in enumerate(self.seats):
            try:
                seat.start(self._game, player, seeds[player])
            except (Fault, Unavailable) as failure:
                self.charge(player, failure)

    def advance(self) -> tuple[int, ...]:
        """Play the opening's steps and chance's. Returns who is to be asked: nobody at the end."""
        episode = self.episode
        while not (self._forfeits or self._ruling) and (actors := episode.state.actors):
            if len(self._moves) < len(self._opening):
                actions = tuple(self._opening[len(self._moves)])
            elif actors[0] == CHANCE:
                if self._deal is None:
                    check_declares_chance(self._game)
                self._dice = self._dice or Random(self._deal)
                actions = (draw_chance(episode.state, self._dice),)
            else:
                return actors
            self._step(actors, actions, 0.0, None)
        return ()

    def play_turns(self, player: int) -> None:
        """`ask` and `record`, for as long as one player moves at a time in a plain match.

        Nearly every move of every match passes through this loop, which saves their calls.
        """
        game, episode, seats, limits = self._game, self.episode, self.seats, self._limits[0]
        name, histories = game.format_action, episode.histories
        limit = limits.move_seconds + limits.margin_seconds
        seat_seconds, seat_moves = self._seat_seconds, self._seat_moves
        while True:
            state = episode.state
            request = make_request(game, state, player, histories[player], limit)
            try:
                action, info, seconds = reply = seats[player].act(request)
                if info or seconds > limit or action not in request.legal_actions:
                    self.check(player, request, reply)
            except (Fault, Unavailable) as failure:
                return self.charge(player, failure)
            seat_seconds[player] += seconds
            seat_moves[player] += 1
            self._moves.append(name(action, state, player))
            self._seconds.append(seconds)
            self._infos.append(info)
            episode.apply((action,))
            if len(actors := episode.state.actors) != 1 or (player := actors[0]) == CHANCE:
                return None

    def request(self, player: int) -> Request:
        limits, clocks = self._limits[player], tuple(self._clocks)
        seconds = min(limits.move_seconds, clocks[player].seconds if clocks else inf)
        return self.episode.request(player, seconds + limits.margin_seconds, clocks)

    def ask(self, player: int) -> Reply | None:
        """One player's reply, or None if it forfeits or resigns."""
        request = self.request(player)
        try:
            return self.check(player, request, self.seats[player].act(request))
        except (Fault, Unavailable) as failure:
            self.charge(player, failure)
            return None

    def check(self, player: int, request: Request, reply: Reply) -> Reply:
        """The reply, if it came in time and the rules allow it. Raises `Fault`."""
        try:
            check_reply(request, reply)
            if not request.legal_actions:
                reason = self.episode.state.illegal_reason(player, reply.action)
                if reason is not None:
                    raise Fault("illegal", f"answered {reprlib.repr(reply.action)}: {reason}")
        except Fault as fault:
            _, fault.info, fault.seconds = reply
            raise
        if reply.info:
            self._take_notes(player, reply.info)
        return reply

    def charge(self, player: int, failure: Fault | Unavailable) -> None:
        """Record a forfeit or a resignation, unless the failure is nobody's or the game's."""
        if isinstance(failure, Unavailable):
            failure.player = player
            raise failure
        if failure.info:
            self._take_notes(player, failure.info)
        if failure.termination == "resigned":
            others = self._ruling.losers if self._ruling else ()
            self._ruling = Ruling("resigned", (*others, player))
            return
        raise_if_game_at_fault(self.episode, player, failure)
        told = failure.termination, failure.reason, failure.detail, failure.info, failure.seconds
        self._forfeits.append(Forfeit(player, *told))

    def record(self, actors: tuple[int, ...], replies: Sequence[Any]) -> None:
        """Take the step that the actors' replies make, unless one of them has lost."""
        if self._forfeits or self._ruling:
            return
        if len(replies) == 1:
            action, info, seconds = replies[0]
            self._spend(actors[0], seconds)
            self._step(actors, (action,), seconds, info)
            infos: Sequence[Any] = (info,)
        else:
            actions, infos, times = zip(*replies, strict=True)
            for player, seconds in zip(actors, times, strict=True):
                self._spend(player, seconds)
            self._step(actors, actions, times, infos if any(infos) else None)
        if self._adjudicator and (state := self.episode.state).actors:
            self._ruling = self._adjudicator.judge(state, actors, infos)

    def finish(self) -> list[str]:
        """Release every seat, however far the match got. Returns what each printed."""
        histories = self.episode.histories
        return [seat.finish(seen) for seat, seen in zip(self.seats, histories, strict=True)]

    def result(self, logs: Sequence[str]) -> Play:
        losses = forfeits = self._forfeits
        termination = "normal"
        if ruling := self._ruling:
            # A loss by a ruling is ranked and priced as a forfeit is, but is nobody's fault.
            termination = ruling.termination
            losses = [*forfeits, *(Forfeit(seat, termination, "") for seat in ruling.losers)]
        if losses:
            returns = forfeit_returns(self._game, {loss.seat for loss in losses})
        else:
            returns = drawn_returns(self._game) if ruling else bounded_returns(self.episode)
        return Play(
            returns,
            rank(returns, losses, teams_of(self._game)),
            self._moves,
            self._seconds,
            self._infos if any(self._infos) else (),
            self._seat_seconds,
            self._seat_moves,
            forfeits[0].termination if forfeits else termination,
            tuple(forfeits),
            logs if any(logs) else (),
            tuple(map(self._usage.get, range(len(returns)))) if self._usage else (),
        )

    def _take_notes(self, player: int, info: Info) -> None:
        if not USAGE_KEYS.isdisjoint(info):
            self._usage[player] = self._usage.get(player, Usage()).plus(info)
        if type(text := info.get(TEXT)) is str:
            self._written[player] = self._written.get(player, 0) + len(text)
            if self._written[player] > MAX_MATCH_TEXT:
                info[TEXT] = cut_middle(text, MAX_INFO_TEXT)

    def _spend(self, player: int, seconds: float) -> None:
        self._seat_seconds[player] += seconds
        self._seat_moves[player] += 1
        if clocks := self._clocks:
            clocks[player] = press_clock(self._limits[player], clocks[player], seconds)

    def _step(
        self, actors: tuple[int, ...], actions: tuple[int, ...], seconds: Any, info: Any
    ) -> None:
        state, name = self.episode.state, self._game.format_action
        if len(actors) == 1:
            self._moves.append(name(actions[0], state, actors[0]))
        else:
            self._moves.append(tuple(map(name, actions, repeat(state), actors)))
        self._seconds.append(seconds)
        self._infos.append(info)
        self.episode.apply(actions)
