"""Teams and roles, from stored matches to what the commands and the site show."""

import csv
import io
import json
from dataclasses import replace
from itertools import permutations

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import text

import arena
from arena.core.errors import InputError
from arena.core.match import Pool
from arena.store.db.database import Database
from arena.store.db.read_only import ReadOnlyDatabase
from arena.store.log.tournaments import Entry, begin_tournament
from arena.web.app import create_app
from tests.store.team_samples import CHASE, DOUBLES, chase, doubles, result, stored
from tests.web.samples import store


def record(row):
    return row.wins, row.draws, row.losses, row.faults


def test_an_entrant_that_fills_a_team_rates_as_one_of_two_players(any_db, tmp_path):
    store(any_db, doubles())
    singles = [
        result(n, Pool("singles"), m.agents[:2], m.returns[:2]) for n, m in enumerate(doubles())
    ]
    store(tmp_path / "singles.db", singles)
    teams, players = arena.leaderboard(any_db), arena.leaderboard(tmp_path / "singles.db")
    assert [record(row) for row in teams] == [(156, 0, 44, 0), (44, 0, 156, 0)]
    assert [replace(row, game="singles") for row in teams] == players
    (table,) = arena.crosstable(any_db)
    assert [(m.agent, m.opponent, m.games, m.wins) for m in table.pairings] == [
        ("ada", "bob", 200, 156),
        ("bob", "ada", 200, 44),
    ]
    assert [(s.seat, s.games) for s in table.seats if s.agent == "ada"] == [(0, 100), (1, 100)]
    with Database(any_db) as database, database.reading() as connection:
        query = "SELECT agent, opponent, SUM(wins) FROM head_to_head WHERE tournament IS NULL"
        met = connection.execute(text(f"{query} GROUP BY 1, 2 ORDER BY 1")).all()
        teams = connection.execute(text("SELECT DISTINCT seat, team FROM results ORDER BY 1")).all()
    assert met == [("ada", "bob", 156), ("bob", "ada", 44)]
    assert teams == [(0, 0), (1, 1), (2, 0), (3, 1)]


def test_a_forfeit_is_each_partners_loss_and_one_partners_fault(tmp_path):
    names, lost = ("ada", "bob", "cy", "dee"), (-1, 1, -1, 1)
    both = result(2, DOUBLES, names, (-1, -1, -1, -1), at_fault=(1, 2))
    store(tmp_path / "a.db", [result(1, DOUBLES, names, lost, at_fault=(2,)), both])
    assert {row.agent: record(row) for row in arena.leaderboard(tmp_path / "a.db")} == {
        "ada": (0, 0, 2, 0),
        "cy": (0, 0, 2, 2),
        "bob": (1, 0, 1, 1),
        "dee": (1, 0, 1, 0),
    }


def test_several_seats_of_one_team_are_one_game_at_their_mean_return(tmp_path):
    matches = [
        result(1, DOUBLES, ("ada", "bob", "ada", "cy"), (4, -1, 2, -5)),
        result(2, DOUBLES, ("ada", "bob", "ada", "cy"), (-1, 1, -1, 1), at_fault=(0, 2)),
    ]
    store(tmp_path / "a.db", matches)
    rows = {row.agent: row for row in arena.leaderboard(tmp_path / "a.db")}
    assert (record(rows["ada"]), rows["ada"].mean_return) == ((1, 0, 1, 1), 1)
    (table,) = arena.crosstable(tmp_path / "a.db")
    met = {(m.agent, m.opponent): m.games for m in table.pairings}
    assert met == dict.fromkeys([("ada", "bob"), ("ada", "cy"), ("bob", "ada"), ("cy", "ada")], 2)


