"""Agents that are given an address, and what becomes of them when the server fails."""

import json
import os
import select
import shutil
import socket
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import suppress
from math import inf

import numpy as np
import pytest

import arena
from arena.core.errors import MachineError
from arena.core.limits import Limits
from arena.core.notation import replay
from arena.core.referee import play_match
from arena.core.specs import parse_spec
from arena.evaluation.analyse import analyse
from arena.hosting.host import Host
from arena.hosting.packaging.prepare import prepare_one
from arena.models.pins import pin

pytestmark = pytest.mark.service

KALAH = arena.load_game("kalah")
SABOTEUR = """
from pathlib import Path

def act(turn):
    flag = Path({flag!r})
    if len(turn.history) > 3 and not flag.exists():
        flag.write_text({trouble!r})
    return turn.legal_actions[0]
"""


class Relay(socketserver.ThreadingTCPServer):
    """The way to the server. A file says what goes wrong with it: "down", "slow" or "hiccup"."""

    daemon_threads = True
    SLOW_SECONDS = 0.7

    def __init__(self, server, folder):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.folder, self.flag = server.port, folder, folder / "trouble"
        self.address = f"grpc://127.0.0.1:{self.server_address[1]}/kalah"

    def saboteur(self, trouble):
        """An agent that begins the trouble in mid-match."""
        file = self.folder / "saboteur.py"
        file.write_text(SABOTEUR.format(flag=str(self.flag), trouble=trouble))
        return file

    def finish_request(self, near, _):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                source = select.select([near, far], [], [])[0][0]
                trouble = self.flag.read_text() if self.flag.exists() else ""
                if not (data := source.recv(2**16)) or trouble == "down":
                    return
                if b"encoding" in data and source is near and trouble in ("slow", "hiccup"):
                    time.sleep(self.SLOW_SECONDS)
                    self.flag.write_text("slow" if trouble == "slow" else "over")
                (far if source is near else near).sendall(data)


@pytest.fixture
def relay(server, tmp_path):
    with Relay(server, tmp_path) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.05], daemon=True).start()
        yield relay
        relay.shutdown()


@pytest.fixture
def play(tmp_path):
    def play(*specs, game=KALAH, isolation="inline", **limits):
        programs = [prepare_one(str(spec), tmp_path / "snapshots") for spec in specs]
        with Host(game, Limits(**limits), isolation, 2) as host:
            seats = [host.seat(program, None) for program in programs]
            return play_match(game, seats, [1, 2], limits=Limits(**limits))

    return play


@pytest.mark.parametrize(
    ("game", "served", "local"),
    [
        ("kalah", "{}/kalah@2", "a3c"),
        ("kalah", "mcts(model={}/kalah, simulations=8)", "mcts(model=ppo, simulations=8)"),
        ("tic_tac_toe", "{}/recurrent", "{}/recurrent"),
        ("tic_tac_toe", "{}/exported(simulations=4)", "{}/muzero(simulations=4)"),
    ],
)
def test_an_address_plays_as_its_folder_does(server, play, game, served, local):
    game = arena.load_game(game)
    far = play(served.format(server.address("").rstrip("/")), "random", game=game)
    near = play(local.format(server.folder), "random", game=game)
    assert (far.termination, far.moves) == ("normal", near.moves)


def test_a_served_muzero_is_analysed_with_its_search(server):
    game = arena.load_game("tic_tac_toe")
    found = analyse(
        game, server.address("exported(simulations=9)"), replay(game, ["b2"]), 1, inf, 0
    )
    assert sum(candidate.visits for candidate in found.candidates) == 9
    assert replay(game, ["b2", *found.line]).actions[1] == (game.parse_action(found.move),)


