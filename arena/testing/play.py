"""The rules that every game keeps, checked at each step of a random match."""

import pickle
import re
from collections.abc import Callable
from math import inf, isclose, isfinite
from numbers import Integral
from random import Random
from typing import Any, get_args

from arena.core.episode import can_play_randomly, draw_chance
from arena.core.errors import InputError
from arena.core.game import CHANCE, Game, Scoring, State
from arena.core.teams import roles_of, teams_of
from arena.testing import unlisted
from arena.testing.walk import Violation, Walk, is_unlisted, options_of, require

PARSED_NAMES = 3
"""How many actions are read back at each step besides the one played: parsing may be slow."""
ODD_STEPS = 3
"""Unlikely actions are tried at this many first steps, and ever more rarely after."""


def play_checked(game: Game, rng: Random) -> Walk:
    """A random match. It stops short at an action that can be neither listed nor sampled."""
    walk = Walk(game, rng)
    with walk.checking("declarations"):
        _check_declarations(game)
    with walk.checking("teams"):
        _check_seats(teams_of, game)
    with walk.checking("roles"):
        _check_seats(roles_of, game)
    with walk.checking("action_spec"):
        unlisted.check_spaces(game)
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
        if not can_play_randomly(game) and any(is_unlisted(state, one) for one in state.actors):
            return walk
        actions = tuple(_random_action(walk, state, actor) for actor in state.actors)
        with walk.checking("notation"):
            pairs = zip(state.actors, actions, strict=True)
            walk.names.append(tuple(_checked_name(walk, state, *pair) for pair in pairs))
        _check_other_actions(walk, state, actions)
        walk.actions.append(actions)
        walk.depth += 1
        state, copy = _checked_step(walk, state, copy, legal)
    with walk.checking("returns"):
        check_returns(game, list(state.returns))
    with walk.checking("zero_sum"):
        _check_zero_sum(game, list(state.returns))
    return walk


def check_returns(game: Game, returns: list[float]) -> None:
    require(len(returns) == game.players, f"{game.players} players got the returns {returns}")
    worst, best = game.return_bounds
    inside = all(worst <= value <= best for value in returns)
    require(inside, f"the returns {returns} are not all within return_bounds, {(worst, best)}")


def _check_zero_sum(game: Game, returns: list[float]) -> None:
    worst, best = game.return_bounds
    balanced = isclose(sum(returns), 0, abs_tol=1e-6 * (best - worst))
    require(balanced or not game.zero_sum, f"it is declared, but the returns are {returns}")


def _check_seats(read: Callable[[Game], object], game: Game) -> None:
    try:
        read(game)
    except InputError as error:
        raise Violation(str(error).replace(f"the game {game}", "it", 1)) from None


def _check_declarations(game: Game) -> None:
    lists_actions = type(game).action_spec is Game.action_spec
    for name in ("players", *["action_count"] * lists_actions, "max_steps"):
        value = getattr(game, name, None)
        positive = isinstance(value, Integral) and int(value) > 0
        require(positive, f"{name} should be a positive integer, not {value!r}")
    require(isinstance(game.version, int | str), "version should be an integer or text")
    require(game.zero_sum in (True, False, None), "zero_sum should be True, False or None")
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
            can_act = actions or game.action_spec(player)
            require(can_act, f"player {player} is to act, but has no legal action")
        else:
            require(not actions, f"player {player} is not to act, but has legal actions")
        count = game.action_count if actions else 0
        lowest = -inf if game._foreign_values else 0
        strays = [a for a in actions if not (hasattr(a, "__index__") and lowest <= a < count)]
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


def _random_action(walk: Walk, state: State, actor: int) -> Any:
    if actor == CHANCE:
        return draw_chance(state, walk.rng)
    if not is_unlisted(state, actor):
        return walk.rng.choice(options_of(state, actor))
    with walk.checking("sample_action"):
        return unlisted.checked_sample(walk.game, state, actor, walk.rng)


def _check_other_actions(walk: Walk, state: State, actions: tuple[Any, ...]) -> None:
    """Now and then, try text and arrays that `sample_action` would never give."""
    for place, actor in enumerate(state.actors):
        if is_unlisted(state, actor) and walk.rng.random() * (1 + walk.depth) < ODD_STEPS:
            with walk.checking("illegal_reason"):
                allowed = unlisted.allowed_edge_cases(walk, state, actor)
            for action in allowed:
                with walk.checking("illegal_reason"):
                    unlisted.check_applies(state, actions, place, action)
                with walk.checking("notation"):
                    unlisted.checked_notation(walk.game, state, actor, action)


def _checked_name(walk: Walk, state: State, actor: int, played: Any) -> str:
    if is_unlisted(state, actor):
        return unlisted.checked_notation(walk.game, state, actor, played)
    game, actions = walk.game, options_of(state, actor)
    names = {action: game.format_action(action, state, actor) for action in actions}
    for action in [played, *walk.rng.choices(actions, k=PARSED_NAMES)]:
        name = names[action]
        plain = re.fullmatch(r"[^\s,]+", name)
        require(plain, f'action {action} is named "{name}": a name is one word, with no comma')
        others = [] if game.case_sensitive else [name.lower(), name.upper()]
        for text in dict.fromkeys([name, *others]):
            parsed = game.parse_action(text, state, actor)
            require(
                parsed == action, f'action {action} is "{name}", but "{text}" reads as {parsed}'
            )
    distinct = len(set(map(str if game.case_sensitive else str.casefold, names.values())))
    require(distinct == len(names), "two legal actions have the same name")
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
