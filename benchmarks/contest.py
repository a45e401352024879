"""A standing contest: its verdicts, its matchmaking, the cost of its ratings, and kills."""

import os
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import psutil

from arena import leaderboard
from arena.store.db.database import Database
from arena.store.ratings.recompute import refresh
from benchmarks import Figure
from benchmarks.long_runs import belongs
from tests.contests import RANDOM, SimulatedLadder, bearer, serving_contest, write_contest

AUTHORS = 200
SPREAD = 400


def measure():
    for benchmark in (verdicts, placement, refreshing, kills):
        with TemporaryDirectory() as folder:
            yield from benchmark(Path(folder))


def verdicts(folder, uploads=10):
    """From the first byte sent to the verdict read, in the sandbox, while a worker plays on.

    Two equal searchers and a precision of 1 Elo keep the ladder from ever idling.
    """
    rivals = "".join(f'[[agents]]\nname = "{n}"\nuse = "mcts(simulations=5000)"\n' for n in "ab")
    file = write_contest(folder, "connect_four", "sandbox", 1, contest=rivals)
    with serving_contest(file, folder / "db") as server:
        times, token = [], server.invite("author")
        for number in range(uploads):
            time.sleep(3)
            began = time.perf_counter()
            assert server.submit(token, f"{RANDOM}# {number}")["status"] == "accepted"
            times.append(time.perf_counter() - began)
        assert server.http.get("/api/boards").json()["items"][0]["progress"]["status"] == "running"
    result = f"{median(times):.1f} s ({min(times):.1f} to {max(times):.1f})"
    yield Figure("Upload to verdict, while matches play", "under 10 s", result, max(times) < 10)


def placement(folder, entries=60):
    """Strengths are normal. The field is placed, and then authors resubmit one after another.

    A new version's games are counted at the first refresh that shows an interval of 50 Elo each
    way, or as without limit if the ladder idles before that, because its rank is already sure.
    """
    with Database(folder / "db", create=True) as database:
        ladder, rng, counts, covered = SimulatedLadder(database, precision=45), Random(1), [], []
        ladder.enter(**{f"a{number}": rng.gauss(0, SPREAD) for number in range(AUTHORS)})
        ladder.play_until_idle()
        for number in rng.sample(range(AUTHORS), entries):
            ladder.enter(**{f"a{number}": rng.gauss(0, SPREAD)})
            while ladder.field.margin[number] > 50 and ladder.round():
                pass
            field = ladder.field
            counts.append(field.games[number] if field.margin[number] <= 50 else np.inf)
            error = field.elo - np.array(list(ladder.strengths.values()))
            covered.append(np.mean(np.abs(error - error.mean()) <= field.margin))
            ladder.play_until_idle()
        kept = {row.agent: row.elo for row in leaderboard(folder / "db", tournament="cup")}
        refresh(database, [ladder.scope], rebuild=True)
        gaps = [row.elo - kept[row.agent] for row in leaderboard(folder / "db", tournament="cup")]
    games = median(counts)
    yield Figure("Games to an interval of ±50 Elo", "a median of 250", f"{games:.0f}", games <= 250)
    yield Figure("Intervals that hold the true strength", "", f"{np.mean(covered):.1%}", None)
    yield Figure(
        "Ratings against a fit to the whole log", "", f"{np.std(gaps):.1f} Elo apart", None
    )


def refreshing(folder, versions=2000, matches=1_000_000):
    """Storing and rating 100 more matches: the median time, and the peak that Python allocates.

    Each ladder has 200 authors, who all resubmit after every 100,000 matches between neighbours.
    """

    def play(ladder, count):
        order = np.argsort(list(ladder.strengths.values())).tolist()
        lows = (ladder.rng.randrange(AUTHORS - 20) for _ in range(count // 2))
        tables = (tuple(ladder.rng.sample(order[low : low + 21], 2)) for low in lows)
        return [match for table in tables for match in ladder.rotation(table)]

    def cost(ladder):
        batch = play(ladder, 100)
        began = time.perf_counter()
        ladder.store(batch)
        seconds, batch = time.perf_counter() - began, play(ladder, 100)
        tracemalloc.start()
        ladder.store(batch)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return seconds, peak / 1e6

    with (
        Database(folder / "few", create=True) as few,
        Database(folder / "many", create=True) as many,
    ):
        ladders = SimulatedLadder(few), SimulatedLadder(many)
        for ladder, rounds in zip(ladders, (versions // 10, versions), strict=True):
            for _ in range(rounds // AUTHORS):
                ladder.enter(**{f"a{n}": ladder.rng.gauss(0, SPREAD) for n in range(AUTHORS)})
                ladder.store(play(ladder, matches * AUTHORS // versions))
        small, large = np.median([list(map(cost, ladders)) for _ in range(9)], axis=0)
    (slower, larger), name = large / small, f"after {versions:,} versions, against a tenth"
    result = f"{slower:.2f} times ({large[0] * 1000:.0f} ms)"
    yield Figure(f"Time to refresh {name}", "3 times at most", result, slower <= 3)
    yield Figure("Its memory", "flat", f"{larger:.2f} times ({large[1]:.1f} MB)", larger < 1.2)


def kills(folder, count=30):
    """SIGKILL the server, 0.3 to 5 s after it starts serving, while three authors upload."""
    file = write_contest(
        folder, "connect_four", "sandbox", 25, contest="submissions_per_day = 9999"
    )
    rng, acknowledged = Random(0), []
    with serving_contest(file, folder / "db", env=os.environ | {"TMPDIR": str(folder)}) as server:
        tokens = [server.invite(name) for name in "abc"]

        def upload(token):
            with suppress(httpx.HTTPError, RuntimeError):  # The server, or its client, has gone.
                while True:
                    sent = server.send(token, f"{RANDOM}# {rng.random()}{'#' * 200_000}")
                    acknowledged.append((token, sent.json()["id"]))
                    time.sleep(rng.uniform(0, 6))

        for _ in range(count):
            with ThreadPoolExecutor() as threads:
                threads.map(upload, tokens)
                time.sleep(rng.uniform(0.3, 5))
                server.stop(kill=True)
            server.start()
        there = sum(server.verdict(*one)["status"] == "accepted" for one in acknowledged)
        last = [server.http.get("/api/me", headers=bearer(one)).json() for one in tokens]
        server.settled(**{one["name"]: one["submissions"][-1]["version"] for one in last})
        games = sum(row["games"] for row in server.board(all_versions=True))
        matches = server.http.get("/api/boards").json()["items"][0]["matches"]
    time.sleep(5)
    left = sum(belongs(process, str(folder)) for process in psutil.process_iter())
    yield Figure(
        f"{count} kills during uploads and play",
        "every acknowledged upload is there; no process left",
        f"{there} of {len(acknowledged)} accepted; {games // 2:,} results counted for {matches:,} "
        f"matches; {left} processes left",
        there == len(acknowledged) and games == 2 * matches and not left,
    )
