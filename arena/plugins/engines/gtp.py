"""The Go Text Protocol, version 2.

The rules count every stone that is on the board after two passes, but engines pass with dead ones
there. So, as in KGS's cleanup phase, an engine that wants to pass first captures the stones that it
calls dead. Nobody's word is taken, and the stored moves alone give the result.
"""

from contextlib import suppress
from itertools import takewhile
from math import inf
from typing import Any, cast

from arena.core.agent import RESIGN, Turn, full_clocks
from arena.core.errors import InputError
from arena.core.game import Game, Step
from arena.core.limits import DEFAULT_MOVE_SECONDS, Limits, start_clock
from arena.core.seat import Fault
from arena.plugins.engines.connection import EngineProcess
from arena.plugins.engines.settings import Settings, Value, spell, unknown_option
from arena.plugins.games.go.board import GoState, as_bits, grid_of, points_in
from arena.plugins.games.go.rules import Go

COLOURS = "bw"
CLEANUP = "kgs-genmove_cleanup"
TIME_SHARE = 0.9
"""Of the real clocks, since engines run close to them."""
RESERVED = frozenset(
    {
        *("boardsize", "clear_board", "komi", "play", "genmove", CLEANUP, "undo", "loadsgf"),
        *("fixed_handicap", "place_free_handicap", "set_free_handicap"),
        *("time_settings", "time_left", "quit"),
    }
)
"""Commands that would change the game behind the referee's back, and so are no options."""


class _Rejected(Fault):
    """The engine answered a command with `?`."""

    def __init__(self, command: str, answer: str) -> None:
        super().__init__("protocol", f'rejected "{command[:100]}": {answer[:100]}')


