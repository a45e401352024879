import json

import pytest

from tests.classes import write

# Kaggle's board runs row by row from the top, with 1 for the first player.
CHECKS_ITS_BOARD = """
def agent(observation, configuration):
    assert (configuration.rows, configuration["columns"], configuration.inarow) == (6, 7, 4)
    assert observation.mark == observation["step"] % 2 + 1
    if observation.step == 3:
        assert observation.board == [0] * 28 + [1, 0, 0, 0, 0, 0, 0] + [1, 0, 0, 0, 0, 0, 2]
    return 0 if observation.mark == 1 else 6
"""


@pytest.mark.parametrize("isolation", ["inline", "process"])
def test_a_kaggle_agent_plays_connect_four_unchanged(cli, tmp_path, isolation):
    write(tmp_path, {"a.py": CHECKS_ITS_BOARD, "b.py": CHECKS_ITS_BOARD})
    agents = "--agent=a.py", "--agent=b.py", "--games=2", "--workers=1"
    cli("tournament", "run", "--game=connect_four", *agents, "--isolation", isolation)
    matches = json.loads(cli("matches", "list", "--format", "json").stdout)
    assert [match["moves"] for match in matches] == [list("1717171")] * 2


def test_it_is_refused_in_another_game(cli, tmp_path):
    write(tmp_path, {"a.py": CHECKS_ITS_BOARD})
    assert "plays only connect_four" in cli("check", "a.py", "--game=kalah", status=2).stderr
