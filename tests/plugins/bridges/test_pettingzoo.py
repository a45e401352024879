import base64
import io
import json
import pickle
import random
import re
import shutil
import sys
from collections import Counter
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mpe2 import simple_tag_v4

import arena
from arena.core.episode import Episode, random_actions
from arena.core.errors import GameError
from arena.core.notation import replay
from arena.core.referee import play_match
from arena.core.seat import InlineSeat
from arena.plugins.agents.random import RandomAgent
from arena.plugins.bridges.hidden import SEED_STEPS, dealt_seed
from arena.testing import check_game

SAMPLES = Path(__file__).with_name("sample_environments.py")
TAG = 'pettingzoo(env="mpe2.simple_tag_v4:parallel_env", continuous_actions=true)'
ZOMBIES = "pettingzoo.butterfly.knights_archers_zombies_v11"
SEED = ["1", "2", "3", "4"]
STEP = ("-1", "[1,7]", "[[0.5,0.25],[0,1]]", "8")
LATER_STEP = ("1", "[[0,0],[0,-1]]", "7")


@cache
def sample(factory, options=""):
    return arena.load_game(f'pettingzoo(env="{SAMPLES}:{factory}", {options})')


def calls(game):
    return sys.modules[game.environment.factory.load().__module__].CALLS


def after(game, *moves):
    return replay(game, [*SEED, *moves]).states[-1]


def match(game, **answers):
    """Random agents, but for the named ones, which always give one answer."""

    def agent(name):
        fixed = type("Fixed", (arena.Agent,), {"act": lambda self, turn: answers[name]})
        return fixed if name in answers else RandomAgent

    seats = [InlineSeat(agent(name)) for name in game.agents]
    return play_match(game, seats, range(game.players), 1)


def test_a_recorded_match_of_tag_gives_the_same_observations_and_returns_in_mpe_itself():
    game = arena.load_game(TAG)
    play = match(game)
    line = replay(game, play.moves)
    env, totals = simple_tag_v4.parallel_env(continuous_actions=True), np.zeros(4)
    seen, _ = env.reset(seed=dealt_seed(line.actions))
    for state, actions in list(zip(line.states, line.actions, strict=False))[SEED_STEPS:]:
        for player, agent in enumerate(env.agents):
            assert type(state.observe(player)) is np.ndarray
            assert state.observe(player).tobytes() == seen[agent].tobytes()
        seen, rewards, *_ = env.step(dict(zip(env.agents, np.float32(actions), strict=True)))
        totals += list(rewards.values())
    assert not env.agents
    assert play.returns == tuple(totals)


@pytest.mark.filterwarnings("ignore:The old environment creation API")
def test_a_converted_environment_whose_agents_die_plays_as_in_its_own_wrapper():
    options = {"spawn_delay": 2, "max_zombies": 30}
    game = arena.load_game(
        f'pettingzoo(env="{ZOMBIES}:parallel_env", spawn_delay=2, max_zombies=30)'
    )
    play = match(game, archer_0=0, archer_1=4, knight_0=0, knight_1=5)
    line, totals = replay(game, play.moves), Counter()
    env = import_module(ZOMBIES).parallel_env(**options)
    seen, _ = env.reset(seed=dealt_seed(line.actions))
    for state, actions in list(zip(line.states, line.actions, strict=False))[SEED_STEPS:]:
        assert [game.agents[seat] for seat in state.actors] == env.agents
        assert np.array_equal(state.observe(state.actors[-1]), seen[env.agents[-1]])
        seen, rewards, *_ = env.step(dict(zip(env.agents, actions, strict=True)))
        totals.update(rewards)
    assert len(line.actions[-1]) < game.players
    assert not env.agents
    assert play.returns == tuple(totals[agent] for agent in game.agents)


def test_each_agent_has_its_own_kind_of_action_and_the_dead_stop_acting():
    game = sample("Race")
    line = replay(game, [*SEED, STEP, STEP, LATER_STEP, LATER_STEP])
    first = line.states[SEED_STEPS]
    assert [first.legal_actions(player) for player in range(4)] == [(-1, 0, 1), (), (), (8,)]
    everyone, living = (0, 1, 2, 3), (0, 2, 3)
    assert [s.actors for s in line.states[SEED_STEPS:]] == [everyone] * 2 + [living] * 2 + [()]
    assert line.states[-1].returns == (0, 16, 1.5, 30)


