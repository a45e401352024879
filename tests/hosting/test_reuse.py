"""Libraries that are imported once, and agents that are built once."""

import os
import sys
import venv

import pytest

from arena.hosting.packaging.libraries import leading_imports
from tests.games import Race

linux = pytest.mark.skipif(sys.platform != "linux", reason="libraries are forked only on Linux")
both = pytest.mark.parametrize("isolation", ["inline", "process"])

USER = "import {library}\ndef act(turn):\n print({library}.PID)\n return 0\n# {name}\n"
COUNTER = """
import arena, random

class Counter(arena.Agent):
    reusable = {reusable}

    def __init__(self):
        print("built", random.random() < 2)

    def start(self, game, player):
        print("start", player)

    def act(self, turn):
        assert turn.history or not {fails_first}
        return random.choice(turn.legal_actions)

    def close(self):
        print("close")
"""


@pytest.fixture
def library(tmp_path, monkeypatch):
    """Installs a library that notes which process imported it."""
    (site := tmp_path / "site").mkdir()
    monkeypatch.setenv("PYTHONPATH", f"{site}{os.pathsep}{os.environ.get('PYTHONPATH', '')}")

    def install(name, source="", folder=site):
        (folder / f"{name}.py").write_text(f"import os\nPID = os.getpid()\n{source}")

    return install


def importers(desk, library, **options):
    programs = []
    for name in "ab":
        desk.write(f"{name}.py", USER.format(library=library, name=name))
        programs.append(desk.prepare(f"{name}.py", **options))
    play = desk.play(*programs, game=Race(2))
    assert play.termination == "normal", play.forfeits
    return set(play.logs)


@linux
def test_a_library_is_imported_once_for_all_who_use_it(desk, library):
    library("heavy")
    assert len(importers(desk, "heavy")) == 1


@linux
def test_so_is_one_in_the_entrants_own_python(desk, library):
    venv.create(desk.folder / "own", symlinks=True)
    library("heavy", folder=next((desk.folder / "own").glob("lib/*/site-packages")))
    assert len(importers(desk, "heavy", python="own")) == 1


@pytest.mark.parametrize(
    "source",
    [
        "import threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()",
        "DEVICE = open(os.devnull)",
    ],
    ids=["a thread", "an open device"],
)
def test_a_library_that_is_unsafe_to_fork_is_imported_by_each(desk, library, source):
    library("busy", source)
    assert len(importers(desk, "busy")) == 2


def test_a_library_that_crashes_costs_only_its_own_user(desk, library):
    library("broken", "os.abort()")
    program = desk.agent(USER.format(library="broken", name=""))
    plays = desk.matches([(program, "first.py"), ("first.py", "first.py")])
    assert [play.termination for play in plays] == ["crash", "normal"]


def test_a_rival_does_not_inherit_another_entrants_library(desk, library):
    library("heavy")
    user = desk.agent(USER.format(library="heavy", name=""))
    rival = desk.agent("import sys\ndef act(t):\n print('heavy' in sys.modules)\n return 0", "r.py")
    assert desk.play(user, rival, game=Race(2)).logs[1] == "False\n"


@pytest.mark.parametrize(
    ("source", "modules"),
    [
        ('"""Doc."""\nimport os, torch.nn\nN = 3\nfrom scipy import stats', ("torch.nn", "scipy")),
        ("import os\nos.environ['KERAS_BACKEND'] = 'jax'\nimport keras", ()),
        ("import net\nimport yaml", ("torch", "yaml")),
        ("import setup\nimport torch", ("yaml",)),
        ("try:\n import torch\nexcept ImportError:\n pass", ()),
    ],
)
def test_only_imports_that_nothing_precedes_are_made_ahead(desk, source, modules):
    desk.write("net.py", "import torch\nclass Net: pass")
    desk.write("setup.py", "import os, yaml\nos.putenv('CUDA_VISIBLE_DEVICES', '')")
    assert leading_imports(desk.write("bot.py", source)) == modules


@both
def test_a_reusable_agent_is_built_once_and_started_for_each_match(desk, isolation):
    program = desk.agent(COUNTER.format(reusable=True, fails_first=False))
    plays = desk.matches([(program, "first.py"), ("first.py", program)] * 2, isolation=isolation)
    logs = [play.logs[seat] for play, seat in zip(plays, (0, 1, 0, 1), strict=True)]
    assert logs[0] == "built True\nstart 0\nclose\n"
    assert logs[1:] == ["start 1\nclose\n", "start 0\nclose\n", "start 1\nclose\n"]
    assert plays[0].moves == plays[2].moves  # What `__init__` drew made no difference.


@both
def test_a_reusable_agent_that_raised_is_built_again(desk, isolation):
    program = desk.agent(COUNTER.format(reusable=True, fails_first=True))
    plays = desk.matches([(program, "first.py"), ("first.py", program)], isolation=isolation)
    assert plays[0].termination == "crash" and plays[1].logs[1].startswith("built")


@both
def test_a_reusable_agent_in_two_seats_is_two_instances(desk, isolation):
    program = desk.agent(COUNTER.format(reusable=True, fails_first=False))
    assert all("built" in log for log in desk.play(program, program, isolation=isolation).logs)


@pytest.mark.parametrize("chosen", [None, "3"])
def test_library_threads_default_to_the_cores_that_a_match_has(cli, tmp_path, chosen):
    (tmp_path / "bot.py").write_text(
        f"import os\nassert os.environ['MKL_NUM_THREADS'] == {chosen or '1'!r}\n"
        "def act(turn): return turn.legal_actions[0]"
    )
    env = {name: value for name, value in os.environ.items() if "_NUM_THREADS" not in name}
    flags = "--agent", "bot.py", "--agent", "random", "--games", 2
    env |= {"OMP_NUM_THREADS": chosen} if chosen else {}
    assert "Played 2" in cli("tournament", "run", "--game", "kalah", *flags, env=env).stderr
