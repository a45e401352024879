"""A pool's teams and roles, as a file gives them."""

import json
from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError

from arena.core.errors import InputError
from arena.core.match import Pool
from arena.core.teams import Teams, checked_teams
from arena.records.checks import check_name

_TEAMS, _ROLES = TypeAdapter(Teams), TypeAdapter(tuple[str, ...])


def write_seating(pool: Pool) -> tuple[str, str]:
    """The teams and the roles, each as JSON, or empty if there are none."""
    teams, roles = (json.dumps(part) if part else "" for part in (pool.teams, pool.roles))
    return teams, roles


def read_seating(teams: str, roles: str, players: int) -> tuple[Teams, tuple[str, ...]]:
    """The inverse of `write_seating`, checked for a match of so many players."""
    try:
        return checked_seating(
            _TEAMS.validate_json(teams or "[]"), _ROLES.validate_json(roles or "[]"), players
        )
    except ValidationError:
        raise InputError(
            'teams should be written as [[0, 2], [1, 3]], and roles as ["predator", "prey"]'
        ) from None


def checked_seating(
    teams: Sequence[Sequence[int]], roles: Sequence[str], players: int
) -> tuple[Teams, tuple[str, ...]]:
    """Teams and roles as a pool holds them. Raises `InputError` unless they fit the seats."""
    in_order = checked_teams(teams, players) if teams else ()
    if roles and len(roles) != players:
        raise InputError(f"roles: should have {players} values")
    for role in roles:
        check_name(role, "a role's name")
        if not role.isprintable():
            raise InputError("a role's name holds a control character")
    return in_order, tuple(roles)
