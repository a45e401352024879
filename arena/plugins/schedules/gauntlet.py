"""Challengers against a fixed field, whose members do not meet one another."""

from collections.abc import Iterator

from arena.core.errors import InputError
from arena.plugins.schedules.tables import require_players, shuffled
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
        met = set[int]()
        tables = 0
        for table in _tables(lineup, 0):
            met.update(table)
            tables += 1
        if idle := [lineup.entrants[entrant].name for entrant in challengers if entrant not in met]:
            raise InputError(
                f"the gauntlet's opponents cannot fill the roles that {idle[0]} does not play. "
                "Mark an agent that can with baseline = true."
            )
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
    # Roles make some tables alike, so the circle stays as it is, and with it their number.
    circle = shuffled(lineup, field, f"gauntlet/{0 if lineup.seating.restricted else repetition}")
    for challenger in challengers:
        yield from lineup.seating.tables_around(challenger, circle, lineup.players)
