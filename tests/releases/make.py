"""Makes this release's fixtures: `.venv/bin/python -m tests.releases.make`.

The folder `tests/releases/VERSION/` holds what users write: tournament files that between them use
every key, a game, submissions, rosters and results to import. This adds what Arena writes from
them, replacing any earlier copy:

    model/          a tiny network, trained for two versions
    arena.db        the tournaments, a contest, a language model's matches and the imported results
    matches.jsonl   that database's export
    expected.json   its leaderboards and marks, the files' keys, and the model's answer for a move

For a new release, copy the last folder to the new version's name, give the files any new keys, and
run this. A released folder never changes: test_releases.py opens each with today's Arena.
"""

import getpass
import json
import re
import shutil
import socket
import sqlite3
import sys
import tomllib
from contextlib import chdir, closing
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import arena
from arena.classroom.gradebook import read_gradebook
from arena.classroom.marks import total
from arena.learning.run.run import Budget, train
from arena.store.db.database import Database
from arena.tournament.config import TournamentKeys, load_config
from arena.transfer.exporter import export_matches
from arena.transfer.importer import ImportOptions, import_files
from tests.chat_server import chat_server
from tests.contests import RANDOM, serving_contest

RELEASES = Path(__file__).parent
MADE = ("model", "arena.db", "matches.jsonl", "expected.json")
TOURNAMENTS = ("ladder.toml", "dealt.toml", "class.toml", "teams.toml", "knockout.toml")
BOARDS = (
    "pools",
    "release ladder",
    "dealt",
    "club",
    "class",
    "teams",
    "knockout",
    "contest",
    "chat",
)
GAME = "tic_tac_toe"
TINY = {"width": 8, "depth": 1, "games": 8, "rollout_steps": 8, "minibatches": 1, "versions": 1}
TINY |= {"baselines": [], "score_games": 0}
ROLLOUT = TINY["games"] * TINY["rollout_steps"]
SHORTEST_TELLING_NAME = 4
"""A shorter name of a host or a user turns up in binary files by chance."""


def copy_release(release, folder, without=()):
    """A copy to work in, with the Python that ladder.toml names."""
    ignore = shutil.ignore_patterns("__pycache__", *without)
    shutil.copytree(release, folder, ignore=ignore, dirs_exist_ok=True)
    (folder / "python").symlink_to(sys.executable)


def import_club():
    options = ImportOptions(game="chess", tournament="club")
    return import_files([Path("club.csv")], "arena.db", options)


def leaderboards(db, names=BOARDS):
    """The rows of every pool, and of each tournament alone, in the order that every release has."""

    def rows(tournament):
        return list(map(asdict, arena.leaderboard(db, tournament=tournament, rank_by="trueskill")))

    return {name: rows(None if name == "pools" else name) for name in names}


def marks():
    with Database("arena.db") as database:
        book = database.read(lambda connection: read_gradebook(connection, "class"))
    return [total(line.awards) for line in book.lines]


def given_keys(file):
    return json.loads(load_config(file).keys.model_dump_json(exclude_unset=True))


def hold_contest():
    """Two versions by one author, on a ladder that plays until it needs no more games."""
    with serving_contest(Path("contest.toml").absolute(), Path("arena.db").absolute()) as server:
        token = server.invite("Kit")
        for code in (RANDOM, f"{RANDOM}# Again.\n"):
            server.settled(Kit=server.submit(token, code)["version"])


def play_language_model():
    with chat_server() as server:
        agents = [{"name": "talker", "use": server.spec(input_price=1, output_price=2)}, "random"]
        keys = {"name": "chat", "game": GAME, "agents": agents, "games": 2, "seed": 5}
        arena.run_tournament(keys, "arena.db", workers=1)


def answer(model):
    """A network's logits and value after one move."""
    game = arena.load_game(GAME)
    encoding = game.encode(game.start().apply(0).observe(1), 1)
    evaluation = arena.models.load(model, game).evaluate(encoding[None])
    return [*evaluation.logits[0].tolist(), *evaluation.values.tolist()]


def make():
    train("ppo", arena.load_game(GAME), Path("model"), Budget(steps=2 * ROLLOUT), TINY)
    shutil.rmtree("model/summaries")  # TensorBoard names its files after the host.
    played = {file: arena.run_tournament(file, "arena.db", workers=1) for file in TOURNAMENTS}
    hold_contest()
    play_language_model()
    import_club()
    export_matches("arena.db", Path("matches.jsonl"))
    expected = {"leaderboards": leaderboards("arena.db"), "answer": answer("model@1")}
    expected["matches"] = {file: summary.played for file, summary in played.items()}
    expected["keys"] = {file.name: given_keys(file) for file in sorted(Path().glob("*.toml"))}
    expected["marks"] = marks()
    Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    with closing(sqlite3.connect("arena.db")) as connection:
        with connection:  # Each run notes where its file was.
            query = "UPDATE tournaments SET settings = replace(settings, ?, '/release')"
            connection.execute(query, [str(Path.cwd())])
        connection.execute("VACUUM")


def check_every_key_is_used(release):
    from tests.public_api import keys

    def used(table, prefix=""):
        for key, value in table.items():
            yield prefix + key
            for inner in value if isinstance(value, list) else [value]:
                if isinstance(inner, dict):
                    yield from used(inner, f"{prefix}{key}.")

    known = {key.partition(",")[0] for key in keys(TournamentKeys)}
    tables = (tomllib.loads(file.read_text()) for file in release.glob("*.toml"))
    if missing := known - {key for table in tables for key in used(table)}:
        sys.exit(f"the files in {release} should use every key. Add: {', '.join(sorted(missing))}")


def check_anonymous(folder):
    """Refuse any trace of this machine."""
    traces = [
        f"{place}/" for place in (folder.parent, RELEASES.parents[1], Path.home(), sys.prefix)
    ]
    names = socket.gethostname(), getpass.getuser()
    traces += [name for name in names if len(name) >= SHORTEST_TELLING_NAME]
    pattern = re.compile("|".join(map(re.escape, traces)).encode())
    for file in folder.rglob("*"):
        if (
            file.is_file()
            and not file.is_symlink()
            and (found := pattern.search(file.read_bytes()))
        ):
            sys.exit(f"{file.relative_to(folder)} holds {found.group().decode()}")


def main():
    release = RELEASES / arena.__version__
    check_every_key_is_used(release)
    with TemporaryDirectory() as name:
        copy_release(release, folder := Path(name), without=MADE)
        with chdir(folder):
            make()
        check_anonymous(folder)
        shutil.rmtree(release / "model", ignore_errors=True)
        for made in MADE:
            shutil.move(folder / made, release / made)


if __name__ == "__main__":
    main()
