"""What a submission can count on, inline and in its own process alike."""

import subprocess
import sys
import venv
from pathlib import Path

import pytest

import arena
from arena.core.limits import Limits
from arena.core.seat import Refusal
from arena.hosting.host import Host
from tests.games import Bluff, OddOneOut, Race

both = pytest.mark.parametrize("isolation", ["inline", "process"])


@both
def test_two_utils_never_collide_and_each_reads_its_own_data(desk, isolation):
    for name, index in (("ada", 0), ("bob", -1)):
        desk.write(f"{name}/utils.py", f"NAME = {name!r}")
        desk.write(f"{name}/index.txt", str(index))
        desk.write(
            f"{name}/agent.py",
            """
            from pathlib import Path

            def act(turn):
                import utils
                print(utils.NAME)
                assert open("index.txt").read() == Path(__file__).with_name("index.txt").read_text()
                return turn.legal_actions[int(open("index.txt").read())]
            """,
        )
    before = Path.cwd(), list(sys.path)
    play = desk.play("ada/", "bob/", isolation=isolation)
    assert play.moves == ["a1", "c3", "b1", "b3", "c1"]
    assert play.logs == ["ada\n" * 3, "bob\n" * 2]
    assert (Path.cwd(), sys.path) == before and "utils" not in sys.modules


@both
def test_module_state_starts_afresh_for_each_match_and_each_seat(desk, isolation):
    desk.write("tools/counter.py", "calls = []")
    program = desk.agent("""
        from tools import counter
        mine = []

        def act(turn):
            mine.append(1)
            counter.calls.append(1)
            print(len(mine), len(counter.calls), end=";")
            return turn.legal_actions[0]
        """)
    for play in desk.matches([(program, program)] * 2, isolation=isolation):
        assert play.logs == ["1 1;2 2;3 3;4 4;", "1 1;2 2;3 3;"]


def test_the_global_generators_are_seeded_for_each_match_and_seat(desk):
    program = desk.agent("""
        import random
        import numpy as np

        def act(turn):
            print(random.random(), np.random.randn())
            return random.choice(turn.legal_actions)
        """)
    tables = [(program, program)] * 2
    first, *others = desk.matches(tables) + desk.matches(tables, isolation="inline")
    assert all((play.moves, play.logs) == (first.moves, first.logs) for play in others)
    assert set(first.logs[0].split()).isdisjoint(first.logs[1].split())


@pytest.mark.parametrize("game", [Race(9, 3, again=True), OddOneOut(), Bluff()], ids=str)
def test_a_process_is_shown_what_an_inline_agent_is(desk, game):
    program = desk.agent("""
        import arena

        class Narrator(arena.Agent):
            def observe(self, step):
                print(step)

            def act(self, turn):
                print(turn.player, turn.observation, turn.state, turn.history, turn.legal_actions)
                return arena.Decision(turn.rng.choice(turn.legal_actions), {"depth": 2})

            def close(self):
                print("closed")
        """)
    table = [program] * game.players
    inline, apart = (desk.play(*table, game=game, isolation=i) for i in ("inline", "process"))
    assert (apart.moves, apart.logs, apart.infos) == (inline.moves, inline.logs, inline.infos)
    assert apart.termination == "normal" and apart.logs[0].endswith("closed\n") and apart.infos


@both
@pytest.mark.parametrize(
    "source",
    [
        "def act(turn, index: int = 0):\n return pick(turn, index)\n"
        "def pick(turn, index):\n return turn.legal_actions[index]",
        "from arena import Agent\nfrom arena.plugins.agents.random import RandomAgent\n"
        "class Base(Agent):\n def __init__(self, index=0):\n  self.index = index\n"
        "class Mine(Base):\n def act(self, turn):\n  return turn.legal_actions[self.index]",
    ],
    ids=["function", "class"],
)
def test_options_reach_the_agent_and_helpers_are_not_taken_for_it(desk, isolation, source):
    desk.write("random.py", "import random\nrandom.random()\n" + source)
    assert desk.play("random.py(index=2)", "first.py", isolation=isolation).moves[0] == "c1"


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("import no_such_module", "", "No module named 'no_such_module'"),
        ("import broken", "", "SyntaxError"),
        ("raise SystemExit(3)", "", "SystemExit: 3"),
        ("from arena.plugins.agents.random import RandomAgent", "", "holds no agent"),
        ("from arena import Agent\nclass A(Agent): 0\nclass B(Agent): 0", "", r"several .*A, B"),
        ("def act(): 0", "", r"def act\(turn\)"),
        ("def act(turn, depth=1): 0", "(dpeth=2)", 'Did you mean "depth"'),
        ("def act(turn, depth): 0", "", 'needs the option "depth"'),
        ("def act(turn, depth: int = 1): 0", '(depth="x")', "valid integer"),
        ("from arena import Agent\nclass A(Agent): needs = ('kernels',)", "", "offers `kernels`"),
    ],
)
def test_an_agent_that_cannot_be_loaded_is_refused(desk, source, options, message):
    desk.write("broken.py", "def (")
    desk.write("bot.py", source)
    with Host(Race(), Limits(), "inline", capacity=1) as host:
        seat = host.seat(desk.prepare(f"bot.py{options}"), None)
        with pytest.raises(Refusal, match=message):
            seat.start(Race(), 0, seed=1)
        seat.finish([])


