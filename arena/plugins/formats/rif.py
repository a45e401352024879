"""RenjuNet's `.rif` database, which is XML: players, rules, tournaments and games."""

import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from xml.sax import ContentHandler, SAXParseException

from defusedxml import DefusedXmlException
from defusedxml.expatreader import create_parser

from arena.core.errors import InputError
from arena.core.text import decode_escaped
from arena.plugins.formats.five_in_a_row import (
    ADJUDICATED,
    BLACK_WINS,
    DRAW,
    WHITE_WINS,
    Replayed,
    replay_stones,
)
from arena.plugins.games.five_in_a_row.game import BoardGame
from arena.records.cells import read_date
from arena.records.format import BadRecord, Item, Record, RecordFormat, Skipped
from arena.records.games import find_game
from arena.records.streaming import read_pieces

GAMES = {"1": "renju", "2": "gomoku(exact=true)"}
"""By a rule's category."""
RESULTS = {"1": BLACK_WINS, "1.0": BLACK_WINS, "0.5": DRAW, "0": WHITE_WINS, "0.0": WHITE_WINS}


@dataclass(frozen=True, slots=True)
class _Element:
    tag: str
    line: int
    attributes: Mapping[str, str]
    moves: list[str] = field(default_factory=list)
    """The text of a game's `<move>`, in pieces."""

    def __getitem__(self, key: str) -> str:
        return self.attributes.get(key, "").strip()


class Rif(RecordFormat):
    """A game's stated result counts. Its moves are kept unless the rules contradict them."""

    suffixes = (".rif",)

    def read(self, path: Path, game: str | None) -> Iterator[Item]:
        # Nothing says that the players come before the games, so they are read first.
        index = _Index(_elements(path))
        # Release 0.1.0 read U+FFFD for each letter of a name that was not UTF-8.
        former = _Index(_elements(path, errors="replace"))
        for element in _elements(path):
            if element.tag == "game":
                try:
                    item = _read_game(element, index, game)
                    if isinstance(item, Record) and item.names != former.players(element):
                        item = replace(item, former=replace(item, names=former.players(element)))
                    yield item
                except InputError as error:
                    yield BadRecord(element.line, str(error))


class _Index:
    """What games refer to by id."""

    def __init__(self, elements: Iterator[_Element]) -> None:
        self.names: dict[str, str] = {}
        self.games: dict[str, str | None] = {}
        self.dates: dict[str, float] = {}
        for element in elements:
            if element.tag == "player":
                name = f"{element['name']} {element['surname']}".strip()
                self.names[element["id"]] = unicodedata.normalize("NFC", name)
            elif element.tag == "rule":
                self.games[element["id"]] = GAMES.get(element["category"])
            elif element.tag == "tournament":
                with suppress(InputError):
                    self.dates[element["id"]] = read_date(element["start"])
        # The first of two namesakes keeps the name, so a newer file renames nobody.
        taken = {""}
        for id in sorted(self.names, key=lambda id: (len(id), id)):
            if self.names[id] in taken:
                self.names[id] = f"{self.names[id]} ({id})".strip()
            taken.add(self.names[id])

    def players(self, game: _Element) -> tuple[str, ...]:
        """The names of Black and White."""
        for colour in ("black", "white"):
            if game[colour] not in self.names:
                raise InputError(f'{colour} is "{game[colour]}", and no <player> has that id')
        return self.names[game["black"]], self.names[game["white"]]


def _read_game(element: _Element, index: _Index, given: str | None) -> Record | Skipped:
    if not element["bresult"]:
        return Skipped()
    if (returns := RESULTS.get(element["bresult"].replace(",", "."))) is None:
        raise InputError(f'bresult should be 1, 0.5 or 0, not "{element["bresult"]}"')
    names = index.players(element)
    stated = index.games.get(element["rule"])
    if (game := given or stated) is None:
        raise InputError(f'rule "{element["rule"]}" is neither Renju nor Gomoku. Give --game.')
    rules, played = find_game(game), Replayed([], returns, "normal")
    if isinstance(rules, BoardGame):
        if stated and type(find_game(stated)) is not type(rules):
            return Skipped("of another game")
        with suppress(InputError):  # Among people, a foul that nobody claims stands.
            replayed = replay_stones(rules, "".join(element.moves).replace("%20", " ").split())
            if replayed.moves and replayed.returns in (None, returns):
                played = replayed
            elif replayed.moves:
                played = Replayed([], returns, ADJUDICATED)
    return Record(
        element.line,
        names,
        returns,
        index.dates.get(element["tournament"]),
        label=element["id"],
        game=game,
        moves=played.moves or None,
        termination=played.termination,
        forfeits=played.forfeits,
    )


class _Collector(ContentHandler):
    def __init__(self, parser: Any) -> None:
        super().__init__()
        self.parser = parser
        self.finished: list[_Element] = []
        self.game: _Element | None = None
        self.in_move = False

    def startElement(self, name: str, attrs: Any) -> None:  # noqa: N802
        self.in_move = name == "move"
        if name == "game":
            self.game = _Element(name, self.parser.getLineNumber(), dict(attrs))
        elif name in ("player", "rule", "tournament"):
            self.finished.append(_Element(name, self.parser.getLineNumber(), dict(attrs)))

    def characters(self, content: str) -> None:
        if self.in_move and self.game:
            self.game.moves.append(content)

    def endElement(self, name: str) -> None:  # noqa: N802
        self.in_move = False
        if name == "game" and self.game:
            self.finished.append(self.game)
            self.game = None


def _elements(path: Path, errors: str = "surrogateescape") -> Iterator[_Element]:
    parser = create_parser()
    collector = _Collector(parser)
    parser.setContentHandler(collector)
    try:
        # Real files have stray bytes in their comments on games.
        for piece in read_pieces(path, errors):
            parser.feed(decode_escaped(piece))
            yield from collector.finished
            collector.finished.clear()
        parser.close()
    except SAXParseException as error:
        where = f"{path}:{error.getLineNumber()}"
        raise InputError(f"{where}: this is not well-formed XML: {error.getMessage()}") from error
    except DefusedXmlException as error:
        raise InputError(
            f"{path}:{parser.getLineNumber()}: XML entities are not expanded. "
            "Remove the <!DOCTYPE> and write out what they stand for."
        ) from error
    yield from collector.finished