def test_an_agent_reaches_a_server_without_tensorflow(server):
    script = (
        "import sys, arena\n"
        f"arena.models.load('{server.address('kalah')}', arena.load_game('kalah'))\n"
        "assert 'grpc' in sys.modules and 'tensorflow' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_served_version_is_its_content_wherever_it_is_served(server, relay, tmp_path):
    specs = [server.address("kalah"), f"{relay.address}@10", server.address("kalah@2")]
    newest, remote, older = (prepare_one(spec, tmp_path) for spec in specs)
    assert newest.version == remote.version != older.version
    assert newest.name == specs[0]


def test_an_address_stays_pinned_and_a_range_is_an_entrant_a_version(server, tmp_path):
    spec, pins = parse_spec(server.address("pinned")), {}
    server.publish("pinned", 0, "a3c")
    before = pin(spec, tmp_path, pins)
    server.publish("pinned", 1, "ppo")
    arena.models.load(server.address("pinned@1"), KALAH)
    assert pin(spec, tmp_path, pins) == before != pin(spec, tmp_path, {})
    both = pin(parse_spec(server.address("pinned@0:")), tmp_path, {})
    assert [str(one.shown) for one in both] == [server.address(f"pinned@{n}") for n in (0, 1)]


def test_a_version_is_waited_for(server, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(MachineError, match="no version yet"):
        patch.setenv("ARENA_SERVER_SECONDS", "2")
        arena.models.load(server.address("awaited@3"), KALAH)
    threading.Timer(0.2, server.publish, ["awaited", 3, "a3c"]).start()
    assert arena.models.load(server.address("awaited@3"), KALAH).manifest.algorithm == "a3c"


def test_other_weights_under_a_pinned_number_stop_the_run(server, monkeypatch):
    server.publish("replaced", 0, "a3c")
    model = arena.models.load(server.address("replaced@0"), KALAH)
    shutil.rmtree(server.folder / "replaced" / "0")
    server.publish("replaced", 0, "ppo")
    for _ in range(600):
        with suppress(arena.InputError):
            if arena.models.load(server.address("replaced"), KALAH).manifest.algorithm == "ppo":
                break
        time.sleep(0.1)
    monkeypatch.setenv("ARENA_SERVER_SECONDS", "2")
    with pytest.raises(MachineError, match="now has other weights"):
        model.evaluate(np.zeros((1, *KALAH.encoding_shape), np.float32))


@pytest.mark.parametrize(
    ("model", "message"),
    [("kala", 'Did you mean "kalah"'), ("kalah@3", "it has 2 to 10"), ("", "HOST:PORT/NAME")],
)
def test_a_wrong_address_is_bad_input(server, tmp_path, model, message):
    with pytest.raises(arena.InputError, match=message):
        prepare_one(f"mcts(model={server.address(model)})", tmp_path)


def test_a_sandboxed_agent_is_refused_an_address(server, play):
    result = play(server.address("kalah"), server.address("kalah@2"), isolation="sandbox")
    assert "a sandbox has no network" in result.forfeits[0].reason


@pytest.mark.parametrize("isolation", ["inline", "process"])
def test_a_match_that_the_server_held_up_is_played_again(relay, play, isolation):
    table = relay.address, relay.saboteur("hiccup")
    with pytest.raises(arena.Unavailable, match=relay.address):
        play(*table, isolation=isolation, move_seconds=5)
    result = play(*table, isolation=isolation, move_seconds=5)
    assert (result.termination, relay.flag.read_text()) == ("normal", "over")


def test_answers_that_are_each_a_little_late_do_not_run_a_game_clock_out(relay, play):
    relay.SLOW_SECONDS = 0.05
    relay.flag.write_text("slow")
    with pytest.raises(arena.Unavailable, match="too slow"):
        play(relay.address, "random", game_seconds=0.2)


def test_a_served_agent_that_dawdles_by_itself_loses_on_time(server, play, tmp_path):
    (tmp_path / "idle.py").write_text(
        "import time\ndef act(turn, model):\n    time.sleep(0.3)\n    return turn.legal_actions[0]"
    )
    spec = f"{tmp_path}/idle.py(model={server.address('kalah')})"
    assert play(spec, "random", isolation="process", move_seconds=0.1).termination == "timeout"


@pytest.mark.parametrize(
    ("trouble", "isolation"), [("down", "process"), ("slow", "process"), ("down", "inline")]
)
def test_a_server_that_stays_away_stops_the_run_and_costs_no_agent(cli, relay, trouble, isolation):
    done = cli(
        *("tournament", "run", "--game", "kalah", "--workers", 1, "--move-seconds", 0.5),
        *("--agent", relay.address, "--agent", relay.saboteur(trouble), "--isolation", isolation),
        status=4,
        env=os.environ | {"ARENA_SERVER_SECONDS": "3"},
    )
    assert f"{relay.address}@10" in done.stderr and "3 s" in done.stderr
    assert "Traceback" not in done.stderr
    assert relay.flag.read_text() == trouble
    assert json.loads(cli("matches", "list", "--format", "json").stdout) == []
