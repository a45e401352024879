"""Single elimination, seeded in the order that the entrants are listed."""

from typing import Annotated

from pydantic import Field

from arena.plugins.schedules.tables import (
    play_pairs,
    require_no_roles,
    require_players,
    require_round_fits,
)
from arena.store.log.schedule_state import Bracket, Tie
from arena.tournament.schedule import Lineup, Rounds, Schedule


class Knockout(Schedule):
    """The top seeds get the byes, and meet as late as possible.

    A level tie plays up to `tiebreaks` more seat rotations, one at a time. If it is still level,
    the higher seed goes through.
    """

    uses_results = True

    def __init__(self, tiebreaks: Annotated[int, Field(ge=0, le=10_000)] = 5) -> None:
        self._tiebreaks = tiebreaks
        self._conclusion: str | None = None
        self._rounds: list[list[Tie]] = []

    def planned(self, lineup: Lineup) -> int:
        require_players("knockout", lineup)
        require_no_roles("knockout", lineup)
        require_round_fits("knockout", lineup)
        return (len(lineup.entrants) - 1) * (lineup.repetitions + self._tiebreaks) * 2

    def rounds(self, lineup: Lineup) -> Rounds:
        count, regular = len(lineup.entrants), lineup.repetitions
        bracket = _bracket(count)
        names = {seed: entrant.name for seed, entrant in enumerate(lineup.entrants)}
        self._rounds = []
        while len(bracket) > 1:
            ties = [(min(tie), max(tie)) for tie in zip(bracket[::2], bracket[1::2], strict=True)]
            played = [tie for tie in ties if tie[1] < count]
            self._rounds.append([Tie(names[one], names.get(other)) for one, other in ties])
            leads = yield from play_pairs(lineup, dict.fromkeys(played, range(regular)))
            games = dict.fromkeys(played, 2 * regular)
            for extra in range(regular, regular + self._tiebreaks):
                if level := [tie for tie in played if leads[tie] == 0]:
                    once_more = dict.fromkeys(level, range(extra, extra + 1))
                    leads |= yield from play_pairs(lineup, once_more)
                    games |= dict.fromkeys(level, 2 * (extra + 1))
            bracket = [tie[1] if leads.get(tie, 0) < 0 else tie[0] for tie in ties]
            self._rounds[-1] = [
                Tie(names[t[0]], names.get(t[1]), games.get(t, 0), leads.get(t, 0), names[through])
                for t, through in zip(ties, bracket, strict=True)
            ]
        (final,), (champion,) = ties, bracket
        winner, loser = (lineup.entrants[e].name for e in (champion, sum(final) - champion))
        how = " as the higher seed, since it ended level" if leads[final] == 0 else ""
        self._conclusion = f"{winner} won the final against {loser}{how}."

    def state(self) -> Bracket:
        return Bracket(self._rounds)

    def conclusion(self) -> str | None:
        return self._conclusion


def _bracket(count: int) -> list[int]:
    """Seeds from 0 down the draw, such as 0 3 1 2. Those from `count` up are byes."""
    bracket = [0]
    while len(bracket) < count:
        bracket = [seed for top in bracket for seed in (top, 2 * len(bracket) - 1 - top)]
    return bracket
