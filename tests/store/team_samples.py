"""Matches in teams and in roles, whose results are written out by hand."""

from hashlib import md5
from itertools import permutations

from arena.core.match import Entrant, Forfeit, Match, Play, Pool, rank
from arena.store.db.database import Database
from arena.store.log.read import Selection, stream_matches

DOUBLES = Pool("doubles", teams=((0, 2), (1, 3)))
CHASE = Pool("chase", scoring="score", teams=((0, 1), (2,)), roles=("predator", "predator", "prey"))
CATCHES = {"ada": 22, "bob": 20, "cy": 10}
ESCAPES = {"ada": 0, "bob": 12, "cy": 3}


def result(label, pool, names, returns, at_fault=(), moves=None):
    forfeits = tuple(Forfeit(seat, "crash", "raised an error") for seat in at_fault)
    returns = tuple(map(float, returns))
    play = Play(returns, rank(returns, forfeits, pool.teams), moves, forfeits=forfeits)
    entrants = tuple(Entrant(name, "1") for name in names)
    return Match(md5(str(label).encode()).hexdigest(), pool, entrants, play, 1.7e9)


def doubles():
    """Ada fills a team, and wins 156 of 200 games against Bob, half of them from each side."""
    matches = []
    for game in range(200):
        names, sign = (("ada", "bob"), 1) if game % 2 else (("bob", "ada"), -1)
        first = sign if game < 156 else -sign
        matches.append(result(game, DOUBLES, names * 2, (first, -first) * 2))
    return matches


def chase():
    """Each agent chases each other one four times, for its catches less the prey's escapes."""
    matches = []
    for predator, prey in permutations(CATCHES, 2):
        for luck in (-3, -1, 1, 3):
            caught = CATCHES[predator] - ESCAPES[prey] + luck
            names = predator, predator, prey
            matches.append(result((names, luck), CHASE, names, (caught, caught, -caught)))
    return matches


def stored(db):
    with Database(db) as database, database.reading() as connection:
        return list(stream_matches(connection, Selection()))
