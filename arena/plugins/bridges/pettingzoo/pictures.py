"""An environment's rendered frames, and plain text, as SVG documents."""

import base64
import io
from html import escape
from typing import Any

import numpy as np

from arena.core.extras import import_extra

MAX_LINES = 60

_SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}">'
_LEAST_SIDE = 400
_CHARACTER_WIDTH, _LINE_HEIGHT, _MARGIN = 8.5, 18, 12


def frame_svg(frame: Any) -> str:
    """An RGB frame of shape (height, width, 3), embedded as a PNG. A small one is enlarged."""
    pygame = import_extra("pygame", "pettingzoo")
    pixels, png = np.asarray(frame, np.uint8)[..., :3], io.BytesIO()
    pygame.image.save(pygame.surfarray.make_surface(pixels.swapaxes(0, 1)), png, "frame.png")
    scale = max(1, _LEAST_SIDE // max(pixels.shape[:2]))
    height, width = (side * scale for side in pixels.shape[:2])
    style = ' style="image-rendering:pixelated"' if scale > 1 else ""
    return (
        f'{_SVG.format(width, height)}<image width="{width}" height="{height}"{style} '
        f'href="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"/></svg>'
    )


def text_svg(text: str) -> str:
    lines = ["".join(filter(str.isprintable, line)) for line in text.splitlines()[:MAX_LINES]]
    width = max(_LEAST_SIDE, int(max(map(len, lines), default=0) * _CHARACTER_WIDTH) + 2 * _MARGIN)
    rows = "".join(
        f'<text x="{_MARGIN}" y="{_MARGIN + row * _LINE_HEIGHT}" xml:space="preserve">'
        f"{escape(line)}</text>"
        for row, line in enumerate(lines, 1)
    )
    return (
        f"{_SVG.format(width, len(lines) * _LINE_HEIGHT + 3 * _MARGIN)}"
        '<rect width="100%" height="100%" fill="white"/>'
        f'<g font-family="monospace" font-size="14">{rows}</g></svg>'
    )
