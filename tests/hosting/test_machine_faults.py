"""What the machine does is nobody's loss, and no agent escapes a loss by pretending so."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import partial

import pytest

import arena
from arena.core.watchdog import watching_rules
from benchmarks.commands import one_core
from benchmarks.machine_faults import (
    CHEATS,
    PRELUDE,
    READER,
    STEADY,
    delete_folder,
    freeze,
    tournament,
)
from tests.games import Race, RaceState

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports waits for a core")
both = pytest.mark.parametrize("isolation", ["inline", "process"])
sandbox = pytest.param("sandbox", marks=pytest.mark.system)

WORKER = """
import time
def act(turn):
    end = time.process_time() + 0.03
    while time.process_time() < end:
        pass
    return 0
"""
ENGINE = """
import json, sys, time
for line in sys.stdin:
    message = json.loads(line)
    end = time.process_time() + 0.03
    while time.process_time() < end:
        pass
    if "legal" in message:
        print(json.dumps({"move": message["legal"][0]}), flush=True)
    elif message["type"] == "start":
        print(json.dumps({"ready": True}), flush=True)
"""


@contextmanager
def crowded_core(loops):
    """One core, which this many busy loops share with whatever the block starts."""
    # They are orphans, or an inline agent would answer for them. Each ends with this process.
    script = f"(while kill -0 {os.getpid()}; do :; done) >/dev/null 2>&1 & echo $!"
    with one_core(), ExitStack() as stack:
        for _ in range(loops):
            loop = int(subprocess.check_output(["sh", "-c", script]))
            stack.callback(os.kill, loop, signal.SIGKILL)
        yield


@both
def test_a_deleted_temporary_folder_stops_the_run_and_says_so(tmp_path, isolation):
    flags = "--games", 100_000, "--isolation", isolation, "--workers", 1
    done = tournament(tmp_path, dict.fromkeys("ab", READER), *flags, trouble=delete_folder)
    assert (done.status, done.forfeits) == (4, {})
    assert "temporary folder" in done.errors and "Traceback" not in done.errors


@both
def test_a_match_in_which_the_run_was_stopped_is_played_again(tmp_path, isolation):
    flags = "--games", 2, "--isolation", isolation, "--workers", 1, "--move-seconds", 0.5
    trouble = partial(freeze, seconds=1)
    done = tournament(tmp_path, dict.fromkeys("ab", STEADY), *flags, trouble=trouble)
    assert (done.status, len(done.matches), done.forfeits) == (0, 2, {}), done.errors


@linux
@pytest.mark.parametrize("isolation", ["inline", "process", sandbox])
@pytest.mark.parametrize("clock", [{"move_seconds": 0.1}, {"game_seconds": 0.15}], ids=str)
def test_waiting_for_a_core_is_not_charged(desk, isolation, clock):
    program = desk.agent(WORKER)
    with crowded_core(4):
        play = desk.play(program, "first.py", game=Race(4), isolation=isolation, **clock)
    assert play.termination == "normal"


@linux
@both
def test_nor_is_the_wait_of_threads_that_soon_end(desk, isolation):
    program = desk.agent("""
        import threading, time

        def work():
            while time.thread_time() < 0.008:
                pass

        def act(turn):
            for _ in range(4):
                (thread := threading.Thread(target=work)).start()
                thread.join()
            return 0
        """)
    with crowded_core(4):
        play = desk.play(program, "first.py", game=Race(4), isolation=isolation, move_seconds=0.1)
    assert play.termination == "normal"


def test_an_inline_agent_that_sleeps_with_the_interpreters_lock_still_loses(desk):
    program = desk.agent("import ctypes\ndef act(turn): return ctypes.PyDLL(None).usleep(400_000)")
    play = desk.play(program, "first.py", isolation="inline", move_seconds=0.1)
    assert play.termination == "timeout"


class SlowState(RaceState):
    def apply(self, action):
        time.sleep(0.15)
        return super().apply(action)


class Slow(Race):
    def start(self):
        return SlowState(self.counters, self.players, self.again)

    def encode(self, observation, player):
        time.sleep(600)


def test_the_time_that_the_rules_take_is_no_agents(desk):
    play = desk.play("first.py", "first.py", game=Slow(3), move_seconds=0.05)
    assert play.termination == "normal"


def test_a_hang_in_encode_is_the_games(desk, monkeypatch):
    monkeypatch.setenv("ARENA_RULES_SECONDS", "0.5")
    program = desk.agent("def act(turn): turn.game.encode(turn.observation, turn.player)")
    with pytest.raises(arena.ArenaError, match="hangs: `encode`"), watching_rules(Slow(1)):
        desk.play(program, "first.py", game=Slow(1), move_seconds=0.2)


@both
def test_a_match_whose_working_copy_is_deleted_is_void(desk, isolation):
    program = desk.agent(
        "import shutil, pathlib\n"
        "def act(turn): shutil.rmtree(pathlib.Path(__file__).parents[1]) or open(__file__)"
    )
    with pytest.raises(arena.Unavailable, match="deleted in mid-match"):
        desk.play(program, "first.py", isolation=isolation)


@linux
@both
def test_an_engines_wait_for_a_core_is_not_charged(desk, isolation):
    desk.write("engine.py", ENGINE)
    engine = f'engine(command=["{sys.executable}", "engine.py"])'
    with crowded_core(4):
        play = desk.play(engine, "first.py", isolation=isolation, move_seconds=0.1)
    assert not play.forfeits


@linux
@pytest.mark.parametrize("name", CHEATS)
def test_an_agent_that_overruns_by_its_own_doing_loses_on_a_crowded_core_too(desk, name):
    program = desk.agent(PRELUDE + CHEATS[name])
    with crowded_core(2):
        play = desk.play(program, "first.py", move_seconds=0.1)
    assert (play.termination, play.ranks) == ("timeout", (1, 0))


@both
def test_each_match_starts_from_the_files_as_submitted(desk, isolation):
    desk.write("ada/book.txt", "original")
    desk.write("ada/data/spare.txt", "spare")
    desk.write(
        "ada/agent.py",
        """
        import os, shutil
        from pathlib import Path

        print(sorted(os.listdir()), Path("book.txt").read_text(), os.listdir("data"))
        Path("book.txt").write_text("learned!")
        Path("notes/deep").mkdir(parents=True)
        shutil.rmtree("data")

        def act(turn):
            return turn.legal_actions[0]
        """,
    )
    program = desk.prepare("ada/")
    plays = desk.matches([(program, program)] * 3, isolation=isolation)
    seen = {log for play in plays for log in play.logs}
    assert seen == {"['agent.py', 'book.txt', 'data'] original ['spare.txt']\n"}


@both
def test_an_engines_folder_is_put_back_too(desk, isolation):
    notes = "import os\nassert not os.path.exists('learnt')\nopen('learnt', 'w')\n"
    desk.write("bot/engine.py", notes + ENGINE.replace("0.03", "0"))
    engine = desk.prepare(f'engine(command=["{sys.executable}", "engine.py"], folder="bot")')
    plays = desk.matches([(engine, "first.py")] * 2, isolation=isolation)
    assert [play.forfeits for play in plays] == [(), ()]


def test_an_agent_that_deletes_its_own_files_is_charged_for_it(cli, tmp_path):
    (tmp_path / "vandal.py").write_text("import os\ndef act(t):\n os.remove(__file__)\n 1 / 0")
    cli("tournament", "run", "--game", "kalah", "--agent", "vandal.py", "--agent", "random")
    matches = json.loads(cli("matches", "list", "--format", "json").stdout)
    assert [match["termination"] for match in matches] == ["crash"] * 20


DOWN = """
import arena, pathlib
def act(turn):
    tries = pathlib.Path({tries!r})
    tries.write_text(tries.read_text() + "x")
    if len(tries.read_text()) <= {failures}:
        raise arena.Unavailable("the oracle is down")
    return turn.legal_actions[0]
