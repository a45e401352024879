"""Asking one agent about one position, and gathering all that it can tell.

Any agent gives its move and its `Decision.info`. A built-in one may also have, after `act`:

| Attribute | |
|---|---|
| `last_search` | a search's `SearchResult`, or None if it did not search |
| `line` | the actions that it expects, its own first |
| `priors` | its network's probability for each legal action |
| `exact_policy(turn)` | how likely it is to choose each legal action |
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from arena.core.errors import InputError, running_rules
from arena.core.game import CHANCE, Game, State
from arena.core.limits import Limits
from arena.core.notation import Line
from arena.core.rng import derive_seed
from arena.core.seat import Fault, Info, InlineSeat, Refusal, Seat, check_reply, make_turn
from arena.hosting.host import Host
from arena.hosting.packaging.prepare import prepare_one
from arena.hosting.packaging.snapshots import snapshot_folder
from arena.search.mcts import SearchResult

MAX_BOARD_CHARACTERS = 20_000


@dataclass(frozen=True)
class Candidate:
    """What the agent makes of one move. None is for what it does not know."""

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


def read_board(game: Game, text: str, player: int | None = None) -> Line:
    """Legal play that leads to a written board or, if the game gives none, the position alone."""
    if not game.offers("parse_board"):
        raise InputError(f"a board of {game} cannot be read. Give the moves that lead to it.")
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
        # Only in this process can an agent be looked into, or be given a position without moves.
        is_inline = (program.is_built_in and not is_engine) or not has_moves
        with Host(game, Limits(seconds), "inline" if is_inline else "process", 1) as host:
            seat, history = host.seat(program, None), line.history(game, player)
            try:
                action, info = _ask(seat, game, line, player, seconds, seed)
                agent = seat.agent if isinstance(seat, InlineSeat) else None
                return _report(game, line, player, agent, action, info or {})
            except Refusal as refusal:
                raise InputError(f"{spec} cannot play {game}: {refusal}") from refusal
            except Fault as fault:
                raise InputError(f"{spec} {fault.reason}\n{fault.detail}".rstrip()) from fault
            finally:
                seat.finish(history)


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


def _ask(
    seat: Seat, game: Game, line: Line, player: int, seconds: float, seed: int
) -> tuple[int, Info | None]:
    request = line.request(game, player, seconds)
    seat.start(game, player, derive_seed(seed, "analyse"))
    return check_reply(request, seat.act(request))[:2]


def _report(game: Game, line: Line, player: int, agent: Any, action: int, info: Info) -> Analysis:
    state = line.states[-1]
    findings: SearchResult | None = getattr(agent, "last_search", None)
    value = info.get("value")
    value = None if isinstance(value, str | bool) else value

    def name(action: int) -> str:
        return game.format_action(action, state, player)

    if findings:
        branches = sorted(findings.actions, key=lambda branch: (-branch.visits, -branch.value))
        candidates = {
            each.action: Candidate(
                name(each.action),
                each.visits,
                each.value if each.visits or each.proven else None,
                each.proven,
            )
            for each in branches
        }
    else:
        odds = sorted(_odds(game, line, player, agent).items(), key=lambda pair: -pair[1])
        candidates = {
            each: Candidate(name(each), None, value if each == action else None, False, share)
            for each, share in odds
        }
    alone = Candidate(name(action), None, value, info.get("proven") is True)
    chosen = candidates.pop(action, alone)
    expected = findings.principal_variation if findings else getattr(agent, "line", ())
    later = _name_line(game, state, expected)[1:] if action in expected[:1] else []
    ranked = [chosen, *candidates.values()]
    return Analysis(player, chosen.move, value, [chosen.move, *later], info, ranked)


def _odds(game: Game, line: Line, player: int, agent: Any) -> dict[int, float]:
    import numpy as np

    state = line.states[-1]
    legal = state.legal_actions(player)
    odds = getattr(agent, "priors", None)
    if odds is None and hasattr(agent, "exact_policy"):
        request = line.request(game, player)
        odds = agent.exact_policy(make_turn(game, player, request, np.random.default_rng))
    return dict(zip(legal, map(float, odds), strict=True)) if odds else {}


def _name_line(game: Game, state: State, actions: Sequence[int]) -> list[str]:
    """As far as it is legal, since a learned model or a sampled deal may stray from the game."""
    names = []
    for action in actions:
        if len(state.actors) != 1 or state.actors == (CHANCE,):
            break
        if action not in state.legal_actions(state.actors[0]):
            break
        names.append(game.format_action(action, state, state.actors[0]))
        state = state.apply(action)
    return names
