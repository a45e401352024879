"""A real server, with its ladder and its checks."""

import json
import re
import shutil
import sys

import pytest
from playwright.sync_api import expect

from tests.clusters import is_running, start_cluster, wait_until
from tests.contests import RANDOM, serving_contest, write_contest
from tests.docs.pages import ROOT
from tests.web.browsers import chromium, watched_page

SECOND_SEAT_FAILS = "def act(turn):\n    return turn.legal_actions[0] // (1 - turn.player)\n"
TAKES_WINS = """
def act(turn):
    after = {action: turn.state.apply(action) for action in turn.legal_actions}
    wins = [a for a, state in after.items() if not state.actors and state.returns[turn.player] > 0]
    return wins[0] if wins else turn.rng.choice(turn.legal_actions)
"""


def test_an_entry_is_checked_ranked_replaced_withdrawn_and_plays_the_final(cli, tmp_path, any_db):
    file, db = write_contest(tmp_path), ("--db", any_db)
    (tmp_path / "bad.py").write_text(SECOND_SEAT_FAILS)
    (tmp_path / "good.py").write_text(
        "from helper import choose\ndef act(t):\n    return choose(t)"
    )
    (tmp_path / "helper.py").write_text(RANDOM.replace("def act", "def choose"))
    with serving_contest(file, any_db) as server:
        ada, bo = server.invite("Ada"), server.invite("Bo")
        to = "--to", server.url, "--token", ada
        first = json.loads(cli("submit", "good.py", *to, "--format=json").stdout)["version"]
        games = server.settled(Ada=first)["Ada"]["games"]

        said = cli("submit", "bad.py", *to, status=1).stdout
        assert "rejected: crash as player 1: raised ZeroDivisionError" in said
        assert 'File "bad.py", line 2' in said
        cli("submit", "good.py", *to)  # The same again is no new chance.
        assert server.settled(Ada=first)["Ada"]["games"] == games

        second, theirs = (server.submit(one, TAKES_WINS)["version"] for one in (ada, bo))
        assert list(server.settled(Ada=second, Bo=theirs))[-1] == "house"
        everyone = server.board(all_versions=True)
        assert len(everyone) == 4
        listed = json.loads(cli("matches", "list", *db, "--format=json").stdout)
        assert sum(row["games"] for row in everyone) == 2 * len(listed)
        printed = cli("leaderboard", "--tournament=cup", *db, "--format=json").stdout
        assert json.loads(printed) == server.board()

        cli("contest", "disqualify", file, "Bo", *db)
        server.settled(Ada=second, Bo=None)
        assert server.send(bo, RANDOM).status_code == 403
        cli("contest", "disqualify", file, "Bo", "--undo", *db)
        best = next(iter(server.settled(Ada=second, Bo=theirs)))

        final = cli("contest", "final", file, "--top=1", *db, "--format=json").stdout
        assert {row["agent"] for row in json.loads(final)} == {best, "house"}
        assert server.send(ada, RANDOM).status_code == 403
        for undo in ((), ("--undo",)):  # The ladder has stopped, and so cannot put it right.
            cli("contest", "disqualify", file, "Bo", *undo, *db)
            assert ("Bo" in [row["agent"] for row in server.board(tournament="cup")]) == bool(undo)
        cli("contest", "withdraw", file, "Ada", *db)
        assert "Ada" not in [row["agent"] for row in server.board()]


def test_a_kill_loses_no_upload_counts_no_result_twice_and_leaves_no_process(tmp_path, any_db):
    with serving_contest(write_contest(tmp_path, precision=60), any_db) as server:
        ada, bo = server.invite("Ada"), server.invite("Bo")
        first = server.submit(ada, RANDOM)["version"]
        before = wait_until(server.board)[0]["games"]
        number = server.send(bo, TAKES_WINS).json()["id"]
        below = server.stop(kill=True)
        wait_until(lambda: not any(map(is_running, below)))
        server.start()
        second = server.verdict(bo, number)["version"]
        wait_until(lambda: len(server.board()) == 3)
        for process in server.process.children():  # The ladder is started again.
            process.kill()
        rows = server.settled(Ada=first, Bo=second)
        matches = server.http.get("/api/boards").json()["items"][0]["matches"]
    assert rows["Ada"]["games"] > before
    assert sum(row["games"] for row in rows.values()) == 2 * matches


def test_a_slow_check_keeps_nobody_else_waiting_and_no_submission_runs_in_the_server(tmp_path):
    tells = f"import os\nopen({str(tmp_path / 'pid')!r}, 'w').write(str(os.getpid()))\n{RANDOM}"
    with serving_contest(write_contest(tmp_path, isolation="inline"), tmp_path / "db") as server:
        slow, quick = server.invite("Slow"), server.invite("Quick")
        server.send(slow, f"import time\ntime.sleep(600)\n{RANDOM}")
        server.settled(Slow=None, Quick=server.submit(quick, tells)["version"])
        assert int((tmp_path / "pid").read_text()) != server.process.pid


