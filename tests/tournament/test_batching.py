"""Matches that are played many at once come out as they do one at a time."""

import json
from collections import Counter
from itertools import combinations, permutations

import pytest

from arena import load_game
from arena.core.limits import Limits
from arena.core.seat import InlineSeat
from arena.hosting.packaging.prepare import prepare_one
from arena.plugins.agents.random import RandomAgent
from arena.tournament.batching import Batcher
from arena.tournament.dispatch import run_slice
from arena.tournament.jobs import MatchSpec, Setup, WorkerContext

AGENT = """
import time, arena

class Batched(arena.Agent):
    reusable = True

    def __init__(self, name):
        pass

    def act(self, turn):
        return self.choose(turn, 1)

    def act_batch(self, turns):
        {batch}
        return [self.choose(turn, len(turns)) for turn in turns]

    def choose(self, turn, size):
        {each}
        pick = turn.rng.integers(100) + len(turn.history) + turn.player
        return arena.Decision(turn.legal_actions[pick % len(turn.legal_actions)], dict(size=size))
"""


@pytest.fixture
def play(tmp_path):
    """Plays every seating of three agents eight times. Returns the results, batched and not."""

    def play(game, isolation="process", batch="pass", each="pass", seconds=(10.0,), deals=8):
        (file := tmp_path / "bot.py").write_text(AGENT.format(batch=batch, each=each))
        programs = tuple(prepare_one(f"{file}(name={n})", tmp_path / "snapshots") for n in range(3))
        with WorkerContext(Setup(game, Limits(*seconds), isolation, programs, 1, 8)) as context:
            dealt = context.game.has_chance
            jobs = [
                MatchSpec(f"{seats}{n}", seats, n, (), n % deals if dealt else None, n, ("v", "v"))
                for n in range(8)
                for seats in permutations(range(3), 2)
            ]
            together = run_slice(context, Batcher(context), 600, jobs)
            return [together[place] for place in range(len(jobs))], [j.run(context) for j in jobs]

    return play


def outcomes(plays):
    return [(play.moves, play.returns, play.termination) for play in plays]


def sizes(plays):
    infos = [info for play in plays for step in play.infos for info in as_tuple(step) if info]
    return Counter(info["size"] for info in infos)


def as_tuple(step):
    return step if isinstance(step, tuple) else (step,)


@pytest.mark.parametrize("isolation", ["inline", "process"])
@pytest.mark.parametrize("game", ["kalah(holes=3, seeds=3)", "leduc_poker", "goofspiel(players=2)"])
def test_a_batched_match_is_the_match_that_is_played_alone(play, game, isolation):
    together, alone = play(game, isolation)
    assert outcomes(together) == outcomes(alone)
    assert max(sizes(together)) >= 3 and max(sizes(alone)) == 1


def test_matches_on_a_game_clock_are_played_singly(play):
    assert max(sizes(play("tic_tac_toe", "inline", seconds=[10.0, 60.0])[0])) == 1


def test_one_deal_is_never_in_a_batch_twice(play):
    together, _ = play("kuhn_poker", deals=2)
    assert max(sizes(together)) == 2


@pytest.mark.system
@pytest.mark.parametrize(("game", "batched"), [("tic_tac_toe", True), ("kuhn_poker", False)])
def test_the_sandbox_batches_only_where_nothing_is_dealt(play, game, batched):
    together, alone = play(game, "sandbox")
    assert outcomes(together) == outcomes(alone)
    assert (max(sizes(together)) > 1) == batched


@pytest.mark.parametrize("isolation", ["inline", "process"])
@pytest.mark.parametrize(
    "batch", ["1 / 0", "return []", "return [99] * len(turns)", "return None", "time.sleep(0.6)"]
)
def test_a_batch_that_goes_wrong_costs_nobody_a_match(play, caplog, batch, isolation):
    together, alone = play("tic_tac_toe", isolation, batch=batch, seconds=[0.5])
    assert outcomes(together) == outcomes(alone)
    assert {one.termination for one in together} == {"normal"}
    assert "will play one match at a time" in caplog.text


def test_a_fault_in_one_position_forfeits_only_that_match(play):
    together, alone = play("tic_tac_toe", each="assert turn.history[:1] != (((0,), (4,)),)")
    assert outcomes(together) == outcomes(alone)
    assert {one.termination for one in together} == {"normal", "crash"}


def test_a_batchs_time_is_shared_among_its_turns(play):
    together, _ = play("tic_tac_toe", "inline", batch="time.sleep(0.02)")
    batches = sum(count / size for size, count in sizes(together).items())
    assert 0.02 * batches <= sum(sum(one.seat_seconds) for one in together) < 0.1 * batches


def test_a_tournament_stores_the_same_matches_with_any_workers(cli, tmp_path):
    (tmp_path / "bot.py").write_text(AGENT.format(batch="pass", each="pass"))
    agents = "".join(f'[[agents]]\nname = "b{n}"\nuse = "bot.py(name={n})"\n' for n in range(3))
    (tmp_path / "cup.toml").write_text(f'game = "connect_four"\nseed = 1\ngames = 30\n{agents}')
    stored = []
    for number, flags in enumerate([("--workers", 1, "--isolation", "inline"), ("--workers", 2)]):
        cli("tournament", "run", "cup.toml", "--db", f"{number}.db", *flags)
        rows = json.loads(cli("matches", "list", "--db", f"{number}.db", "--format", "json").stdout)
        stored.append({row["id"]: row["moves"] for row in rows})
    assert stored[0] == stored[1] and len(stored[0]) == 90


@pytest.mark.parametrize(
    ("isolation", "pairs"), [("inline", {(0, 2), (1, 2)}), ("process", {(0, 1), (0, 2), (1, 2)})]
)
def test_random_joins_a_batch_wherever_that_saves_time(tmp_path, isolation, pairs):
    specs = "random", "random", "ppo"
    programs = tuple(prepare_one(spec, tmp_path / "snapshots") for spec in specs)
    seatings = [seats for _ in range(4) for seats in combinations(range(3), 2)]
    jobs = [MatchSpec(str(n), seats, n, (), None, n) for n, seats in enumerate(seatings)]
    with WorkerContext(Setup("connect_four", Limits(10), isolation, programs, 1, 8)) as context:
        together = Batcher(context).play(jobs)
        assert {seatings[place] for place in together} == pairs
        assert outcomes(together.values()) == outcomes(jobs[at].run(context) for at in together)


def test_an_agent_that_extends_random_has_an_instance_for_each_match():
    class Cautious(RandomAgent):
        pass

    seats = InlineSeat(RandomAgent), InlineSeat(Cautious)
    for seat in seats:
        seat.start(load_game("tic_tac_toe"), 0, 0)
    assert [seat.batches for seat in seats] == [True, False]


def test_random_does_not_open_many_matches_of_a_game_that_may_be_large(tmp_path):
    programs = (prepare_one("random", tmp_path / "snapshots"),) * 2
    jobs = [MatchSpec(str(n), (0, 1), n, (), None, n) for n in range(4)]
    with WorkerContext(Setup("go(size=5)", Limits(10), "process", programs, 1, 8)) as context:
        assert Batcher(context).play(jobs) == {}
