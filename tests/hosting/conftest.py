import textwrap
import time

import psutil
import pytest

import arena
from arena.core.limits import Limits
from arena.core.referee import play_match
from arena.core.specs import parse_spec
from arena.hosting.host import Host
from arena.hosting.packaging.prepare import prepare

FIRST = "def act(turn):\n    return turn.legal_actions[0]\n"


class Desk:
    """A folder of agents, and the means to play them."""

    def __init__(self, folder):
        self.folder = folder / "desk"
        self.snapshots = folder / "snapshots"
        self.write("first.py", FIRST)

    def write(self, name, content=FIRST):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        )
        return path

    def prepare(self, spec, **options):
        return prepare(parse_spec(spec), self.folder, self.snapshots, **options)

    def agent(self, source, name="agent.py"):
        self.write(name, source)
        return self.prepare(name)

    def matches(self, tables, game="tic_tac_toe", isolation="process", opening=(), **limits):
        """Play each table of programs or specs in turn, on one host and with the same seeds."""
        game = arena.load_game(game) if isinstance(game, str) else game
        limits, plays = Limits(**limits), []
        with Host(game, limits, isolation, capacity=8) as host:
            for table in tables:
                programs = [self.prepare(one) if isinstance(one, str) else one for one in table]
                seats = [host.seat(program, None) for program in programs]
                plays.append(play_match(game, seats, [11, 12, 13], 0, opening, limits))
        return plays

    def play(self, *table, **options):
        return self.matches([table], **options)[0]


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture
def survivors(tmp_path, monkeypatch):
    """Lists the live processes that this test has started, however far they have strayed."""
    monkeypatch.setenv("ARENA_TEST_MARK", str(tmp_path))

    def is_marked(process):
        try:
            marked = process.environ().get("ARENA_TEST_MARK") == str(tmp_path)
            return marked or any(str(tmp_path) in word for word in process.cmdline())
        except psutil.Error:
            return False

    def find(patience=0):
        deadline = time.monotonic() + patience
        while (found := list(filter(is_marked, psutil.process_iter()))) and (
            time.monotonic() < deadline
        ):
            time.sleep(0.05)
        return found

    return find
