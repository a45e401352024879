"""Each checkpoint of a training run against a few others, at a cost that grows linearly."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from arena.core.checkpoint_names import split_checkpoint
from arena.core.errors import InputError
from arena.plugins.schedules.tables import Pair, pairs_in_blocks, require_players
from arena.tournament.schedule import Lineup, Rounds, Schedule


class Checkpoints(Schedule):
    """Each `RUN@STEP` meets the baselines, its `recent` predecessors and `older` earlier ones.

    Runs meet one another at their first checkpoints and then at every `across`th, which puts them
    on one scale. A later checkpoint, or a new run, only adds matches.
    """

    def __init__(
        self,
        recent: Annotated[int, Field(ge=1)] = 3,
        older: Annotated[int, Field(ge=0)] = 3,
        across: Annotated[int, Field(ge=1)] = 4,
    ) -> None:
        self._recent, self._older, self._across = recent, older, across

    def planned(self, lineup: Lineup) -> int:
        require_players("checkpoints", lineup)
        if not _runs(lineup):
            raise InputError(
                "checkpoints needs agents named RUN@STEP that are not baselines, such as those of "
                '"policy.py(weights=ckpt/step_{step}.pt)" or "runs/ppo@0:300:10".'
            )
        return sum(1 for _ in self._pairs(lineup)) * lineup.repetitions * 2

    def rounds(self, lineup: Lineup) -> Rounds:
        # A pair plays all of its games together, so that each process is started about once.
        yield (
            fixture
            for pair in self._pairs(lineup)
            for repetition in range(lineup.repetitions)
            for fixture in lineup.rotations(pair, repetition)
        )

    def _pairs(self, lineup: Lineup) -> Iterator[Pair]:
        runs = _runs(lineup)
        baselines = sorted(set(range(len(lineup.entrants))).difference(*runs))
        fits = lineup.seating.fits
        if lineup.seating.restricted:  # Or a baseline in the checkpoints' role would never play.
            yield from filter(fits, pairs_in_blocks(baselines))
        for place in range(0, max(map(len, runs)), self._across):
            peers = [run[place] for run in runs if place < len(run)]
            yield from filter(fits, pairs_in_blocks(peers))
        for run in runs:
            # A run that is kept to one role cannot meet itself, so it meets those in the other.
            others = [run] if fits([run[0]] * 2) else [other for other in runs if other is not run]
            for place, newcomer in enumerate(run):
                places = self._earlier(place)
                rivals = [other[p] for other in others for p in places if p < len(other)]
                yield from filter(fits, ((newcomer, rival) for rival in baselines + rivals))

    def _earlier(self, place: int) -> list[int]:
        """The places in a run that the checkpoint at `place` meets."""
        far = max(0, place - self._recent)
        count = min(self._older, far)
        # Evenly spread, and rounded to a power of two: the same few serve many newcomers in a row.
        stride = 1 << (far // count).bit_length() - 1 if count else 1
        spread = [far * nth // count // stride * stride for nth in range(count)]
        return [*spread, *range(far, place)]


def _runs(lineup: Lineup) -> list[list[int]]:
    """The checkpoints of each run, in order of step."""
    runs = defaultdict[str, list[tuple[int, str, int]]](list)
    for index, (name, _) in enumerate(lineup.entrants):
        run, step = split_checkpoint(name)
        if index not in lineup.baselines and step is not None:
            runs[run].append((step, name, index))
    return [[index for *_, index in sorted(runs[run])] for run in sorted(runs)]
