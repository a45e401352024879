"""What the pages and the API both take from a request."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Path, Query, Request

from arena.store.read_only import ReadOnlyDatabase

LARGEST_ID = 2**31 - 1
LARGEST_PAGE = 500


@dataclass(frozen=True)
class Settings:
    # Each route opens its own reading. One held by a dependency would wait for a second thread.
    database: ReadOnlyDatabase
    logs: bool


async def _settings(request: Request) -> Settings:
    settings: Settings = request.app.state.settings
    return settings


Site = Annotated[Settings, Depends(_settings)]
Id = Annotated[int, Path(ge=0, le=LARGEST_ID)]
Offset = Annotated[int, Query(ge=0, le=LARGEST_ID, description="How many to skip.")]
Limit = Annotated[int, Query(ge=1, le=LARGEST_PAGE, description="At most this many.")]
AllVersions = Annotated[bool, Query(description="Earlier versions of each name too.")]
Reverse = Annotated[bool, Query(description="The worst, or the fewest, first.")]
AgentId = Annotated[int | None, Query(ge=0, le=LARGEST_ID, description="An agent's id.")]
Faults = Annotated[bool, Query(description="Only the matches that `agent` forfeited.")]
Before = Annotated[int | None, Query(ge=0, le=LARGEST_ID, description="The last page's `next`.")]
