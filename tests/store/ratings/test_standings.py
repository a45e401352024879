from dataclasses import replace
from hashlib import md5
from random import Random

import pytest
import trueskill
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import arena
from arena.core.match import Entrant, Forfeit, Match, Play, Pool, rank
from arena.store.db.database import Database
from arena.store.log.read import Selection, find_match, stream_matches, versions_of
from arena.store.log.scopes import ensure_scope
from arena.store.log.tournaments import begin_tournament, latest_tournament
from arena.store.log.write import save_matches
from arena.store.ratings.head_to_head import repetitive_pairs
from arena.store.ratings.recompute import refresh
from arena.store.ratings.standings import Leaderboard, read_table

POOL = Pool("kalah(holes=6, seeds=4, pie=true)", "1")
WIN, DRAW, LOSS = (1, -1), (0, 0), (-1, 1)


def matches_of(results, pool=POOL):
    """From (names, returns) pairs, where `name#2` is another version of `name`."""
    return [
        Match(
            md5(f"{pool}{index}{names}".encode()).hexdigest(),
            pool,
            tuple(Entrant(*name.partition("#")[::2]) for name in names.split()),
            Play(returns, rank(returns)),
            played_at=1.0 + index,
        )
        for index, (names, returns) in enumerate(results)
    ]


def store(db, matches, tournament=None, rate=True):
    with Database(db, create=True) as database:
        with database.writing() as connection:
            scopes = [
                ensure_scope(connection, matches[0].pool, name) for name in (None, tournament)
            ]
            new = save_matches(connection, scopes[1], matches)
        refresh(database, scopes if rate else [])
    return new


@pytest.fixture
def db(any_db):
    return any_db


pairs = st.permutations("abcd").map(lambda names: " ".join(names[:2]))


@settings(max_examples=15, suppress_health_check=[HealthCheck.too_slow])
@given(
    results=st.lists(st.tuples(pairs, st.sampled_from([WIN, DRAW, LOSS])), min_size=1, max_size=30)
)
def test_stored_ratings_equal_the_packages_in_order_of_id(tmp_path_factory, results):
    db, matches = tmp_path_factory.mktemp("rated") / "a.db", matches_of(results)
    store(db, matches)
    package, expected = trueskill.TrueSkill(tau=0), {}
    for match in sorted(matches, key=lambda match: match.id):
        teams = [(expected.get(name, package.create_rating()),) for name in match.agents]
        for name, (rating,) in zip(match.agents, package.rate(teams, match.ranks), strict=True):
            expected[name] = rating
    board = arena.leaderboard(db)
    for row in board:
        assert (row.mu, row.sigma) == pytest.approx(tuple(expected[row.agent]), abs=1e-6)
    assert len(board) == len(expected)


def test_a_match_reads_back_as_it_was_saved(db):
    play = Play(
        returns=(-1.0, 0.5, 0.5),
        ranks=(2, 0, 0),
        moves=["deal", ("1", "2", "é")],
        seconds=[0.0, (0.25, 0.000001, 3.0)],
        infos=[None, ({"value": 0.5}, None, None)],
        seat_seconds=[0.25, 0.000001, 3.0],
        seat_moves=[1, 1, 1],
        termination="crash",
        forfeits=(Forfeit(0, "crash", "raised", "Traceback"),),
        logs=["", "hello", ""],
    )
    (blank,) = matches_of([("a b c';--", play.returns)])
    match = replace(blank, play=play, seed=2**127 + 1, deal=2**100, opening=1, repetition=3)
    store(db, [match])
    with Database(db) as database, database.reading() as connection:
        assert find_match(connection, match.id[:6].upper()) == match


def test_a_match_counts_once_in_its_pool_and_once_in_each_tournament(db):
    matches = matches_of([("a b", WIN), ("a b", DRAW), ("b a", WIN)])
    assert store(db, matches[:2] + matches[:1], "first") == matches[:2]
    assert store(db, matches[1:], "second") == matches[2:]

    def record_of_a(**filters):
        (row,) = arena.leaderboard(db, agent="a", **filters)
        return row.wins, row.draws, row.losses

    assert record_of_a() == (1, 1, 1)
    assert record_of_a(tournament="first") == (1, 1, 0)
    assert record_of_a(tournament="second") == (0, 1, 1)


