"""Challengers against a fixed field, whose members do not meet one another."""

from collections.abc import Iterator

from arena.core.errors import InputError
from arena.plugins.schedules.tables import require_players, ring
from arena.tournament.schedule import Lineup, Rounds, Schedule


class Gauntlet(Schedule):
    """Everyone else against the baselines, or if none is marked, the first against the rest."""

    shares_openings = True

    def planned(self, lineup: Lineup) -> int:
        require_players("gauntlet", lineup, more=True)
        challengers, field = _sides(lineup)
        if not challengers:
            raise InputError("every agent is a baseline, so none runs the gauntlet. Unmark one.")
        if len(field) < lineup.players - 1:
            raise InputError(
                f"a table of {lineup.players} needs {lineup.players - 1} baselines, "
                f"and there are {len(field)}. Mark more with baseline = true."
            )
        tables = len(challengers) * len(ring(lineup, field, lineup.players - 1, "gauntlet/0"))
        return tables * lineup.repetitions * lineup.players

    def rounds(self, lineup: Lineup) -> Rounds:
        yield (
            fixture
            for repetition in range(lineup.repetitions)
            for table in _tables(lineup, repetition)
            for fixture in lineup.rotations(table, repetition)
        )


def _sides(lineup: Lineup) -> tuple[list[int], list[int]]:
    everyone = range(len(lineup.entrants))
    field = lineup.baselines or frozenset(everyone[1:])
    return [entrant for entrant in everyone if entrant not in field], list(field)


def _tables(lineup: Lineup, repetition: int) -> Iterator[tuple[int, ...]]:
    challengers, field = _sides(lineup)
    opponents = ring(lineup, field, lineup.players - 1, f"gauntlet/{repetition}")
    return ((challenger, *rivals) for challenger in challengers for rivals in opponents)
