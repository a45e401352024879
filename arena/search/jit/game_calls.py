"""Calling any game's kernels from compiled code that was built without knowing the game.

`link` turns a game's kernels into `CompiledRules`, which holds their addresses. Its Numba type
depends only on whether there are teams, so a function that takes it stays in the disk cache.
Passing it from Python costs about a microsecond, where each first-class function would cost dozens.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.errors import NumbaError, TypingError
from numba.extending import intrinsic, is_jitted

from arena.core.arrays import Float32Array, Float64Array, Int64Array
from arena.core.errors import GameError
from arena.core.game import Game
from arena.core.game_properties import team_by_seat
from arena.core.kernels import OVER, SEAM, RandomState
from arena.core.teams import teams_of
from arena.search.jit.decorators import inner_kernel, kernel, lean_kernel, random_below

_INTEGERS, _FLOATS = types.int64[::1], types.float64[::1]
_SIGNATURES = {
    "legal_actions": types.int64(_INTEGERS, _INTEGERS, _INTEGERS),
    "apply": types.int64(_INTEGERS, _INTEGERS, types.int64),
    "returns": types.none(_INTEGERS, _INTEGERS, _FLOATS),
    "playout": types.none(_INTEGERS, _INTEGERS, types.uint64[::1], _FLOATS),
    "random_playout": types.none(_INTEGERS, _INTEGERS, types.uint64[::1], _INTEGERS, _FLOATS),
    "candidates": types.Tuple((types.int64, types.boolean))(_INTEGERS, _INTEGERS, _INTEGERS),
    "encode": types.none(_INTEGERS, _INTEGERS, types.int64, types.float32[::1]),
    "evaluate": types.float64(_INTEGERS, _INTEGERS, types.int64),
}


class CompiledRules(NamedTuple):
    """One game, as compiled code sees it. A kernel that the game lacks has the address 0."""

    options: Int64Array
    teams: Int64Array | None
    players: int
    action_count: int
    max_steps: int
    worst_return: float
    best_return: float
    legal_actions: int
    apply: int
    returns: int
    playout: int
    random_playout: int
    candidates: int
    encode: int
    evaluate: int


def link(game: Game) -> CompiledRules:
    """Compile the game's kernels, or load them from the cache. Valid in this process alone."""
    kernels = game.kernels()
    if kernels.seam != SEAM:
        raise GameError(
            f"the kernels of {game} are written for seam {kernels.seam}, and this Arena has "
            f"seam {SEAM}: upgrade the older of the two"
        )
    addresses = {}
    for role in _SIGNATURES:
        function = getattr(kernels, role)
        if function is not None and not is_jitted(function):
            raise GameError(f"the `{role}` kernel of {game} lacks the @arena.search.kernel line")
        try:
            addresses[role] = 0 if function is None else _compile(function, role)[1]
        except NumbaError as error:
            raise GameError(f"the `{role}` kernel of {game} does not compile: {error}") from error
    worst, best = map(float, game.return_bounds)
    options = np.array(kernels.options, np.int64)
    sizes = game.players, game.action_count, game.max_steps
    return CompiledRules(options, compiled_teams(game), *sizes, worst, best, **addresses)


def compiled_teams(game: Game) -> Int64Array | None:
    """`team_by_seat`, or None without teams, for which Numba compiles the work of teams away."""
    return np.array(team_by_seat(game), np.int64) if teams_of(game) else None


@cache
def _compile(function: Any, role: str) -> tuple[object, int]:
    """A kernel's machine code, which the cache keeps alive, and its address."""
    signature = _SIGNATURES[role]
    # A call from Python may have compiled it already, with a return type of Numba's choosing.
    for attempt in (function, kernel(function.py_func)):
        attempt.compile(signature)
        code = attempt.overloads[signature.args]
        if code.signature == signature:
            break
    else:
        raise TypingError(f"it must return {signature.return_type}")
    return code, code.library.get_pointer_to_function(code.fndesc.llvm_func_name)


