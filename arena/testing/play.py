"""The rules that every game keeps, checked at each step of a random match."""

import pickle
import re
from math import isclose, isfinite
from numbers import Integral
from random import Random
from typing import get_args

from arena.core.episode import draw_chance
from arena.core.game import CHANCE, Game, Scoring, State
from arena.testing.walk import Walk, options_of, require

PARSED_NAMES = 3
"""How many actions are read back at each step besides the one played: parsing may be slow."""


def play_checked(game: Game, rng: Random) -> Walk:
    walk = Walk(game, rng)
    with walk.checking("declarations"):
        _check_declarations(game)
    with walk.checking("states"):
        state = game.start()
        copy = _checked_copy(state)
        require(game.start() == state, "start() gave two different states: leave luck to CHANCE")
    while True:
        walk.states.append(state)
        walk.depth = len(walk.actions)
        with walk.checking("actors"):
            _check_actors(game, state)
        with walk.checking("legal actions"):
            legal = _checked_legal_actions(game, state)
        with walk.checking("chance"):
            _check_chance(state)
        with walk.checking("termination"):
            require(state.actors or walk.actions, "the game is over before anyone has acted")
            in_time = not state.actors or walk.depth < game.max_steps
            require(in_time, f"a match did not end within max_steps, {game.max_steps}")
        if not state.actors:
            break
        actions = tuple(
            draw_chance(state, rng) if actor == CHANCE else rng.choice(legal[actor])
            for actor in state.actors
        )
        with walk.checking("notation"):
            pairs = zip(state.actors, actions, strict=True)
            walk.names.append(tuple(_checked_name(walk, state, *pair) for pair in pairs))
        walk.actions.append(actions)
        walk.depth += 1
        state, copy = _checked_step(walk, state, copy, legal)
    with walk.checking("returns"):
        check_returns(game, list(state.returns))
    return walk


def check_returns(game: Game, returns: list[float]) -> None:
    require(len(returns) == game.players, f"{game.players} players got the returns {returns}")
    worst, best = game.return_bounds
    inside = all(worst <= value <= best for value in returns)
    require(inside, f"the returns {returns} are not all within return_bounds, {(worst, best)}")


def _check_declarations(game: Game) -> None:
    for name in ("players", "action_count", "max_steps"):
        value = getattr(game, name, None)
        positive = isinstance(value, Integral) and int(value) > 0
        require(positive, f"{name} should be a positive integer, not {value!r}")
    require(isinstance(game.version, int | str), "version should be an integer or text")
    require(game.scoring in get_args(Scoring), f"scoring should be one of {get_args(Scoring)}")
    worst, best = game.return_bounds
    ordered = isfinite(worst) and isfinite(best) and worst < best
    require(ordered, f"return_bounds should be finite, the worst first, not {(worst, best)}")


def _checked_copy(state: State) -> State:
    """The state as an agent's process would receive it."""
    require(isinstance(state, State), f"a {type(state).__name__} is not an arena.State")
    copy: State = pickle.loads(pickle.dumps(state))
    same = copy == state and hash(copy) == hash(state)
    require(same, "a pickled state no longer equals the original: make it a frozen dataclass")
    return copy


def _check_actors(game: Game, state: State) -> None:
    actors = state.actors
    require(isinstance(actors, tuple), f"actors should be a tuple, not {actors!r}")
    if actors == (CHANCE,):
        require(game.has_chance, "chance acts, so the game should declare has_chance = True")
        return
    seated = len(set(actors) & set(range(game.players))) == len(actors)
    require(seated, f"the actors {actors} are not distinct players from 0 to {game.players - 1}")
    declared = len(actors) < 2 or game.simultaneous
    require(declared, f"{actors} act at once, so the game should declare simultaneous = True")


def _checked_legal_actions(game: Game, state: State) -> list[list[int]]:
    legal = [list(state.legal_actions(player)) for player in range(game.players)]
    for player, actions in enumerate(legal):
        if player in state.actors:
            require(actions, f"player {player} is to act, but has no legal action")
        else:
            require(not actions, f"player {player} is not to act, but has legal actions")
        count = game.action_count
        strays = [a for a in actions if not (hasattr(a, "__index__") and 0 <= a < count)]
        require(not strays, f"{strays} are not integers from 0 to action_count - 1, {count - 1}")
        require(len(set(actions)) == len(actions), f"player {player} is given an action twice")
    return legal


def _check_chance(state: State) -> None:
    outcomes = list(state.chance_outcomes())
    if state.actors != (CHANCE,):
        require(not outcomes, "there are chance outcomes, but chance is not to act")
        return
    odds = dict(outcomes)
    require(len(odds) == len(outcomes), "an outcome is listed twice")
    whole = all(hasattr(action, "__index__") and action >= 0 for action in odds)
    require(whole, "outcomes should be integers from 0")
    require(all(chance >= 0 for chance in odds.values()), "a probability is negative")
    total = sum(odds.values())
    require(isclose(total, 1, abs_tol=1e-6), f"the probabilities add up to {total:g}, not 1")


def _checked_name(walk: Walk, state: State, actor: int, played: int) -> str:
    game, actions = walk.game, options_of(state, actor)
    names = {action: game.format_action(action, state, actor) for action in actions}
    for action in [played, *walk.rng.choices(actions, k=PARSED_NAMES)]:
        name = names[action]
        plain = re.fullmatch(r"[^\s,]+", name)
        require(plain, f'action {action} is named "{name}": a name is one word, with no comma')
        for text in dict.fromkeys([name, name.lower(), name.upper()]):
            parsed = game.parse_action(text, state, actor)
            require(
                parsed == action, f'action {action} is "{name}", but "{text}" reads as {parsed}'
            )
    distinct = len({name.casefold() for name in names.values()}) == len(names)
    require(distinct, "two legal actions have the same name")
    return names[played]


def _checked_step(
    walk: Walk, state: State, copy: State, legal: list[list[int]]
) -> tuple[State, State]:
    """The next state and a copy of it. `copy` and `legal` were taken before `state` was used."""
    actions = walk.actions[-1]
    with walk.checking("apply"):
        after = state.apply(*actions)
    with walk.checking("states"):
        after_copy = _checked_copy(after)
    with walk.checking("immutability"):
        still = [list(state.legal_actions(player)) for player in range(len(legal))] == legal
        require(still and state == copy, "apply changed the state that it was called on")
    with walk.checking("determinism"):
        same = copy.apply(*actions) == after
        require(same, "the same step from the same state gave two results: leave luck to CHANCE")
    return after, after_copy
