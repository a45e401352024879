"""A real `arena contest serve` on 127.0.0.1, and a ladder of simulated authors."""

import re
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from random import Random

import httpx
import psutil

from arena.contest.accounts import invite
from arena.contest.contest import open_contest
from arena.contest.matchmaking import UncertaintyMatchmaker
from arena.core.match import Entrant, Match, Play, Pool
from arena.store.log.scopes import ensure_entrants, ensure_scope, enter
from arena.store.ratings.ladder import LadderRatings, keep_current
from tests.clusters import is_running, wait_until

RANDOM = "def act(turn):\n    return turn.rng.choice(turn.legal_actions)\n"
FILE = """
game = "{game}"
isolation = "{isolation}"
games = 4
{top}

[contest]
precision = {precision}
{contest}

[[agents]]
name = "house"
use = "random"
"""


def write_contest(folder, game="tic_tac_toe", isolation="process", precision=150, **tables):
    (file := folder / "cup.toml").write_text(
        FILE.format_map({"top": "", "contest": "", **locals(), **tables})
    )
    return file


class Server:
    def __init__(self, file, db, *flags, **options):
        self.file, self.db, self._flags, self._options = file, db, flags, options
        self.log = file.with_suffix(".log")

    def start(self):
        command = [sys.executable, "-m", "arena", "contest", "serve", self.file, "--port", "0"]
        with self.log.open("w") as log:
            self.process = psutil.Popen(
                [*command, "--db", self.db, *self._flags],
                cwd=self.file.parent,
                stderr=log,
                stdin=subprocess.DEVNULL,
                **self._options,
            )

        def address():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"http://127\.0\.0\.1:\d+", self.log.read_text())

        self.url = wait_until(address)[0]
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=60)

    def stop(self, kill=False):
        """Returns the processes that were below it."""
        below = self.process.children(recursive=True)
        self.process.kill() if kill else self.process.terminate()
        self.process.wait()
        self.http.close()
        return below

    def invite(self, name):
        with open_contest(self.file, self.db) as contest:
            return invite(contest, name)

    def send(self, token, code, name="agent.py"):
        files = {"file": (name, code.encode() if isinstance(code, str) else code)}
        return self.http.post("/api/submissions", files=files, headers=bearer(token))

    def verdict(self, token, number):
        def given():
            found = self.http.get(f"/api/submissions/{number}", headers=bearer(token)).json()
            return found["status"] != "queued" and found

        return wait_until(given)

    def submit(self, token, code, name="agent.py"):
        sent = self.send(token, code, name)
        assert sent.status_code == 202, sent.text
        return self.verdict(token, sent.json()["id"])

    def board(self, **query):
        return self.http.get("/api/leaderboard", params=query).json()

    def settled(self, **versions):
        """The leaderboard by name, once it idles with these versions (or None) on it."""

        def found():
            rows = {row["agent"]: row for row in self.board()}
            boards = self.http.get("/api/boards").json()["items"]
            shown = {name: rows.get(name, {}).get("version") for name in versions}
            is_idle = boards and boards[0]["progress"]["status"] == "idle"
            return shown == versions and is_idle and self.board() == list(rows.values()) and rows

        return wait_until(found)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@contextmanager
def serving_contest(file, db, *flags, **options):
    """It must end cleanly, with no traceback printed and no process left."""
    (server := Server(file, db, *flags, **options)).start()
    try:
        yield server
    finally:
        below = server.stop()
    assert server.process.returncode == 0
    assert "Traceback" not in server.log.read_text()
    wait_until(lambda: not any(map(is_running, below)))


class SimulatedLadder:
    """The real matchmaker, store and ratings, with results drawn from known strengths."""

    POOL = Pool("simulated")

    def __init__(self, database, precision=25, seed=0):
        self.database, self.precision, self.rng = database, precision, Random(seed)
        self.strengths, self.versions = {}, Counter()
        self.scope = database.write(lambda writing: ensure_scope(writing, self.POOL, "cup"))

    def enter(self, **strengths):
        self.strengths |= strengths
        self.versions.update(list(strengths))
        self.entrants = [Entrant(name, str(self.versions[name])) for name in self.strengths]

        def begin(connection):
            ids = list(ensure_entrants(connection, self.entrants).values())
            enter(connection, self.scope, dict.fromkeys(ids, self.versions.total()), again=True)
            keep_current(connection, self.scope, ids)
            return LadderRatings(self.scope, ids, 2, 20, self.precision)

        self.ratings = self.database.write(begin)
        self.store([])

    def store(self, matches):
        _, self.field = self.database.write(lambda writing: self.ratings.add(writing, matches))

    def rotation(self, table):
        matches, deal = [], self.rng.getrandbits(60)
        for seats in (table, table[::-1]):
            one, other = entrants = tuple(self.entrants[seat] for seat in seats)
            lead = self.strengths[one.name] - self.strengths[other.name]
            won = self.rng.random() < 1 / (1 + 10 ** (-lead / 400))
            play = Play((1.0, -1.0), (0, 1)) if won else Play((-1.0, 1.0), (1, 0))
            match_id = f"{self.rng.getrandbits(128):032x}"
            matches.append(Match(match_id, self.POOL, entrants, play, 1.0, 0, deal))
        return matches

    def round(self):
        """Play all that the matchmaker asks for before it wants new ratings. Returns the tables."""
        tables = list(iter(UncertaintyMatchmaker(self.field, 2, [], self.rng).next_table, None))
        self.store([match for table in tables for match in self.rotation(table)])
        return tables

    def play_until_idle(self):
        while self.round():
            pass