def test_a_turn_based_environment_retires_its_dead_and_pays_what_they_earned():
    line = replay(sample("Knockout"), [*SEED, *"0100011"])
    assert [s.actors[0] for s in line.states[SEED_STEPS:-1]] == [0, 1, 2, 0, 2, 0, 2]
    assert (line.states[-1].actors, line.states[-1].returns) == ((), (2, 0, 2))
    assert line.states[SEED_STEPS + 1].observe(2) == {"me": "player_2", "time": 1}


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        ({"hare_0": 2}, "legal actions were"),
        ({"hare_1": [0, 5]}, "action_mask allows only [1] at index 0"),
        ({"hare_1": [1, 8]}, "from 5 to 7"),
        ({"hound": [0, 0, 0, 0]}, "shape (2, 2)"),
        ({"hound": np.full((2, 2), np.nan)}, "not a finite number"),
        ({"judge": 7}, "legal actions were [8]"),
    ],
)
def test_an_action_outside_the_space_or_the_mask_forfeits(answers, reason):
    (forfeit,) = match(sample("Race"), **answers).forfeits
    assert forfeit.termination == "illegal"
    assert reason in forfeit.reason


def test_without_bounds_a_forfeit_costs_a_million_and_pays_the_rivals_nothing():
    assert match(sample("Race"), hare_0=5).returns == (-1e6, -1e6, 0, 0)
    assert match(sample("Race", "return_bounds=[-40, 40]"), hare_0=5).returns == (-40, -40, 20, 20)


def test_a_return_outside_the_given_bounds_stops_play():
    with pytest.raises(GameError, match="outside its return_bounds"):
        match(sample("Race", "return_bounds=[-1, 1]"))


def test_matches_that_take_turns_each_step_their_environment_once_a_step():
    game, rng = sample("Race", "length=50"), random.Random(0)
    episodes = [Episode(game) for _ in range(3)]
    calls(game).clear()
    while episodes[0].state.actors:
        for episode in episodes:
            episode.apply(random_actions(game, episode.state, rng))
            assert episode.state.actors is not None
    assert calls(game) == {"reset": 3, "step": 150}


@given(st.lists(st.tuples(st.integers(0, 30), st.sampled_from([-1, 0, 1])), max_size=12))
def test_a_state_is_unchanged_by_whatever_is_played_from_it_or_from_others(branches):
    game = sample("Race", "length=99")
    states = [(after(game, STEP, STEP), 2, -2)]
    for place, action in branches:
        state, time, total = states[place % len(states)]
        states.append((state.apply(action, ((0, 0), (0, 0)), 7), time + 1, total + action))
        if place % 2:
            states[-1][0].observe(0)[:] = -1
    for state, time, total in reversed(states):
        copy = pickle.loads(pickle.dumps(state))
        assert (copy, hash(copy)) == (state, hash(state))
        for one in (state, copy):
            assert (one.observe(0)[0], one.returns[0]) == (time, total)


@pytest.mark.parametrize("luck", ["global", "remembered"])
def test_an_environment_with_state_that_outlives_its_instance_or_episode_still_repeats(luck):
    game, outer = sample("Race", f'luck="{luck}"'), random.getstate()
    alone = after(game, STEP, STEP, LATER_STEP, LATER_STEP).observe(0).tolist()
    one, other = after(game, STEP, STEP), after(game, STEP, STEP)
    for _ in range(2):
        one, other = (state.apply(1, ((0, 0), (0, 0)), 7) for state in (one, other))
        assert one.observe(0).tolist() == other.observe(0).tolist()
    assert one.observe(0).tolist() == alone
    assert random.getstate() == outer


def test_max_steps_truncates_unless_the_environment_takes_it_itself():
    assert after(sample("Race", "max_steps=1"), STEP).actors == ()
    assert after(sample("Race", "max_steps=1"), STEP).returns == (-1, 8, 1.75, 8)
    assert len(match(sample("Knockout", "max_steps=30"), player_0=0).moves) == SEED_STEPS + 30


@pytest.mark.parametrize(
    ("factory", "options", "roles", "teams"),
    [
        ("Race", "", ("hare", "hare", "hound", "judge"), ((0, 1), (2,), (3,))),
        ("Race", "teams=[]", ("hare", "hare", "hound", "judge"), None),
        ("Race", "roles=[]", None, ((0, 1), (2,), (3,))),
        ("Race", "roles=[a, b, b, a]", ("a", "b", "b", "a"), ((0, 3), (1, 2))),
        ("Knockout", "", None, None),
        ("Knockout", "teams=[[player_0, 2], [1]]", None, ((0, 2), (1,))),
        ("Knockout", "teams=[[0, 1, 2]]", None, ((0, 1, 2),)),
    ],
)
def test_roles_and_teams_come_from_the_agents_names_unless_given(factory, options, roles, teams):
    game = sample(factory, options)
    assert (game.roles, game.teams) == (roles, teams)


