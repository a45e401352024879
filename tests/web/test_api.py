import json
from dataclasses import replace
from itertools import product

import pytest

from arena.core.match import Forfeit, Pool, outcome, rank
from tests.web.samples import FIRST_WINS, LOSS, league, match, store


def ids(site, board):
    rows = site.get(f"/api/boards/{board}/standings").json()["items"]
    return {row["agent"]: row["id"] for row in rows}


@pytest.fixture
def db(any_db):
    return any_db


@pytest.mark.parametrize("killed", [False, True])
def test_the_leaderboard_is_the_commands_json_even_after_a_killed_run(site, db, cli, killed):
    store(db, league()[:3])
    store(db, league()[3:], status="running" if killed else "finished", rated=not killed)
    store(db, [match("other", ("ada", "dee"), pool=Pool("chess"), moves=None)], tournament=None)
    served = site.get("/api/leaderboard").json()
    assert served == json.loads(cli("leaderboard", "--format", "json", "--db", db).stdout)
    assert [(row["agent"], row["wins"]) for row in served[:1]] == [("ada", 5)]


def test_the_leaderboard_is_filtered_and_paged(site, db):
    store(db, league())
    everyone = site.get("/api/leaderboard").json()
    answer = site.get("/api/leaderboard?tournament=cup&game=tic_tac_toe&offset=1&limit=1")
    assert answer.json() == everyone[1:2]
    assert answer.headers["X-Total-Count"] == "3"
    assert [row["agent"] for row in site.get("/api/leaderboard?agent=b*").json()] == ["bob"]


def test_a_board_tells_its_tournaments_progress(site, db):
    board = store(db, league(), status="running").id
    progress = site.get(f"/api/boards/{board}").json()["progress"]
    assert (progress["status"], progress["played"], progress["planned"]) == ("running", 8, 100)


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("sort=agent&reverse=1", ["cy", "bob", "ada"]),
        ("sort=games", ["bob", "ada", "cy"]),
        ("sort=games&reverse=1&limit=1", ["cy"]),
        ("sort=time", ["cy", "bob", "ada"]),
        ("sort=time&reverse=1", ["bob", "cy", "ada"]),
    ],
)
def test_standings_sort_by_a_column_with_unknown_values_last(site, db, query, names):
    timed = match("timed", ("bob", "cy"), seat_seconds=(1, 4), seat_moves=(3, 2))
    board = store(db, [*league(), timed, match("more", ("ada", "bob"))]).id
    rows = site.get(f"/api/boards/{board}/standings?{query}").json()["items"]
    assert [row["agent"] for row in rows] == names


@pytest.mark.parametrize("rated", [True, False])
def test_the_crosstable_holds_each_rows_results_against_each_column(site, db, rated):
    board = store(db, league(), rated=rated).id
    table = site.get(f"/api/boards/{board}/crosstable").json()
    names = [row["agent"] for row in table["rows"]["items"]]
    ada, bob = names.index("ada"), names.index("bob")
    tally = {"games": 4, "wins": 3, "draws": 1, "losses": 0, "score": 0.875, "mean_return": 0.75}
    assert table["cells"][ada][bob] == tally
    assert table["cells"][bob][ada]["score"] == 0.125
    assert table["cells"][ada][ada] is None
    corner = site.get(f"/api/boards/{board}/crosstable?row={ada}&column={bob}&size=1").json()
    assert corner["cells"] == [[tally]]


def test_an_agents_results_are_split_by_opponent_and_seat(site, db):
    board = store(db, league()).id
    profile = site.get(f"/api/boards/{board}/agents/{ids(site, board)['ada']}").json()
    assert {seat: t["wins"] for seat, t in profile["by_seat"].items()} == {"0": 3, "1": 2}
    bob = next(row for row in profile["opponents"]["items"] if row["agent"] == "bob")
    assert {seat: t["score"] for seat, t in bob["by_seat"].items()} == {"0": 1, "1": 0.75}


def test_an_agents_faults_come_with_their_reasons(site, db):
    late = (Forfeit(0, "timeout", "took too long"),)
    board = store(db, [*league(), match("late", ("cy", "ada"), LOSS, forfeits=late)]).id
    agents = ids(site, board)
    (fault,) = site.get(f"/api/boards/{board}/agents/{agents['cy']}").json()["faults"]
    assert [(p["outcome"], p["reason"]) for p in fault["players"]] == [
        ("loss", "took too long"),
        ("win", None),
    ]
    assert site.get(f"/api/boards/{board}/agents/{agents['ada']}").json()["faults"] == []


def test_checkpoints_are_one_history_in_the_order_of_their_numbers(site, db):
    board = store(db, [match(n, (f"runs/ppo@{n}", "random")) for n in (100, 9, 20)]).id
    profile = site.get(f"/api/boards/{board}/agents/{ids(site, board)['runs/ppo@9']}").json()
    assert [row["agent"] for row in profile["history"]] == [f"runs/ppo@{n}" for n in (9, 20, 100)]