@pytest.mark.parametrize(
    ("game", "roles", "estimate"),
    [
        ("kuhn_poker", {None}, "adjusted_return"),
        ("goofspiel(players=3, cards=4)", {None}, "elo"),
        (ROOT / "tournaments/whist/whist.py", {None}, "elo"),
    ],
)
def test_other_kinds_of_game_are_ranked_and_then_idle(tmp_path, game, roles, estimate):
    file = write_contest(tmp_path, game=game, precision=300)
    with serving_contest(file, tmp_path / "db") as server:
        sent = {name: server.submit(server.invite(name), RANDOM)["version"] for name in "ab"}
        rows = server.settled(**sent).values()
        match = server.http.get("/api/matches").json()["items"][0]["id"]
        assert server.http.get(f"/api/matches/{match}").json()["problem"] is None
    assert {row["role"] for row in rows} == roles
    assert all(row["games"] >= 4 and row[estimate] is not None for row in rows)


@pytest.mark.service
def test_it_plays_on_dask_and_postgresql(tmp_path, postgres):
    with (
        start_cluster(workers=1) as cluster,
        serving_contest(
            write_contest(tmp_path), postgres, "--scheduler", cluster.address
        ) as server,
    ):
        codes = {"Ada": RANDOM, "Bo": TAKES_WINS}
        for name, code in codes.items():
            rows = server.settled(**{name: server.submit(server.invite(name), code)["version"]})
        assert cluster.workers[0].arena_processes()
    assert [row["faults"] for row in rows.values()] == [0, 0, 0]


@pytest.mark.system
def test_a_build_is_checked_and_played_in_the_sandbox(cli, tmp_path):
    top = 'build = ["g++", "-o", "bot", "agent.cpp"]\nrun = ["./bot"]'
    file = write_contest(tmp_path, "pile.py", "sandbox", top=top)
    cli("new", "game", "pile.py")
    (source,) = (ROOT / "tournaments/classroom/download").glob("*.cpp")
    with serving_contest(file, tmp_path / "db") as server:
        token = server.invite("Ada")
        broken = server.submit(token, "int main() { oops }", "agent.cpp")
        assert broken["status"] == "rejected" and "oops" in broken["detail"]
        spy = server.submit(token, f"open({str(file)!r})\n{RANDOM}")
        assert "FileNotFoundError" in spy["reason"]
        version = server.submit(token, source.read_text(), "agent.cpp")["version"]
        assert server.settled(Ada=version)["Ada"]["faults"] == 0


@pytest.mark.system
@pytest.mark.skipif(sys.platform != "linux", reason="needs the sandbox")
def test_in_a_browser_two_authors_join_fail_fix_it_and_reach_the_leaderboard(tmp_path):
    file = shutil.copy(ROOT / "tournaments/contest.toml", tmp_path / "contest.toml")
    file.write_text(file.read_text().replace("# join_code", "join_code"))

    def upload(page, code):
        sent = {"name": "agent.py", "mimeType": "text/plain", "buffer": code.encode()}
        page.locator("input[type=file]").set_input_files(sent)
        page.get_by_role("button", name="Submit").click()

    with serving_contest(file, tmp_path / "db") as server, chromium() as browser:
        for name, code in (("Ada <b>", TAKES_WINS), ("Bo", RANDOM)):
            with watched_page(browser) as page:
                page.goto(server.url)
                page.get_by_role("link", name="Your entry").click()
                page.get_by_label("Name").fill(name)
                page.get_by_label("Join code").fill("choose-your-own")
                page.get_by_role("button", name="Join").click()
                expect(page.locator(".token")).to_have_text(re.compile("arena_[0-9a-f]{40}"))
                page.get_by_role("link", name="Submit an agent").click()

                upload(page, SECOND_SEAT_FAILS)
                expect(page.locator(".versions pre")).to_contain_text("ZeroDivisionError")
                upload(page, code)
                expect(page.locator(".versions tbody tr").first).to_contain_text(
                    re.compile(r"accepted\s+playing.*rank \d", re.DOTALL)
                )
                page.get_by_role("button", name="Play a match").click()
                page.locator("a[href^='/me/challenges/']").click()
                expect(page.locator("h1")).to_contain_text(name)
                page.get_by_role("link", name="Arena").click()
                expect(page.locator(".standings .name > a", has_text=name)).to_be_visible()
        assert {row["agent"] for row in server.board()} == {"Ada <b>", "Bo", "easy", "hard"}
