import json
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

import arena
from arena.store.db.database import Database
from arena.tournament.config import load_config
from arena.tournament.plan import make_plan
from arena.tournament.runner import Run
from arena.tournament.schedule import Fixture
from tests.tournament.test_runner import stored

GAME = Path(__file__).with_name("highest_total.py")
DIGIT = """
import arena

class Digit(arena.Agent):
    def __init__(self, digit: int, only: str = ""):
        self.digit, self.only = digit, only

    def start(self, game, player):
        assert not self.only or game.roles[player] == self.only

    def act(self, turn):
        return self.digit
"""


@pytest.fixture(autouse=True)
def _in_a_folder_with_an_agent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("digit.py").write_text(DIGIT)


def agent(digit, role="", name=None):
    keys = {"use": f'digit.py(digit={digit}, only="{role}")', "name": name or f"{role}{digit}"}
    return keys | ({"roles": [role]} if role else {})


def keys(options, agents, **others):
    game = f"{GAME}({options})"
    return {"game": game, "agents": agents, "games": 4, "seed": 1, "isolation": "inline", **others}


def run(*arguments, **others):
    return arena.run_tournament(keys(*arguments, **others), "arena.db", workers=1)


def play(schedule, *arguments):
    with (
        make_plan(load_config(keys(*arguments)), "arena.db", 1, schedule=schedule) as plan,
        Database("arena.db", create=True) as database,
    ):
        Run(plan, database).play()


def seatings():
    return Counter(" ".join(match.agents) for match in stored("arena.db"))


@pytest.mark.parametrize(
    ("teams", "expected"),
    [("abab", ["1 5 1 5", "5 1 5 1"]), ("aaab", ["1 1 1 5", "5 5 5 1"]), ("aa", ["1 1", "5 5"])],
)
def test_one_entrant_fills_a_whole_team(teams, expected):
    run(f"teams={teams}", [agent(1), agent(5)])
    assert set(seatings()) == set(expected)


def test_unequal_teams_play_each_deal_from_both_sides():
    run("teams=aaab", [agent(1), agent(5)])
    assert sorted(Counter(match.deal for match in stored("arena.db")).values()) == [2, 2]


def test_three_teams_need_three_entrants():
    with pytest.raises(arena.InputError, match="at least 3 agents, and has 2"):
        run("teams=aabbcc", [agent(1), agent(5)])
    assert run("teams=aabbcc", [agent(1), agent(3), agent(5)]).played == 6
    assert all(seats.split()[::2] == seats.split()[1::2] for seats in seatings())


@pytest.mark.parametrize(
    ("schedule", "conclusion"),
    [
        ("swiss", "Most points, 3 of 3: run@9."),
        ("knockout", "run@9 won the final against run@6."),
        ("adaptive", "Stopped after"),
        ("gauntlet", ""),
        ("checkpoints", ""),
    ],
)
@pytest.mark.parametrize("options", ["teams=aabb", "teams=aaab, scoring=score"])
def test_a_game_of_two_teams_is_scheduled_as_one_for_two(schedule, conclusion, options):
    agents = [agent(digit, name=f"run@{digit}") for digit in (0, 3, 6, 9)]
    if schedule == "adaptive":
        options = options.removesuffix(", scoring=score")
    summary = run(options, agents, schedule=schedule)
    assert summary.finished
    assert (summary.conclusion or "").startswith(conclusion)
    assert all(len(set(seats.split())) == 2 for seats in seatings())


def test_a_schedule_gets_results_by_side():
    class OnePair(arena.Schedule):
        uses_results = True

        def planned(self, lineup):
            return 2

        def rounds(self, lineup):
            self.results = yield lineup.rotations((0, 1), 0)

    play(schedule := OnePair(), "teams=aaab", [agent(5), agent(10)])
    found = {r.fixture.seats: (r.ranks, r.returns, r.at_fault) for r in schedule.results}
    assert found == {(0, 1): ((0, 1), (10, 0), (1,)), (1, 0): ((1, 0), (0, 10), (0,))}


def test_a_teams_forfeit_can_be_played_again():
    config = keys("teams=aaab", [agent(5), agent(10)])
    arena.run_tournament(config, "arena.db", workers=1)
    assert (
        arena.run_tournament(config, "arena.db", workers=1, replay_faults="illegal").replayed == 4
    )


