"""A game's kernels, compared with its Python rules."""

from collections import Counter
from dataclasses import fields
from math import sqrt
from random import Random

import numpy as np

from arena.core.arrays import Int64Array
from arena.core.game import Game, State
from arena.core.kernels import OVER, SEAM, Kernels
from arena.testing.play import check_returns
from arena.testing.walk import Walk, require

PLAYOUTS = 4
RANDOM_PLIES = 2_000
STANDARD_ERRORS = 5
UNWRITTEN = -(2**62)

Returns = tuple[float, ...]


def check_kernels(walk: Walk) -> None:
    """Ask about each state twice: freshly packed, and as the kernels' own moves left it."""
    game = walk.game
    walk.depth = 0
    kernels = game.kernels()
    _check_declarations(game, kernels)
    options = kernels.options.copy()
    running = kernels.pack(walk.states[0])
    for state, actions in walk:
        packed = kernels.pack(state)
        require(_is_flat(packed), "`pack` should return a flat NumPy array of int64")
        require(len(packed) == len(running), "`pack` should give positions of one length")
        if not actions:
            _check_returns(game, kernels, state, running)
            _check_returns(game, kernels, state, packed)
            break
        _check_position(game, kernels, state, [running, packed])
        after = walk.states[walk.depth + 1]
        walk.depth += 1
        expected = after.actors[0] if after.actors else OVER
        for position in (running, packed):
            actor = kernels.apply(position, kernels.options, int(actions[0]))
            require(actor == expected, f"`apply` reports {_who(actor)}, the rules {_who(expected)}")
    if kernels.playout:
        for state in walk.sample_states(PLAYOUTS):
            if state.actors:
                returns = np.full(game.players, np.nan)
                rng = np.array([walk.rng.getrandbits(64)], np.uint64)
                kernels.playout(kernels.pack(state), kernels.options, rng, returns)
                check_returns(game, returns.tolist())
    if kernels.random_playout and (states := [one for one in walk.states if one.actors]):
        state = walk.rng.choice(states)
        walk.depth = walk.states.index(state)
        check_random_playout(game, state, walk.rng, RANDOM_PLIES)
    require(np.array_equal(kernels.options, options), "a kernel wrote to `options`")


def check_random_playout(game: Game, state: State, rng: Random, plies: int) -> None:
    """Compare how often each result comes, from the kernel and from so many plies of the rules."""
    kernels, by_rules, by_kernel = game.kernels(), Counter[Returns](), Counter[Returns]()
    assert kernels.random_playout is not None
    while plies > 0:
        end = state
        while end.actors:
            end, plies = end.apply(rng.choice(end.legal_actions(end.actors[0]))), plies - 1
        by_rules[tuple(np.round(end.returns, 6).tolist())] += 1
    position, seed = kernels.pack(state), np.array([rng.getrandbits(64)], np.uint64)
    scratch, returns = np.zeros(game.action_count, np.int64), np.zeros(game.players)
    for _ in range(by_rules.total()):
        kernels.random_playout(position.copy(), kernels.options, seed, scratch, returns)
        by_kernel[tuple(returns.round(6).tolist())] += 1
    for result in by_rules | by_kernel:
        # If the two agree, each time that this result came is as likely to have been from either.
        ours, theirs = by_kernel[result], by_rules[result]
        require(
            abs(ours - theirs) <= STANDARD_ERRORS * sqrt(ours + theirs),
            f"in {by_rules.total():,} playouts, `random_playout` returns {list(result)} {ours:,} "
            f"times, and uniformly random play by the rules {theirs:,} times",
        )


def _check_declarations(game: Game, kernels: Kernels) -> None:
    plain = game.perfect_information and not game.has_chance and not game.simultaneous
    require(plain, "kernels suit games with one mover at a time, no chance and nothing hidden")
    require(kernels.seam == SEAM, f"they are written for seam {kernels.seam}, not {SEAM}")
    require(_is_flat(kernels.options), "`options` should be a flat NumPy array of int64")
    for field in fields(kernels):
        function = getattr(kernels, field.name)
        if callable(function) and field.name != "pack":
            compiled = hasattr(function, "py_func")
            require(compiled, f"`{field.name}` lacks the @arena.search.kernel line")


def _check_position(
    game: Game, kernels: Kernels, state: State, positions: list[Int64Array]
) -> None:
    options, legal = kernels.options, sorted(state.legal_actions(state.actors[0]))
    for position in positions:
        # Kernels check no indices, so one that writes too much is given room to do it in.
        room = np.full(4 * game.action_count, UNWRITTEN)
        out = room[: game.action_count]
        given = sorted(room[: kernels.legal_actions(position, options, out)].tolist())
        if given != legal:
            extra, missing = sorted(set(given) - set(legal)), sorted(set(legal) - set(given))
            problem = f"adds {extra} and lacks {missing}" if extra or missing else "repeats one"
            require(False, f"compared with the rules, `legal_actions` {problem}")
        if kernels.candidates:
            given = room[: kernels.candidates(position, options, out)[0]].tolist()
            chosen = given and len(set(given) & set(legal)) == len(given)
            require(chosen, f"`candidates` gives {given}, not one or more distinct legal actions")
        require((room[len(out) :] == UNWRITTEN).all(), "a kernel wrote past the end of `out`")
    for player in range(game.players):
        if kernels.encode:
            expected = game.encode(state.observe(player), player).ravel()
            for position in positions:
                encoding = np.zeros_like(expected)
                kernels.encode(position, options, player, encoding)
                same = np.abs(encoding - expected).max() < 1e-5
                require(same, f"`encode` differs from Game.encode for player {player}")
        if kernels.evaluate:
            guess = game.evaluate(state, player)
            for position in positions:
                value = kernels.evaluate(position, options, player)
                require(abs(value - guess) < 1e-6, f"`evaluate` gives {value}, the game {guess}")


def _check_returns(game: Game, kernels: Kernels, state: State, position: Int64Array) -> None:
    returns, expected = np.full(game.players, np.nan), list(state.returns)
    kernels.returns(position, kernels.options, returns)
    same = np.allclose(returns, expected)
    require(same, f"`returns` gives {returns.tolist()}, the rules {expected}")


def _is_flat(array: object) -> bool:
    return isinstance(array, np.ndarray) and array.ndim == 1 and array.dtype == np.int64


def _who(actor: int) -> str:
    return "the end" if actor == OVER else f"player {actor} to act"
