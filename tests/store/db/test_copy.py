import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import inspect
from typer.testing import CliRunner

import arena
from arena.cli.app import app
from arena.core.match import Forfeit
from arena.core.notes import Usage
from arena.store.contest.authors import add_account, ensure_contest
from arena.store.contest.challenges import add_challenge
from arena.store.contest.submissions import add_submission
from arena.store.db import copy as copying
from arena.store.db.backend import open_backend
from arena.store.db.copy import copy_database
from arena.store.db.database import Database, exists
from arena.store.db.read_only import ReadOnlyDatabase
from arena.store.log.aliases import save_aliases
from arena.store.log.scopes import find_scope
from arena.store.log.usage import save_answers
from arena.store.log.void import replace_matches
from arena.store.schema import ladder_games, metadata
from arena.transfer.importer import ImportOptions, import_files
from arena.web.app import create_app
from tests.web.samples import HOSTILE, LOSS, league, match, store
from tests.web.servers import crawl

REPORTS = [
    "leaderboard --all-versions --format json",
    "leaderboard --tournament cup --anchor ada=0 --format csv",
    "ratings history bob --format json",
    "crosstable --game tic_tac_toe --format json",
    "matches list --format json",
    "matches list --faults --agent Zoë --tournament cup --limit 3",
    f"matches show {league()[0].id[:8]} --format json",
    "tournament list --format json",
    "tournament show cup --format json",
    "gradebook cup",
    "export",
    "export --format csv --tournament cup",
]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A SQLite database with rows in every table."""
    folder = tmp_path_factory.mktemp("source")
    forfeits = (Forfeit(0, "crash", HOSTILE, "line\n\t\\N"),)
    notes = {"forfeits": forfeits, "logs": ["\0", ""], "usage": (Usage(100, 10, 0.25, 1), None)}
    crash = match("x", ("Zoë", "bob#2"), LOSS, at=1.8e9, **notes)
    store(folder / "a.db", [*league(), crash])
    (folder / "club.csv").write_text("white,black,result\nal,Bo,1-0\nBo,_c,1/2-1/2\n")
    import_files([folder / "club.csv"], folder / "a.db", ImportOptions(game="chess"))
    with Database(folder / "a.db") as database, database.writing() as connection:
        pool = find_scope(connection, crash.pool)
        replace_matches(connection, pool, [crash], {crash.id: crash.played_at})
        save_aliases(connection, {"0" * 32: crash.id})
        save_answers(connection, [("1" * 32, "request", {"text": HOSTILE})])
        account = add_account(connection, ensure_contest(connection, "open")[0], "Zoë", None)
        add_submission(connection, account, {"agent.zip": bytes(range(256))}, 1.7e9)
        add_challenge(connection, account, "ada")
        connection.execute(ladder_games.insert().values(scope_id=pool.id, game_key=-(2**63)))
    return folder / "a.db"


def contents(db):
    """Every row of every table and view. SQLite's truth values are numbers, and compare equal."""
    with closing(open_backend(db)) as backend, backend.reading() as connection:
        names = inspect(connection).get_table_names() + inspect(connection).get_view_names()
        return {
            name: set(map(tuple, connection.exec_driver_sql(f"SELECT * FROM {name}")))
            for name in names
        }


def printed(command, db):
    done = CliRunner().invoke(app, [*command.split(), "--db", str(db)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def test_every_table_and_view_is_copied_there_and_back(source, any_db, tmp_path, cli):
    said = cli("db", "copy", source, any_db).stderr
    assert said == "Copied. Matches: 11; entrants: 8.\n"
    copy_database(any_db, tmp_path / "back.db")
    original = contents(source)
    assert all(original[name] for name in metadata.tables)
    assert contents(any_db) == contents(tmp_path / "back.db") == original


@pytest.mark.service
def test_every_report_and_page_of_a_copy_is_the_same(source, postgres, tmp_path):
    copy_database(source, postgres)
    printed("ratings rebuild", postgres)
    for command in REPORTS:
        assert printed(command, postgres) == printed(command, source) != "", command
    with ReadOnlyDatabase(source) as one, ReadOnlyDatabase(postgres) as other:
        assert crawl(TestClient(create_app(other))) == crawl(TestClient(create_app(one)))
    printed(f"report --out {tmp_path / 'a.html'}", postgres)
    assert "Zoë" in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_a_copy_goes_on_from_where_its_source_stood(source, any_db):
    copy_database(source, any_db)
    report = import_files([source.with_name("club.csv")], any_db, ImportOptions(game="chess"))
    assert (report.known, report.added) == (2, {})
    store(any_db, [*league(), match("new", ("ada", "dee"))], tournament="next")
    (ada,) = arena.leaderboard(any_db, agent="ada")
    assert (ada.wins, ada.draws, ada.losses) == (6, 1, 0)


@pytest.mark.parametrize("foreign", [False, True])
def test_a_target_that_holds_data_is_refused_untouched(source, any_db, foreign):
    if foreign:
        with closing(open_backend(any_db)) as backend, backend.writing() as connection:
            connection.exec_driver_sql("CREATE TABLE notes (line text)")
    else:
        store(any_db, league()[:1])
    read = Path.read_bytes if isinstance(any_db, Path) else contents
    before = read(any_db)
    with pytest.raises(arena.InputError, match="already holds data"):
        copy_database(source, any_db)
    assert read(any_db) == before


def test_a_target_with_arenas_tables_and_no_rows_will_do(source, any_db):
    Database(any_db, create=True).close()
    assert copy_database(source, any_db)["matches"] == 11


def test_an_interrupted_copy_leaves_nothing(source, any_db, monkeypatch):
    insert = copying.insert_rows

    def interrupt_late(connection, table, rows):
        insert(connection, table, rows)
        if table.name == "tournaments":
            raise KeyboardInterrupt

    monkeypatch.setattr(copying, "insert_rows", interrupt_late)
    with pytest.raises(KeyboardInterrupt):
        copy_database(source, any_db)
    assert contents(any_db) == {}


def test_a_missing_source_makes_no_target(any_db, tmp_path):
    with pytest.raises(arena.InputError, match=r"no database at .*typo\.db"):
        copy_database(tmp_path / "typo.db", any_db)
    assert not exists(any_db)


def test_a_copy_holds_only_a_page_in_memory(any_db, tmp_path, monkeypatch):
    logs = ["x" * 10_000] * 2
    store(any_db, [match(number, ("ada", "bob"), logs=logs) for number in range(500)], rated=False)
    monkeypatch.setattr(copying, "PAGE_SIZE", 20)
    tracemalloc.start()
    try:
        assert copy_database(any_db, tmp_path / "copy.db")["reports"] == 1000
        assert tracemalloc.get_traced_memory()[1] < 5_000_000  # Half of the logs alone.
    finally:
        tracemalloc.stop()
