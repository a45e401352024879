from pathlib import Path

import pytest

import arena
from arena.hosting.packaging import prepare
from arena.hosting.packaging.prepare import prepare_one

CLASS = """
import arena

class Mine(arena.Agent):
    version = 2

    def __init__(self, depth=3, weights=None): ...

    def act(self, turn):
        return turn.legal_actions[0]  # The leftmost.
"""
FUNCTION = """
version: str = "2"

def act(turn, depth=3, weights=None):
    return turn.legal_actions[0]  # The leftmost.
"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def version(source, spec="mine.py", file="mine.py"):
    Path(file).write_text(source)
    return prepare_one(spec, Path("snapshots")).version


def played(source, **keys):
    Path("mine.py").write_text(source)
    config = {"game": "tic_tac_toe", "agents": ["mine.py", "random"], "games": 2, "seed": 1}
    return arena.run_tournament(config | {"isolation": "inline"} | keys, "a.db", workers=1).played


@pytest.mark.parametrize("source", [CLASS, FUNCTION])
def test_a_declared_version_stands_for_the_code_but_not_for_options_or_weights(source):
    before = version(source)
    assert version(source.replace("leftmost", "first")) == before
    assert version(source, "mine.py(depth=3)") == before
    Path("a.pt").write_text("a"), Path("b.pt").write_text("b")
    others = [
        version(source.replace("2", "3")),
        version(source.replace("depth=3", "depth=4")),
        version(source, "mine.py(depth=5)"),
        version(source, "mine.py(weights=a.pt)"),
        version(source, "mine.py(weights=b.pt)"),
        version(source, "other.py", "other.py"),
    ]
    assert len({before, *others}) == 7


def test_the_data_in_an_agents_folder_still_counts():
    Path("bot").mkdir()
    versions = []
    for file, text in [("weights.pt", "a"), ("layers.py", "# New."), ("weights.pt", "b")]:
        Path("bot", file).write_text(text)
        versions.append(version(CLASS, "./bot", "bot/agent.py"))
    assert versions[0] == versions[1] != versions[2]


def test_a_version_that_is_computed_is_not_a_declaration():
    source = CLASS.replace("= 2", "= int('2')")
    assert version(source) != version(source.replace("leftmost", "first"))


def test_editing_a_comment_replays_nothing():
    assert [played(CLASS), played(CLASS.replace("leftmost", "first"))] == [2, 0]


def test_a_file_that_was_rated_by_its_code_keeps_that_version_until_it_is_edited(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(prepare, "declared_version", lambda tree: None)  # As in Arena 0.1.0.
        assert played(CLASS) == 2
    assert [played(CLASS + "#" * edits) for edits in range(3)] == [0, 2, 0]


def test_a_students_declaration_does_not_keep_old_results_for_new_code():
    Path("class.csv").write_text("name,submission\nAda,mine.py\n")
    assert [played(CLASS + "#" * edits, roster="class.csv") for edits in range(2)] == [2, 2]
