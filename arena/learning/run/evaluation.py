"""Evaluating versions by play: against fixed baselines, or against the best so far."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any, SupportsInt

import numpy as np

from arena.core.errors import located
from arena.core.game import Game
from arena.core.game_properties import can_run_compiled
from arena.core.referee import play_match
from arena.core.seat import Fault
from arena.core.specs import Spec
from arena.core.teams import team_returns, teams_of, with_partners
from arena.hosting.inline_agent import InlineAgent
from arena.learning.run.options import Options
from arena.learning.run.run import Run

RANDOM = "random"
PLAIN_UCT = "mcts(simulations=100, plain=true)"
OPENING_PLIES = 2
GATE_SHARE = 0.55


class Baselines:
    """The fixed agents against which a run's versions are scored."""

    def __init__(self, game: Game, options: Options) -> None:
        self._game, self._games = game, options.score_games
        usual = [RANDOM, PLAIN_UCT] if can_run_compiled(game) else [RANDOM]
        specs = usual if options.baselines is None else options.baselines
        with located("baselines"):
            self._rivals = {spec: InlineAgent(game, spec) for spec in specs if self._games}
            for rival in self._rivals.values() if options.baselines else ():
                rival.check()

    def score(self, version: Path, options: Mapping[str, Any]) -> dict[str, float]:
        """The score against each baseline of a version's agent, given these options."""
        # A player with something to hide must mix its play.
        mixing = self._game.simultaneous or not self._game.perfect_information
        spec = Spec(str(version.resolve()), options={"temperature": 1.0} if mixing else options)
        with closing(InlineAgent(self._game, spec)) as model:
            return {
                name: score(self._game, model, rival, self._games)
                for name, rival in self._rivals.items()
            }

    def close(self) -> None:
        for rival in self._rivals.values():
            rival.close()


class Gate:
    """AlphaGo Zero's rule for which version self-play uses: the best, until a new one beats it.

    It has a variable's `numpy` and `assign`, so that a checkpoint holds the best version's number.
    """

    def __init__(self, run: Run, agent: Spec, games: int) -> None:
        self._run, self._agent, self._games = run, agent, games
        self._best = self._judged = 0

    def numpy(self) -> np.int32:
        return np.int32(self._best)

    def assign(self, best: SupportsInt) -> None:
        self._best = int(best)

    def judge(self) -> int:
        """The best version, once the newest has had its match."""
        run = self._run
        if run.version > max(self._judged, self._best):
            self._judged = run.version
            run.flush()
            with self._load(run.version) as challenger, self._load(self._best) as holder:
                if win_share(run.game, challenger, holder, self._games, run.version) >= GATE_SHARE:
                    self._best = run.version
        run.status["best version"] = self._best
        return self._best

    def _load(self, version: int) -> closing[InlineAgent]:
        folder = (self._run.path / str(version)).resolve()
        return closing(InlineAgent(self._run.game, Spec(str(folder), options=self._agent.options)))


def score(game: Game, player: InlineAgent, rival: InlineAgent, games: int, seed: int = 0) -> float:
    """The share of points that `player` takes, or its mean return where scores count."""
    if game.scoring == "score" or _has_no_rival(game):
        return fmean(own for own, *_ in _play(game, player, rival, games, seed))
    return win_share(game, player, rival, games, seed)


def win_share(
    game: Game, player: InlineAgent, rival: InlineAgent, games: int, seed: int = 0
) -> float:
    """`player`'s share of the points against `rival`, from 0 to 1. Equals get 0.5.

    Where scores count, each game is weighted by its margin, so the share is over 0.5 only if
    `player` has the higher mean return. With one player or one team, both play the same deals.
    """
    results = _play(game, player, rival, games, seed)
    if _has_no_rival(game):
        theirs = _play(game, rival, player, games, seed)
        results = [own + other for own, other in zip(results, theirs, strict=True)]
    margins = [own - other for own, *others in results for other in others]
    weights = list(map(abs, margins)) if game.scoring == "score" and any(margins) else None
    return fmean([(margin > 0) + (margin == 0) / 2 for margin in margins], weights)


def _has_no_rival(game: Game) -> bool:
    return game.players == 1 or len(teams_of(game)) == 1


def _play(
    game: Game, player: InlineAgent, rival: InlineAgent, games: int, seed: int
) -> list[list[float]]:
    """For each match, the return of `player`'s team and then of each seat that `rival` fills.

    Each deal and random opening is played from every seat.
    """
    results, teams = [], teams_of(game)
    for number in range(games):
        rotation, seat = divmod(number, game.players)
        rng = Random(f"{seed}/{rotation}")
        team = with_partners([seat], teams)
        agents = [player if each in team else rival for each in range(game.players)]
        seeds = [rng.getrandbits(64) for _ in agents]
        seats = [agent.seat() for agent in agents]
        play = play_match(game, seats, seeds, rng.getrandbits(64), _opening(game, rng))
        for forfeit in play.forfeits:
            with agents[forfeit.seat].blamed():
                raise Fault(forfeit.termination, forfeit.reason)
        returns = team_returns(play.returns, teams)
        results.append([returns[seat], *(r for each, r in enumerate(returns) if each not in team)])
    return results


def _opening(game: Game, rng: Random) -> list[list[int]]:
    """A few random steps, without which two deterministic agents would repeat one game."""
    if game.has_chance or not game.perfect_information:
        return []
    state, steps = game.start(), []
    for _ in range(OPENING_PLIES):
        actions = [rng.choice(state.legal_actions(actor)) for actor in state.actors]
        if not (state := state.apply(*actions)).actors:
            break
        steps.append(actions)
    return steps