def test_a_cooperative_game_is_ranked_by_each_partners_part_of_the_return(tmp_path):
    pool, skill = Pool("fireworks", scoring="score", teams=((0, 1),)), {"a": 20, "b": 10, "c": 4}
    pairs = [("a", "c")] * 3 + [("a", "b"), ("b", "c"), ("b", "b")]
    matches = [
        result(n, pool, pair, [sum(map(skill.get, pair)) / 2] * 2) for n, pair in enumerate(pairs)
    ]
    store(tmp_path / "a.db", matches)
    rows = arena.leaderboard(tmp_path / "a.db")
    assert {row.agent: row.adjusted_return for row in rows} == pytest.approx(skill)
    assert [(row.rank, row.wins, row.elo) for row in rows] == [(n, 0, None) for n in (1, 2, 3)]


def test_each_role_is_ranked_alone_allowing_for_who_was_met(any_db):
    store(any_db, chase())
    rows = arena.leaderboard(any_db)
    assert [(row.role, row.rank, row.agent, row.games) for row in rows] == [
        ("predator", 1, "ada", 8),
        ("predator", 2, "bob", 8),
        ("predator", 3, "cy", 8),
        ("prey", 1, "bob", 8),
        ("prey", 2, "cy", 8),
        ("prey", 3, "ada", 8),
    ]
    # Bob catches more than Ada only because he never has to chase himself.
    assert [row.mean_return for row in rows[:2]] == [22 - 7.5, 20 - 1.5]
    assert [row.adjusted_return for row in rows[:3]] == pytest.approx([17, 15, 5])
    assert arena.leaderboard(any_db, role="prey") == rows[3:]
    with pytest.raises(InputError, match=r'no role named "pray"\. Did you mean "prey"'):
        arena.leaderboard(any_db, role="pray")
    with Database(any_db) as database, database.reading() as connection:
        query = "SELECT role FROM standings WHERE latest AND agent = 'ada' AND tournament IS NULL"
        assert sorted(connection.scalars(text(query))) == ["predator", "prey"]
        faced = connection.execute(text("SELECT DISTINCT role, opponent_role FROM head_to_head"))
        assert sorted(faced) == [("predator", "prey"), ("prey", "predator")]


def test_ratings_that_are_behind_are_worked_out_to_the_same_values(tmp_path):
    store(tmp_path / "rated.db", chase())
    store(tmp_path / "behind.db", chase(), rated=False)
    assert arena.leaderboard(tmp_path / "behind.db") == arena.leaderboard(tmp_path / "rated.db")


def test_an_anchor_fixes_the_scale_of_each_role(tmp_path):
    pool = replace(CHASE, scoring="outcome")
    store(tmp_path / "a.db", [replace(match, pool=pool) for match in chase()])
    rows = arena.leaderboard(tmp_path / "a.db", anchor={"cy": 1000})
    assert [row.elo for row in rows if row.agent == "cy"] == pytest.approx([1000, 1000])


def test_two_agents_that_only_swap_roles_cannot_be_compared_in_either(tmp_path):
    store(tmp_path / "a.db", [match for match in chase() if "cy" not in match.agents])
    rows = arena.leaderboard(tmp_path / "a.db")
    assert [(row.rank, row.group) for row in rows] == [(1, 0), (1, 1)] * 2


def test_a_team_of_two_roles_that_one_agent_fills_has_the_teams_rating_in_both(tmp_path):
    pool = replace(DOUBLES, roles=("spy", "spy", "guesser", "guesser"))
    store(tmp_path / "roles.db", [replace(match, pool=pool) for match in doubles()])
    store(tmp_path / "plain.db", doubles())
    plain = arena.leaderboard(tmp_path / "plain.db")
    expected = [replace(row, role=role) for role in ("spy", "guesser") for row in plain]
    assert arena.leaderboard(tmp_path / "roles.db") == expected


def test_the_commands_show_a_table_for_each_role(cli, tmp_path):
    store(tmp_path / "arena.db", chase())
    board = cli("leaderboard", "--db", "arena.db", "--role", "prey").stdout
    assert board.startswith("chase, as prey\n") and "predator" not in board
    table = cli("crosstable", "--db", "arena.db", "--role", "predator").stdout.splitlines()
    assert table[0] == "chase: each row's mean return as predator, against each column as prey"
    assert table[3].split() == ["1", "ada", "10", "19"]
    history = cli("ratings", "history", "ada", "--db", "arena.db", "--format", "json").stdout
    assert [row["role"] for row in json.loads(history)] == ["predator", "prey"]


