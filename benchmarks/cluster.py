"""What Dask adds to a tournament's cost, and whether one survives the loss of its processes."""

import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from arena import InputError, leaderboard
from arena.store.db.database import Database
from arena.tournament.config import load_config
from arena.tournament.plan import make_plan
from arena.tournament.runner import Run
from benchmarks import Figure
from benchmarks.commands import arena, run
from benchmarks.databases import server_url
from benchmarks.long_runs import outcome
from tests.clusters import QUIET, is_running, start_cluster, wait_until
from tests.postgres import new_database

PACED = """
import time
def act(turn):
    time.sleep(0.005)
    return turn.rng.choice(turn.legal_actions)
"""


def measure():
    """Each cluster is a scheduler and two workers with nannies, all on this machine.

    One has Dask's default settings, and the other the quiet ones of docs/clusters.md.
    """
    with start_cluster(environment={}) as default, start_cluster(environment=QUIET) as quiet:
        for cluster in (default, quiet) * 2:
            cluster.add_worker(nanny=True)
        yield from search_bound(default, quiet)
        with paused(quiet):
            yield from costs(default)
    yield kills()


@contextmanager
def prepared(agent, games, scheduler, **keys):
    """A run of two of these agents at Connect Four, on two workers, into a new SQLite database."""
    agents = [{"use": agent, "name": name} for name in ("one", "other")]
    config = load_config({"game": "connect_four", "agents": agents, "games": games} | keys)
    with TemporaryDirectory() as folder:
        db = Path(folder, "cup.db")
        with make_plan(config, db, 2, scheduler) as plan, Database(db, create=True) as database:
            assert plan.executor.count() == 2
            yield plan, Run(plan, database)


@contextmanager
def paused(cluster):
    wait_until(lambda: not any(worker.shipped() for worker in cluster.workers))
    nannies = [worker.process for worker in cluster.workers]
    processes = [cluster.scheduler, *nannies, *(each for n in nannies for each in n.children())]
    for process in processes:
        process.suspend()
    try:
        yield
    finally:
        for process in processes:
            process.resume()


def search_bound(default, quiet, games=64, turns=5):
    """Medians of interleaved turns, which all play the same matches with process isolation.

    The agents are `mcts` at 20,000 simulations. The rate is from the first match's spec to the
    final ratings. Starting the workers and trying out the agents is timed apart. A cluster is
    paused for the others' turns, which would otherwise pay for its idling too.
    """

    def turn(scheduler):
        began = perf_counter()
        keys = {"seed": 1, "openings": {"random_plies": 2}}
        with prepared("mcts(simulations=20000)", games, scheduler, **keys) as (_, this_run):
            ready = perf_counter()
            this_run.play()
            return games / (perf_counter() - ready), ready - began

    with prepared("mcts(simulations=1)", 2, None):
        pass  # Trying the agents out compiles the search, which would fall on the first turn alone.
    rows = []
    for _ in range(turns):
        with paused(quiet):
            first = turn(default.address)
        with paused(default):
            second = turn(quiet.address)
        with paused(default), paused(quiet):
            rows.append((*first, *second, *turn(None)))
    dask, dask_start, quiet_dask, _, local, local_start = map(median, zip(*rows, strict=True))
    for name, rate in {
        "Search-bound matches a second on two Dask workers, against two local workers": dask,
        "The same, with Dask's quiet settings": quiet_dask,
    }.items():
        result = f"{rate / local:.2f} times ({rate:.2f} against {local:.2f})"
        yield Figure(name, "0.9 times or more", result, rate >= 0.9 * local)
    result = f"{dask_start:.1f} s against {local_start:.1f} s"
    yield Figure("The wait before their first match", "", result, None)


def costs(cluster, slices=200, games=20_000):
    """CPU time, of all a process's threads. A slice is one request to a worker and its answer.

    The slices are empty, and are sent one at a time, so each is also charged what the process does
    while it waits. The matches are between inline `random` agents, and their cost takes in
    spec, unpickling, storing in SQLite and rating.
    """

    def spent(work, count):
        def clocks():
            return process_time(), sum(cluster.scheduler.cpu_times()[:2]), perf_counter()

        before = clocks()
        work()
        return [1000 * (now - then) / count for then, now in zip(before, clocks(), strict=True)]

    def send_empty_slices():
        for _ in range(slices):
            plan.executor.send(plan.executor.idle()[0], [])
            while not plan.executor.receive():
                pass

    with prepared("random", games, cluster.address, isolation="inline") as (plan, this_run):
        ours, theirs, wait = spent(send_empty_slices, slices)
        match, match_there, _ = spent(this_run.play, games)
    for name, result in {
        "The coordinator's CPU time a slice": f"{ours:.1f} ms",
        "The scheduler's CPU time a slice": f"{theirs:.1f} ms",
        "A slice's round trip": f"{wait:.0f} ms",
        "The coordinator's CPU time a match": f"{match * 1000:.0f} µs",
        "The scheduler's CPU time a match": f"{match_there * 1000:.0f} µs",
    }.items():
        yield Figure(name, "", result, None)


def kills(games=100):
    """Whole commands on PostgreSQL. Each blow is a SIGKILL, dealt once more matches are stored."""
    with (
        TemporaryDirectory() as folder,
        server_url() as server,
        new_database(server) as db,
        start_cluster(workers=2, environment={}) as cluster,
    ):
        for name in "abc":
            Path(folder, f"{name}.py").write_text(PACED)
        flags = "--game=connect_four", f"--agent={folder}/*.py", "--seed=1", "--random-plies=2"
        command = arena("tournament", "run", *flags, "--games", games)
        on_cluster = [*command, "--db", db, "--scheduler", cluster.address]

        def await_progress():
            before = stored(db)
            wait_until(lambda: stored(db) > before)

        coordinator = subprocess.Popen(on_cluster, stdout=subprocess.DEVNULL)
        try:
            await_progress()
            started = cluster.workers[0].arena_processes()
            cluster.kill(cluster.workers[0])
            wait_until(cluster.add_worker().arena_processes)
            await_progress()
            started += [each for worker in cluster.workers for each in worker.arena_processes()]
        finally:
            coordinator.kill()
        assert coordinator.wait() < 0, "the run ended before it was killed"
        time.sleep(5)
        left, before_the_restart = sum(map(is_running, started)), stored(db)
        run(on_cluster)
        run([*command, "--db", Path(folder, "local.db")])
        killed, local = outcome(db), outcome(Path(folder, "local.db"))
    return Figure(
        "A worker killed, a worker added, and the coordinator killed and restarted",
        "the same matches and ratings as a local run; no process left",
        f"{'the same' if killed == local else 'different'} ({before_the_restart:,} of "
        f"{len(local[0]):,} matches were stored before the restart); {left} processes left",
        killed == local and not left,
    )


def stored(db):
    with suppress(InputError):  # There is nothing to rate yet.
        return sum(row.games for row in leaderboard(db)) // 2
    return 0
