import venv

import pytest

TYPED = """
import enum, typing as t
from importlib.util import find_spec
from pathlib import Path
import arena

Sizes = tuple[int, ...]

class Style(enum.Enum):
    BOLD = "bold"

class Other:
    def __init__(self, weight: str): ...

class Typed(arena.Agent):
    def __init__(
        self, weight: "float" = 0, sizes: Sizes = (), book: t.Optional[Path] = None,
        mode: t.Literal["a", "b"] = "a", style: Style = None,
    ):
        print(repr((bool(find_spec("pydantic")), weight, sizes, type(book).__name__, mode, style)))

    def act(self, turn):
        return turn.legal_actions[0]
"""


@pytest.fixture
def desk(desk):
    venv.create(desk.folder / "own", symlinks=True)
    desk.write("typed.py", TYPED)
    return desk


@pytest.mark.parametrize("python", [None, "own"])
def test_options_are_converted_whether_or_not_the_entrants_python_has_pydantic(desk, python):
    spec = 'typed.py(weight=1, sizes=[1, "2"], book=first.py, mode=b, style=bold)'
    program = desk.prepare(spec, python=python)
    converted = "1.0, (1, 2), 'PosixPath', 'b', <Style.BOLD: 'bold'>"
    assert desk.play(program, "first.py").logs[0] == f"({not python}, {converted})\n"
    assert program.version == desk.prepare(spec).version


def test_a_wrong_value_is_refused_without_pydantic_too(desk):
    (forfeit,) = desk.play(desk.prepare("typed.py(mode=c)", python="own"), "first.py").forfeits
    assert "typed: mode: should be 'a' or 'b', not 'c'" in forfeit.reason


@pytest.mark.parametrize("form", ["{}", "list[{!r}]", "typing.List[{!r}]", "typing.Literal[{}]"])
def test_reading_annotations_runs_none_of_them(desk, tmp_path, form):
    annotation = form.format(f"open({str(tmp_path / 'ran')!r}, 'w')")
    desk.write("bot.py", f"import typing\ndef act(turn, x: {annotation}): ...")
    assert not desk.prepare("bot.py(x=[1])", python="own").conversions
    assert not (tmp_path / "ran").exists()
