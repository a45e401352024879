"""The server: pages of a large database against a small one's, and readers during a run."""

import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations, cycle, islice
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import httpx

from arena import load_game
from arena.core.match import Entrant, Forfeit, Match, Play, Pool, rank
from arena.store.db.database import Database
from arena.store.log.scopes import all_scopes
from arena.store.log.tournaments import begin_tournament, note_progress
from arena.store.log.write import save_matches
from arena.store.ratings.recompute import refresh
from benchmarks import Figure
from benchmarks.commands import arena

SMALL, LARGE = 10_000, 1_000_000
BATCH = 50_000
REQUESTS = 21
READERS = 20
FAULT_RATE = 0.02
GAME = load_game("connect_four")


def measure(small=SMALL, large=LARGE, games=500):
    with TemporaryDirectory() as folder:
        yield page_times(Path(folder), (small, 20), (large, 20))
    # The target is for a longer log. At two games a pair, the field grows tenfold as well.
    with TemporaryDirectory() as folder:
        figure = page_times(Path(folder), *((size, round(size**0.5)) for size in (small, large)))
        yield replace(figure, target="", met=None)
    with TemporaryDirectory() as folder:
        yield readers_during_a_run(Path(folder), games)


def page_times(folder, small, large):
    """The largest ratio, over every kind of page and API route, of the median times to fetch it.

    Each database is a round robin of (matches, agents), saved and rated by the store, behind its
    own `arena serve`. The two are asked in turn over HTTP.
    """
    databases = [fill(folder / f"{size}.db", size, agents) for size, agents in (small, large)]
    with serving(databases[0]) as one, serving(databases[1]) as other:
        times = {}
        for (name, first), second in zip(pages(one).items(), pages(other).values(), strict=True):
            pairs = [(timed(one, first), timed(other, second)) for _ in range(REQUESTS)]
            times[name] = [median(column) for column in zip(*pairs, strict=True)]
    name, (few, many) = max(times.items(), key=lambda item: item[1][1] / item[1][0])
    slowest = max(pair[1] for pair in times.values())
    return Figure(
        f"Any page, {large[0]:,} matches of {large[1]:,} agents against {small[0]:,} of {small[1]}",
        "3 times as long or less",
        f"{many / few:.2f} times at worst ({name}); the slowest takes {slowest * 1000:.0f} ms",
        many / few <= 3,
    )


def readers_during_a_run(folder, games):
    """Readers fetch every kind of page without pause while `arena tournament run` plays.

    The server starts before the database exists. An error is any answer but 200, or none.
    """
    database = folder / "live.db"
    agents = ("random", "mcts(simulations=20)", "mcts(simulations=40)")
    command = arena("tournament", "run", "--game", "connect_four", "--db", database)
    command += ["--games", str(games), "--random-plies", "2", "--seed", "1"]
    command += [f"--agent={agent}" for agent in agents]

    def read(_):
        answers = []
        with httpx.Client(base_url=server.base_url, timeout=60, trust_env=False) as client:
            while run.poll() is None:
                try:
                    begun = fetch(client, "/api/leaderboard").json()
                    for address in pages(client).values() if len(begun) > 1 else ["/"]:
                        answers.append(client.get(address).status_code == 200)
                except httpx.HTTPError:
                    answers.append(False)
        return answers

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with serving(database) as server, subprocess.Popen(command, **quiet) as run:
        with ThreadPoolExecutor(READERS) as pool:
            answers = [ok for reader in pool.map(read, range(READERS)) for ok in reader]
        stored = sum(row["games"] for row in fetch(server, "/api/leaderboard").json()) // 2
    errors, planned = answers.count(False), games * len(list(combinations(agents, 2)))
    return Figure(
        f"{READERS} readers during a tournament",
        "no errors, and no match lost",
        f"{errors} errors in {len(answers):,} pages; {stored:,} of {planned:,} matches stored",
        not errors and stored == planned and run.returncode == 0,
    )


def pages(client):
    """The address of each kind of page, by name."""
    boards = fetch(client, "/api/boards").json()["items"]
    match = fetch(client, "/api/matches?limit=1").json()["items"][0]["id"]
    found = {"home": "/", "all results": "/boards", "replay": f"/matches/{match}"}
    found |= {f"API {path}": f"/api/{path}" for path in ("leaderboard?limit=100", "revision")}
    found |= {"API match": f"/api/matches/{match}", "API frames": f"/api/matches/{match}/frames"}
    for board in boards:
        kind, base = "tournament" if board["tournament"] else "pool", f"/boards/{board['id']}"
        found |= {
            f"{kind} leaderboard": base,
            f"{kind} sorted": f"{base}?sort=faults",
            f"{kind} crosstable": f"{base}/crosstable",
            f"{kind} matches": f"{base}/matches",
            f"{kind} forfeits": f"{base}/matches?faults=1",
            f"{kind} search": f"{base}?search=agent-1",
            f"{kind} oldest matches": f"{base}/matches?before=60",
            f"API {kind} standings": f"/api{base}/standings",
            f"API {kind} crosstable": f"/api{base}/crosstable",
            f"API {kind} matches": f"/api/matches?board={board['id']}",
        }
        if rows := fetch(client, f"/api{base}/standings?limit=2").json()["items"]:
            one, other = rows[0]["id"], rows[-1]["id"]
            found |= {
                f"{kind} agent": f"{base}/agents/{one}",
                f"{kind} losses": f"{base}/matches?agent={one}&result=loss",
                f"{kind} pairing": f"{base}/matches?agent={one}&opponent={other}",
                f"API {kind} agent": f"/api{base}/agents/{one}",
            }
    return found


def fetch(client, address):
    return client.get(address).raise_for_status()


def timed(client, address):
    began = time.perf_counter()
    fetch(client, address)
    return time.perf_counter() - began


@contextmanager
def serving(database):
    command = arena("serve", "--port", 0, "--db", database)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stderr.readline())[0]
            with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.terminate()


def fill(path, size, agents):
    """A finished round robin whose matches are drawn from a stock of random games."""
    rng, pool = Random(1), Pool(str(GAME), str(GAME.version))
    stock = [random_play(rng) for _ in range(500)]
    entrants = [Entrant(f"agent-{number}", "1") for number in range(agents)]
    seatings = (order for pair in cycle(combinations(entrants, 2)) for order in (pair, pair[::-1]))
    # The newest match is the one that is replayed, so it is the same game in every database.
    plays = [*rng.choices(stock, k=size - 1), stock[0]]
    matches = (
        Match(rng.randbytes(16).hex(), pool, seating, play, played_at=1.7e9)
        for seating, play in zip(seatings, plays, strict=False)
    )
    with Database(path, create=True) as database:
        with database.writing() as connection:
            scope = begin_tournament(connection, "ladder", pool, 1, [], {}, size)
            while batch := list(islice(matches, BATCH)):
                save_matches(connection, scope, batch)
            note_progress(connection, scope, size, "finished")
            scopes = all_scopes(connection)
        refresh(database, scopes)
    return path


def random_play(rng):
    state, moves = GAME.start(), []
    while state.actors:
        action = rng.choice(state.legal_actions(state.actors[0]))
        moves.append(GAME.format_action(action))
        state = state.apply(action)
    if rng.random() < FAULT_RATE:
        forfeit = Forfeit(0, "timeout", "took more than its 1 s to move")
        return Play((-1, 1), (1, 0), moves[:4], termination="timeout", forfeits=(forfeit,))
    return Play(tuple(state.returns), rank(state.returns), moves, [0.01] * len(moves))