def _caller(role: str) -> Callable[..., Any]:
    """`call(address, arguments)` for compiled code. An exception in the kernel propagates."""
    callee = _SIGNATURES[role]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, packed = values
        arguments = []
        for kind, value in zip(callee.args, cgutils.unpack_tuple(builder, packed), strict=True):
            if isinstance(kind, types.Array):
                # Lent without its owner, an array costs the kernel no atomic reference counts.
                array = context.make_array(kind)(context, builder, value)
                array.meminfo = cgutils.get_null_value(array.meminfo.type)
                value = array._getvalue()
            arguments.append(value)
        convention = context.call_conv
        function_type = convention.get_function_type(callee.return_type, callee.args)
        function = builder.inttoptr(address, function_type.as_pointer())
        status, result = convention.call_function(
            builder, function, callee.return_type, callee.args, arguments
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    def call(typing_context: Any, address: Any, arguments: Any) -> Any:
        return callee.return_type(types.int64, types.Tuple(callee.args)), generate

    return intrinsic(call)  # type: ignore[no-any-return]


_legal_actions, _apply, _returns, _playout, _random_playout, _candidates, _encode, _evaluate = map(
    _caller, _SIGNATURES
)


@lean_kernel
def legal_actions(rules: CompiledRules, position: Int64Array, out: Int64Array) -> int:
    """Write the mover's actions to `out`, and return how many there are."""
    return int(_legal_actions(rules.legal_actions, (position, rules.options, out)))


@lean_kernel
def apply(rules: CompiledRules, position: Int64Array, action: int) -> int:
    """Move in place, and return the next actor or `OVER`."""
    return int(_apply(rules.apply, (position, rules.options, action)))


@lean_kernel
def returns(rules: CompiledRules, position: Int64Array, out: Float64Array) -> None:
    """Write each player's return from a finished game. In a team it is the team's mean."""
    _returns(rules.returns, (position, rules.options, out))
    _share_in_teams(rules.teams, out)


@inner_kernel
def same_team(teams: Int64Array | None, one: int, other: int) -> bool:
    if teams is None:
        return one == other
    return bool(teams[one] == teams[other])


@inner_kernel
def _share_in_teams(teams: Int64Array | None, returns: Float64Array) -> None:
    if teams is None:
        return
    for seat, team in enumerate(teams):
        if team == seat:  # The team's first seat, so no member's return has been replaced yet.
            total, members = 0.0, 0
            for other in range(seat, len(teams)):
                if teams[other] == team:
                    total, members = total + returns[other], members + 1
            returns[seat] = total / members
        returns[seat] = returns[team]


@lean_kernel
def candidates(rules: CompiledRules, position: Int64Array, out: Int64Array) -> tuple[int, bool]:
    """Write the actions worth searching. Return how many, and whether none better is left out."""
    if not rules.candidates:
        return legal_actions(rules, position, out), True
    count, complete = _candidates(rules.candidates, (position, rules.options, out))
    return count, complete


@lean_kernel
def playout(
    rules: CompiledRules,
    position: Int64Array,
    rng: RandomState,
    scratch: Int64Array,
    out: Float64Array,
) -> None:
    """Play to the end, the game's way or else at random. `scratch` has room for every action."""
    if rules.playout:
        _playout(rules.playout, (position, rules.options, rng, out))
        _share_in_teams(rules.teams, out)
        return
    if rules.random_playout:
        _random_playout(rules.random_playout, (position, rules.options, rng, scratch, out))
        _share_in_teams(rules.teams, out)
        return
    for _ in range(rules.max_steps):
        action = scratch[random_below(rng, legal_actions(rules, position, scratch))]
        if apply(rules, position, action) == OVER:
            returns(rules, position, out)
            return
    raise GameError("a playout did not end within the game's `max_steps`")


@lean_kernel
def encode(rules: CompiledRules, position: Int64Array, player: int, out: Float32Array) -> None:
    """Fill the flat array `out` with a network's input. The game must have the kernel."""
    for index in range(len(out)):
        out[index] = 0.0
    _encode(rules.encode, (position, rules.options, player, out))


@lean_kernel
def evaluate(rules: CompiledRules, position: Int64Array, player: int) -> float:
    """A guess at the return of `player`, or of its team. The game must have the kernel."""
    if rules.teams is None:
        return float(_evaluate(rules.evaluate, (position, rules.options, player)))
    total, members = 0.0, 0
    for seat in range(rules.players):
        if same_team(rules.teams, seat, player):
            total += _evaluate(rules.evaluate, (position, rules.options, seat))
            members += 1
    return total / members
