import json
import sqlite3
from contextlib import closing

import pytest
import trueskill

import arena
from arena.transfer import batch_writer
from arena.transfer.exporter import export_matches
from arena.transfer.importer import ImportOptions, import_files

HEADER = "player1,player2,result\n"
WEEK = "a,b,1-0\na,b,1-0\nb,c,1/2-1/2\n"


@pytest.fixture
def db(tmp_path):
    return tmp_path / "a.db"


@pytest.fixture
def load(tmp_path, db, monkeypatch):
    """Imports a text, in batches of two, and gives the report."""
    monkeypatch.setattr(batch_writer, "BATCH_SIZE", 2)

    def load_text(text, name="r.csv", game="chess", **options):
        (tmp_path / name).write_text(text, newline="")
        return import_files([tmp_path / name], db, ImportOptions(game, **options))

    return load_text


def tallies(db, **query):
    return {s.agent: (s.wins, s.draws, s.losses) for s in arena.leaderboard(db, **query)}


def sql(db, query):
    with closing(sqlite3.connect(db)) as connection:
        return connection.execute(query).fetchall()


def test_results_are_rated_for_a_game_with_no_plugin_and_equal_rows_are_two_games(load, db):
    load(HEADER + WEEK)
    assert tallies(db, game="chess") == {"a": (2, 0, 0), "b": (0, 1, 2), "c": (0, 1, 0)}


@pytest.mark.parametrize("date", ["", "2024-01-05"])
def test_a_copy_adds_only_the_rows_that_it_gained(load, date):
    def counts(rows, name, header="p1,p2,result,date"):
        report = load("\n".join([header, *(f"{row},{date}" for row in rows)]), name)
        return report.added.total(), report.known

    rows = WEEK.split()
    assert counts(rows, "first.csv") == (3, 0)
    assert counts(rows, "renamed.csv") == (0, 3)
    assert counts(["B,C,draw", "A,B,1", "A,B,1"], "sorted.csv", "White,Black,Result,Date") == (0, 3)
    assert counts([*rows, rows[0]], "longer.csv") == (1, 3)
    assert counts(["c,a,1-0", *rows, rows[0]], "longest.csv") == (1, 4)
    assert counts(rows, "first.csv") == (0, 3)


def test_an_undated_row_in_another_file_is_another_game(load, db):
    load(HEADER + WEEK)
    load(HEADER + "a,b,1-0\nc,a,1-0\n", "next.csv")
    assert tallies(db)["a"] == (3, 0, 1)


def test_how_a_file_was_saved_changes_no_rating(load, db):
    load(HEADER + WEEK)
    clean = arena.leaderboard(db)
    db.unlink()
    load("\ufeffWeek 1\r\n\r\n" + (HEADER.upper() + WEEK).replace(",", ";").replace("\n", "\r\n"))
    assert arena.leaderboard(db) == clean


@pytest.mark.parametrize(
    ("row", "problem"),
    [("a,b,2", "not a result"), ("a,A,1", "plays itself"), (",b,1", "name is missing")],
)
def test_a_bad_record_stores_nothing_unless_it_is_skipped(load, db, row, problem):
    text = "p1,p2,result,date\n" + f"{WEEK}{row}\n".replace("\n", ",2024-01-05\n")
    with pytest.raises(arena.InputError, match=rf"r\.csv:5: .*{problem}.*--skip-bad"):
        load(text)
    for table in ("pools", "scopes", "entrants", "matches"):
        assert sql(db, f"SELECT * FROM {table}") == []
    report = load(text, skip_bad=True)
    assert (report.added.total(), report.bad) == (3, 1)


def test_mending_a_skipped_row_adds_that_row_alone(load):
    assert load(f"{HEADER}c,a,?\n{WEEK}", skip_bad=True).bad == 1
    assert load(f"{HEADER}c,a,1\n{WEEK}").added.total() == 1


def test_a_pool_keeps_to_one_number_of_seats(load):
    table = "p1,p2,p3,score1,score2,score3\na,b,c,1,2,3\n"
    load(HEADER + WEEK, game="darts")
    with pytest.raises(arena.InputError, match="3 players, and the other matches of darts have 2"):
        load(table, game="darts")
    with pytest.raises(arena.InputError, match="3 players, and connect_four has 2"):
        load(table, game="connect_four")


