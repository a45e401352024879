"""What the pages and the API both take from a request."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Path, Query, Request

from arena.store.db.read_only import ReadOnlyDatabase
from arena.web.listings import MatchFilter
from arena.web.scoreboards import Order, Sort

LARGEST_ID = 2**31 - 1
LARGEST_NUMBER = 2**63 - 1
LARGEST_PAGE = 500


@dataclass(frozen=True)
class SiteConfig:
    # Each route opens its own reading. One held by a dependency would wait for a second thread.
    database: ReadOnlyDatabase
    logs: bool


async def _settings(request: Request) -> SiteConfig:
    settings: SiteConfig = request.app.state.settings
    return settings


Site = Annotated[SiteConfig, Depends(_settings)]
Id = Annotated[int, Path(ge=0, le=LARGEST_ID)]
Offset = Annotated[int, Query(ge=0, le=LARGEST_ID, description="How many to skip.")]
Limit = Annotated[int, Query(ge=1, le=LARGEST_PAGE, description="At most this many.")]
AllVersions = Annotated[bool, Query(description="Earlier versions of each name too.")]
Role = Annotated[str | None, Query(description="Only this role, in a game that has roles.")]
_AgentId = Annotated[int | None, Query(ge=0, le=LARGEST_ID, description="An agent's id.")]


async def _order(
    sort: Sort = "rank",
    reverse: Annotated[bool, Query(description="The worst, or the fewest, first.")] = False,
    all_versions: AllVersions = False,
    role: Role = None,
) -> Order:
    return Order(sort, reverse, all_versions, role)


async def _match_filter(
    agent: _AgentId = None,
    opponent: _AgentId = None,
    faults: Annotated[bool, Query(description="Only the matches that `agent` forfeited.")] = False,
    before: Annotated[
        int | None, Query(ge=0, le=LARGEST_NUMBER, description="The last page's `next`.")
    ] = None,
    role: Annotated[str | None, Query(description="The role that `agent` played.")] = None,
) -> MatchFilter:
    return MatchFilter(agent, opponent, faults, before, role)


Ordered = Annotated[Order, Depends(_order)]
Filtered = Annotated[MatchFilter, Depends(_match_filter)]
