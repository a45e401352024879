"""Databases of matches whose results are written out by hand."""

from hashlib import md5

from arena.core.match import Entrant, Match, Play, Pool, rank
from arena.store.db.database import Database
from arena.store.log.scopes import all_scopes, ensure_scope
from arena.store.log.tournaments import begin_tournament, note_progress
from arena.store.log.write import save_matches
from arena.store.ratings.recompute import refresh

NOUGHTS = Pool("tic_tac_toe", "1")
FIRST_WINS = ("a1", "a2", "b1", "b2", "c1")
WIN, DRAW, LOSS = (1.0, -1.0), (0.0, 0.0), (-1.0, 1.0)
HOSTILE = """<img src=x onerror="document.title='pwned'"></script>'"&$x^$"""
SEED, DEAL = 918273645546372819, 564738291192837465


def match(label, names, returns=WIN, pool=NOUGHTS, moves=FIRST_WINS, at=1.7e9, **play):
    """A name is `agent` or `agent#version`."""
    entrants = tuple(Entrant(*f"{name}#1".split("#")[:2]) for name in names)
    play = Play(returns, rank(returns), moves, **play)
    return Match(md5(str(label).encode()).hexdigest(), pool, entrants, play, at, SEED, DEAL)


def league():
    """Ada has 3 wins and a draw against Bob, and 2 wins against Cy. Bob and Cy have one each."""
    results = [
        (("ada", "bob"), WIN),
        (("ada", "bob"), WIN),
        (("bob", "ada"), LOSS),
        (("bob", "ada"), DRAW),
        (("ada", "cy"), WIN),
        (("cy", "ada"), LOSS),
        (("bob", "cy"), WIN),
        (("cy", "bob"), WIN),
    ]
    return [match(label, names, returns) for label, (names, returns) in enumerate(results)]


def store(path, matches, tournament="cup", status="finished", rated=True, planned=100):
    """Save matches of one pool as a run would. Without `tournament`, as an import would."""
    pool = matches[0].pool
    with Database(path, create=True) as database:
        with database.writing() as connection:
            if tournament:
                scope = begin_tournament(connection, tournament, pool, SEED, [], {}, planned)
                save_matches(connection, scope, matches)
                played = ensure_scope(connection, pool, tournament).matches
                note_progress(connection, scope, played, status)
            else:
                scope = ensure_scope(connection, pool)
                save_matches(connection, scope, matches)
            scopes = all_scopes(connection)
        if rated:
            refresh(database, scopes)
    return scope
