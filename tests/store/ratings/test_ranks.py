import csv
import io
import json
from dataclasses import astuple, replace
from functools import partial

import pytest

import arena
from arena.core.match import Forfeit, Play, Pool
from arena.ratings import elo
from arena.store import schema
from arena.store.db.database import Database
from arena.store.log.scopes import all_scopes, ensure_scope
from arena.store.ratings import recompute
from arena.store.ratings.head_to_head import repetitive_pairs
from arena.store.ratings.standings import read_table
from tests.store.ratings.test_standings import DRAW, LOSS, POOL, WIN, matches_of, store


@pytest.fixture
def db(tmp_path):
    return tmp_path / "arena.db"


def series(one, other, wins, losses):
    """So many wins and losses for `one` from each seat."""
    there, back = f"{one} {other}", f"{other} {one}"
    return [(there, WIN), (back, LOSS)] * wins + [(there, LOSS), (back, WIN)] * losses


def ladder(rungs, wins=8, losses=2):
    links = (series(f"v{rung:02}", f"v{rung - 1:02}", wins, losses) for rung in range(1, rungs))
    return [result for link in links for result in link]


def places(db, **options):
    rows = arena.leaderboard(db, **options)
    return {row.agent: (row.rank_low, row.rank, row.rank_high) for row in rows}


def test_a_chain_is_ranked_in_order_and_many_games_pin_each_rank(any_db):
    store(any_db, matches_of(ladder(15, wins=24, losses=6)))
    assert list(places(any_db).items()) == [(f"v{15 - n:02}", (n, n, n)) for n in range(1, 16)]


def test_ranking_by_trueskill_gives_its_order_and_changes_no_rating(cli, db):
    store(db, matches_of(ladder(15)))
    by_elo, old = arena.leaderboard(db), arena.leaderboard(db, rank_by="trueskill")
    expected = sorted(by_elo, key=lambda row: 3 * row.sigma - row.mu)
    assert expected != by_elo
    unranked = partial(replace, rank=0, rank_low=0, rank_high=0)
    assert list(map(unranked, old)) == list(map(unranked, expected))
    assert [row.rank for row in old] == list(range(1, 16))
    assert all(row.rank_low <= row.rank <= row.rank_high for row in old)
    printed = json.loads(cli("leaderboard", "--rank-by", "trueskill", "--format", "json").stdout)
    assert [row["agent"] for row in printed] == [row.agent for row in old]
    with pytest.raises(arena.InputError, match='"elo" or "trueskill"'):
        arena.leaderboard(db, rank_by="wins")


def test_a_newcomer_at_four_to_nil_is_unsure_and_costs_the_others_one_place_at_most(cli, db):
    store(db, matches_of(ladder(6, wins=60, losses=40) + series("new", "v03", 2, 0)))
    found = places(db)
    low, rank, high = found.pop("new")
    assert (low, rank) == (1, 1)
    assert high >= 5
    assert all(high - low <= 1 for low, _, high in found.values())
    assert f"1..{high}" in cli("leaderboard").stdout
    first = next(csv.DictReader(io.StringIO(cli("leaderboard", "--format", "csv").stdout)))
    assert (first["rank_low"], first["rank_high"]) == ("1", str(high))


def test_equal_records_share_a_rank_and_the_next_is_skipped(db):
    records = {"top": (9, 1), "b": (6, 4), "a": (6, 4), "c": (6, 4)}
    store(db, matches_of([r for name, wl in records.items() for r in series(name, "base", *wl)]))
    ranks = [(row.agent, row.rank) for row in arena.leaderboard(db)]
    assert ranks == [("top", 1), ("a", 2), ("b", 2), ("c", 2), ("base", 5)]


