"""Checking a tournament's `[[marks]]` before play."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from arena.core.errors import InputError, suggest
from arena.core.game import Game
from arena.core.teams import teams_of
from arena.store.log.tournaments import Mark
from arena.tournament.candidates import Candidate
from arena.tournament.config import Config, MarkKeys


def with_baselines(config: Config, candidates: Sequence[Candidate]) -> list[Candidate]:
    """The candidates, where one that a mark is against is a baseline without being told so."""
    named = {mark.against for mark in config.keys.marks}
    return [
        replace(one, baseline=True) if one.name in named and not one.students else one
        for one in candidates
    ]


def read_marks(config: Config, game: Game, playing: Collection[Candidate]) -> tuple[Mark, ...]:
    """The tournament's marks. Raises `InputError` for one that nobody could be judged by."""
    others = [one.name for one in playing if not one.students]
    for index, mark in enumerate(config.keys.marks):
        if problem := _problem(mark, game, others):
            raise InputError(config.where(f"marks[{index}]") + problem)
    return tuple(Mark(**dict(mark)) for mark in config.keys.marks)


def _problem(mark: MarkKeys, game: Game, baselines: Collection[str]) -> str | None:
    if mark.rank is not None:
        is_alone = mark.against is None and mark.score is None
        return None if is_alone else ": a mark is for a rank or for a score. Make it two marks."
    if mark.against is None or mark.score is None:
        return ": give both `against` and `score`, or else `rank`"
    if (len(teams_of(game)) or game.players) == 1:
        return f".against: nobody has an opponent in {game}. Give points for `rank` instead."
    if mark.against not in baselines:
        advice = suggest(mark.against, baselines) if baselines else "Add it under [[agents]]."
        return f'.against: no baseline named "{mark.against}" plays. {advice}'
    if game.scoring == "outcome" and not 0 <= mark.score <= 1:
        return f".score: should be a share of the games, from 0 to 1, not {mark.score:g}"
    return None
