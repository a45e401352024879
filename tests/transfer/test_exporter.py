import csv
import shutil
from operator import attrgetter

import pytest

import arena
from arena.store.db.database import Database
from arena.store.log.read import Selection, stream_matches
from arena.transfer.exporter import export_matches
from arena.transfer.importer import ImportOptions, import_files

FORMULA = '=1+1 "é"'
FIXED = """
import arena

def act(turn):
    return arena.Decision(turn.legal_actions[{}], dict(depth=1))
"""
FLAKY = """
def act(turn):
    print("thinking")
    return turn.rng.choice([*turn.legal_actions, 99])
"""


def run(db, name, game, agents, **keys):
    config = {"name": name, "game": game, "agents": agents, "games": 6, "isolation": "inline"}
    arena.run_tournament(config | keys, db, workers=1)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Versions, forfeits, openings, chance, three seats, shared matches and drift."""
    folder = tmp_path_factory.mktemp("source")
    db = folder / "a.db"
    (folder / "flaky.py").write_text(FLAKY)
    others = [{"name": FORMULA, "use": "random"}, str(folder / "flaky.py")]
    # The first version enters again, so the latest is not the one that played last.
    for name, pick in ("one", 0), ("two", -1), ("three", 0):
        (folder / "fixed.py").write_text(FIXED.format(pick))
        agents = [str(folder / "fixed.py"), *others]
        run(db, name, "tic_tac_toe", agents, seed=1, openings={"random_plies": 1})
    randoms = [{"name": name, "use": "random"} for name in "abc"]
    run(db, "poker", "kuhn_poker", randoms)
    run(db, "table", "goofspiel(players=3, cards=3)", randoms)
    dated = "".join(f"2024-01-0{day},a,b,{day // 5}\n" for day in range(1, 10))
    (folder / "r.csv").write_text(f"date,p1,p2,result\n{dated}")
    import_files([folder / "r.csv"], db, ImportOptions("chess", drift=0.5))
    return db


def copy_of(source, file, **filters):
    export_matches(source, file, **filters)
    import_files([file], file.with_suffix(".db"), ImportOptions())
    return file.with_suffix(".db")


def log_of(db):
    with Database(db) as database, database.reading() as connection:
        return {match.id: match for match in stream_matches(connection, Selection())}


def test_json_lines_carry_every_match_and_every_leaderboard(source, tmp_path):
    copy = copy_of(source, tmp_path / "all.jsonl")
    assert log_of(copy) == log_of(source)
    for tournament in (None, "one", "two", "three", "poker", "table"):
        for all_versions in (False, True):
            query = {"tournament": tournament, "all_versions": all_versions}
            assert arena.leaderboard(copy, **query) == arena.leaderboard(source, **query) != []


def test_one_tournament_exports_as_its_own_leaderboard(source, tmp_path):
    copy = copy_of(source, tmp_path / "two.jsonl", tournament="two")
    assert arena.leaderboard(copy) == arena.leaderboard(source, tournament="two")


@pytest.mark.parametrize(
    ("suffix", "tournament"),
    [("csv", "two"), ("csv", "table"), ("csv", "poker"), ("pgn", "two"), ("pgn", "poker")],
)
def test_results_alone_keep_the_ranks_the_returns_and_trueskill(
    source, tmp_path, suffix, tournament
):
    def board(*arguments, **query):
        kept = attrgetter("agent", "game", "clock", "mu", "sigma", "wins", "losses", "mean_return")
        return list(map(kept, arena.leaderboard(*arguments, **query)))

    copy = copy_of(source, tmp_path / f"x.{suffix}", tournament=tournament)
    assert board(copy) == board(source, tournament=tournament)


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "pgn"])
def test_importing_an_export_where_it_came_from_changes_nothing(source, tmp_path, suffix):
    db, file = shutil.copy(source, tmp_path / "a.db"), tmp_path / f"x.{suffix}"
    count = export_matches(db, file, game="tic_tac_toe")
    before = file.read_bytes()
    report = import_files([file], db, ImportOptions())
    assert (report.added.total(), report.known) == (0, count)
    export_matches(db, file, game="tic_tac_toe")
    assert file.read_bytes() == before


def test_csv_keeps_formulas_as_text_and_versions_apart(source, tmp_path):
    export_matches(source, tmp_path / "x.csv")
    with (tmp_path / "x.csv").open(encoding="utf-8") as file:
        names = {row["player1"] for row in csv.DictReader(file)}
    assert f"'{FORMULA}" in names
    assert sum(name.startswith("fixed") for name in names) == 2


@pytest.mark.parametrize(
    ("name", "filters", "message"),
    [
        ("x.pgn", {}, "Choose one with --game"),
        ("x.pgn", {"game": "goofspiel"}, "two players, not 3"),
        ("x.psq", {}, "csv, jsonl, pgn"),
    ],
)
def test_a_refused_export_leaves_the_old_file(source, tmp_path, name, filters, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(arena.InputError, match=message):
        export_matches(source, tmp_path / name, **filters)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_export_never_replaces_the_database(source):
    with pytest.raises(arena.InputError, match="is the database"):
        export_matches(source, source, "csv")


def test_the_command_prints_pgn_with_the_seven_tags_first(cli, source):
    first = cli("export", "--db", source, "--game", "chess", "--format", "pgn").stdout.split("\n\n")
    assert first[0].splitlines()[:7] == [
        '[Event "?"]',
        '[Site "?"]',
        '[Date "2024.01.01"]',
        '[Round "-"]',
        '[White "a"]',
        '[Black "b"]',
        '[Result "0-1"]',
    ]
    assert first[1] == "0-1"
