"""Every route of a contest's site, tried by those who have no right to it."""

import re
import socket
import sqlite3
from contextlib import closing, contextmanager

import httpx
import pytest
from fastapi.testclient import TestClient

import arena
from arena.contest.accounts import invite
from arena.contest.checking import Checker
from arena.contest.contest import open_contest
from arena.store.contest.authors import change_account, list_accounts
from arena.web import api, pages
from arena.web.contest import api as contest_api
from arena.web.contest import pages as contest_pages
from arena.web.contest.app import create_contest_app
from arena.web.restricted import RestrictedDatabase
from tests.clusters import wait_until
from tests.contests import RANDOM, bearer, serving_contest, write_contest
from tests.web.servers import crawl

# It fails only after an opening, which the check does not use.
SECRETIVE = """
import arena
def act(turn):  # private-code
    print("private" + "-log")
    if [turn.game.format_action(*step.actions) for step in turn.history] == "b2 a1 c1 a3".split():
        raise ValueError("private" + "-error")
    return arena.Decision(turn.rng.choice(turn.legal_actions), {"pv": "private" + "-note"})
"""
SECRETS = ("private-code", "private-log", "private-error", "private-note", "Outsider")
ROUTES = [r for one in (api, pages, contest_api, contest_pages) for r in one.router.routes]


def form_key(client):
    return re.search(r'name="form_key" value="(\w+)"', client.get("/me").text)[1]


def post(client, path, **fields):
    return client.post(path, data={"form_key": form_key(client), **fields})


@contextmanager
def signed_in(server, token=None):
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client:
        if token:
            assert post(client, "/login", token=token).status_code == 303
            client.headers.update(bearer(token))
        yield client


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Ada's agent prints, crashes and leaves notes. The database has another tournament too."""
    folder = tmp_path_factory.mktemp("contest")
    outsiders = [{"name": f"Outsider {number}", "use": "random"} for number in (1, 2)]
    arena.run_tournament({"game": "tic_tac_toe", "agents": outsiders, "games": 2}, folder / "db")
    keys = {"top": "openings = 'book.txt'", "contest": "upload_mb = 0.1"}
    (folder / "book.txt").write_text("a1 b2\nb2 a1 c1 a3\n")
    with serving_contest(write_contest(folder, **keys), folder / "db") as server:
        server.ada = server.invite("Ada")
        assert (
            server.submit(server.ada, "raise ValueError('private-error')")["status"] == "rejected"
        )
        assert server.settled(Ada=server.submit(server.ada, SECRETIVE)["version"])["Ada"]["faults"]
        with signed_in(server, server.ada) as ada:
            post(ada, "/me/challenges", baseline="house")
            wait_until(lambda: "/me/challenges/1" in ada.get("/me").text)
        with closing(sqlite3.connect(server.db)) as db:
            query = "SELECT seed FROM tournaments ORDER BY scope_id DESC"
            (server.seed,) = db.execute(query).fetchone()
        yield server


def private_tables(server):
    with closing(sqlite3.connect(server.db)) as db:
        names = "authors", "submissions", "uploads", "challenges"
        return [db.execute(f"SELECT * FROM {name}").fetchall() for name in names]


def test_an_author_sees_their_own_tracebacks_and_output(server):
    with signed_in(server, server.ada) as ada:
        page = ada.get("/me")
        assert "private-error" in page.text
        assert page.headers["cache-control"] == "no-store"
        replays = [ada.get(one).text for one in re.findall(r'href="(/me/\w+/\w+)"', page.text)]
    assert any("Traceback" in text and "private-error" in text for text in replays)
    assert any("private-log" in text for text in replays)
    assert not any(server.seed in text for text in replays)


@pytest.mark.parametrize("who", ["stranger", "rival", "revoked"])
def test_no_route_serves_anything_private_or_changes_anything(server, who):
    token = None if who == "stranger" else server.invite(who)
    with closing(sqlite3.connect(server.db)) as db:
        query = "SELECT id FROM matches WHERE number < 6 OR termination = 'crash' LIMIT 8"
        ids = {"match_id": [one for (one,) in db.execute(query)]}
    with signed_in(server, token) as client:
        key = form_key(client)
        if who == "revoked":
            with open_contest(server.file, server.db) as contest, contest.database.writing() as db:
                change_account(db, list_accounts(db, contest.id)[-1], "revoke")
        before, seen = private_tables(server), list(crawl(client).values())
        for route in ROUTES:
            kind = next(iter(re.findall(r"{(\w+)}", route.path)), "")
            for value in ids.get(kind, range(1, 5) if kind else [0]):
                path = re.sub(r"{\w+}", str(value), route.path)
                seen += [client.get(path, params={"all_versions": 1}).text, client.get(path).text]
                if "POST" in route.methods and path != "/logout":
                    sent = {} if who == "rival" else {"files": {"file": ("agent.py", RANDOM)}}
                    fields = {"form_key": key, "baseline": "house", "name": "Ada", "author": 1}
                    answer = client.post(path, data=fields, **sent)
                    assert 400 <= answer.status_code < 500, path
                    seen.append(answer.text)
    assert any("crash" in text for text in seen)
    assert [one for one in (*SECRETS, server.seed) if any(one in text for text in seen)] == []
    assert private_tables(server) == before