def test_a_student_has_a_row_in_each_role_and_one_folder(cli, tmp_path):
    store(tmp_path / "arena.db", chase())
    entries = [Entry(name, "1", f"{name}.py") for name in ("ada", "bob", "cy")]
    with Database(tmp_path / "arena.db") as database, database.writing() as connection:
        begin_tournament(connection, "cup", CHASE, 1, entries, {}, 24)
    cli("gradebook", "cup", "--db", "arena.db", "--out", "out")

    def rows(name):
        return list(csv.DictReader(io.StringIO((tmp_path / "out" / name).read_text("utf-8-sig"))))

    own = [(row["role"], row["rank"]) for row in rows("gradebook.csv") if row["name"] == "ada"]
    assert own == [("predator", "1"), ("prey", "3")]
    summary = (tmp_path / "out/ada/summary.txt").read_text()
    assert "Rank 1 of 3 as predator" in summary and "Rank 3 of 3 as prey" in summary
    assert len(played := rows("ada/matches.csv")) == 16
    assert {row["opponents"] for row in played} == {"bob", "cy"}


def test_the_site_keeps_an_agents_roles_apart(tmp_path):
    board = store(tmp_path / "a.db", chase()).id
    with ReadOnlyDatabase(tmp_path / "a.db") as database:
        client = TestClient(create_app(database))
        prey = client.get("/api/leaderboard?role=prey").json()
        assert [row["agent"] for row in prey] == ["bob", "cy", "ada"]
        ada = client.get(f"/api/boards/{board}/standings").json()["items"][0]["id"]
        profile = client.get(f"/api/boards/{board}/agents/{ada}?role=prey").json()
        assert (profile["standing"]["rank"], profile["overall"]["games"]) == (3, 8)
        assert {one["role"] for one in profile["opponents"]["items"]} == {"predator"}
        table = client.get(f"/api/boards/{board}/crosstable?role=predator").json()
        assert [cell and cell["mean_return"] for cell in table["cells"][0]] == [10, 19, None]
        matches = client.get(f"/api/matches?board={board}&agent={ada}&role=prey").json()["items"]
        assert [match["players"][2]["agent"] for match in matches] == ["ada"] * 8
        assert f'href="/boards/{board}/agents/{ada}?role=prey"' in client.get("/").text
        assert "Rank 3 as prey" in client.get(f"/boards/{board}/agents/{ada}?role=prey").text
        assert (
            "as predator against the column as prey"
            in client.get(f"/boards/{board}/crosstable").text
        )
        assert client.get(f"/api/boards/{board}/agents/{ada}?role=judge").status_code == 404


def test_the_matches_against_an_opponent_leave_out_those_beside_it(tmp_path):
    seatings = enumerate(permutations(("ada", "bob", "cy", "dee")))
    board = store(
        tmp_path / "a.db", [result(n, DOUBLES, s, (1, -1, 1, -1)) for n, s in seatings]
    ).id
    with ReadOnlyDatabase(tmp_path / "a.db") as database:
        listing = TestClient(create_app(database)).get(
            f"/api/matches?board={board}&agent=1&opponent=2"
        )
    assert len(listing.json()["items"]) == 16


@pytest.mark.parametrize("way", ["jsonl", "csv", "copy"])
def test_teams_and_roles_move_to_another_database(cli, tmp_path, way):
    store(tmp_path / "a.db", chase())
    store(tmp_path / "a.db", doubles())
    if way == "copy":
        cli("db", "copy", "a.db", "b.db")
    else:
        cli("export", "--db", "a.db", "--out", f"all.{way}")
        cli("import", f"all.{way}", "--db", "b.db")
    before, after = (
        {(m.id, m.pool.teams, m.pool.roles, m.ranks) for m in stored(tmp_path / name)}
        for name in ("a.db", "b.db")
    )
    assert before == after
    assert {teams for _, teams, _, _ in after} == {CHASE.teams, DOUBLES.teams}
