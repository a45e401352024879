"""Observations and samples: each player sees all that it should, and nothing more."""

import io
import pickle
from collections.abc import Hashable

import numpy as np

from arena.core.game import Game, State, Step
from arena.core.notation import Line
from arena.testing.unlisted import checked_sample
from arena.testing.walk import Walk, is_legal, is_unlisted, options_of, players_to_act, require

SAMPLED_STATES = 8
TWINNED_STATES = 8
TWIN_ATTEMPTS = 4


def check_observations(walk: Walk) -> None:
    game = walk.game
    for state in walk.sample_states(SAMPLED_STATES):
        hides = game.perfect_information or type(state).observe is not State.observe
        require(hides, "perfect_information is False, but `observe` shows the whole state")
        for player in range(game.players):
            observation = state.observe(player)
            copy = pickle.loads(pickle.dumps(observation))
            same = hash(copy) == hash(observation) and copy == observation
            require(same, f"player {player}'s observation no longer equals itself once pickled")


def check_steps(walk: Walk) -> None:
    if walk.game.perfect_information:
        return
    for state, actions in walk:
        for player in range(walk.game.players) if actions else ():
            step = state.observe_step(player, *actions)
            if step is None:
                require(player not in state.actors, f"player {player} does not see its own step")
                continue
            shaped = isinstance(step, Step) and len(step.actions) == len(actions)
            require(shaped, f"{step!r} is not a Step with one entry for each actor")
            require(step.actors == state.actors, f"{state.actors} acted, not {step.actors}")
            for actor, action, seen in zip(state.actors, actions, step.actions, strict=True):
                true = seen == action or (seen is None and actor != player)
                require(true, f"player {player} is shown {seen} in place of the action {action}")


def check_samples(walk: Walk) -> None:
    game = walk.game
    if game.perfect_information:
        return
    for state in walk.sample_states(SAMPLED_STATES):
        for player in players_to_act(state):
            seed = walk.rng.getrandbits(64)
            sample = _sample(game, state, player, seed)
            fits = isinstance(sample, State) and sample.observe(player) == state.observe(player)
            require(fits, f"a sample does not fit player {player}'s observation")
            same = set(sample.legal_actions(player)) == set(state.legal_actions(player))
            require(same, f"a sample gives player {player} other legal actions")
            repeats = _sample(game, state, player, seed) == sample
            require(repeats, "one seed gave two samples: draw from `rng` alone")


def check_twins(walk: Walk) -> None:
    """Twins are different states that look alike to a player, so nothing may tell them apart.

    They are found by replaying the match with one action changed, other than the player's own.
    """
    game = walk.game
    for state in walk.sample_states(TWINNED_STATES):
        if not walk.depth or type(state).observe is State.observe:
            continue
        player = walk.rng.choice(players_to_act(state) or range(game.players))
        seed = walk.rng.getrandbits(64)
        # Both sides are played afresh, in case the game remembers the last state that it made.
        actions = walk.actions[: walk.depth]
        line = _replay(walk, actions)
        assert line is not None
        shown = _shown(game, line, player, seed)
        for _ in range(TWIN_ATTEMPTS):
            twin = _replay(walk, _vary(walk, actions, player))
            if twin and twin.states[-1] != state:
                _compare(walk, twin, player, seed, shown)


def _compare(walk: Walk, twin: Line, player: int, seed: int, shown: dict[str, Hashable]) -> None:
    game = walk.game
    if twin.states[-1].observe(player) != walk.states[walk.depth].observe(player):
        return
    alike = f"player {player} makes the same observation after {' '.join(_names(game, twin))}"
    require(not game.perfect_information, f"{alike}, so declare perfect_information = False")
    for what, value in _shown(game, twin, player, seed).items():
        # A twin may be over while the other goes on, and then has no drawing to compare.
        require(value == shown.get(what, value), f"{alike}, but {what} tells the two apart")


def _shown(game: Game, line: Line, player: int, seed: int) -> dict[str, Hashable]:
    """All that reaches the player at the end of the line, by where it comes from."""
    state = line.states[-1]
    observation = state.observe(player)
    shown: dict[str, Hashable] = {
        "`legal_actions`": tuple(state.legal_actions(player)),
        "`observe_step`": tuple(line.history(game, player)),
    }
    if player in state.actors and not game.perfect_information and game.offers("sample_state"):
        shown["`sample_state`"] = _sample(game, state, player, seed)
    if player in state.actors and game.offers("encode"):
        shown["`encode`"] = game.encode(observation, player).tobytes()
    # Nobody acts on a finished game's drawing, so it may show more, as at a showdown.
    if state.actors and game.offers("draw"):
        shown["`draw`"] = game.draw(state, player)
    if state.actors and game.offers("draw_svg"):
        shown["`draw_svg`"] = game.draw_svg(state, player)
    shown["the pickled observation"] = _contents(observation)
    return shown


def _sample(game: Game, state: State, player: int, seed: int) -> State:
    return game.sample_state(player, state.observe(player), np.random.default_rng(seed))


def _contents(observation: Hashable) -> bytes:
    """Everything that an observation carries, including any field that `==` ignores."""
    stream = io.BytesIO()
    pickler = pickle.Pickler(stream)
    pickler.fast = True  # Otherwise the bytes depend on which equal parts are one object.
    pickler.dump(observation)
    return stream.getvalue()


def _vary(walk: Walk, steps: list[tuple[int, ...]], player: int) -> list[tuple[int, ...]]:
    """The steps with one action drawn again: one that the player did not see, if there is any."""
    others, unseen = [], []
    for depth, (state, actions) in enumerate(zip(walk.states, steps, strict=False)):
        step = state.observe_step(player, *actions)
        for place, actor in enumerate(state.actors):
            if actor != player:
                others.append((depth, place))
                if step is None or step.actions[place] is None:
                    unseen.append((depth, place))
    if not others:
        return steps
    # `observe_step` is under test too, so half of the time its word is not taken.
    depth, place = walk.rng.choice(walk.rng.choice([unseen or others, others]))
    state, varied = walk.states[depth], list(steps[depth])
    if is_unlisted(state, actor := state.actors[place]):
        varied[place] = checked_sample(walk.game, state, actor, walk.rng)
    else:
        varied[place] = walk.rng.choice(options_of(state, actor))
    return [*steps[:depth], tuple(varied), *steps[depth + 1 :]]


def _replay(walk: Walk, steps: list[tuple[int, ...]]) -> Line | None:
    """The line of these steps, if they are legal and taken by the same actors as in the match."""
    states = [walk.game.start()]
    for original, actions in zip(walk.states, steps, strict=False):
        state = states[-1]
        if state.actors != original.actors:
            return None
        if not all(is_legal(state, *pair) for pair in zip(state.actors, actions, strict=True)):
            return None
        states.append(state.apply(*actions))
    return Line(tuple(states), tuple(steps))


def _names(game: Game, line: Line) -> list[str]:
    return [
        game.format_action(action, state, actor)
        for state, actions in zip(line.states, line.actions, strict=False)
        for actor, action in zip(state.actors, actions, strict=True)
    ]
