"""Telling a game's faults from an agent's.

An agent that looks ahead meets a flaw in the rules before the referee does. Its word is not taken:
the referee tries the rules itself, by legal play, and a flaw that it meets stops the run.
"""

from collections.abc import Sequence
from random import Random
from time import perf_counter
from typing import Any

from arena.core.episode import Episode, can_play_randomly, random_actions
from arena.core.errors import GameError, running_rules
from arena.core.game import CHANCE, Game, State, Step
from arena.core.notation import sets_up
from arena.core.seat import Fault

RANDOM_LINES = 16
REPLAYS = 4
"""A game that rolls its own dice may well roll the same twice."""
TRIAL_SECONDS = 0.05
"""After this long, no further random line is begun."""

ABILITIES = ("encode", "evaluate", "sample_state")
"""The optional methods that are tried when an agent fails inside one."""

_ROUNDING = 1e-9


def try_game(game: Game) -> None:
    """Play a few random games before any agent does, and raise `GameError` for what is amiss.

    Matches alone would not show it all: where one agent always forfeits, none reaches the end.
    """
    rng, deadline = Random(0), perf_counter() + TRIAL_SECONDS
    with running_rules(game):
        for _ in range(RANDOM_LINES if can_play_randomly(game) else 0):
            episode = Episode(game)
            while _checked_actors(episode):
                if episode.state.actors == (CHANCE,):
                    check_declares_chance(game)
                episode.apply(random_actions(game, episode.state, rng))
                if perf_counter() > deadline + 1:  # Too slow to play out, which is no flaw.
                    return
            if callable(episode.state.returns):
                raise GameError(f"in the game {game}, `returns` should be a @property")
            bounded_returns(episode)
            _check_repeats(episode)
            if perf_counter() > deadline:
                return


def raise_if_game_at_fault(episode: Episode, player: int, fault: Fault) -> None:
    """Raise what the game raises near this position, if that could explain the player's fault."""
    game, state = episode.game, episode.state
    rng, deadline = Random(0), perf_counter() + TRIAL_SECONDS
    for _ in range(REPLAYS):
        if perf_counter() < deadline:
            _check_repeats(episode)
    if not fault.game_method or not can_play_randomly(game):
        return
    if len(state.actors) == 1 and state.actors != (CHANCE,):
        for action in state.legal_actions(state.actors[0]):
            _play_on(game, state.apply(action), player, fault.game_method, rng, 1)
    for _ in range(RANDOM_LINES):
        if not _play_on(game, state, player, fault.game_method, rng, game.max_steps + 1):
            raise GameError(f"the game {game} did not end within {game.max_steps} steps")
        if perf_counter() > deadline:
            return


def bounded_returns(episode: Episode) -> tuple[float, ...]:
    """A finished game's returns. Outside the bounds, a forfeit could pay better than playing."""
    returns, (worst, best) = episode.returns(), episode.game.return_bounds
    slack = _ROUNDING * (best - worst)
    if min(returns) < worst - slack or max(returns) > best + slack:
        raise GameError(
            f"the game {episode.game} returned {returns}, outside its return_bounds of "
            f"({worst:g}, {best:g}). Set them to its worst and best return."
        )
    return returns


def check_declares_chance(game: Game) -> None:
    """Called where chance acts. A game that does not declare it would get one deal every time."""
    if not game.has_chance:
        raise GameError(f"chance acts in the game {game}, so it must set has_chance = True")


def _checked_actors(episode: Episode) -> Sequence[int]:
    """A bare 0 would pass for a finished game, in which nobody had moved."""
    actors: Any = episode.state.actors
    if isinstance(actors, int) or callable(actors):
        wanted = "a @property" if callable(actors) else f"a tuple, such as ({actors},)"
        raise GameError(f"in the game {episode.game}, `actors` should be {wanted}")
    return actors  # type: ignore[no-any-return]


def _check_repeats(episode: Episode) -> None:
    """The same actions must lead to the same position, or an agent's copy of it would differ."""
    if _replayed(episode.game, episode.steps) != _state_signature(episode.state):
        raise GameError(
            f"the game {episode.game} gave two different positions for the same moves, so it draws "
            "random numbers or changes a state in place. Let arena.CHANCE act, with "
            "chance_outcomes, and have apply return a new state."
        )


def _replayed(game: Game, steps: Sequence[Step]) -> Any:
    """The signature after these steps, or None if one of them is now not possible."""
    state = game.start()
    if sets_up(game, [step.actions for step in steps[:1]]):  # No list of legal actions has it.
        state, steps = state.apply(*steps[0].actions), steps[1:]
    for actors, actions in steps:
        if state.actors != actors or not all(
            map(_is_legal, [state] * len(actors), actors, actions)
        ):
            return None
        state = state.apply(*actions)
    return _state_signature(state)


def _is_legal(state: State, actor: int, action: int | None) -> bool:
    return actor == CHANCE or not (legal := state.legal_actions(actor)) or action in legal


def _state_signature(state: State) -> Any:
    """What can happen next. States themselves need not be comparable."""
    if not state.actors:
        return tuple(state.returns)
    return [(actor, actor == CHANCE or list(state.legal_actions(actor))) for actor in state.actors]


def _play_on(game: Game, state: State, player: int, method: str, rng: Random, steps: int) -> bool:
    """Whether the game ends within these random steps, with `method` tried along the way."""
    for _ in range(steps):
        if not state.actors:
            return len(state.returns) > 0
        if player in state.actors:
            _try_ability(game, state, player, method)
        state = state.apply(*random_actions(game, state, rng))
    return False


def _try_ability(game: Game, state: State, player: int, method: str) -> None:
    """Call one of the game's optional methods as an agent rightly would."""
    try:
        if method == "encode" and game.offers("encode"):
            game.encode(state.observe(player), player)
        elif method == "evaluate" and game.offers("evaluate"):
            game.evaluate(state, player)
        elif method == "sample_state" and game.offers("sample_state"):
            from arena.core.generators import make_generator

            game.sample_state(player, state.observe(player), make_generator(0))
    except GameError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise GameError(f"the game {game} failed in `{method}`: {cause}") from error