class Gtp:
    def __init__(
        self, connection: EngineProcess, game: Game, player: int, limits: Limits, settings: Settings
    ) -> None:
        if not isinstance(game, Go):
            raise InputError(f"the gtp protocol plays only go, not {game}")
        self._connection, self._game, self._limits = connection, game, limits
        self._options, self._player, self._colour = settings.options, player, COLOURS[player]
        self._board: list[str] = []
        """The `play` commands that would give the engine's board."""
        self._is_seeded = "set_random_seed" in settings.options

    def handshake(self) -> None:
        self._known = self._ask("list_commands").split()
        commands = [self._setting(name, value) for name, value in sorted(self._options.items())]
        commands = commands if self._connection.is_new else []
        commands += [f"boardsize {self._game.size}", "clear_board", f"komi {self._game.komi:g}"]
        try:
            for command in commands:
                self._ask(command)
        except _Rejected as rejection:
            raise InputError(f"its engine {rejection}") from None
        if (times := self._time_settings()) and "time_settings" in self._known:
            with suppress(_Rejected):
                self._ask(f"time_settings {times}")

    def observe(self, step: Step) -> None:
        """Each request holds the whole game, so there is nothing to note."""

    def act(self, turn: Turn) -> Any:
        if not self._is_seeded and "set_random_seed" in self._known:  # GNU Go has it.
            self._ask(f"set_random_seed {turn.rng.integers(1, 2**31)}")
            self._is_seeded = True
        state = cast(GoState, turn.state)
        action = self._generate("genmove", turn)
        if action == state.pass_action and (dead := self._dead_rivals(state)):
            if CLEANUP in self._known:
                return self._generate(CLEANUP, turn)
            return capturing_move(state, dead)
        return action

    def finish(self) -> None:
        """The engine learns of the end from the next `clear_board`."""

    def _generate(self, command: str, turn: Turn) -> Any:
        self._show(cast(GoState, turn.state))
        self._tell_time_left(turn)
        answer = self._ask(f"{command} {self._colour}")
        if answer.lower() == "resign":
            return RESIGN
        if (action := self._read_move(answer)) not in turn.legal_actions:
            raise Fault("illegal", f'played "{answer[:20]}", which is not legal')
        self._board.append(self._play(self._player, action))
        return action

    def _show(self, state: GoState) -> None:
        """Bring the engine's board to this position. Not every engine can `undo` a pass."""
        plays = [self._play(side, p) for side in (0, 1) for p in points_in(state.setup[side])]
        plays += [self._play(n % 2, move) for n, move in enumerate(state.moves, state.first_player)]
        if plays[: len(self._board)] != self._board:
            self._ask("clear_board")
            self._board = []
        for command in plays[len(self._board) :]:
            self._ask(command)
        self._board = plays

    def _dead_rivals(self, state: GoState) -> int:
        """The rival's stones that the engine calls dead, if it will say."""
        if "final_status_list" in self._known:
            with suppress(_Rejected):
                named = map(self._read_move, self._ask("final_status_list dead").split())
                return as_bits(p for p in named if p is not None) & state.stones[1 - self._player]
        return state.stones[1 - self._player] if CLEANUP in self._known else 0

    def _time_settings(self) -> str:
        """Main time, then the seconds and the stones of a period. GTP has no increment."""
        limits = self._limits
        if limits.game_seconds < inf:
            seconds = _whole(start_clock(limits).seconds)
            return f"0 {seconds} {limits.period_moves}" if limits.period_moves else f"{seconds} 0 0"
        # The default is there only to end a hang, and GNU Go changes its level to fit any clock.
        is_timed = limits.move_seconds not in (inf, DEFAULT_MOVE_SECONDS)
        return f"0 {_whole(limits.move_seconds)} 1" if is_timed else ""

    def _tell_time_left(self, turn: Turn) -> None:
        if "time_left" in self._known and self._time_settings():
            seconds, stones = turn.seconds_left, 1
            if self._limits.game_seconds < inf:
                seconds, _, stones = full_clocks(turn)[self._player]
            with suppress(_Rejected):
                self._ask(f"time_left {self._colour} {_whole(seconds)} {stones}")

    def _setting(self, name: str, value: Value) -> str:
        """An option is one of the engine's own commands, and its value the arguments."""
        offered = [command for command in self._known if command not in RESERVED]
        if name.split()[0] not in offered:
            raise unknown_option(name.split()[0], offered)
        if "#" in (command := f"{name} {spell(value)}".strip()):
            raise InputError(f'options: "{command}" holds a #, which begins a comment in GTP')
        return command

    def _play(self, player: int, action: Any) -> str:
        return f"play {COLOURS[player]} {self._game.format_action(action)}"

    def _read_move(self, text: str) -> int | None:
        with suppress(InputError):
            if isinstance(action := self._game.parse_action(text), int):
                return action
        return None

    def _ask(self, command: str) -> str:
        """The engine's answer, which ends at a blank line. Any remarks before it are skipped."""
        self._connection.send(command)
        while not (first := self._connection.receive()).startswith(("=", "?")):
            pass
        rest = takewhile(bool, iter(self._connection.receive_any, None))
        answer = " ".join([first[1:], *rest]).strip()
        if first[0] == "?":
            raise _Rejected(command, answer)
        return answer


def capturing_move(state: GoState, dead: int) -> int:
    """A move towards capturing these stones, for an engine with no cleanup command, or a pass.

    It takes a liberty of the weakest group, where its own stones are then safest.
    """
    grid, legal = grid_of(state.size), as_bits(state.legal_actions(state.mover))

    def liberties(position: GoState, group: int) -> int:
        return grid.beside(group) & ~(position.stones[0] | position.stones[1])

    def safety(point: int) -> int:
        after = state.apply(point)
        return liberties(after, grid.flood(1 << point, after.stones[state.mover])).bit_count()

    groups = grid.groups(grid.flood(dead, state.stones[1 - state.mover]))
    for free in sorted((liberties(state, group) for group in groups), key=int.bit_count):
        if points := points_in(free & legal):
            return max(points, key=safety)
    return state.pass_action


def _whole(seconds: float) -> int:
    # Never 0, which means that there is no limit.
    return max(1, int(TIME_SHARE * seconds))
