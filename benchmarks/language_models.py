"""Language models against a stand-in server, and TextArena's games."""

import json
import subprocess
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from arena import ArenaError, load_game, run_tournament
from arena.core.notation import replay_match
from arena.plugins.bridges.textarena import LEFT_OUT
from arena.store.db.database import Database
from arena.store.log.read import Selection, stream_matches
from benchmarks import Figure
from benchmarks.commands import arena, run
from benchmarks.long_runs import outcome
from tests.chat_server import chat_server, failing
from tests.clusters import wait_until


def measure():
    for benchmark in (concurrency, failures, textarena):
        with TemporaryDirectory() as folder:
            yield from benchmark(Path(folder))


def tournament(server, game, games, at_once):
    agents = f"--agent={server.spec()}", f"--agent={server.spec('large')}"
    flags = f"--game={game}", f"--games={games}", f"--concurrency={at_once}", "--seed=1"
    return arena("tournament", "run", *agents, *flags, "--random-plies=2")


def concurrency(folder, at_once=256, games=2560):
    """Two models at tic-tac-toe, behind a server in this process that takes a second a reply.

    The ideal is `at_once` replies a second. The steady rate is from the first request until the
    last match has begun, after which fewer are left than may be open.
    """
    with chat_server(seconds=1) as server:
        cost = run(tournament(server, "tic_tac_toe", games, at_once), memory=True, cwd=folder)
    prompts = (request["messages"][0]["content"] for request in server.requests)
    last_begun = max(n for n, prompt in enumerate(prompts) if prompt.count("; player") == 1)
    steady = last_begun / (server.times[last_begun] - server.times[0] + 1) / at_once
    whole = len(server.requests) / cost.seconds / at_once
    result = f"{steady:.1%}; {whole:.1%} over the whole command of {cost.seconds:.0f} s"
    yield Figure(f"Share of the ideal rate, {at_once} at once", "90%", result, steady >= 0.9)
    yield Figure("Its memory", "under 500 MB", f"{cost.megabytes:.0f} MB", cost.megabytes < 500)


def failures(folder, at_once=32, games=128):
    """30% of requests get a 429, a 5xx or a dropped connection, and the run is killed halfway."""
    with chat_server(seconds=0.02) as server:
        command = tournament(server, "connect_four", games, at_once)
        run([*command, "--db=clean.db"], cwd=folder)
        clean = Counter(map(json.dumps, server.answered))
        server.reply, server.answered = failing(0.3, Random(0)), []
        killed = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
        wait_until(lambda: len(server.answered) > clean.total() / 2)
        killed.kill()
        killed.wait()
        run(command, cwd=folder)
    again = (Counter(map(json.dumps, server.answered)) - clean).total()
    same = outcome(folder / "arena.db") == outcome(folder / "clean.db")
    yield Figure(
        "30% of requests failing, and a kill",
        "the same matches; only those in flight asked again",
        f"{'the same' if same else 'different'} {games} matches; {again} of {clean.total():,} "
        f"answers were asked for again, with {at_once} matches open",
        same and again <= at_once,
    )


def textarena(folder):
    """One variant of each game. `random` plays every seat, and the stored matches are replayed."""
    from textarena.envs.registration import ENV_REGISTRY

    names = {}
    for name, spec in ENV_REGISTRY.items():
        game = spec.entry_point.split(".")[2]
        if game not in LEFT_OUT and (game not in names or name.endswith("-v0")):
            names[game] = name
    played, failed = 0, []
    for name in sorted(names.values()):
        try:
            if (game := load_game(f'textarena(env="{name}")')).players > 1:
                play_and_replay(game, folder / f"{name}.db")
                played += 1
        except ArenaError as error:
            failed.append(f"{name} ({str(error).rpartition('): ')[2][:150]})")
    result = f"{played}; not {'; '.join(failed) or 'none'}"
    yield Figure("TextArena's games for two or more that finish and replay", "all", result, None)


def play_and_replay(game, db):
    agents = [{"name": str(seat), "use": "random"} for seat in range(game.players)]
    keys = {"game": str(game), "agents": agents, "games": 4, "isolation": "inline", "seed": 1}
    run_tournament(keys, db, workers=1)
    with Database(db) as database, database.reading() as connection:
        for match in stream_matches(connection, Selection()):
            last = replay_match(match)[1].states[-1]
            assert (last.actors, tuple(last.returns)) == ((), match.returns), game
