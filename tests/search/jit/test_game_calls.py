import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from arena.core.errors import GameError
from arena.search import count_bits, kernel, lowest_bit, random_below
from arena.search.jit import game_calls
from tests.search.playing import CompiledRace


def race_with(**changes):
    game = CompiledRace()
    kernels = replace(game.kernels(), **changes)
    game.kernels = lambda: kernels
    return game


@kernel
def untypable(position, options, action):
    return position.no_such_attribute


@kernel
def raising(position, options, action):
    if action == 0:
        raise ValueError("out of seeds")
    return 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seam": 0}, "written for seam 0"),
        ({"apply": lambda position, options, action: 0}, "`apply` kernel .* lacks the @arena"),
        ({"apply": untypable}, "`apply` kernel of CompiledRace does not compile"),
    ],
)
def test_kernels_that_cannot_be_used_are_refused_by_name(changes, message):
    with pytest.raises(GameError, match=message):
        game_calls.link(race_with(**changes))


def test_an_exception_in_a_kernel_reaches_its_caller():
    with pytest.raises(ValueError, match="out of seeds"):
        game_calls.apply(game_calls.link(race_with(apply=raising)), np.array([7, 0]), 0)


def test_random_below_is_uniform_from_one_draw_to_the_next():
    rng = np.array([1], np.uint64)
    pairs = [3 * random_below(rng, 3) + random_below(rng, 3) for _ in range(9_000)]
    assert np.bincount(pairs) == pytest.approx([1_000] * 9, abs=120)


def test_bits_are_counted_as_in_a_word_of_64():
    assert [count_bits(bits) for bits in (0, 0b1011, -1)] == [0, 3, 64]
    assert [lowest_bit(bits) for bits in (1, 0b1000, -(2**63), 0)] == [0, 3, 63, 64]


def test_the_disk_cache_is_used_until_a_called_file_or_an_imported_constant_changes(tmp_path):
    def run(constant, addend):
        (tmp_path / "constants.py").write_text(f"SIZE = {constant}\n")
        (tmp_path / "called.py").write_text(f"{header}@kernel\ndef addend(): return {addend}\n")
        script = "from caller import total as t; print(t(), len(t.stats.cache_hits))"
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    header = "from arena.search import kernel\n"
    imports = "from called import addend\nfrom constants import SIZE\n"
    body = "@kernel\ndef total(): return SIZE + addend()\n"
    (tmp_path / "caller.py").write_text(header + imports + body)
    assert [run(10, 1), run(10, 1), run(10, 2), run(20, 2)] == ["11 0", "11 1", "12 0", "22 0"]


def test_a_game_without_kernels_is_searched_without_importing_numba():
    script = (
        "import sys, arena; from arena.plugins.agents.mcts import Mcts;"
        "Mcts().start(arena.load_game('kuhn_poker'), 0); print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