def test_a_replay_shows_the_environments_own_picture_and_a_viewer_only_its_observation():
    game = sample("Race")
    state = after(game, STEP, STEP)
    png = base64.b64decode(re.search('base64,([^"]+)', game.draw_svg(state))[1])
    picture = pygame.image.load(io.BytesIO(png))
    assert (picture.get_size(), picture.get_at((2, 0))[:3]) == ((3, 2), (255, 2, 0))
    assert "hound observes" in game.draw_svg(state, 2)
    assert "base64" not in game.draw_svg(state, 2)


def test_a_replay_shows_the_environments_own_text():
    game = sample("Knockout")
    assert game.draw(after(game, "1")) == "2 left"
    assert not game.offers("draw_svg")


def test_what_a_process_is_sent_does_not_depend_on_the_seed_or_on_others_actions():
    game = sample("Knockout")
    lines = [replay(game, [*seed, move]) for seed, move in [("1234", "0"), ("4321", "1")]]
    assert len({pickle.dumps((game, line.request(game, 1))) for line in lines}) == 1


@pytest.mark.parametrize("factory", ["Race", "Knockout"])
def test_it_passes_the_games_check(factory):
    assert check_game(sample(factory), steps=30).matches >= 1


@pytest.mark.parametrize(
    ("factory", "options", "message"),
    [
        ("Race", 'luck="unseeded"', r"\.py:Race.*does not repeat under its seed.*observations"),
        ("Race", 'luck="unseeded global"', "does not repeat under its seed"),
        ("Race", "lenght=3", "cannot be made.*lenght"),
        ("Race", "luck=3", "failed in random play: TypeError"),
        ("Race", "roles=[a]", "one for each of hare_0, hare_1, hound, judge"),
        ("Race", "teams=[[0, 1], [2]]", "teams should hold each of hare_0"),
        ("Race", "teams=[[hare_0, hund]]", 'Did you mean "hound"'),
        ("Race", "return_bounds=[1, -1]", r"should be \[worst, best\]"),
        ("Race", "return_bounds=[-inf, 1]", "return_bounds: should be a finite number"),
        ("Race", "max_steps=0", "max_steps: should be greater"),
        ("Race", "scoring=best", "scoring: should be 'outcome' or 'score'"),
        ("Race", "render_mode=human", "drop render_mode"),
        ("Talk", "", "hare_0: the action space Text.* is not supported"),
        ("Rice", "", 'has no "Rice"'),
        ("not_a_factory", "", "should be a function or a class"),
        ("Counter", "", "made a Counter, not a PettingZoo"),
    ],
)
def test_what_cannot_be_played_is_refused_with_the_reason(factory, options, message):
    with pytest.raises(arena.InputError, match=message):
        sample(factory, options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ('env="mpe3.tag:env"', "cannot import mpe3.tag"),
        ('env="mpe2.simple_tag_v4"', "mpe2.simple_tag_v4:env"),
        ('env="simple_tag_v4"', "by its factory"),
        ('env="rps", teams=[[0, 1]]', "name its factory"),
    ],
)
def test_a_misnamed_environment_is_refused_with_the_right_spelling(options, message):
    with pytest.raises(arena.InputError, match=message):
        arena.load_game(f"pettingzoo({options})")


@pytest.mark.parametrize(
    "isolation", ["process", pytest.param("sandbox", marks=pytest.mark.system)]
)
def test_an_environment_in_a_file_plays_the_same_in_any_isolation(cli, tmp_path, isolation):
    shutil.copy(SAMPLES, tmp_path / "race.py")
    (tmp_path / "dice.py").write_text(
        "def act(turn):\n"
        "    assert isinstance(turn.observation, dict) == (turn.player == 1)\n"
        "    if turn.legal_actions:\n"
        "        return turn.rng.choice(turn.legal_actions)\n"
        "    return turn.game.sample_action(turn.observation, turn.player, turn.rng)\n"
    )
    played = []
    for how in ("inline", isolation):
        (tmp_path / "cup.toml").write_text(
            "game = 'pettingzoo(env=\"race.py:Race\", teams=[[0, 1], [2, 3]])'\n"
            f'games = 2\nseed = 1\nisolation = "{how}"\n'
            'agents = [{ use = "random" }, { use = "dice.py" }]\n'
        )
        cli("tournament", "run", "cup.toml", "--db", f"{how}.db", "--workers", 1)
        listed = json.loads(cli("matches", "list", "--db", f"{how}.db", "--format", "json").stdout)
        played.append({one["id"]: (one["moves"], one["termination"]) for one in listed})
    assert played[0] == played[1]
    assert {termination for _, termination in played[0].values()} == {"normal"}
