from functools import lru_cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena import InputError, Lineup
from arena.core.match import Entrant
from arena.plugins.schedules.checkpoints import Checkpoints
from arena.tournament.plan import WARM_PROCESSES


def field(*names, players=2, **terms):
    return Lineup(tuple(Entrant(name, "1") for name in names), players, 2, 1, **terms)


def run(name, count):
    return [f"{name}@{100 * step}" for step in range(count)]


def seatings(lineup, **options):
    schedule = Checkpoints(**options)
    (fixtures,) = map(list, schedule.rounds(lineup))
    assert len(set(fixtures)) == len(fixtures) == schedule.planned(lineup)
    return [tuple(lineup.entrants[seat].name for seat in fixture.seats) for fixture in fixtures]


def rivals(name, found):
    return {second for first, second in found if first == name}


def test_a_newcomer_meets_the_baselines_its_predecessors_and_far_older_ones():
    found = seatings(field("random", *sorted(run("ppo", 28))))
    steps = (0, 800, 1600, 2400, 2500, 2600)
    assert rivals("ppo@2700", found) == {"random", *(f"ppo@{step}" for step in steps)}


def test_a_checkpoint_that_is_marked_as_a_baseline_meets_every_other():
    found = seatings(field("old@7", *run("ppo", 20), baselines=frozenset({0})))
    assert rivals("old@7", found) == set(run("ppo", 20))


@pytest.mark.parametrize("name", ["ppo@{}(temperature=0)", "mcts(model=ppo@{}, seconds=1)"])
def test_a_step_is_found_among_options(name):
    found = seatings(field(*map(name.format, (10, 9, 8))), recent=1, older=0)
    assert rivals(name.format(10), found) == {name.format(9)}


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), min_size=1, max_size=4))
def test_later_checkpoints_and_new_runs_only_add_matches(sizes):
    before = [name for i, (had, _) in enumerate(sizes) for name in run(i, had)]
    after = [name for i, (had, more) in enumerate(sizes) for name in run(i, had + more)]
    earlier = seatings(field("random", "a@1", *before))
    known = {"random", "a@1", *before}
    later = seatings(field(*after, "a@1", "random"))
    assert set(earlier) == {pair for pair in later if known.issuperset(pair)}


def test_runs_without_baselines_meet_along_their_length():
    found = seatings(field(*run("a", 10), *run("b", 6), *run("c", 1)))
    assert {pair for pair in found if pair[0][0] < pair[1][0]} == {
        ("a@0", "b@0"),
        ("a@0", "c@0"),
        ("b@0", "c@0"),
        ("a@400", "b@400"),
    }


def test_ten_times_the_checkpoints_cost_under_eleven_times_the_matches():
    few, many = (len(seatings(field("random", *run("ppo", count)))) for count in (40, 400))
    assert many < 11 * few


def test_a_pool_of_warm_processes_starts_each_checkpoint_about_once():
    start = lru_cache(WARM_PROCESSES)(lambda name: None)
    for pair in seatings(field("random", *run("ppo", 400))):
        list(map(start, pair))
    assert start.cache_info().misses < 1.05 * 401


@pytest.mark.parametrize(
    ("lineup", "message"),
    [
        (field("random", "ada@2024.example"), "needs agents named RUN@STEP"),
        (field(*run("ppo", 3), players=3), "needs a game for two players"),
    ],
)
def test_a_field_that_it_cannot_serve_is_refused(lineup, message):
    with pytest.raises(InputError, match=message):
        Checkpoints().planned(lineup)
