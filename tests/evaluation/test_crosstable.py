import arena
from arena.core.match import Pool
from tests.web.samples import league, match, store


def test_each_pool_has_a_crosstable_that_lists_a_pair_from_both_sides(any_db):
    store(any_db, league())
    poker = Pool("poker", "1", scoring="score")
    hands = [match(f"hand {n}", ("ada", "bob"), (n, -n), poker) for n in (4.0, -1.0)]
    store(any_db, hands, tournament="cards")
    assert len(arena.crosstable(any_db)) == 2

    (cup,) = arena.crosstable(any_db, tournament="cup", agent="[ab]*")
    assert isinstance(cup, arena.Crosstable)
    assert [row.agent for row in cup.agents] == ["ada", "bob"]
    scores = {(pair.agent, pair.opponent): pair.score for pair in cup.pairings}
    assert scores == {("ada", "bob"): 3.5 / 4, ("bob", "ada"): 0.5 / 4}

    (cards,) = arena.crosstable(any_db, tournament="cards")
    assert [pair.margin for pair in cards.pairings] == [1.5, -1.5]
    assert arena.crosstable(any_db, min_games=100) == []