def test_ratings_do_not_depend_on_the_order_of_saving_or_on_being_stored(tmp_path):
    matches = matches_of([("a b", WIN), ("b c", WIN), ("c a", DRAW), ("b a", WIN), ("c b", LOSS)])
    store(tmp_path / "one.db", matches)
    store(tmp_path / "other.db", matches[:2:-1])
    store(tmp_path / "other.db", matches[:3], rate=False)
    assert arena.leaderboard(tmp_path / "one.db") == arena.leaderboard(tmp_path / "other.db")


def test_a_double_forfeit_is_two_losses_and_moves_no_rating(db):
    (match,) = matches_of([("a b", DRAW)])
    forfeits = (Forfeit(0, "crash", "x"), Forfeit(1, "crash", "x"))
    store(db, [replace(match, play=Play((-1, -1), (2, 2), forfeits=forfeits))])
    rows = [(r.draws, r.losses, r.faults, r.mu, r.sigma) for r in arena.leaderboard(db)]
    assert rows == [pytest.approx((0, 1, 1, 25, 25 / 3))] * 2


def test_a_score_game_ranks_by_mean_return_not_by_wins(db):
    poker = Pool("poker", scoring="score")
    store(db, matches_of([("often big", WIN)] * 4 + [("often big", (-9, 9))], poker))
    assert [(r.agent, r.mean_return) for r in arena.leaderboard(db)] == [("big", 1), ("often", -1)]


def test_only_a_names_latest_version_shows_unless_all_are_asked_for(db):
    store(db, matches_of([("a#9 b", WIN), ("a#1 b", LOSS)]))
    assert [row.version for row in arena.leaderboard(db, agent="a")] == ["1"]
    assert [row.version for row in arena.leaderboard(db, agent="a", all_versions=True)] == [
        "9",
        "1",
    ]


def test_a_models_checkpoints_are_its_history_in_numeric_order(db):
    store(db, matches_of([("m/x@10 m/x@2", WIN), ("m/x@0 m/y@1", LOSS)]))
    with Database(db) as database, database.reading() as connection:
        history = Leaderboard(connection, ensure_scope(connection, POOL)).history("m/x")
    assert [row.agent for row in history.values()] == ["m/x@0", "m/x@2", "m/x@10"]


def test_groups_that_never_met_are_ranked_apart(db):
    store(db, matches_of([("a b", WIN), ("b c", WIN), ("x y", LOSS)]))
    ranks = {row.agent: (row.group, row.rank) for row in arena.leaderboard(db)}
    assert (ranks["a"], ranks["c"], ranks["y"], ranks["x"]) == ((0, 1), (0, 3), (1, 1), (1, 2))


def test_an_anchor_shifts_its_own_group_alone(db):
    store(db, matches_of([("a b", WIN), ("x y", WIN)]))
    free = {row.agent: row for row in arena.leaderboard(db)}
    fixed = {row.agent: row for row in arena.leaderboard(db, anchor={"b": 1000})}
    assert fixed["b"].elo == pytest.approx(1000)
    assert fixed["a"].elo_low == pytest.approx(1000 + free["a"].elo_low - free["b"].elo)
    assert fixed["x"] == free["x"]
    with pytest.raises(arena.InputError, match="anchor only one"):
        arena.leaderboard(db, anchor={"a": 0, "b": 1})


def test_filters_choose_by_game_pattern_and_games(db):
    store(db, matches_of([("ppo1 ppo2", WIN), ("ppo1 [x]", WIN)]))
    store(db, matches_of([("a b", WIN)], Pool("kalah(holes=7, seeds=7, pie=true)")))

    def names(*game, **filters):
        return {row.agent for row in arena.leaderboard(db, *game, **filters)}

    assert names("kalah") == {"ppo1", "ppo2", "[x]", "a", "b"}
    assert names("kalah(holes=7)") == {"a", "b"}
    assert (names(agent="ppo*"), names(agent="[x]")) == ({"ppo1", "ppo2"}, {"[x]"})
    assert names(min_games=2) == {"ppo1"}
    with pytest.raises(arena.InputError, match='no matches of "chess"'):
        names("chess")


