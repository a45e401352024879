"""An entrant's own limits, as for time odds."""

import json
from dataclasses import replace
from hashlib import sha256

from arena.core.errors import located
from arena.hosting.packaging.copier import SCHEME
from arena.hosting.packaging.program import Program
from arena.tournament.limit_keys import LimitKeys


def with_own_limits(program: Program, own: LimitKeys | None, shared: LimitKeys) -> Program:
    """The program under its own limits, which are part of its version, and the shared rest."""
    if own is None or not own.model_fields_set:
        return program
    with located("limits"):
        limits = own.over(shared).resolve()
    # A clock counts by what it means, however it is spelt.
    keys = own.given() | ({"clock": limits.time_control} if own.clock else {})
    digest = sha256(json.dumps([program.version, keys], sort_keys=True).encode()).hexdigest()
    return replace(program, version=f"{SCHEME}:{digest}", content_version=None, limits=limits)