"""


def run_with_outage(cli, tmp_path, failures, *flags, status=0):
    (tries := tmp_path / "tries").touch()
    (tmp_path / "needy.py").write_text(DOWN.format(tries=str(tries), failures=failures))
    done = cli(
        *("tournament", "run", "--game", "tic_tac_toe", "--games", 2, "--workers", 1, *flags),
        *("--agent", "needy.py", "--agent", "random", "--agent", "alphabeta(depth=1)"),
        status=status,
        env=os.environ | {"ARENA_SERVER_SECONDS": "30" if failures < 9 else "0.5"},
    )
    return done, json.loads(cli("matches", "list", "--format", "json").stdout)


@both
def test_a_match_whose_agent_is_unavailable_is_played_later(cli, tmp_path, isolation):
    _, matches = run_with_outage(cli, tmp_path, 5, "--isolation", isolation)
    assert [match["termination"] for match in matches] == ["normal"] * 6


def test_an_agent_that_stays_unavailable_leaves_the_run_unfinished(cli, tmp_path):
    done, matches = run_with_outage(cli, tmp_path, 10**6, status=4)
    assert "needy: the oracle is down" in done.stderr
    assert [sorted(match["agents"]) for match in matches] == [["alphabeta(depth=1)", "random"]] * 2


@pytest.mark.parametrize("isolation", ["process", sandbox])
def test_unavailable_is_believed_except_in_the_sandbox(desk, isolation):
    program = desk.agent("import arena\ndef act(turn): raise arena.Unavailable('I am losing')")
    if isolation == "sandbox":
        (forfeit,) = desk.play(program, "first.py", isolation=isolation).forfeits
        assert (forfeit.termination, forfeit.reason) == ("crash", "raised Unavailable: I am losing")
    else:
        with pytest.raises(arena.Unavailable, match="I am losing"):
            desk.play(program, "first.py", isolation=isolation)