def test_an_anchor_holds_a_names_latest_version_whichever_are_shown(db):
    store(db, matches_of([("a#old b", WIN), ("a#new b", LOSS)]))
    rows = arena.leaderboard(db, agent="a", all_versions=True, anchor={"a": 1000})
    assert [(row.version, row.elo > 1001) for row in rows] == [("old", True), ("new", False)]
    assert rows[1].elo == pytest.approx(1000)
    with pytest.raises(arena.InputError, match="finite"):
        arena.leaderboard(db, anchor={"a": float("nan")})


def test_a_game_for_one_ranks_everyone_together_by_return(db):
    results = [("low", (1,)), ("high", (9,)), ("middle", (5,))]
    store(db, matches_of(results, Pool("patience", scoring="score")))
    rows = [(row.group, row.rank, row.agent) for row in arena.leaderboard(db)]
    assert rows == [(0, 1, "high"), (0, 2, "middle"), (0, 3, "low")]
    with pytest.raises(arena.InputError, match="no Elo"):
        arena.leaderboard(db, anchor={"low": 0})


def test_a_nul_or_an_undecoded_byte_in_an_agents_output_is_replaced(db):
    forfeits = (Forfeit(0, "crash", "a\0b", "\udcff"),)
    play = Play((-1, 1), (1, 0), ["\0"], forfeits=forfeits, logs=["", "\0\\0"])
    match = replace(matches_of([("a b", LOSS)])[0], play=play)
    store(db, [match])
    with Database(db) as database, database.reading() as connection:
        read = find_match(connection, match.id).play
        with pytest.raises(arena.InputError, match="no agent named"):
            versions_of(connection, "a\0")
    assert read.forfeits == (Forfeit(0, "crash", "a\ufffdb", "\ufffd"),)
    assert (read.logs, read.moves) == (["", "\ufffd\\0"], ["\0"])


def test_any_name_up_to_the_limit_is_one_entrant_and_the_rest_are_refused(db):
    longest = Random(0).randbytes(1300).hex()  # It cannot be compressed to fit an index.
    for other in ('{"\\,é}', "NULL", "%s:x"):
        store(db, matches_of([(f"{longest} {other}", WIN), (f"{other} {longest}", WIN)]))
        store(db, matches_of([(f"{other} {longest}", DRAW)]))
    assert sorted(row.games for row in arena.leaderboard(db)) == [3, 3, 3, 9]
    for name, why in ((longest + "x", "too long"), ("a\0", "NUL"), ("\udcff", "not UTF-8")):
        (match,) = matches_of([("a b", WIN)])
        with pytest.raises(arena.InputError, match=why):
            store(db, [replace(match, entrants=(Entrant(name, ""), Entrant("b", "")))])
        with pytest.raises(arena.InputError, match=why):
            store(db, [match], tournament=name)


def test_text_sorts_by_its_bytes_whatever_the_databases_language(db):
    matches = matches_of([("x#a x#B", WIN)] + [("a B", WIN)] * 6)
    store(db, [replace(match, play=Play(WIN, (0, 1), ["same"])) for match in matches])
    assert [row.version for row in arena.leaderboard(db, agent="x")] == ["a"]
    with Database(db) as database, database.reading() as connection:
        scope = ensure_scope(connection, POOL)
        table = read_table(connection, scope)
        (pair,) = repetitive_pairs(connection, scope, table)
    assert repr(tuple(pair)) == "('B', 'a', 6, 1)"


def test_numbers_keep_every_bit_but_the_sign_of_a_zero(db):
    returns = (0.1 + 0.2, -0.0, 5e-324)
    (match,) = matches_of([("a b c", returns)])
    store(db, [replace(match, repetition=2**40)])
    with Database(db) as database, database.writing() as connection:
        begin_tournament(connection, "endless", POOL, 1, [], {}, 2**40)
        assert latest_tournament(connection, "endless").planned == 2**40
        (read,) = stream_matches(connection, Selection(), limit=2**62)
    assert (repr(read.returns), read.repetition) == ("(0.30000000000000004, 0.0, 5e-324)", 2**40)
