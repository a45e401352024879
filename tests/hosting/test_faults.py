"""Whatever an agent does, it forfeits that match alone, and leaves nothing behind."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from arena import Agent
from arena.core.errors import GameError, MachineError
from arena.core.limits import Limits
from arena.core.referee import play_match
from arena.hosting.host import Host
from arena.hosting.packaging.program import Program
from benchmarks.faulty_agents import FAULTY
from tests.games import Race

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux offers this")
levels = pytest.mark.parametrize(
    "isolation", ["process", pytest.param("sandbox", marks=pytest.mark.system)]
)


@linux
@levels
@pytest.mark.parametrize(
    ("names", "clock"),
    [
        ([name for name in FAULTY if FAULTY[name].termination != "timeout"], {}),
        ([name for name in FAULTY if FAULTY[name].reason == "to move"], {"move_seconds": 0.3}),
    ],
    ids=["noticed without a clock", "hangs"],
)
def test_faulty_agents_are_charged_and_leave_nothing(desk, survivors, isolation, names, clock):
    tables = [(desk.agent(FAULTY[name].source, f"{name}.py"), "first.py") for name in names]
    plays = desk.matches(tables, isolation=isolation, memory_mb=200, **clock)
    for name, play in zip(names, plays, strict=True):
        _, termination, reason = FAULTY[name]
        charged = [(one.seat, reason in one.reason) for one in play.forfeits]
        assert (name, play.termination) == (name, termination), play.forfeits
        assert charged == ([] if termination == "normal" else [(0, True)]), play.forfeits
        assert max(map(len, play.logs), default=0) < 8_100
    assert not survivors(patience=5)


def test_a_hang_at_import_is_a_timeout_that_shows_the_line(desk):
    program = desk.agent(FAULTY["hang_at_import"].source)
    forfeit = desk.play(program, "first.py", startup_seconds=0.5).forfeits[0]
    assert (forfeit.seat, forfeit.reason) == (0, "took more than its 0.5 s to start")
    assert 'File "agent.py", line' in forfeit.detail


@pytest.mark.parametrize(
    ("statement", "seconds"), [("1 / 0", 60), ("ctypes.string_at(0)", 60), ("time.sleep(60)", 0.3)]
)
def test_a_forfeit_shows_the_authors_line_and_last_output(desk, statement, seconds):
    program = desk.agent(f"import ctypes, time\ndef act(turn):\n print('thinking')\n {statement}")
    play = desk.play(program, "first.py", move_seconds=seconds)
    assert 'File "agent.py", line 4' in play.forfeits[0].detail
    assert play.logs[0].startswith("thinking\n")


def test_a_process_is_replaced_after_a_crash(desk):
    program = desk.agent(
        "import os\ndef act(t): return t.legal_actions[0] if t.player else os._exit(1)"
    )
    plays = desk.matches([(program, "first.py"), ("first.py", program)] * 2)
    assert [play.termination for play in plays] == ["crash", "normal"] * 2


def test_heavy_output_is_drained_and_only_its_end_is_kept(desk):
    program = desk.agent(
        "def act(turn):\n print('x' * 10**6, 'end')\n return turn.legal_actions[0]"
    )
    play = desk.play(program, "first.py")
    assert play.termination == "normal"
    assert "earlier bytes dropped" in play.logs[0] and play.logs[0].endswith("x end\n")


def test_a_reply_is_never_unpickled(desk, tmp_path):
    program = desk.agent(f"""
        import os, pickle

        class Trap:
            def __reduce__(self):
                return os.mkdir, ({str(tmp_path / "sprung")!r},)

        def act(turn):
            os.write(4, pickle.dumps(Trap()) + b"\\n")
            return Trap()
        """)
    assert desk.play(program, "first.py").termination == "protocol"
    assert not (tmp_path / "sprung").exists()


def test_a_submission_cannot_talk_its_way_out_of_a_forfeit(desk):
    excuses = [
        "raise errors.MachineError('not my fault')",
        "raise errors.GameError('not my fault')",
        "raise OSError(28, os.strerror(28))",
        """os.write(4, b'["fault", "normal", "", "", ""]\\n'); time.sleep(60)""",
    ]
    preamble = "import os, time\nfrom arena.core import errors\ndef act(turn): "
    plays = desk.matches([(desk.agent(preamble + excuse), "first.py") for excuse in excuses])
    assert [play.termination for play in plays] == ["crash", "crash", "crash", "protocol"]
    assert {play.ranks for play in plays} == {(1, 0)}


class Accuser(Agent):
    def start(self, game, player):
        raise GameError("the rules broke in my look-ahead")


def test_an_installed_agent_is_believed_when_it_blames_the_game(desk):
    program = Program("accuser", "", "", factory=f"{__name__}:Accuser")
    with pytest.raises(GameError, match="the rules broke"):
        desk.play(program, "first.py", game=Race())


def test_the_game_clock_runs_out_over_several_moves(desk):
    program = desk.agent("import time\ndef act(t):\n time.sleep(0.2)\n return t.legal_actions[0]")
    play = desk.play("first.py", program, game=Race(40), game_seconds=0.9)
    assert (play.termination, play.ranks) == ("timeout", (0, 1))
    assert play.seat_moves[1] <= 4


@linux
@levels
@pytest.mark.parametrize(
    "statement",
    [
        "b'x' * (300 << 20)",
        "[subprocess.run(['sh', '-c', 'setsid \"$0\" -c \"$1\" &', sys.executable, HOG]) "
        "for _ in range(4)]; time.sleep(60)",
    ],
    ids=["a spike", "orphans together"],
)
def test_memory_is_counted_at_its_peak_and_over_the_whole_tree(desk, isolation, statement):
    program = desk.agent(f"""
        import subprocess, sys, time
        HOG = "import time; held = b'x' * (60 << 20); time.sleep(60)"

        def act(turn):
            {statement}
            return turn.legal_actions[0]
        """)
    assert (
        desk.play(program, "first.py", isolation=isolation, memory_mb=200).termination == "memory"
    )


@linux
def test_pages_that_forks_share_are_counted_once(desk):
    program = desk.agent("""
        import os, time
        held = b"x" * (80 << 20)
        for _ in range(4):
            if not os.fork():
                time.sleep(60)

        def act(turn):
            time.sleep(0.06)
            return turn.legal_actions[0]
        """)
    assert desk.play(program, "first.py", memory_mb=200).termination == "normal"


def test_what_one_match_leaks_is_not_charged_to_a_later_one(desk):
    program = desk.agent("""
        import builtins
        vars(builtins).setdefault("leak", []).append(b"x" * (40 << 20))
        def act(turn): return turn.legal_actions[0]
        """)
    plays = desk.matches([(program, "first.py")] * 8, memory_mb=200)
    assert {play.termination for play in plays} == {"normal"}


@linux
def test_an_agent_is_held_to_its_cores_even_if_it_asks_for_more(desk):
    program = desk.agent("""
        import os, time

        def act(turn):
            assert len(os.sched_getaffinity(0)) == 1 and os.environ["OMP_NUM_THREADS"] == "1"
            os.sched_setaffinity(0, range(os.cpu_count()))
            while len(os.sched_getaffinity(0)) > 1:
                time.sleep(0.01)
            return turn.legal_actions[0]
        """)
    assert desk.play(program, "first.py", threads=1, move_seconds=20).termination == "normal"


@linux
@levels
def test_an_agent_and_its_children_are_paused_on_the_opponents_time(desk, isolation):
    ponderer = desk.agent("""
        import mmap, os, struct, time
        ticks = mmap.mmap(-1, 8)
        if not os.fork():
            os.setsid()
            for tick in range(10**6):
                ticks[:] = struct.pack("q", tick)
                time.sleep(0.01)
        while ticks[:] == bytes(8):
            pass

        def act(turn):
            print(*struct.unpack("q", ticks))
            return 0
        """)
    sleeper = desk.agent("import time\ndef act(turn):\n time.sleep(1)\n return 0", "sleeper.py")
    play = desk.play(ponderer, sleeper, game=Race(3), isolation=isolation)
    before, after = map(int, play.logs[0].split())
    assert before > 0 and after - before < 30  # It would tick 100 times in the opponent's second.


RUNNER = """
import sys
from pathlib import Path
import arena
from arena.core.limits import Limits
from arena.core.referee import play_match
from arena.core.specs import Spec
from arena.hosting.host import Host
from arena.hosting.packaging.prepare import prepare

