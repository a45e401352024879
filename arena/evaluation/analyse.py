"""Asking one agent about one position.

Any agent gives its move and its `Decision.info`. One that defines `search_summary()` or
`exact_policy(turn)` also gives its view of the other moves.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ValidationError

from arena.core.episode import Request
from arena.core.errors import InputError, running_rules
from arena.core.game import CHANCE, Game, State
from arena.core.limits import Limits
from arena.core.notation import Line
from arena.core.notes import Info
from arena.core.rng import derive_seed
from arena.core.seat import Fault, InlineSeat, Refusal, blame, check_reply, make_turn
from arena.core.snapshots import snapshot_folder
from arena.hosting.host import Host
from arena.hosting.packaging.prepare import prepare_one
from arena.solvers.probe import probed, read_answer, summarise

MAX_BOARD_CHARACTERS = 20_000


@dataclass(frozen=True)
class Candidate:
    """The agent's statistics for one move. None is for what it does not know."""

    move: str
    visits: int | None = None
    value: float | None = None
    proven: bool = False
    probability: float | None = None


@dataclass(frozen=True)
class Analysis:
    player: int
    move: str
    value: float | None
    """The return that the player expects."""
    line: Sequence[str]
    info: Info
    candidates: Sequence[Candidate]
    """The chosen move, and then the others from the likeliest down."""


class _ActionSummary(BaseModel, extra="forbid", allow_inf_nan=False):
    action: int
    visits: int | None = None
    value: float | None = None
    proven: bool = False
    probability: float | None = None


class _Summary(BaseModel, extra="forbid"):
    """What an agent's `search_summary` returns."""

    candidates: list[_ActionSummary] = []
    line: list[int] = []


def read_board(game: Game, text: str, player: int | None = None) -> Line:
    """Legal play that leads to a written board or, if the game gives none, the position alone."""
    if len(text) > MAX_BOARD_CHARACTERS:
        limit = MAX_BOARD_CHARACTERS
        raise InputError(f"a board takes at most {limit:,} characters, not {len(text):,}")
    with running_rules(game):
        parsed = game.parse_board(text, player)
        if isinstance(parsed, State):
            return Line((parsed,), ())
        states, steps, actions = [game.start()], [], iter(parsed)
        for first in actions:
            state = states[-1]
            step = first, *(next(actions) for _ in state.actors[1:])
            for actor, action in zip(state.actors, step, strict=True):
                chance = actor == CHANCE
                legal = dict(state.chance_outcomes()) if chance else state.legal_actions(actor)
                if action not in legal:
                    raise ValueError(f"`parse_board` gave the illegal action {action}")
            states.append(state.apply(*step))
            steps.append(step)
    return Line(tuple(states), tuple(steps))


def analyse(
    game: Game, spec: str, line: Line, player: int | None, seconds: float, seed: int
) -> Analysis:
    """What a new instance of an agent plays at the end of `line`, which may lack its start."""
    state = line.states[-1]
    player = _choose_player(state, player)
    has_moves = line.states[0] == game.start()
    with snapshot_folder() as snapshots:
        program = prepare_one(spec, snapshots)
        is_engine = program.is_external
        if is_engine and not has_moves:
            raise InputError(f"{spec} is told of a position by its moves. Give them with --moves.")
        if line.actions and not program.takes_openings:
            raise InputError(f"the protocol of {spec} cannot set up a position")
        # Only in this process can an agent be given a position without moves.
        is_inline = (program.is_built_in and not is_engine) or not has_moves
        is_probed = not (is_inline or is_engine or program.python)
        hosted = probed(program, "summary") if is_probed else program
        with Host(game, Limits(seconds), "inline" if is_inline else "process", 1) as host:
            seat, request = host.seat(hosted, None), line.request(game, player, seconds)
            try:
                seat.start(game, player, derive_seed(seed, "analyse"))
                action, info = check_reply(request, seat.act(request))[:2]
                text = "{}"
                if isinstance(seat, InlineSeat):
                    text = _summary_here(game, seat, player, request)
                elif is_probed:
                    text = read_answer(seat, request)
                summary = _Summary.model_validate_json(text)
                return _report(game, state, player, summary, action, info or {})
            except ValidationError as error:
                problem = error.errors()[0]
                where = ".".join(map(str, ("search_summary()", *problem["loc"])))
                raise InputError(f"{spec}: {where}: {problem['msg']}") from error
            except Refusal as refusal:
                raise InputError(f"{spec} cannot play {game}: {refusal}") from refusal
            except Fault as fault:
                raise InputError(f"{spec} {fault.reason}\n{fault.detail}".rstrip()) from fault
            finally:
                seat.finish(request.history)


def _choose_player(state: State, player: int | None) -> int:
    if not state.actors:
        returns = ", ".join(f"{each:g}" for each in state.returns)
        raise InputError(f"the game is over, with the returns {returns}")
    if state.actors == (CHANCE,):
        raise InputError("chance acts next. Add its outcome to --moves, as any other move.")
    if player is not None and player not in state.actors:
        movers = " or ".join(map(str, state.actors))
        raise InputError(f"--player: it is the turn of player {movers}, not of {player}")
    return state.actors[0] if player is None else player


def _summary_here(game: Game, seat: InlineSeat, player: int, request: Request) -> str:
    import numpy as np

    assert seat.agent is not None
    try:
        return summarise(seat.agent, make_turn(game, player, request, np.random.default_rng))
    except Exception as error:
        raise blame(error) from None


def _report(
    game: Game, state: State, player: int, summary: _Summary, action: int, info: Info
) -> Analysis:
    value = info.get("value")
    value = None if isinstance(value, str | bool) else value
    legal = state.legal_actions(player)
    others = {each.action: each for each in summary.candidates if each.action in legal}
    alone = _ActionSummary(action=action, proven=info.get("proven") is True)
    chosen = others.pop(action, alone)
    if chosen.visits is None and chosen.value is None:
        chosen.value = value
    ranked = sorted(
        others.values(),
        key=lambda each: (each.visits or 0, each.probability or 0, each.value or 0),
        reverse=True,
    )
    candidates = [
        Candidate(
            game.format_action(each.action, state, player), **each.model_dump(exclude={"action"})
        )
        for each in (chosen, *ranked)
    ]
    move = candidates[0].move
    later = _name_line(game, state, summary.line)[1:] if action in summary.line[:1] else []
    return Analysis(player, move, value, [move, *later], info, candidates)


def _name_line(game: Game, state: State, actions: Sequence[int]) -> list[str]:
    """The names of a line's moves while they are legal: a learned model or a sample may stray."""
    names = []
    for action in actions:
        if len(state.actors) != 1 or state.actors == (CHANCE,):
            break
        if action not in state.legal_actions(state.actors[0]):
            break
        names.append(game.format_action(action, state, state.actors[0]))
        state = state.apply(action)
    return names