def test_drift_rates_by_date_even_results_that_are_already_stored(load, db):
    text = "date,p1,p2,result\n" + "".join(
        f"2024-01-{day:02},a,b,{int(day <= 10)}\n" for day in range(20, 0, -1)
    )
    load(text)
    load(text, drift=0.5)
    environment = trueskill.TrueSkill(tau=0.5)
    a = b = environment.create_rating()
    for day in range(1, 21):
        (a,), (b,) = environment.rate([(a,), (b,)], [day > 10, day <= 10])
    means = {s.agent: s.mu for s in arena.leaderboard(db)}
    assert means == pytest.approx({"a": a.mu, "b": b.mu}, abs=1e-3)
    with pytest.raises(arena.InputError, match="no date, which --drift needs"):
        load(HEADER + WEEK, drift=0.5)


def test_an_import_can_be_a_tournament_of_its_own(load, db):
    load(HEADER + WEEK)
    load(HEADER + "c,a,1-0\n", tournament="final")
    assert tallies(db, tournament="final") == {"c": (1, 0, 0), "a": (0, 0, 1)}


LINE = {
    "arena": 1,
    "id": "0" * 32,
    "game": "chess",
    "agents": ["a", "b"],
    "versions": ["1", "1"],
    "returns": [1, -1],
    "ranks": [0, 1],
    "entered_at": [0, 0],
}
FORFEIT = {"seat": 1, "termination": "crash", "reason": ""}


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"arena": 2}, "Upgrade Arena"),
        ({"id": "../x"}, "32 hexadecimal digits"),
        ({"agents": ["a", "a"]}, "plays itself"),
        ({"agents": ["a", "\ud800"]}, "agents.1"),
        ({"returns": [1]}, "returns: should have 2 values"),
        ({"returns": [float("nan"), 0]}, "returns.0"),
        ({"returns": [1e300, 0]}, "should be within"),
        ({"ranks": [1, 0]}, "ranks do not follow"),
        ({"played_at": 1e18}, "years 1 and 9999"),
        ({"limits": {"cores": 2}}, "no limit named"),
        ({"seed": "1e5"}, "seed"),
        ({"repetition": 2**70}, "repetition"),
        ({"moves": ["e4"], "seconds": [1, 2]}, "seconds: should have 1 values"),
        ({"moves": [[["e4"]]]}, "moves.0"),
        ({"moves": ["e4"], "infos": [{"depth": [[1]]}]}, "infos.0"),
        ({"logs": ["\ud800", ""]}, "logs.0"),
        ({"forfeits": [FORFEIT, FORFEIT]}, "should be distinct"),
        ({"forfeits": [FORFEIT | {"seat": 2}]}, "from 0 to 1"),
        ({"tournaments": {"": [0, 0]}}, "tournaments"),
        ("[" * 100_000, "not one JSON value"),
        ("[]", "not a match"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_json_lines_are_checked_before_they_are_stored(load, change, problem):
    bad = change if isinstance(change, str) else json.dumps(LINE | {"id": "1" * 32} | change)
    report = load(f"{json.dumps(LINE)}\n{bad}\n", "r.jsonl", skip_bad=True)
    assert report.added.total() == 1
    assert "r.jsonl:2: " in report.problems[0]
    assert problem in report.problems[0]


def test_a_deal_shared_by_different_tables_is_still_rated(load, db):
    lines = [
        LINE | {"id": f"{number:032x}", "agents": list(agents), "deal": "7"}
        for number, agents in enumerate(["ab", "bc", "cd", "ef"])
    ]
    load("\n".join(map(json.dumps, lines)), "r.jsonl")
    assert tallies(db)["b"] == (1, 0, 1)


def test_a_stored_id_cannot_be_drawn_into_another_pool(load, db):
    load(json.dumps(LINE), "r.jsonl")
    assert load(json.dumps(LINE | {"game": "go", "tournaments": {"t": [0, 0]}}), "r.jsonl").known
    assert sql(db, "SELECT count(*) FROM scopes") == [(1,)]


def test_the_views_show_the_log_and_its_ratings(load, db):
    load(HEADER + WEEK, tournament="t")
    by_agent = "SELECT agent, sum(payoff) FROM results JOIN tournament_games USING (match_id)"
    assert sql(db, f"{by_agent} GROUP BY agent") == [("a", 2), ("b", -2), ("c", 0)]
    assert sql(db, "SELECT DISTINCT game, moves FROM games") == [("chess", None)]
    best = "SELECT agent, games FROM standings WHERE latest AND tournament IS NULL ORDER BY mu DESC"
    assert sql(db, best)[0] == ("a", 2)
    met = "SELECT opponent, wins FROM head_to_head WHERE agent = 'a' AND tournament = 't'"
    assert sql(db, met) == [("b", 2)]


def test_the_command_reports_what_it_stored_and_what_it_left_out(cli, tmp_path):
    (tmp_path / "week").mkdir()
    (tmp_path / "week" / "r.CSV").write_text(f"{HEADER}{WEEK}a,c,*\na,c,?\n")
    (tmp_path / "week" / "notes.txt").write_text("not results")
    assert "--format" in cli("import", "week/notes.txt", status=2).stderr
    assert not (tmp_path / "arena.db").exists()
    said = cli("import", "week", "--game", "chess", "--skip-bad").stderr.splitlines()
    assert said[0].startswith("warning: week/r.CSV:6: ")
    assert said[1:] == ["Imported 3 matches of chess.", "Left out: 1 unfinished, 1 bad."]


@pytest.mark.corpus
def test_the_reference_files_import_whole(corpus, db):
    def added(path, game=None):
        return import_files([corpus / path], db, ImportOptions(game)).added.total()

    assert added("results/nfl_games.csv", "nfl") == 16_810
    assert added("results/gomocup2016_record.pgn", "gomocup") == 32_524
    assert added("gomocup/games") == 9
    # The files' names give 2 wins for Black, 4 for White and a draw.
    black = "SELECT payoff FROM results WHERE seat = 0 AND game LIKE 'renju%' ORDER BY payoff"
    assert [score for (score,) in sql(db, black)] == [-1] * 4 + [0] + [1] * 2


@pytest.mark.parametrize("date", ["", "2024-01-05"])
@pytest.mark.parametrize("stored_without_ids", [False, True])
def test_games_that_differ_only_in_their_ids_each_count_once(
    load, db, tmp_path, date, stored_without_ids
):
    if stored_without_ids:
        load(f"p1,p2,result,date\na,b,1,{date}\n")
    files = [tmp_path / "1.csv", tmp_path / "2.csv"]
    for file in files:
        file.write_text(f"id,p1,p2,result,date\n{file.stem},a,b,1,{date}\n")
    for order in files, files[::-1]:
        import_files(order, db, ImportOptions("chess"))
        assert tallies(db)["a"] == (2, 0, 0)


def test_a_game_stored_before_its_site_and_date_were_read_is_known(load):
    game = '[White "a"][Black "b"][Result "1-0"]'
    load(game, "g.pgn")
    assert load(f'[Site "x"][UTCDate "2020.01.01"]{game}', "g.pgn").known == 1
    assert load(f'[Site "y"][UTCDate "2020.01.01"]{game}', "g.pgn").added.total() == 1


PSQ = "Piskvorky 15x15, 7:7, {}\n1,1,5\nA\nB\n"


def test_a_game_stored_with_the_wrong_winner_draws_a_warning(load, db):
    load(PSQ.format(0), "g_1.psq", None)
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("DELETE FROM aliases")  # Release 0.1.0 kept no aliases.
    report = load(PSQ.format(1), "g_1.psq", None)
    assert (report.known, tallies(db)["A"]) == (1, (1, 0, 0))
    assert "this is B 1, A -1" in report.misread[0]


def test_the_same_moves_with_the_colours_reversed_are_another_game(load):
    assert [load(PSQ.format(n), "g_1.psq", None).added.total() for n in (0, 1, 1)] == [1, 1, 0]


def test_control_characters_are_spelt_out_and_an_invisible_name_is_refused(load, db):
    assert load(f"{HEADER}a\x1b[2J,b,1\n\u200e,b,1\n", skip_bad=True).bad == 1
    assert set(tallies(db)) == {"a\\x1b[2J", "b"}


@pytest.mark.parametrize("name", ["n" * 5000, "a\0"], ids=["long", "nul"])
def test_an_impossible_path_is_bad_input(load, db, tmp_path, name):
    load(HEADER + WEEK)
    with pytest.raises(arena.InputError, match=r"too long|NUL"):
        import_files([tmp_path / name], db, ImportOptions())
    with pytest.raises(arena.InputError, match=r"too long|NUL"):
        export_matches(db, tmp_path / f"{name}.csv")
