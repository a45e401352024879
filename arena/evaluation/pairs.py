"""Pairs of games, which set two agents side by side on one opening and deal.

Head to head, they swap seats. Against common opponents, each takes the same seat in turn.
"""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.teams import roles_of, sides_of, teams_of
from arena.tournament.config import Config, load_config
from arena.tournament.openings import random_opening
from arena.tournament.schedule import Fixture, Lineup, Result
from arena.tournament.sides import check_role

NEW, OLD = 0, 1
"""The two agents' places in the lineup. The common opponents follow them."""
RANDOM_PLIES = 4
LONGEST_NAME = 200

Opponent = str | Mapping[str, Any]
"""A spec, or the keys of one of a tournament file's agents."""

_log = logging.getLogger("arena")


class Score(NamedTuple):
    """What a pair showed, from the new agent's side."""

    outcomes: tuple[int, ...]
    """For each game, 0 if lost, 1 if drawn and 2 if won.

    Against common opponents, both games count as won if the new agent did better than the old.
    """
    margin: float
    """Its lead in return. Against common opponents where only wins count, in points from 0 to 1."""


@dataclass(frozen=True)
class Pairs:
    """How the pairs are seated and scored."""

    game: Game
    head_to_head: bool
    against: tuple[Mapping[str, Any], ...] = ()
    role: str | None = None

    @property
    def by_margin(self) -> bool:
        """Whether a pair is judged by its margin, and not by its points."""
        return self.game.scoring == "score" or not self.head_to_head

    def config(
        self, name: str, agents: Mapping[str, str], takes_openings: bool, keys: Mapping[str, Any]
    ) -> Config:
        """A tournament of the two `agents`, each a name with its spec. `keys` override its own."""
        if "agents" in keys or "schedule" in keys:
            raise InputError("agents, schedule: these keys are for a tournament. Leave them out.")
        roles = {"roles": [self.role]} if self.role else {}
        own = [{"use": spec, "name": name, **roles} for name, spec in agents.items()]
        plies = _default_plies(self.game) if takes_openings else 0
        # With `shared`, a repetition's opening and deal do not depend on who is at the table.
        shared = {} if self.head_to_head else {"shared": True}
        defaults = {
            "name": f"{name} as {self.role}"[:LONGEST_NAME] if self.role else name[:LONGEST_NAME],
            "agents": [*own, *self.against],
        }
        given = keys.get("openings", {})
        table = given if isinstance(given, Mapping) else {"file": str(given)}
        if not {"file", "random_plies"} & table.keys():
            table = {"random_plies": plies, **table}
        return load_config({**defaults, **keys, "openings": {**table, **shared}})

    def check(self, lineup: Lineup) -> None:
        """Raise `InputError` if some side would have nobody to fill it."""
        for repetition in range(lineup.players):
            self.fixtures(lineup, repetition)

    def fixtures(self, lineup: Lineup, repetition: int) -> list[Fixture]:
        """The two games of a pair. Successive pairs go through every side and every opponent."""
        if self.head_to_head:
            return lineup.rotations((NEW, OLD), repetition)
        seating, everywhere = lineup.seating, range(lineup.players)
        choices = seating.choices or [everywhere] * len(lineup.entrants)
        turn, place = divmod(repetition, len(choices[NEW]))
        own, seats = choices[NEW][place], []
        for side in (side for side in everywhere if side != own):
            able = [entrant for entrant in range(2, len(choices)) if side in choices[entrant]]
            if not able:
                needs = " and ".join(sorted(seating.needs[side]))
                raise InputError(f"no opponent can play {needs}. Add one with --against.")
            seats.append(able[(turn + side) % len(able)])
        return [Fixture((*seats[:own], one, *seats[own:]), repetition) for one in (NEW, OLD)]

    def score(self, pair: Sequence[Result]) -> Score | None:
        """None if forfeits leave the pair with nothing to say about the two agents."""
        if self.head_to_head:
            if any(len(result.at_fault) == 2 for result in pair):
                return None
            outcomes, leads = zip(*map(self._duel, pair), strict=True)
            return Score(outcomes, sum(leads) / 4)
        at_fault = {result.fixture.seats[side] for result in pair for side in result.at_fault}
        if at_fault - {NEW} and at_fault - {OLD}:
            return None
        margin = self._worth(pair[NEW], NEW) - self._worth(pair[OLD], OLD)
        return Score((1 + (margin > 0) - (margin < 0),) * 2, margin)

    def lead(self, score: Score) -> float:
        """The new agent's lead in whatever counts in this game: wins, or returns."""
        return score.margin if self.by_margin else sum(score.outcomes) - 2

    def _duel(self, result: Result) -> tuple[int, float]:
        new, old = map(result.fixture.seats.index, (NEW, OLD))
        outcome = 1 + result.ranks[old] - result.ranks[new]
        worst, best = self.game.return_bounds
        # Agents who cooperate share a return even after a forfeit, which only the ranks then show.
        return outcome, result.returns[new] - result.returns[old] or (outcome - 1) * (best - worst)

    def _worth(self, result: Result, agent: int) -> float:
        side, rivals = result.fixture.seats.index(agent), len(result.ranks) - 1
        if self.game.scoring == "score" or not rivals:
            return result.returns[side]
        own = result.ranks[side]
        beaten = sum((own < rank) + (own == rank) / 2 for rank in result.ranks) - 0.5
        return 0.0 if side in result.at_fault else beaten / rivals


def make_pairs(
    game: Game, against: Sequence[Opponent], role: str | None, mixed_teams: bool
) -> Pairs:
    """Head to head, unless there are opponents or the game has only one side."""
    sides = len(teams_of(game)) if teams_of(game) and not mixed_teams else game.players
    opponents = [{"use": one} if isinstance(one, str) else dict(one) for one in against]
    roles = roles_of(game)
    if role is not None:
        check_role(game, role)
    if sides == 1:
        if opponents:
            raise InputError(f"one agent fills every seat of {game}. Leave out --against.")
        return Pairs(game, False, role=role)
    if not opponents:
        if role is not None:
            raise InputError(
                f"two agents that both play {role} cannot meet. Name their common opponents, as "
                "with --against random."
            )
        if sides > 2:
            raise InputError(
                f"head to head needs a game for two players or two teams, and {game} has {sides} "
                "sides. Name common opponents, as with --against random."
            )
        if len(set(roles)) > 1:
            _log.warning("both agents play every role. For one role, give --role and --against.")
        return Pairs(game, True)
    if role is not None:  # An opponent is then tried out in a seat that it will take.
        teams = sides_of(() if mixed_teams else teams_of(game), game.players)
        needs = [{roles[seat] for seat in team} for team in teams]
        if {role} in needs:
            needs.remove({role})
        opponents = [{"roles": sorted(set[str]().union(*needs)), **one} for one in opponents]
    return Pairs(game, False, tuple(opponents), role)


def _default_plies(game: Game) -> int:
    """None where chance varies the games already, and fewer in a game that is over by then."""
    for plies in range(0 if game.has_chance else RANDOM_PLIES, 0, -1):
        with suppress(InputError):
            random_opening(game, 2 * plies, Random(0))  # The agents must be left as much to play.
            return plies
    return 0
