import json

import pytest

SUITE = ("suite", "set.jsonl", "--game", "connect_four", "--agent", "first.py", "--format", "json")


@pytest.fixture(autouse=True)
def _an_agent_that_plays_the_first_column(tmp_path):
    script = "def act(turn):\n    assert len(turn.history) != 3\n    return turn.legal_actions[0]"
    (tmp_path / "first.py").write_text(script)


def test_bad_moves_and_faults_are_mistakes(cli, tmp_path):
    lines = [
        '\ufeff{"moves": "", "best": ["1", "4"]}',
        '{"moves": "1,1 1 1 1 1", "best": [2]}',
        "",
        '{"moves": ["4"], "best": "4"}',
        '{"moves": "4 4 4", "best": ["1"]}',
    ]
    (tmp_path / "set.jsonl").write_bytes("\r\n".join(lines).encode())
    done = cli(*SUITE)
    assert json.loads(done.stdout) == {"positions": 4, "mistakes": 2}
    assert "AssertionError" in done.stderr


@pytest.mark.parametrize(
    "line",
    ["{", "[]", '{"moves": "9", "best": "1"}', '{"moves": "1"}', '{"moves": "", "best": []}'],
)
def test_a_bad_position_names_its_line(cli, tmp_path, line):
    (tmp_path / "set.jsonl").write_text(f'{{"moves": "", "best": "4"}}\n{line}\n')
    assert "set.jsonl: line 2: " in cli(*SUITE, status=2).stderr