def test_equal_records_share_a_rank_even_if_one_met_an_opening_twice(db):
    matches = matches_of(series("a", "base", 5, 0) + series("b", "base", 5, 0))
    store(db, [replace(match, deal=max(n // 2, 1)) for n, match in enumerate(matches)])
    b, a, _ = arena.leaderboard(db)
    assert b.elo == pytest.approx(a.elo)
    assert (b.rank, a.rank) == (1, 1)


def test_equal_records_against_unequal_opponents_do_not_share_a_rank(db):
    results = series("strong", "weak", 6, 4) + series("a", "strong", 4, 1)
    store(db, matches_of(results + series("b", "weak", 4, 1)))
    assert [(row.agent, row.rank) for row in arena.leaderboard(db)[:2]] == [("a", 1), ("b", 2)]


def test_ranges_count_only_the_versions_and_the_group_that_are_shown(db):
    results = series("a#1", "b", 40, 10) + series("a#2", "b", 10, 40) + series("x", "y", 1, 1)
    store(db, matches_of(results))
    assert places(db) == {"b": (1, 1, 1), "a": (2, 2, 2), "x": (1, 1, 2), "y": (1, 1, 2)}
    assert places(db, all_versions=True)["b"] == (2, 2, 2)


def test_an_agent_without_an_elo_is_a_group_of_its_own(db):
    *played, void = matches_of([("a b", WIN), ("a c", DRAW)])
    forfeits = (Forfeit(0, "crash", "x"), Forfeit(1, "crash", "x"))
    store(db, [*played, replace(void, play=Play((-1, -1), (2, 2), forfeits=forfeits))])
    last = arena.leaderboard(db)[-1]
    assert (last.agent, last.elo, last.group, last.rank, last.rank_high) == ("c", None, 1, 1, 1)


@pytest.mark.parametrize("scoring", ["score", "outcome"])
def test_mean_returns_share_ranks_and_their_intervals_give_the_ranges(db, scoring):
    returns = {"a": (0.1, 0.2, 0.3) * 9, "b": (0.2,) * 27, "top": (5, 6) * 9, "new": (-9,)}
    results = [(name, (value,)) for name, values in returns.items() for value in values]
    store(db, matches_of(results, Pool("patience", scoring=scoring)))
    assert places(db) == {"top": (1, 1, 2), "a": (2, 2, 4), "b": (2, 2, 4), "new": (1, 4, 4)}


def test_a_field_too_large_for_the_covariance_takes_its_ranges_from_the_intervals(db, monkeypatch):
    monkeypatch.setattr(elo, "COVARIANCE_LIMIT", 2)
    results = series("a", "b", 26, 24) + series("a", "c", 45, 5) + series("b", "c", 45, 5)
    store(db, matches_of(results))
    assert places(db) == {"a": (1, 1, 2), "b": (1, 2, 2), "c": (3, 3, 3)}


@pytest.mark.parametrize("moves", [[], ["same", "moves"]])
def test_forfeits_are_evidence_and_not_repeats_of_one_game(db, tmp_path, moves):
    def forfeited(match):
        forfeit = Forfeit(match.agents.index("broken"), "crash", "cannot start")
        return replace(match, play=replace(match.play, moves=moves, forfeits=(forfeit,)))

    losses = matches_of(series("sound", "broken", 49, 0))
    store(db, list(map(forfeited, losses)))
    store(tmp_path / "played.db", losses)
    assert arena.leaderboard(db)[0].elo_low == arena.leaderboard(tmp_path / "played.db")[0].elo_low
    assert places(db)["broken"] == (2, 2, 2)
    with Database(db) as database, database.reading() as connection:
        scope = ensure_scope(connection, POOL)
        assert not repetitive_pairs(connection, scope, read_table(connection, scope))


def test_repeated_wins_rank_above_a_worse_record_but_pin_no_rank(db):
    def played(match, moves):
        return replace(match, play=replace(match.play, moves=moves))

    matches = matches_of(series("steady", "base", 10, 0) + series("varied", "base", 9, 1))
    store(db, [played(m, ["same" if "steady" in m.agents else m.id]) for m in matches])
    steady, varied, _ = arena.leaderboard(db)
    assert (steady.agent, steady.rank, steady.rank_high) == ("steady", 1, 3)
    assert steady.elo_low < varied.elo_low < varied.elo < steady.elo <= steady.elo_high


def test_a_standing_can_still_be_made_from_its_first_twenty_fields(db):
    store(db, matches_of([("a b", WIN)]))
    row = arena.leaderboard(db)[0]
    assert arena.Standing(*astuple(row)[:20]).clock == row.clock


def test_ratings_are_not_stored_if_a_match_was_voided_while_they_were_worked_out(db, monkeypatch):
    def rate_while_a_match_is_voided(log, drift, rate=recompute.rate):
        with Database(db) as other, other.writing() as connection:
            connection.execute(schema.void_matches.insert().values((1, "id", 1, 0.0, "{}")))
        return rate(log, drift)

    store(db, matches_of([("a b", WIN)]), rate=False)
    monkeypatch.setattr(recompute, "rate", rate_while_a_match_is_voided)
    with Database(db) as database:
        recompute.refresh(database, database.read(all_scopes))
        assert [scope.rated for scope in database.read(all_scopes)] == [0]
