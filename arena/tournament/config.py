"""The tournament file: its keys, their defaults, and the messages for getting one wrong."""

import reprlib
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, field_validator

from arena.core.errors import InputError, located, suggest
from arena.core.text import read_text
from arena.hosting.host import Isolation
from arena.tournament.adjudication_keys import AdjudicationKeys, DrawKeys, ResignKeys
from arena.tournament.contest_keys import ContestKeys
from arena.tournament.limit_keys import Keys, LimitKeys, Seconds, merge_limits

MAX_GAMES = 10**9
MAX_CONCURRENCY = 4096

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxlong = 110

Name = Annotated[str, Field(min_length=1, max_length=500)]


class OpeningKeys(Keys):
    random_plies: Annotated[int, Field(ge=0, le=10_000)] = 0
    file: str | None = None
    order: Literal["sequential", "random"] | None = None
    plies: Annotated[int, Field(ge=0, le=10_000)] | None = None
    """How much of each line of the file to play. None is all of it."""
    shared: bool | None = None
    """None leaves it to the schedule."""


Command = Annotated[list[str], Field(min_length=1)]


class LanguageKeys(Keys):
    build: Command | None = None
    run: Command
    protocol: str | None = None


class MarkKeys(Keys):
    against: Name | None = None
    score: Annotated[float, Field(allow_inf_nan=False)] | None = None
    rank: Annotated[int, Field(ge=1)] | None = None
    points: Annotated[float, Field(allow_inf_nan=False)]


class AgentKeys(Keys):
    use: str
    name: Name | None = None
    python: str | None = None
    baseline: bool = False
    roles: Annotated[list[str], Field(min_length=1)] | None = None
    limits: LimitKeys | None = None
    build: Command | None = None
    run: Command | None = None
    protocol: str | None = None
    student: Name | None = None


class TournamentKeys(Keys):
    name: Name | None = None
    game: str
    agents: list[AgentKeys]
    schedule: str = "round_robin"
    games: Annotated[int, Field(ge=1, le=MAX_GAMES)] = 20
    seed: Annotated[int, Field(ge=0, lt=2**256)] | None = None
    openings: OpeningKeys = OpeningKeys()
    isolation: Isolation = "process"
    limits: LimitKeys = LimitKeys()
    adjudication: AdjudicationKeys = AdjudicationKeys()
    roster: str | None = None
    submissions: str | None = None
    late: Literal["accept", "refuse"] = "accept"
    build: Command | None = None
    run: Command | None = None
    protocol: str | None = None
    languages: list[LanguageKeys] = Field(default_factory=list)
    build_seconds: Seconds = 120.0
    forbid_imports: list[str] = Field(default_factory=list)
    marks: list[MarkKeys] = Field(default_factory=list)
    mixed_teams: bool | None = None
    """None is false, except in a tournament that Arena 0.1.0 began."""
    contest: ContestKeys | None = None
    concurrency: Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)] | None = None
    """Matches with a language model that are played at once. None is one a worker."""
    max_cost: Annotated[float, Field(ge=0)] | None = None

    @field_validator("agents", mode="before")
    @classmethod
    def _a_spec_alone_is_an_agent(cls, value: Any) -> Any:
        if not isinstance(value, list | tuple):
            return value
        return [{"use": str(item)} if isinstance(item, str | Path) else item for item in value]

    @field_validator("openings", mode="before")
    @classmethod
    def _a_path_alone_is_a_file(cls, value: Any) -> Any:
        return _openings_table(value)


_TABLES: dict[object, type[Keys]] = {
    "limits": LimitKeys,
    "adjudication": AdjudicationKeys,
    "resign": ResignKeys,
    "draw": DrawKeys,
    "openings": OpeningKeys,
    "agents": AgentKeys,
    "languages": LanguageKeys,
    "marks": MarkKeys,
    "contest": ContestKeys,
}


@dataclass(frozen=True)
class Config:
    """A tournament's keys, and where they came from."""

    keys: TournamentKeys
    file: Path | None = None
    game_folder: Path = Path()
    """What the game's path is relative to: the file, unless a flag has replaced that key."""

    @property
    def folder(self) -> Path:
        """What its paths are relative to."""
        return self.file.parent if self.file else Path()

    def where(self, key: str) -> str:
        return f"{self.file}: {key}" if self.file else key


def load_config(
    source: str | Path | Mapping[str, Any], overrides: Mapping[str, Any] | None = None
) -> Config:
    """Read a tournament file, or a mapping with the same keys. `overrides` replace its keys."""
    if isinstance(source, Mapping):
        return Config(_validate(_merge(source, overrides or {})))
    file = Path(source)
    text = read_text(file)
    with located(file):
        try:
            table = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid TOML: {error}") from error
        keys = _validate(_merge({"name": file.stem, **table}, overrides or {}))
    return Config(keys, file, Path() if "game" in (overrides or {}) else file.parent)


def _merge(table: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = {**table, **overrides}
    if isinstance(table.get("limits"), dict) and "limits" in overrides:
        merged["limits"] = merge_limits(table["limits"], overrides["limits"])
    if isinstance(table.get("adjudication"), dict) and "adjudication" in overrides:
        merged["adjudication"] = table["adjudication"] | overrides["adjudication"]
    own, given = _openings_table(table.get("openings")), overrides.get("openings")
    if isinstance(own, dict) and isinstance(given, dict):
        # A flag for a file or for random plies replaces both of those keys, and no other.
        sources = {"file", "random_plies"}
        replaced = sources if sources & given.keys() else set()
        merged["openings"] = {key: own[key] for key in own if key not in replaced} | given
    return merged


def _openings_table(value: Any) -> Any:
    return {"file": str(value)} if isinstance(value, str | Path) else value


def _validate(table: Mapping[str, Any]) -> TournamentKeys:
    if "submissions" in table:
        table = {"agents": [], **table}
    if "contest" in table:
        table = {"agents": [], "isolation": "sandbox", **table}
    try:
        return TournamentKeys.model_validate(table)
    except ValidationError as failure:
        # A misspelt key is also a missing one, and the misspelling is the thing to report.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        path = error["loc"]
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:]
        raise InputError(f"{key}: {_describe(error)}") from failure


def _describe(error: Mapping[str, Any]) -> str:
    path = error["loc"]
    if error["type"] == "missing":
        return "this key is missing; add it"
    if error["type"] == "extra_forbidden":
        if len(path) > 1 and path[-1] in TournamentKeys.model_fields:
            return "this key belongs at the top of the file, above the first [section]"
        for section in ("limits", "adjudication", "contest"):
            if path[-1] in _TABLES[section].model_fields:
                return f"this key belongs under [{section}]"
        tables = [_TABLES[part] for part in path[:-1] if part in _TABLES]
        known = (tables[-1] if tables else TournamentKeys).model_fields
        return f"no such key. {suggest(str(path[-1]), known)}"
    problem = "should be a table of keys" if error["type"] == "model_type" else error["msg"]
    problem, given = problem.removeprefix("Input ").removeprefix("Value error, "), error["input"]
    huge = isinstance(given, int) and abs(given) > 10**100  # Python may refuse to print it.
    return f"{problem}, not {'a huge number' if huge else _brief.repr(given)}"
