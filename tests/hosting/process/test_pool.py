import os
import pickle
import re
import signal

import psutil
import pytest

import arena
from arena.core.limits import Limits
from arena.core.referee import play_match
from arena.hosting.host import Host
from tests.games import Race

TELLS_PID = "import os\nprint(os.getpid())\ndef act(turn): return 0\n"


def pids(host, game, *programs):
    play = play_match(game, [host.seat(program, None) for program in programs], [1, 2])
    assert play.termination == "normal"
    return [int(log) for log in play.logs]


def test_warm_processes_are_reused_up_to_the_capacity(desk):
    a, b, c, d = (desk.agent(f"{TELLS_PID}# {name}", f"{name}.py") for name in "abcd")
    with Host(game := Race(), Limits(), "process", capacity=3) as host:
        first = pids(host, game, a, b)
        assert pids(host, game, b, a) == first[::-1]
        second = pids(host, game, c, d)
        assert [psutil.pid_exists(pid) for pid in first + second] == [True, False, True, True]


def test_a_process_that_died_between_matches_costs_its_agent_nothing(desk):
    program = desk.agent(TELLS_PID)
    with Host(game := Race(), Limits(), "process", capacity=2) as host:
        victim, _ = pids(host, game, program, program)
        os.kill(victim, signal.SIGKILL)
        while psutil.Process(victim).status() != psutil.STATUS_ZOMBIE:
            os.sched_yield()
        assert victim not in pids(host, game, program, program)


@pytest.mark.parametrize(
    "leftover", ["threading.Timer(60, print).start()", "subprocess.Popen(['sleep', '60'])"]
)
def test_a_process_that_leaves_something_running_is_ended_with_its_match(desk, leftover):
    program = desk.agent(f"import subprocess, threading\n{leftover}\n{TELLS_PID}")
    with Host(game := Race(), Limits(), "process", capacity=2) as host:
        assert not any(map(psutil.pid_exists, pids(host, game, program, program)))


def test_a_request_larger_than_a_pipe_arrives_whole(desk):
    program = desk.agent("def act(turn):\n print(len(turn.history), turn.state.left)\n return 0")
    game = Race(40_001)
    game.max_steps = 50_000
    play = desk.play(program, "first.py", game=game, opening=[(0,)] * 40_000)
    assert play.logs[0] == "40000 1\n"


def test_nothing_sent_to_a_poker_agent_depends_on_the_rivals_card(desk, monkeypatch):
    game, program = arena.load_game("kuhn_poker"), desk.prepare("first.py")
    write = os.write

    def bytes_sent(own_card, rivals_card):
        """All that is written to player 0's process."""
        sent = {}

        def record(pipe, data):
            sent.setdefault(pipe, []).append(data)
            return write(pipe, data)

        with monkeypatch.context() as patch, Host(game, Limits(), "process", 2) as host:
            patch.setattr(os, "write", record)
            seats = [host.seat(program, None), host.seat(bettor, None)]
            play_match(game, seats, [1, 2], opening=[(own_card,), (rivals_card,)])
        parts = next(parts for parts in sent.values() if pickle.loads(parts[0])[0].name == "first")
        return [re.sub(rb"work-\w{8}", b"", part) for part in parts]  # Its folder's random name.

    # Player 0 passes, the rival bets, and player 0 folds: the cards are never shown.
    bettor = desk.agent("def act(turn): return 1")
    assert len(bytes_sent(0, 1)) == 5
    assert bytes_sent(0, 1) == bytes_sent(0, 2) != bytes_sent(1, 2)
