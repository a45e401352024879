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
FELT = "#27493f"
BLUE = "#1f5fbf"
AMBER = "#f5b02e"
HIGHLIGHT = "#d6336c"


def document(width: float, height: float, background: str, shapes: Iterable[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:g} {height:g}" '
        'font-family="system-ui, sans-serif" text-anchor="middle">'
        f"{shape('rect', width=width, height=height, rx=10, fill=background)}"
        f"{''.join(shapes)}</svg>"
    )


def shape(tag: str, **attributes: float | str) -> str:
    """An empty element. Underscores in attribute names stand for hyphens."""
    return f"<{tag}{_attributes(attributes)}/>"


def label(x: float, y: float, text: object, size: float = 13, fill: str = FAINT) -> str:
    """Text centred on a point."""
    attributes = _attributes({"x": x, "y": y + 0.35 * size, "font_size": size, "fill": fill})
    return f"<text{attributes}>{escape(str(text))}</text>"


def _attributes(attributes: dict[str, float | str]) -> str:
    return "".join(f' {key.replace("_", "-")}="{_value(raw)}"' for key, raw in attributes.items())


def _value(value: float | str) -> str:
    return escape(value) if isinstance(value, str) else f"{value:g}"