def test_paging_visits_each_of_a_pairs_matches_once_and_no_other_tournaments(site, db):
    store(db, [match("earlier", ("ada", "bob"))], "earlier")
    board = store(db, league()).id
    store(db, [match("later", ("ada", "bob"))], "later")
    agents, seen = ids(site, board), []
    query = {"board": board, "agent": agents["bob"], "opponent": agents["ada"], "limit": 3}
    while query.get("before", "first"):
        page = site.get("/api/matches", params=query).json()
        seen += [item["id"] for item in page["items"]]
        query["before"] = page["next"]
    assert seen == [played.id for played in league()[3::-1]]


def test_a_match_gives_each_step_its_seat_time_and_notes(site, db):
    infos = [None, {"value": -0.5}, None, None, None]
    played = match(0, ("ada", "bob"), seconds=[0, 0.25, 1, 1, 1], infos=infos)
    store(db, [played])
    steps = site.get(f"/api/matches/{played.id[:8]}").json()["steps"]
    assert [(step[0]["seat"], step[0]["move"]) for step in steps] == list(
        zip((0, 1, 0, 1, 0), FIRST_WINS, strict=True)
    )
    assert (steps[1][0]["seconds"], steps[1][0]["info"]) == (0.25, {"value": -0.5})
    frames = site.get(f"/api/matches/{played.id}/frames?offset=5").json()
    assert frames["total"] == 6
    assert [frame["text"].count("X") for frame in frames["items"]] == [3]


def test_a_card_game_from_one_side_is_the_same_whatever_the_other_holds(site, db):
    kuhn = Pool("kuhn_poker", "1", scoring="score")
    hands = [match(c, ("ada", "bob"), pool=kuhn, moves=("K", c, "bet", "pass")) for c in "JQ"]
    store(db, hands)

    def drawn(query):
        return [site.get(f"/api/matches/{hand.id}/frames?{query}").json() for hand in hands]

    assert drawn("viewer=0")[0] == drawn("viewer=0")[1]
    assert drawn("viewer=1")[0] != drawn("viewer=1")[1]
    assert drawn("")[0] != drawn("")[1]
    steps = site.get(f"/api/matches/{hands[0].id}").json()["steps"]
    assert [step[0]["hidden_from"] for step in steps] == [[1], [0], [], []]
    assert site.get(f"/api/matches/{hands[0].id}/frames?viewer=2").status_code == 422


def test_the_revision_changes_only_with_the_database(site, db):
    empty = site.get("/api/revision").json()
    store(db, league())
    filled = site.get("/api/revision").json()
    assert empty != filled == site.get("/api/revision").json()


def test_openapi_describes_every_field(site):
    schema = site.get("/openapi.json").json()
    assert [
        (title, name)
        for title, record in schema["components"]["schemas"].items()
        for name, field in record["properties"].items()
        if "description" not in field
    ] == []
    assert "/api/leaderboard" in schema["paths"]
    assert {"rank", "mu", "elo_low"} < set(schema["components"]["schemas"]["Standing"]["required"])


def test_the_matches_of_an_unknown_agent_are_404(site, db):
    store(db, league())
    for query in ("agent=99", "agent=1&opponent=99"):
        assert site.get(f"/api/matches?{query}").status_code == 404


@pytest.mark.parametrize("teams", [(), ((0, 2), (1,)), ((0, 1, 2),)])
def test_the_filters_choose_the_matches_that_the_results_say(site, db, teams):
    pool, names, played = Pool("cards", scoring="score", teams=teams), ("ada", "bob", "cy"), []
    late = (Forfeit(1, "timeout", "late"),)
    for n, (returns, forfeits) in enumerate(product(product((0, 1), repeat=3), [(), late])):
        one = match(n, names[n % 3 :] + names[: n % 3], returns, pool, None, forfeits=forfeits)
        played.append(replace(one, play=replace(one.play, ranks=rank(returns, forfeits, teams))))
    board = store(db, played).id
    ada = ids(site, board)["ada"]

    def found(**query):
        listing = site.get("/api/matches", params={"board": board, **query}).json()
        return {item["id"] for item in listing["items"]}

    for result in ("win", "draw", "loss"):
        hers = {one.id for one in played if outcome(one, one.agents.index("ada")) == result}
        assert found(agent=ada, result=result) == hers
        assert found(seat=2, result=result) == {m.id for m in played if outcome(m, 2) == result}
    forfeited = {one.id for one in played if one.at_fault}
    second = {one.id for one in played if one.agents[1] == "ada"}
    assert found(faults=1) == found(fault="timeout") == forfeited
    assert found(agent=ada, seat=1) == second
    assert found(agent=ada, fault="timeout") == forfeited & second
    assert found(fault="crash") == set()
