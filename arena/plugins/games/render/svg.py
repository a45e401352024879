"""The shapes and colours from which the built-in games draw themselves.

A drawing brings its own background, so it reads the same on a light page and a dark one.
Players differ in shape or lightness, never in hue alone.
"""

from collections.abc import Iterable
from html import escape

PAPER = "#f7f3ea"
INK = "#22262e"
FAINT = "#6b6557"
WOOD = "#e2bd7f"
DARK_WOOD = "#8a5d2c"
SLATE = "#c3cad4"
FELT = "#27493f"
BLUE = "#1f5fbf"
AMBER = "#f5b02e"
HIGHLIGHT = "#d6336c"
SEATS = ("#1f5fcc", "#d9730d", "#7a3fb0", INK)
"""Each seat's colour, as in the lists and plots of the web pages."""


def document(width: float, height: float, background: str, shapes: Iterable[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:g} {height:g}" '
        'font-family="system-ui, sans-serif" text-anchor="middle">'
        f"{shape('rect', width=width, height=height, rx=10, fill=background)}"
        f"{''.join(shapes)}</svg>"
    )


def shape(tag: str, **attributes: float | str) -> str:
    """An empty element. Underscores in attribute names stand for hyphens, but for a last one."""
    return f"<{tag}{_attributes(attributes)}/>"


def label(x: float, y: float, text: object, size: float = 13, fill: str = FAINT) -> str:
    """Text centred on a point."""
    attributes = _attributes({"x": x, "y": y + 0.35 * size, "font_size": size, "fill": fill})
    return f"<text{attributes}>{escape(str(text))}</text>"


def seat_mark(x: float, y: float, seat: int, radius: float = 7) -> str:
    """The disc, square, triangle or diamond by which the web pages show a seat."""
    paint = {"fill": SEATS[seat], "stroke": PAPER}
    if seat == 0:
        return shape("circle", cx=x, cy=y, r=radius, **paint)
    corners = (
        ((-1, -1), (1, -1), (1, 1), (-1, 1)),
        ((0, -1), (1, 1), (-1, 1)),
        ((0, -1), (1, 0), (0, 1), (-1, 0)),
    )[seat - 1]
    points = " ".join(f"{x + right * radius:g},{y + down * radius:g}" for right, down in corners)
    return shape("polygon", points=points, **paint)


def last_move(x: float, y: float, radius: float) -> str:
    """A ring round the place of the last move."""
    paint = {"class_": "last-move", "fill": "none", "stroke": HIGHLIGHT}
    return shape("circle", cx=x, cy=y, r=radius, stroke_width=3.5, **paint)


def winning_line(start: tuple[float, float], end: tuple[float, float]) -> str:
    """A stroke through the pieces that won, with a pale edge to set it off from any of them."""
    path = {"d": "M{:g} {:g}L{:g} {:g}".format(*start, *end), "stroke_linecap": "round"}
    edge = shape("path", stroke=PAPER, stroke_width=8, **path)
    return edge + shape("path", class_="winning-line", stroke=HIGHLIGHT, stroke_width=5, **path)


def _attributes(attributes: dict[str, float | str]) -> str:
    return "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_value(raw)}"' for key, raw in attributes.items()
    )


def _value(value: float | str) -> str:
    return escape(value) if isinstance(value, str) else f"{value:g}"
