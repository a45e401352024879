"""Ending a match early, by the agents' own scores, by its length or by a tablebase.

The rules count as fastchess's do, so that the same settings end the same games at the same move.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, NamedTuple, Protocol

from arena.core.game import State


class ResignRule(NamedTuple):
    """A player loses once its score has been `-score` or worse for `moves` moves in a row."""

    moves: int
    score: float
    twosided: bool = False
    """Whether every player's scores must be that far from zero."""


class DrawRule(NamedTuple):
    """A draw once every score has been within `score` of zero for `moves` moves each."""

    moves: int
    score: float
    after: int = 0
    """How many full moves must have been played."""


class Ruling(NamedTuple):
    termination: str
    losers: tuple[int, ...] = ()
    """Empty in a draw."""


class Tablebase(Protocol):
    @property
    def identity(self) -> str:
        """Equal for two tablebases that rule alike, wherever their files lie."""

    def probe(self, state: Any) -> Ruling | None:
        """The result of perfect play, if it is known."""


@dataclass(frozen=True)
class Adjudication:
    """The rules by which the referee may end a match before the game does."""

    resign: ResignRule | None = None
    draw: DrawRule | None = None
    max_moves: int | None = None
    """For each player, after the opening."""
    tablebase: Tablebase | None = None

    @property
    def identity(self) -> str:
        """What it adds to a match's id. A rule that is not in force adds nothing."""
        rules = {
            "resign": self.resign and tuple(self.resign),
            "draw": self.draw and tuple(self.draw),
            "max_moves": self.max_moves,
            "tablebase": self.tablebase and self.tablebase.identity,
        }
        return "".join(f"/{name}={rule}" for name, rule in rules.items() if rule)


class Adjudicator:
    """Follows one match.

    A state may have `fullmove_number` and `halfmove_clock`, as in chess. The first then says when
    the draw rule may apply, and the rule's count starts again whenever the second is 0.
    """

    def __init__(self, rules: Adjudication, players: int, opening_moves: int = 0) -> None:
        self._rules, self._players, self._opening_moves = rules, players, opening_moves
        self._moves = 0
        # How many of the latest moves had a score that was level, lopsided, or lost for a player.
        self._level = self._lopsided = 0
        self._lost = [0] * players

    def judge(self, state: State, actors: Sequence[int], infos: Sequence[Any]) -> Ruling | None:
        """The ruling, if any, on the unfinished position that these actors have just reached."""
        rules, scores = self._rules, list(map(score_of, infos))
        self._moves += len(actors)
        if rules.tablebase and (ruling := rules.tablebase.probe(state)):
            return ruling
        if rules.resign and (losers := self._resigning(rules.resign, actors, scores)):
            return Ruling("adjudicated_win", losers)
        if rules.draw and self._is_drawn(rules.draw, state, scores):
            return Ruling("adjudicated_draw")
        if rules.max_moves and self._moves >= rules.max_moves * self._players:
            return Ruling("max_moves")
        return None

    def _resigning(
        self, rule: ResignRule, actors: Sequence[int], scores: Sequence[float | None]
    ) -> tuple[int, ...]:
        losers = []
        for player, score in zip(actors, scores, strict=True):
            if score is None or abs(score) < rule.score:
                self._lopsided = self._lost[player] = 0
                continue
            self._lopsided += 1
            self._lost[player] = self._lost[player] + 1 if score < 0 else 0
            moves = self._lopsided // self._players if rule.twosided else self._lost[player]
            if score < 0 and moves >= rule.moves:
                losers.append(player)
        # If every player meets the resign rule at once, nobody loses.
        return tuple(losers) if len(losers) < self._players else ()

    def _is_drawn(self, rule: DrawRule, state: State, scores: Sequence[float | None]) -> bool:
        if getattr(state, "halfmove_clock", None) == 0:
            self._level = 0
        for score in scores:
            self._level = self._level + 1 if score is not None and abs(score) <= rule.score else 0
        if self._level < rule.moves * self._players:
            return False
        counted = (self._opening_moves + self._moves) // self._players + 1
        return getattr(state, "fullmove_number", counted) > rule.after


def score_of(info: Mapping[str, Any] | None) -> float | None:
    """A move's `mate` as an infinite score, or else its `score`, or else its `value`."""
    if not info:
        return None
    if isinstance(mate := info.get("mate"), int):
        return inf if mate > 0 else -inf
    score = info.get("score", info.get("value"))
    return score if isinstance(score, int | float) else None