def test_another_site_cannot_use_an_authors_cookie(server):
    with signed_in(server, server.ada) as ada, signed_in(server) as attacker:
        del ada.headers["Authorization"]
        before, files = private_tables(server), {"file": ("agent.py", RANDOM)}
        for fields in ({}, {"form_key": ""}, {"form_key": form_key(attacker)}):
            fields |= {"baseline": "house", "token": server.ada}
            for path in ("/me/challenges", "/logout", "/login"):
                assert ada.post(path, data=fields).status_code == 403
            assert ada.post("/me/submissions", data=fields, files=files).status_code == 403
        assert ada.post("/api/submissions", files=files).status_code == 401
        assert private_tables(server) == before


@pytest.mark.parametrize("length", ["Content-Length: 999999999", "Transfer-Encoding: chunked"])
def test_an_upload_that_is_too_large_is_refused_before_it_ends(server, length):
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.py"\r\n\r\n'
    part += b"#" * 130_000
    head = (
        f"POST /api/submissions HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {server.ada}\r\n"
        f"Content-Type: multipart/form-data; boundary=b\r\n{length}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", server.http.base_url.port), 60) as connection:
        connection.sendall(
            head.encode() + (b"%x\r\n%s\r\n" % (len(part), part)) * ("chunk" in head)
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


@pytest.fixture
def site(tmp_path):
    """The application alone, with nothing checked or played, and Ada's token."""
    keys = 'join_code = "Open Sesame"\nsubmissions_per_day = 2\nhttps = true'
    with (
        open_contest(write_contest(tmp_path, contest=keys), tmp_path / "db") as contest,
        RestrictedDatabase(contest.db, ["cup"]) as database,
    ):
        app = create_contest_app(contest, database, lambda: None)
        yield TestClient(app, base_url="https://127.0.0.1"), invite(contest, "Ada")


def test_too_many_uploads_are_refused_with_a_time_to_wait(site):
    client, token = site
    sent = {"files": {"file": ("agent.py", RANDOM)}, "headers": bearer(token)}
    answers = [client.post("/api/submissions", **sent) for _ in range(3)]
    assert [answer.status_code for answer in answers] == [202, 202, 429]
    assert int(answers[-1].headers["Retry-After"]) > 86_000


def test_wrong_tokens_are_slowed_and_a_right_one_still_passes(site):
    client, token = site
    answers = [client.get("/api/me", headers=bearer("wrong")) for _ in range(11)]
    assert [answer.status_code for answer in answers] == [401] * 10 + [429]
    assert 0 < int(answers[-1].headers["Retry-After"]) <= 60
    assert post(client, "/login", token="wrong").status_code == 429
    assert client.get("/api/me", headers=bearer(token)).json()["name"] == "Ada"


def test_joining_needs_the_code_and_a_free_name_and_guessing_is_stopped(site):
    client, _ = site
    for taken in (" ADA", "house", "\uff21da"):
        assert "is taken" in post(client, "/join", name=taken, code="Open Sesame").text
    joined = post(client, "/join", name="Bo", code=" open sesame")
    assert "arena_" in joined.text
    assert all(word in joined.headers["set-cookie"] for word in ("httponly", "secure", "lax"))
    guesses = [post(client, "/join", name="Cy", code="guess").status_code for _ in range(10)]
    assert guesses == [403] * 10
    assert post(client, "/join", name="Cy", code="Open Sesame").status_code == 429


def test_the_roster_is_neither_shown_nor_offered_as_a_baseline(tmp_path):
    (tmp_path / "class.csv").write_text("name,id,alias\nAda Byron,007,\nBo Li,s4711,Heron\n")
    file = write_contest(tmp_path, top='roster = "class.csv"', contest='join_code = "open"')
    with (
        open_contest(file, tmp_path / "db") as contest,
        RestrictedDatabase(contest.db, ["cup"]) as database,
    ):
        client = TestClient(create_contest_app(contest, database, lambda: None))
        assert "is taken" in post(client, "/join", name="Bo Li", code="open").text
        post(client, "/login", token=(token := invite(contest, "007")))
        client.post("/api/submissions", files={"file": ("agent.py", RANDOM)}, headers=bearer(token))
        checker = Checker(contest)
        checker.check(*checker.queue())
        assert re.findall(r'<option value="(.*?)"', client.get("/me").text) == ["house"]
        refusal = post(client, "/me/challenges", baseline="Heron").text
        assert "No baseline is named" in refusal
        assert "Bo Li" not in refusal and "s4711" not in refusal