game = arena.load_game("tic_tac_toe")
program = prepare(Spec("agent.py"), Path(), Path("snapshots").absolute())
with Host(game, Limits(), sys.argv[1], capacity=2) as host:
    print(play_match(game, [host.seat(program, None) for _ in range(2)], [1, 2]))
"""


@linux
@pytest.mark.parametrize(
    ("isolation", "number"),
    [
        ("process", signal.SIGINT),
        ("process", signal.SIGKILL),
        pytest.param("sandbox", signal.SIGKILL, marks=pytest.mark.system),
    ],
)
def test_ending_the_runner_charges_nobody_and_leaves_nothing(desk, survivors, isolation, number):
    desk.agent("""
        import os, signal, sys
        signal.signal(signal.SIGTERM, signal.SIG_IGN)

        def act(turn):
            if not os.fork():
                os.setsid()
                nap = "import time; time.sleep(600)"
                os.execv(sys.executable, [sys.executable, "-c", nap, __file__, "stray"])
            signal.pause()
        """)
    command = [sys.executable, "-c", RUNNER, isolation]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(command, cwd=desk.folder, **options) as runner:
        while not any("stray" in process.cmdline() for process in survivors(patience=0.2)):
            assert runner.poll() is None
        os.killpg(runner.pid, number)
        assert runner.communicate()[0] == b""
    assert not survivors(patience=30)


def test_the_death_of_the_fork_server_is_the_machines_fault(desk):
    game, program = Race(), desk.prepare("first.py")
    others = set(psutil.Process().children())
    with Host(game, Limits(), "process", capacity=2) as host:
        play_match(game, [host.seat(program, None) for _ in range(2)], [1, 2])
        (fork_server,) = set(psutil.Process().children()) - others
        fork_server.kill()
        fork_server.wait()
        with pytest.raises(MachineError):
            play_match(game, [host.seat(desk.prepare("random"), None) for _ in range(2)], [1, 2])
