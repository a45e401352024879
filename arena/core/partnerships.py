"""OpenSpiel's games of fixed partners, which OpenSpiel itself does not declare.

They are listed here so that the store can tell a stored pool's teams without loading its game.
Games whose partners change with the deal, such as skat, tarok and dou_dizhu, have no teams.
"""

import re

from arena.core.teams import Teams

PARTNERSHIP_GAMES = frozenset(
    {"bridge", "cribbage", "euchre", "python_team_dominoes", "spades", "tiny_bridge_4p"}
)
"""With four players, partners sit opposite each other."""


def openspiel_teams(spec: str, players: int) -> Teams:
    """The teams of a spec such as `openspiel(game="euchre")`, or of a wrapper around that game."""
    target, *words = re.findall(r"[\w./]+", spec) or [""]
    has_partners = target == "openspiel" and not PARTNERSHIP_GAMES.isdisjoint(words)
    return ((0, 2), (1, 3)) if has_partners and players == 4 else ()
