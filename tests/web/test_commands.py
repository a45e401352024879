import re
import resource
import shutil
import socket
import subprocess
import sys
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import httpx
import pytest

from arena.core.match import Pool
from tests.web.samples import DEAL, HOSTILE, SEED, league, match, store

SQLITE_INDEX_BYTES = 32_768
"""What SQLite must be able to write beside a database in order to read it."""


def test_the_server_shows_a_drop_in_agents_matches_without_running_its_file(cli, serve, tmp_path):
    witness = tmp_path / "imported"
    source = f"open({str(witness)!r}, 'w').close()\ndef act(turn): return turn.legal_actions[0]\n"
    (tmp_path / "mine.py").write_text(source)
    agents = ("--agent", "mine.py", "--agent", "random", "--isolation", "inline", "--workers", 1)
    cli("tournament", "run", "--game", "tic_tac_toe", "--games", 2, *agents)
    witness.unlink()
    with httpx.Client(base_url=serve(), trust_env=False, timeout=60) as client:
        played = client.get("/api/matches").json()["items"][0]["id"]
        for address in ("/", "/boards/1/agents/1", f"/matches/{played}"):
            assert "mine" in client.get(address).text
    assert not witness.exists()


def test_a_port_in_use_is_one_message(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        said = cli("serve", "--port", port, status=2).stderr
    assert said == f"error: port {port} is already in use. Choose another with --port.\n"


def test_a_file_that_is_no_database_is_refused_before_serving(cli, db):
    db.write_text("name,score\n" * 100)
    assert "not an Arena database" in cli("serve", "--port", 0, status=2).stderr


def test_the_report_needs_no_other_file_and_keeps_names_as_text(cli, db, tmp_path):
    store(db, [*league(), match("x", (HOSTILE, "ada"), logs=["the-log", ""])], status="running")
    cli("report", "--out", "results.html")
    text = (tmp_path / "results.html").read_text(encoding="utf-8")
    assert set(re.findall(r'(?:href|src)="(#|data:|.)', text)) == {"#", "data:"}
    assert HOSTILE in unescape(text)
    assert "<img src=x" not in text
    assert not re.search(f"{SEED}|{DEAL}|the-log", text)


def test_the_report_replays_the_matches_named_and_others_up_to_the_number_asked(cli, db, tmp_path):
    store(db, league())
    store(db, [match("x", ("ada", "bob"), pool=Pool("chess"), moves=None)], tournament=None)
    cli("report", "--out", "results.html", "--replays", 3, "--match", league()[0].id[:6])
    text = (tmp_path / "results.html").read_text(encoding="utf-8")
    anchors = re.findall(r'data-anchor="(\w+)"', text)
    assert len(set(anchors)) == len(anchors) == 3
    assert anchors[0] == league()[0].id[:12]


@pytest.mark.parametrize(
    ("figure", "shown"),
    [(["ratings"], HOSTILE[:15]), (["crosstable"], "88"), (["history", "--agent", "cy"], "v2")],
)
def test_a_figure_is_an_svg_whose_words_are_text(cli, db, tmp_path, figure, shown):
    store(db, league())
    store(db, [match("x", (f"{HOSTILE}\x01", "cy#2"), at=1.8e9), match("y", ("cy#2", "ada"))])
    cli("plot", *figure, "--out", "figure.svg")
    texts = ElementTree.parse(tmp_path / "figure.svg").iterfind(".//{*}text")
    assert any(text.text.startswith(shown) for text in texts)


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_a_figures_format_follows_its_file_name(cli, db, tmp_path, name, start):
    store(db, league())
    cli("plot", "--out", name)
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("report --out arena.db", "should end in .html"),
        ("report --out nowhere/a.html", "cannot write nowhere"),
        ("report --out a.html --match ffff", "no match has the id"),
        ("plot --out a.jpg", ".svg or .png or .pdf"),
        ("plot history --out a.svg", "--agent"),
        ("plot history --agent adda --out a.svg", 'Did you mean "ada"'),
    ],
)
def test_a_bad_request_for_a_file_says_why_and_writes_nothing(cli, db, command, said):
    store(db, league())
    before = db.read_bytes()
    assert said in cli(*command.split(), status=2).stderr
    assert list(db.parent.iterdir()) == [db]
    assert db.read_bytes() == before


@pytest.mark.parametrize("command", ["report --out a.html", "plot --out a.png"])
def test_a_write_that_runs_out_of_room_leaves_the_earlier_file_whole(db, command):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (SQLITE_INDEX_BYTES, SQLITE_INDEX_BYTES))

    store(db, [*league(), *(match(f"x{n}", (f"agent-{n}", "ada")) for n in range(20))])
    (out := db.with_name(command.split()[-1])).write_text("earlier")
    arguments = [sys.executable, "-Bm", "arena", *command.split(), "--db", db]
    done = subprocess.run(
        arguments, cwd=db.parent, preexec_fn=limit_file_size, capture_output=True, check=False
    )
    assert f"cannot write {out.name}: File too large" in done.stderr.decode()
    assert out.read_text() == "earlier"
    assert sorted(db.parent.iterdir()) == [out, db]


def test_the_server_ranks_a_database_of_the_first_release_by_elo(serve, db):
    shutil.copy(Path(__file__).parents[1] / "releases/0.1.0/arena.db", db)
    with httpx.Client(base_url=serve(), trust_env=False, timeout=60) as client:
        rows = client.get("/api/leaderboard?game=tic_tac_toe").json()
        old = client.get("/api/leaderboard?game=tic_tac_toe&rank_by=trueskill").json()
        page = client.get("/boards/1").text
    assert (rows[0]["agent"], old[0]["agent"]) == ("mcts(simulations=20)", "random")
    assert f">1\N{EN DASH}{rows[0]['rank_high']}</small>" in page