def test_a_tournament_of_the_first_release_keeps_an_entrant_in_each_seat():
    agents = [agent(digit) for digit in range(4)]
    run("teams=abab", agents, games=2)
    with closing(sqlite3.connect("arena.db")) as connection, connection:
        connection.execute("UPDATE tournaments SET settings = NULL")
    before = seatings()
    assert run("teams=abab", agents, games=2).played == 4
    assert all(len(set(seats.split())) == 4 for seats in seatings() - before)
    assert run("teams=abab", agents, games=2, mixed_teams=False).played == 0


def test_mixed_teams_and_roles_can_be_given_on_the_command_line(cli):
    Path("same as before").mkdir()
    Path("same as before/agent.py").write_text("def act(turn):\n    return 1\n")
    agents = ['digit.py(digit=2, only="y") as y', "random as x, y", "./same as before"]
    flags = [part for spec in agents for part in ("--agent", spec)]
    game = f"{GAME}(teams=aab, roles=xxy)"
    cli("tournament", "run", "--game", game, *flags, "--mixed-teams", "--games", 6)
    matches = json.loads(cli("matches", "list", "--format", "json").stdout)
    assert Counter(tuple(match["agents"]) for match in matches) == {
        ("random", "same as before", "digit"): 3,
        ("same as before", "random", "digit"): 3,
    }


@pytest.mark.parametrize("schedule", ["round_robin", "gauntlet"])
def test_a_team_of_one_role_against_another_needs_two_agents(schedule):
    run("teams=aaab, roles=xxxy", [agent(1, "y"), agent(2, "x")], schedule=schedule)
    assert seatings() == {"x2 x2 x2 y1": 4}


def test_runs_in_opposite_roles_meet_each_others_checkpoints():
    agents = [agent(step, role, f"{role}@{step}") for role in "xy" for step in range(3)]
    run("roles=xy", agents, schedule="checkpoints(recent=1, older=0)")
    assert set(seatings()) == {"x@0 y@0", "x@1 y@0", "x@0 y@1", "x@2 y@1", "x@1 y@2"}


X, Y = agent(1, "x"), agent(2, "y")


@pytest.mark.parametrize(
    ("options", "agents", "others", "message"),
    [
        ("roles=xy", [X, agent(2, "z")], {}, 'has no role "z"'),
        ("teams=ab", [X, Y], {}, 'no role "x". It names no roles'),
        ("roles=xy", [X, agent(2, "x")], {}, '1 agent that can play "y", and has none'),
        ("roles=xxy", [X, Y, agent(3, "y")], {}, '2 agents that can play "x", and has 1'),
        ("roles=xyz", [X, agent(2, "x"), agent(3)], {}, 'can play "y" and "z" at once'),
        ("teams=aabb, roles=xyxy", [X, Y], {}, "x1 plays only .* Set mixed_teams"),
        ("teams=abab", [agent(1), agent(2)], {"mixed_teams": True}, "4 agents in mixed teams"),
        ("roles=xy", [X, Y], {"schedule": "swiss"}, "swiss cannot respect roles"),
        ("roles=xy", [X, Y], {"schedule": "knockout"}, "knockout cannot respect roles"),
        ("roles=xy", [X, Y], {"schedule": "adaptive"}, "adaptive cannot respect roles"),
        (
            "roles=xy",
            [X, Y, agent(3, "y") | {"baseline": True}],
            {"schedule": "gauntlet"},
            "roles that y2 does not play",
        ),
    ],
)
def test_a_field_that_cannot_be_seated_is_refused_before_play(options, agents, others, message):
    with pytest.raises(arena.InputError, match=message):
        run(options, agents, **others)
    assert not Path("arena.db").exists()


@pytest.mark.parametrize(
    ("seats", "message"), [((1, 0), 'Careless seats y2 as "x"'), ((0, 0, 1), "seats 3 agents")]
)
def test_a_fixture_that_breaks_a_role_is_not_played(seats, message):
    class Careless(arena.Schedule):
        def planned(self, lineup):
            return 1

        def rounds(self, lineup):
            yield [Fixture(seats, 0)]

    with pytest.raises(arena.InputError, match=message):
        play(Careless(), "teams=aab, roles=xxy", [X, Y])
    assert not seatings()
