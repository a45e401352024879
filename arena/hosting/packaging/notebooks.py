"""A Jupyter notebook as the Python files that it stands for."""

import ast
import json
import re
import warnings
from pathlib import Path

from arena.core.errors import InputError

MAX_NOTEBOOK_MB = 64

_WRITES_FILE = re.compile(r"\s*%%(?:writefile|file)\s+(-a\s+)?(?:\S*/)?([\w-]{1,100}\.py)\s*?\n")
_CELL_MAGIC = re.compile(r"\s*%%(\w+).*\n?")
_RUNS_PYTHON = ("capture", "prun", "time")
_LINE_MAGIC = re.compile(
    r"^([ \t]*)(?:(?:\w+ *= *)?[%!]|\?|[\w.]+\?+$|pip install ).*", re.MULTILINE
)


def read_notebook(path: Path, shown: str) -> tuple[str, dict[str, str]]:
    """A notebook's code cells as one source, and by name each that `%%writefile` would write."""
    script, written = [], dict[str, str]()
    for cell in _code_cells(path, shown):
        if found := _WRITES_FILE.match(cell):
            earlier = written.get(found[2], "") if found[1] else ""
            written[found[2]] = f"{earlier}{cell[found.end() :]}\n"
        elif not (found := _CELL_MAGIC.match(cell)):
            script.append(_without_magics(cell))
        elif found[1] in _RUNS_PYTHON:
            script.append(_without_magics(cell[found.end() :]))
    return "\n".join(f"{code.rstrip()}\n" for code in script if code.strip()), written


def _code_cells(path: Path, shown: str) -> list[str]:
    if path.stat().st_size > MAX_NOTEBOOK_MB * 2**20:
        raise InputError(f"{shown} is over {MAX_NOTEBOOK_MB} MB. Clear its outputs, and save it.")
    try:
        cells = json.loads(path.read_bytes())["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        raise InputError(
            f"{shown} is not an agent, as it cannot be read as a notebook. Save it from Jupyter."
        ) from error


def _without_magics(cell: str) -> str:
    """A cell without IPython's own commands. In valid Python, a line may start with `%` too."""
    plain = _LINE_MAGIC.sub(r"\1pass", cell)
    if plain == cell or len(cell) > 2**20:
        return plain
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(cell)
    except (MemoryError, RecursionError, SyntaxError, ValueError):
        return plain
    return cell
