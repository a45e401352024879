"""What any match must satisfy to be stored, whichever format read it."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from arena.core.errors import InputError
from arena.core.match import Match, rank

MAX_NAME = 500
MAX_SEATS = 100
MAX_RETURN = 1e15
MAX_DRIFT = 1000
EARLIEST, LATEST = -62_135_000_000, 253_402_000_000
"""Just inside the years 1 and 9999, beyond which a date cannot be printed."""

_ID = re.compile("[0-9a-f]{32}")
_UNDECODED = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x01-\x1f\x7f-\x9f\u2028\u2029\u202d\u202e]")
"""Control characters, line separators, and the overrides that print text backwards."""


def check_match(match: Match) -> None:
    play, seats = match.play, len(match.entrants)
    if not _ID.fullmatch(match.id):
        raise InputError(f'the id "{match.id[:40]}" should be 32 hexadecimal digits')
    if not 0 < seats <= MAX_SEATS:
        raise InputError(f"a match has from 1 to {MAX_SEATS} players, not {seats}")
    for entrant in match.entrants:
        check_name(entrant.name, "a player's name")
    check_name(match.pool.game, "the game's name")
    if len(set(match.entrants)) < seats and not (match.pool.teams or match.pool.roles):
        twice = next(e.name for e in match.entrants if match.entrants.count(e) > 1)
        raise InputError(f'"{twice}" plays itself, which says nothing about its strength')
    if len(play.returns) != seats or len(play.ranks) != seats:
        raise InputError(f"it has {seats} players, and needs a return and a rank for each")
    for value in play.returns:
        if not abs(value) <= MAX_RETURN:
            raise InputError(f"a score should be within ±{MAX_RETURN:g}, not {value:g}")
    if match.played_at is not None and not EARLIEST < match.played_at < LATEST:
        raise InputError("its date is not between the years 1 and 9999")
    if play.forfeits:
        _check_seats(match.at_fault, seats)
    if play.ranks != rank(play.returns, play.forfeits, match.pool.teams):
        raise InputError("its ranks do not follow from its returns and forfeits")


@lru_cache(maxsize=1 << 14)
def check_name(name: str, what: str) -> None:
    if all(letter.isspace() or unicodedata.category(letter) == "Cf" for letter in name):
        raise InputError(f"{what} is missing")
    if len(name) > MAX_NAME:
        raise InputError(f"{what} is over {MAX_NAME} characters")
    if "\0" in name or _UNDECODED.search(name):
        raise InputError(f"{what} is not UTF-8 text. Save the file as UTF-8.")


def escape_controls(name: str) -> str:
    """The name with its control characters spelt out, as in `\\x1b`."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], name)


def _check_seats(at_fault: Iterable[int], seats: int) -> None:
    free = set(range(seats))
    for seat in at_fault:
        if seat not in free:
            raise InputError(f"the seats at fault should be distinct, and from 0 to {seats - 1}")
        free.remove(seat)
