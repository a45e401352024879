"""Drawing a card game as labelled rows of cards, in text or SVG."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from arena.plugins.games.render import svg

SUITS = {"s": "\N{BLACK SPADE SUIT}", "h": "\N{BLACK HEART SUIT}", "": ""}
MARGIN, PADDING, GAP = 12, 10, 6
CARD_ASPECT = 1.4
LINE_HEIGHT = 18


class Card(NamedTuple):
    rank: str = ""
    suit: str = ""
    look: Literal["plain", "marked", "hidden", "empty"] = "plain"


class Row(NamedTuple):
    label: str
    cards: Sequence[Card]
    notes: Sequence[str] = ()
    to_act: bool = False
    seat: int | None = None


def table_text(rows: Sequence[Row]) -> str:
    """A line for each row. A marked card is in brackets, and `>` points at whoever is to act."""
    cards = [" ".join(map(_card_text, row.cards)) for row in rows]
    width = max(map(len, cards))
    return "\n".join(
        f"{'>' if row.to_act else ' '} {row.label:<8}  {shown:<{width}}  "
        f"{', '.join(filter(None, row.notes))}".rstrip()
        for row, shown in zip(rows, cards, strict=True)
    )


def table_svg(rows: Sequence[Row]) -> str:
    """A felt table whose size depends only on how many rows and cards there are."""
    columns = max(len(row.cards) for row in rows)
    card_width, label_width = (64, 280) if columns == 1 else (40, 130)
    row_width = label_width + columns * (card_width + GAP) - GAP + PADDING
    row_height = card_width * CARD_ASPECT + 2 * PADDING
    shapes = []
    for number, row in enumerate(rows):
        top = MARGIN + number * (row_height + GAP)
        edge = svg.AMBER if row.to_act else "none"
        shapes.append(_box(MARGIN, top, row_width, row_height, "#00000030", edge))
        if row.seat is not None:
            shapes.append(svg.seat_mark(MARGIN + 16, top + 16, row.seat))
        shapes += _caption(row, MARGIN + label_width / 2, top + row_height / 2)
        for column, card in enumerate(row.cards):
            left = MARGIN + label_width + column * (card_width + GAP)
            shapes += _card_shapes(card, left, top + PADDING, card_width)
    height = len(rows) * (row_height + GAP) - GAP
    return svg.document(row_width + 2 * MARGIN, height + 2 * MARGIN, svg.FELT, shapes)


def _card_text(card: Card) -> str:
    name = card.rank + card.suit
    looks = {"plain": name, "marked": f"[{name}]", "hidden": "?", "empty": "." * len(name or ".")}
    return looks[card.look]


def _caption(row: Row, x: float, middle: float) -> Iterator[str]:
    notes = [note for note in row.notes if note]
    y = middle - len(notes) * LINE_HEIGHT / 2
    yield svg.label(x, y, row.label, 17, svg.AMBER if row.to_act else svg.PAPER)
    for line, note in enumerate(notes, start=1):
        yield svg.label(x, y + line * LINE_HEIGHT + 1, note, fill=svg.PAPER)


def _card_shapes(card: Card, left: float, top: float, width: float) -> Iterator[str]:
    height = width * CARD_ASPECT
    if card.look == "empty":
        yield _box(left, top, width, height, "none", "#ffffff28")
        return
    yield _box(left, top, width, height, svg.AMBER if card.look == "marked" else svg.PAPER)
    if card.look == "hidden":
        yield _box(left + GAP, top + GAP, width - 2 * GAP, height - 2 * GAP, svg.BLUE)
    else:
        name, ink = card.rank + SUITS[card.suit], svg.HIGHLIGHT if card.suit == "h" else svg.INK
        yield svg.label(left + width / 2, top + height / 2, name, 0.48 * width, ink)


def _box(x: float, y: float, width: float, height: float, fill: str, edge: str = "none") -> str:
    return svg.shape("rect", x=x, y=y, width=width, height=height, rx=6, fill=fill, stroke=edge)