def test_a_refusal_and_its_traceback_come_back_from_a_process(desk):
    with Host(Race(), Limits(), "process", capacity=1) as host:
        seat = host.seat(desk.agent("\nimport no_such_module"), None)
        with pytest.raises(Refusal, match="No module named 'no_such_module'") as caught:
            seat.start(Race(), 0, seed=1)
    assert caught.value.detail.splitlines()[1] == '  File "agent.py", line 2, in <module>'


@pytest.mark.parametrize(
    "isolation", ["process", pytest.param("sandbox", marks=pytest.mark.system)]
)
def test_an_entrant_plays_in_its_own_python_without_arenas_dependencies(desk, isolation):
    venv.create(desk.folder / "own", symlinks=True)
    (packages,) = (desk.folder / "own").glob("lib/*/site-packages")
    (packages / "private_library.py").write_text("INDEX = -1")
    desk.write(
        "bot.py",
        """
        from importlib.util import find_spec
        import arena, private_library

        def act(turn, weight: float = 0.5):
            assert not find_spec("psutil") and not find_spec("numpy")
            return arena.Decision(turn.legal_actions[private_library.INDEX])
        """,
    )
    program = desk.prepare("bot.py(weight=1)", python="own")
    play = desk.play(program, "first.py", game="connect_four", isolation=isolation)
    assert not play.forfeits and play.moves[0] == "7", play.forfeits


def test_a_python_that_does_not_work_is_the_entrants_refusal(desk):
    desk.write("python", "#!/bin/sh\necho too old >&2; exit 1\n").chmod(0o755)
    game = arena.load_game("tic_tac_toe")
    with Host(game, Limits(), "process", capacity=1) as host:
        seat = host.seat(desk.prepare("first.py", python="./python"), None)
        with pytest.raises(Refusal, match="too old"):
            seat.start(game, 0, seed=1)


def test_an_agent_class_may_be_imported_from_a_module_of_the_submission(desk):
    desk.write("ada/agent.py", "from arena import Agent\nfrom bots.last import Last")
    desk.write(
        "ada/bots/last.py",
        "import arena\nclass Last(arena.Agent):\n def act(self, t): return t.legal_actions[-1]",
    )
    desk.write("ada/bots/__init__.py", "")
    assert desk.play("ada/", "first.py", isolation="inline").moves[0] == "c3"


@pytest.mark.parametrize(
    ("body", "index"),
    [
        ("pass", "int(self.limits.move_seconds) - 100"),
        ("limits = (0, 2)", "self.limits[1]"),
        ("def limits(self): return 2", "self.limits()"),
    ],
)
def test_an_agent_is_told_its_limits_unless_it_has_its_own_use_for_the_name(desk, body, index):
    program = desk.agent(f"""
        import arena

        class Mine(arena.Agent):
            {body}

            def act(self, turn):
                return turn.legal_actions[{index}]
        """)
    assert desk.play(program, "first.py", isolation="inline", move_seconds=102).moves[0] == "c1"


def test_no_inline_agents_clock_pays_for_importing_numpy():
    script = (
        "import sys, arena; from arena.core.limits import Limits; "
        "from arena.hosting.host import Host; "
        "Host(arena.load_game('tic_tac_toe'), Limits(), 'inline', 0); "
        "print('numpy.random' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"
