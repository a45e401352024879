import os
import socket
import subprocess
import sys
from contextlib import suppress

import pytest

from arena import InputError
from arena.core.limits import Limits
from arena.core.referee import play_match
from arena.hosting.host import Host, require
from tests.games import Bluff, Race


@pytest.mark.system
@pytest.mark.parametrize(("isolation", "outcome"), [("process", "allowed"), ("sandbox", "denied")])
def test_only_the_sandbox_hides_the_network_rivals_database_and_environment(
    desk, monkeypatch, isolation, outcome
):
    monkeypatch.setenv("ARENA_TEST_SECRET", "seed")
    rival = desk.prepare("first.py")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = {
            "network": f"socket.create_connection({listener.getsockname()!r}, timeout=20)",
            "rival": f"open({str(desk.folder / 'first.py')!r})",
            "snapshot": f"open({str(rival.entry)!r})",
            "database": f"open({str(desk.write('arena.db', 'results'))!r})",
            "environment": "os.environ['ARENA_TEST_SECRET']",
        }
        program = desk.agent(f"""
            import os, socket

            def act(turn):
                for name, attempt in {attempts!r}.items():
                    try:
                        eval(attempt)
                        print(name, "allowed")
                    except (OSError, KeyError):
                        print(name, "denied")
                return 0
            """)
        play = desk.play(program, rival, game=Race(1), isolation=isolation)
    assert play.logs[0].splitlines() == [f"{name} {outcome}" for name in attempts]


@pytest.mark.system
def test_only_a_small_private_scratch_folder_can_be_written(desk):
    program = desk.agent("""
        import os, tempfile

        def fits(folder, megabytes):
            try:
                with open(os.path.join(folder, f"note{megabytes}"), "xb") as file:
                    file.write(bytes(megabytes << 20))
                return True
            except OSError:
                return False

        def act(turn):
            scratch = tempfile.gettempdir()
            print(fits(scratch, 1), fits(scratch, 65), fits(".", 0), fits("/", 0), fits("/dev", 0))
            return 0
        """)
    play = desk.play(program, program, game=Race(2), isolation="sandbox")
    assert play.logs == ["True False False False False\n"] * 2


@pytest.mark.system
def test_a_path_option_is_visible_in_the_sandbox(desk):
    desk.write("books/lines.txt", "1")
    desk.write("reader.py", "def act(turn, book): return int(open(book).read())")
    play = desk.play("reader.py(book=books/lines.txt)", "random", game=Race(2), isolation="sandbox")
    assert play.moves == ["1"]


@pytest.mark.system
def test_matches_that_share_a_deal_never_share_a_sandbox(desk):
    program = desk.agent("""
        with open("/tmp/matches", "a") as file:
            print(file.tell(), end="")
            file.write("x")

        def act(turn): return 0
        """)
    rival, seen = desk.prepare("first.py"), []
    with Host(game := Bluff(), Limits(), "sandbox", capacity=8) as host:
        for deal in (7, 8, 7, 7):
            seats = [host.seat(program, deal), host.seat(rival, None)]
            seen.append(play_match(game, seats, [1, 2], deal).logs[0])
    assert seen == ["0", "1", "0", "0"]


def test_without_bubblewrap_the_sandbox_is_refused(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    require("process")
    with pytest.raises(InputError, match="needs bubblewrap"):
        require("sandbox")


def test_a_bubblewrap_that_cannot_work_is_reported_in_its_own_words(desk, monkeypatch):
    desk.write("bwrap", "#!/bin/sh\necho 'no namespaces' >&2; exit 1\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(desk.folder))
    with pytest.raises(InputError, match="no namespaces"):
        require("sandbox")


@pytest.mark.system
def test_a_sandboxed_agent_cannot_reach_the_terminal(desk):
    desk.agent("def act(turn): open('/dev/tty')")
    command = [sys.executable, "-m", "arena", "check", "agent.py", "--isolation", "sandbox"]
    ours, theirs = os.openpty()
    attach = f"import os, sys; os.login_tty({theirs}); os.execv(sys.argv[1], sys.argv[1:])"
    with subprocess.Popen(
        [sys.executable, "-c", attach, *command], cwd=desk.folder, pass_fds=[theirs]
    ):
        os.close(theirs)
        shown = b""
        with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):
            while part := terminal.read(4096):
                shown += part
    assert b"No such device or address: '/dev/tty'" in shown


@pytest.mark.system
def test_compiled_search_plays_in_the_sandbox_as_it_does_outside(desk):
    table = "mcts(simulations=50)", "random"
    outside, inside = (
        desk.play(*table, isolation=isolation, startup_seconds=600)
        for isolation in ("process", "sandbox")
    )
    assert inside.termination == "normal" and inside.moves == outside.moves
    # Nothing was compiled again: the sandbox's cache holds only links to what there was.
    assert {path.is_symlink() for path in desk.snapshots.glob("compiled/mcts/**/*.nbc")} == {True}
