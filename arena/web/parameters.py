"""What the pages and the API both take from a request."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends, Path, Query, Request

from arena.store.db.read_only import ReadOnlyDatabase
from arena.store.log.browse import Outcome
from arena.web.listings import MatchFilter
from arena.web.profiles import OpponentOrder, OpponentSort
from arena.web.scoreboards import Order, Sort

LARGEST_ID = 2**31 - 1
LARGEST_NUMBER = 2**63 - 1
LARGEST_PAGE = 500

Fault = Literal["any", "crash", "illegal", "memory", "protocol", "resigned", "timeout"]


@dataclass(frozen=True)
class SiteConfig:
    # Each route opens its own reading. One held by a dependency would wait for a second thread.
    database: ReadOnlyDatabase
    logs: bool
    anonymous: bool
    """Whether to keep back what an exception says, and where the database is."""

    @property
    def database_name(self) -> str | None:
        return None if self.anonymous else self.database.name


async def _settings(request: Request) -> SiteConfig:
    settings: SiteConfig = request.app.state.settings
    return settings


Site = Annotated[SiteConfig, Depends(_settings)]
Id = Annotated[int, Path(ge=0, le=LARGEST_ID)]
Offset = Annotated[int, Query(ge=0, le=LARGEST_ID, description="How many to skip.")]
Limit = Annotated[int, Query(ge=1, le=LARGEST_PAGE, description="At most this many.")]
AllVersions = Annotated[bool, Query(description="Earlier versions of each name too.")]
Role = Annotated[str | None, Query(description="Only this role, in a game that has roles.")]
_Search = Annotated[str, Query(description="Only names that hold this text, in any case.")]
_Reverse = Annotated[bool, Query(description="The worst, or the fewest, first.")]
_AgentId = Annotated[int | None, Query(ge=0, le=LARGEST_ID, description="An agent's id.")]


async def _order(
    sort: Sort = "rank",
    reverse: _Reverse = False,
    all_versions: AllVersions = False,
    role: Role = None,
    search: _Search = "",
) -> Order:
    return Order(sort, reverse, all_versions, role, search)


async def _opponent_order(
    sort: OpponentSort = "rank", reverse: _Reverse = False, search: _Search = ""
) -> OpponentOrder:
    return OpponentOrder(sort, reverse, search)


async def _match_filter(
    agent: _AgentId = None,
    opponent: _AgentId = None,
    faults: Annotated[bool, Query(description="The same as `fault=any`.")] = False,
    before: Annotated[
        int | None, Query(ge=0, le=LARGEST_NUMBER, description="The last page's `next`.")
    ] = None,
    role: Annotated[str | None, Query(description="The role that `agent` played.")] = None,
    result: Annotated[
        Outcome | None, Query(description="`win`, `draw` or `loss`, for `agent` or `seat`.")
    ] = None,
    seat: Annotated[
        int | None, Query(ge=0, le=LARGEST_ID, description="The seat that `agent` held, from 0.")
    ] = None,
    fault: Annotated[
        Fault | None, Query(description="`any`, or a kind of forfeit: by `agent`, or by anyone.")
    ] = None,
) -> MatchFilter:
    kind = fault or ("any" if faults else None)
    return MatchFilter(agent, opponent, kind, before, role, result, seat)


Ordered = Annotated[Order, Depends(_order)]
OpponentsOrdered = Annotated[OpponentOrder, Depends(_opponent_order)]
Filtered = Annotated[MatchFilter, Depends(_match_filter)]
