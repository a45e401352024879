import csv
import json

import pytest

from arena.core.match import Entrant, Match, Play, Pool, rank
from arena.store.db.database import Database
from arena.store.log.scopes import ensure_scope
from arena.store.log.write import save_matches

CYCLE = [("paper", "rock"), ("rock", "scissors"), ("scissors", "paper")]


@pytest.fixture
def store(tmp_path):
    """Stores matches given as (names by seat, returns). `name:version` gives a version."""

    def save(games, scoring="outcome"):
        pool = Pool("hands", scoring=scoring)
        matches = [
            Match(
                f"{number:032x}",
                pool,
                tuple(Entrant(*name.partition(":")[::2]) for name in names),
                Play(returns, rank(returns)),
            )
            for number, (names, returns) in enumerate(games)
        ]
        with Database(tmp_path / "arena.db", create=True) as database, database.writing() as db:
            save_matches(db, ensure_scope(db, pool), matches)

    return save


def beats(pairs, times):
    return [g for a, b in pairs for g in [((a, b), (1, -1)), ((b, a), (-1, 1))] * (times // 2)]


def read(cli, *flags):
    (table,) = json.loads(cli("crosstable", "--format", "json", *flags).stdout)
    return table


def test_a_cycle_is_named_and_a_copy_of_rock_does_not_lift_paper(cli, store):
    copy = [("paper", "stone"), ("stone", "scissors")]
    store([*beats(CYCLE + copy, 20), (("rock", "stone"), (0, 0))])
    table = read(cli)
    assert sorted(map(sorted, table["cycles"])) == [
        ["paper", "rock", "scissors"],
        ["paper", "scissors", "stone"],
    ]
    weights = {row["agent"]: row["nash_weight"] for row in table["agents"]}
    third = 1 / 3
    assert weights == pytest.approx(
        {"paper": third, "scissors": third, "rock": third / 2, "stone": third / 2}, abs=1e-4
    )
    assert {row["nash_average"] for row in table["agents"]} == {0.5}
    assert "rock > scissors" in cli("crosstable").stdout


def test_scores_are_given_by_opponent_and_by_seat(cli, store):
    store([(("a", "b"), (1, -1))] * 3 + [(("b", "a"), (1, -1)), (("b", "a"), (0, 0))])
    rows = csv.DictReader(cli("crosstable", "--format", "csv").stdout.splitlines())
    assert {(r["agent"], r["wins"], r["draws"], r["losses"], r["score"]) for r in rows} == {
        ("a", "3", "1", "1", "0.7"),
        ("b", "1", "1", "3", "0.3"),
    }
    seats = {
        (r["agent"], r["seat"]): (r["wins"], r["draws"], r["losses"]) for r in read(cli)["seats"]
    }
    assert seats == {
        ("a", 0): (3, 0, 0),
        ("a", 1): (0, 1, 1),
        ("b", 0): (1, 1, 0),
        ("b", 1): (0, 0, 3),
    }


def test_a_game_of_scores_is_averaged_by_its_margins(cli, store):
    store([(("a", "b"), (1, -1))] * 3 + [(("a", "b"), (-7, 7))], scoring="score")
    assert {row["agent"]: row["nash_average"] for row in read(cli)["agents"]} == {"b": 0, "a": -1}


def test_nash_averages_wait_until_all_who_are_shown_have_met(cli, store):
    store(beats([("a1", "a2"), ("a2", "b")], 4))
    assert {row["nash_weight"] for row in read(cli)["agents"]} == {None}
    assert [row["nash_weight"] for row in read(cli, "--agent", "a*")["agents"]] == [1, 0]
    assert len(read(cli, "--top", 2)["agents"]) == 2


def test_a_table_of_three_counts_as_its_pairs(cli, store):
    store([(("a", "b", "c"), (2, 1, 1))])
    scores = {row["agent"] + row["opponent"]: row["score"] for row in read(cli)["pairings"]}
    assert scores == {"ab": 1, "ac": 1, "ba": 0, "ca": 0, "bc": 0.5, "cb": 0.5}


def test_versions_of_one_name_are_told_apart_and_names_stay_text(cli, store):
    store(beats([("[b]|x:1", "[b]|x:2")], 2))
    assert "[b]|x [2]" in cli("crosstable", "--all-versions").stdout
    assert r"\[b\]\|x" in cli("crosstable", "--format", "markdown").stdout


@pytest.mark.parametrize(
    "games",
    [
        [(("a", "b"), (1, -1)), (("b", "a"), (1, -1))],  # The second seat has never won.
        [(("a", "b"), (1, -1))] * 3 + [(("a", "b"), (-1, 1))],  # Nobody has changed seats.
    ],
)
def test_an_advantage_that_was_not_fitted_is_null(cli, store, games):
    store(games)
    assert read(cli)["advantage"] is None
    assert "By seat: equals draw 0% of games" in cli("crosstable").stdout
