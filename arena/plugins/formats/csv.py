"""CSV: one row a game, as a spreadsheet keeps results."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import Any, Literal, TextIO

from arena.core.errors import InputError, suggest
from arena.core.match import Forfeit, Pool
from arena.core.spreadsheet import write_csv
from arena.core.teams import Teams
from arena.records import cells
from arena.records.format import BadRecord, Item, LoggedMatch, Record, RecordFormat, Skipped
from arena.records.seating import read_seating, write_seating
from arena.records.sheets import Sheet, heading, open_sheet

_ROLES = ("player", "team", "agent", "engine", "name", "model", "bot", "p")
_SIDES = (("white", "black"), ("home", "away"), ("home team", "away team"), ("first", "second"))
_POINTS = ("score", "points", "goals")

WINNER_AND_LOSER = ("winner", "loser")
PLAYERS = (
    *((f"{role}{one}", f"{role}{two}") for role in _ROLES for one, two in ("12", "ab")),
    *_SIDES,
    ("player", "opponent"),
)
SCORES = tuple(
    (pattern.format(word, one), pattern.format(word, two))
    for word in _POINTS
    for one, two in dict.fromkeys((("1", "2"), ("a", "b"), *PLAYERS, WINNER_AND_LOSER))
    for pattern in ("{0}{1}", "{1}{0}")
)
RESULTS = (("result", "result1", "outcome"), ("winner",), ("score",))
DATES = (("date",), ("played at", "datetime", "timestamp", "game date", "match date"))
LABELS = (
    *(f"{kind} {word}" for kind in ("game", "match", "battle") for word in ("id", "no", "number")),
    *("id", "uuid", "round"),
)
"""Columns that tell a game from another of the same day, players and result."""
OWN_COLUMNS = ("arena_id", "game", "rules_version", "clock", "scoring", "termination", "at_fault")
"""What an export adds, so that importing it gives back the same matches in the same pools."""
SEATING_COLUMNS = ("teams", "roles")
"""These follow, but not in a file from Arena 0.1.0."""

WIN, DRAW, LOSS = (1.0, -1.0), (0.0, 0.0), (-1.0, 1.0)
VERDICTS = {
    **dict.fromkeys(("1", "1-0", "w", "win", "won"), WIN),
    **dict.fromkeys(("0", "0-1", "l", "loss", "lost", "lose"), LOSS),
    **dict.fromkeys(("1/2", "1/2-1/2", "=", "d", "t", "draw", "drawn", "tie", "tied"), DRAW),
    # As arenas of language models write a tie between two bad answers.
    **dict.fromkeys(("tie(bothbad)", "bothbad", "both_bad"), DRAW),
}
SHARES = {1.0: WIN, 0.5: DRAW, 0.0: LOSS}

_SCORELINE = re.compile(r"([0-9.,½]+)[-:]([0-9.,½]+)")
_DASHES = str.maketrans({"\u2013": "-", "\u2014": "-", "\u2212": "-", " ": None})


@dataclass(frozen=True)
class Csv(RecordFormat):
    """Two or more names, then their scores or one result. Options name unusual columns."""

    player1: str | None = None
    player2: str | None = None
    score1: str | None = None
    score2: str | None = None
    result: str | None = None
    date: str | None = None
    dates: cells.DateOrder | Literal["ignore"] | None = None
    decimal: cells.Decimal | None = None

    suffixes = (".csv", ".tsv")

    def __post_init__(self) -> None:
        for kind, pair in ("player", self.players), ("score", self.scores):
            if len(pair) == 1:
                raise InputError(f"csv: name both {kind}1 and {kind}2, or neither")

    @property
    def players(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.player1, self.player2)))

    @property
    def scores(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.score1, self.score2)))

    def read(self, path: Path, game: str | None) -> Iterator[Item]:
        pairs = [self.players] if self.players else [*PLAYERS, WINNER_AND_LOSER, OWN_COLUMNS]
        first, second = pairs[0]
        sheet = open_sheet(
            path,
            lambda headings: bool(_present(pairs, headings)),
            f'columns such as "{first}" and "{second}". Name others with '
            "--format 'csv(player1=..., player2=...)'.",
        )
        table = _Table(sheet, self)
        for line, row in sheet.rows():
            try:
                yield table.read(line, row)
            except InputError as error:
                yield BadRecord(line, str(error))

    def write(self, out: TextIO, matches: Iterable[LoggedMatch], seats: int) -> None:
        numbered = [f"{kind}{seat + 1}" for kind in ("player", "score") for seat in range(seats)]
        rows = (_write_row(logged, seats) for logged in matches)
        write_csv(out, ["date", *numbered, *OWN_COLUMNS, *SEATING_COLUMNS], rows)


class _Table:
    """Which column of one file holds what."""

    def __init__(self, sheet: Sheet, options: Csv) -> None:
        self.sheet, self.options = sheet, options
        self.headings = set(map(heading, sheet.header))
        self.spellings: dict[str, str] = {}
        self.own = self.places(OWN_COLUMNS) if _present([OWN_COLUMNS], self.headings) else []
        self.seating = [sheet.column([title]) for title in SEATING_COLUMNS] if self.own else []
        self.players = self.places(options.players) or self.by_seat(PLAYERS, "player")
        self.winner_first = not self.players
        self.players = self.players or self.places(WINNER_AND_LOSER)
        self.scores = self.places(options.scores)
        if not (self.scores or options.result):
            self.scores = self.by_seat(SCORES, "score")
        unwanted = self.winner_first or options.scores
        self.result = self.single(options.result, () if unwanted else RESULTS)
        self.date = None if options.dates == "ignore" else self.single(options.date, DATES)
        titles = list(map(heading, sheet.header))
        self.labels = [titles.index(title) for title in map(heading, LABELS) if title in titles]
        sufficient = self.winner_first or (self.result is not None and len(self.players) == 2)
        if len(self.scores) != len(self.players) and (self.scores or not sufficient):
            raise self.error(
                'it needs a score for each player, as in "score1" and "score2", or a "result". '
                "Name others with --format 'csv(score1=..., score2=...)' or 'csv(result=...)'."
            )

    def places(self, titles: Iterable[str]) -> list[int]:
        places = []
        for title in titles:
            if (place := self.sheet.column([title])) is None:
                raise self.error(
                    f'there is no column "{title}". {suggest(title, self.sheet.header)}'
                )
            places.append(place)
        return places

    def single(self, named: str | None, usual: Iterable[Collection[str]]) -> int | None:
        if named:
            return self.places([named])[0]
        return next((p for titles in usual if (p := self.sheet.column(titles)) is not None), None)

    def by_seat(self, usual: Iterable[Sequence[str]], kind: str) -> list[int]:
        """The one usual pair of columns that the file has, and any that carry on its numbers."""
        found = [self.places(pair) for pair in _present(usual, self.headings)]
        if len(found) > 1:
            one, other = ("/".join(self.sheet.header[p] for p in pair) for pair in found[:2])
            raise self.error(
                f"the {kind}s may be {one} or {other}. "
                f"Say which, with --format 'csv({kind}1=..., {kind}2=...)'."
            )
        first = heading(self.sheet.header[found[0][0]]) if found else f"{kind}1"
        if "1" not in first:
            return found[0]
        numbered = (first.replace("1", str(seat)) for seat in count(1))
        return self.places(takewhile(self.headings.__contains__, numbered))

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.sheet.path}:{self.sheet.header_line}: {problem}")

    @cached_property
    def date_order(self) -> cells.DateOrder | None:
        assert self.date is not None and self.options.dates != "ignore"
        column = self.date
        return self.options.dates or cells.infer_order(row[column] for _, row in self.sheet.rows())

    def read(self, line: int, row: list[str]) -> Record | Skipped:
        if len(row) > len(self.sheet.header):
            raise InputError(
                "this row has more cells than the header. "
                f'Put quotes around a value that holds "{self.sheet.separator}".'
            )
        names = [row[place] for place in self.players]
        scores = [row[place] for place in self.scores]
        fewest = 1 if self.own and scores else 2
        while len(names) > fewest and not (names[-1] or scores[-1]):
            del names[-1], scores[-1]  # A smaller table than the file's largest.
        result = "" if self.result is None else row[self.result]
        if result == "*":
            return Skipped()
        played_at = None
        if self.date is not None and (date := row[self.date]):
            played_at = cells.read_date(date, self.date_order if cells.needs_order(date) else None)
        returns = self.returns(names, scores, result)
        if self.own:
            own = [row[place] for place in self.own]
            teams, roles = ("" if place is None else row[place] for place in self.seating)
            known = _read_own(read_seating(teams, roles, len(names)), *own)
            return Record(line, tuple(names), returns, played_at, **known)
        record = Record(line, tuple(map(self.spell, names)), returns, played_at)
        # When they save a number, spreadsheets drop leading zeros and pandas may add ".0".
        labels = [
            row[place].removesuffix(".0").lstrip("0") or "0" for place in self.labels if row[place]
        ]
        if not labels:
            return record
        return Record(line, record.names, returns, played_at, " ".join(labels), former=record)

    def spell(self, name: str) -> str:
        """A name as the file first spells it: people vary the case and the spaces."""
        name = " ".join(name.split())
        return self.spellings.setdefault(name.casefold(), name)

    def returns(self, names: list[str], scores: list[str], result: str) -> tuple[float, ...]:
        said = WIN if self.winner_first else self.verdict(result, names)
        if not any(scores):
            if said is not None:
                return said
            if result and self._is_by_winner():
                raise InputError(f'the winner "{result}" is not {" or ".join(names)}, nor "draw"')
            found = f'"{result}" is not a result' if result else "the result is missing"
            raise InputError(f"{found}. Write 1-0, 0-1 or 1/2-1/2, or * for an unfinished game.")
        if not all(scores):
            raise InputError("a score is missing")
        returns = tuple(map(self.number, scores))
        if said is not None and _sign(said) != _sign(returns):
            raise InputError(
                f"the scores, {' and '.join(scores)}, disagree with the result. Say which counts, "
                "with --format 'csv(score1=..., score2=...)' or 'csv(result=...)'."
            )
        return returns

    def _is_by_winner(self) -> bool:
        return self.result is not None and heading(self.sheet.header[self.result]) == "winner"

    def verdict(self, text: str, names: Sequence[str]) -> tuple[float, ...] | None:
        """The returns that a result stands for, or None if it cannot be read."""
        if self.result is None or not text or len(names) != 2:
            return None
        word = text.casefold().translate(_DASHES)
        titles = [self.sheet.header[place] for place in self.players[:2]]
        # A winner is named, or its column is. Under "winner", a name such as Won comes first,
        # and a 1 or a 0 could mean anything.
        by_winner = self._is_by_winner()
        if word in VERDICTS and not by_winner:
            return VERDICTS[word]
        for pair in names, titles:
            for name, returns in zip(pair, (WIN, LOSS), strict=True):
                if name.casefold().translate(_DASHES) == word:
                    return returns
        if by_winner:
            return None if word.isdigit() else VERDICTS.get(word)
        try:
            if not (scoreline := _SCORELINE.fullmatch(word)):
                return SHARES.get(self.number(word))
            one, other = map(self.number, scoreline.groups())
        except InputError:
            return None
        return SHARES.get(one, (one, other)) if one + other == 1 else (one, other)

    def number(self, text: str) -> float:
        return cells.read_number(text, self.sheet.separator, self.options.decimal)


def _present(groups: Iterable[Sequence[str]], headings: Collection[str]) -> list[Sequence[str]]:
    return [group for group in groups if all(heading(title) in headings for title in group)]


def _sign(returns: Sequence[float]) -> int:
    return (returns[0] > returns[1]) - (returns[0] < returns[1])


def _write_row(logged: LoggedMatch, seats: int) -> list[Any]:
    match, pool = logged.match, logged.match.pool
    empty = [None] * (seats - len(match.entrants))
    date = None if match.played_at is None else cells.write_date(match.played_at)
    return [
        date and date.replace(tzinfo=None).isoformat(" ", "seconds"),
        *logged.labels,
        *empty,
        *match.returns,
        *empty,
        f"#{match.id}",  # A spreadsheet would read some bare ids as numbers.
        *(pool.game, pool.rules_version, pool.clock, pool.scoring),
        match.termination,
        " ".join(f"player{seat + 1}" for seat in match.at_fault),
        *write_seating(pool),
    ]


def _read_own(
    seating: tuple[Teams, tuple[str, ...]],
    id: str,
    game: str,
    rules_version: str,
    clock: str,
    scoring: str,
    ending: str,
    at_fault: str,
) -> dict[str, Any]:
    if not re.fullmatch(r"(player[0-9]{1,3} ?)*", at_fault):
        raise InputError(f'at_fault should list columns such as player1, not "{at_fault}"')
    seats = [int(number) - 1 for number in re.findall("[0-9]+", at_fault)]
    by: Any = "score" if scoring == "score" else "outcome"
    return {
        "id": id.removeprefix("#") or None,
        "pool": Pool(game, rules_version, clock, by, *seating) if game else None,
        "termination": ending or "normal",
        "forfeits": tuple(Forfeit(seat, ending, "forfeited") for seat in seats),
    }
