import json
import os
import re
import stat
from zipfile import ZipInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.hosting.packaging import unzip
from tests.classes import ANN, BE, FIRST, LAST, enrol, outcomes, zipped

KAGGLE = "def agent(observation, configuration):\n    return 0\n"
USES_HELPER = "import helper\n" + FIRST


def notebook(*sources):
    cells = [{"cell_type": "code", "source": text.splitlines(True)} for text in sources]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "def act("}, *cells]})


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)} if depth else {"agent.py": FIRST})


def link(name):
    member = ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


def hand_in(folder, files, **keys):
    """Ann's candidate, once it is known that her files did not stop her classmate."""
    named = {f"oneann_11_{n}_{name}": content for n, (name, content) in enumerate(files.items())}
    found = enrol(folder, named | {"twobe_12_99_agent.py": LAST}, **keys)
    assert outcomes({BE: found[BE]}) == {BE: LAST}
    return found[ANN]


@pytest.mark.parametrize(
    ("files", "source"),
    [
        ({"AGENT.PY": FIRST}, FIRST),
        ({"agent.py.py": FIRST, "report.pdf": "%PDF"}, FIRST),
        ({"my bot (final).py": FIRST, "plots.py": "x = 1"}, FIRST),
        ({"hw.zip": zipped({"a/b/c/Player.py": FIRST, "a/tests/test_it.py": LAST})}, FIRST),
        ({"hw.zip": zipped({"hw\\agent.py": FIRST})}, FIRST),
        ({"hw.zip": zipped({"agent.py": FIRST, "old/agent.py": LAST})}, FIRST),
        ({"hw.zip": zipped({"bot.py": FIRST, "env/pyvenv.cfg": "", "env/x.py": LAST})}, FIRST),
        ({"hw.zip": nested(3)}, FIRST),
        ({"submission.py": KAGGLE}, KAGGLE),
        ({"a.ipynb": notebook("!pip install x\nn = 1", FIRST)}, f"pass\nn = 1\n\n{FIRST}"),
        ({"a.ipynb": notebook(f"%%writefile s.py\n{KAGGLE}", "play()")}, f"{KAGGLE}\n"),
    ],
)
def test_the_only_file_that_defines_an_agent_is_the_agent(tmp_path, files, source):
    assert outcomes({ANN: hand_in(tmp_path, files)}) == {ANN: source}


@pytest.mark.parametrize(
    "files",
    [
        {"agent-2.py": USES_HELPER, "helper-1.py": "old", "helper-2.py": "new"},
        {"a.zip": zipped({"agent.py": USES_HELPER, "helper (2).py": "new"})},
        {"a.zip": zipped({"agent.py": USES_HELPER}), "helper.py": "new"},
        {"agent.py": USES_HELPER, "more.zip": zipped({"helper.py": "new"})},
    ],
)
def test_a_helper_is_put_where_the_agent_imports_it(tmp_path, files):
    assert hand_in(tmp_path, files).program.entry.with_name("helper.py").read_text() == "new"


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"one.py": FIRST, "two.py": LAST}, "several agents: one.py, two.py"),
        ({"report.pdf": "%PDF"}, "report.pdf is not an agent: it holds no code"),
        ({"agent.py.txt": FIRST}, "under that name. Rename it agent.py"),
        ({"notes.py": "x = 1"}, "no agent is defined in notes.py"),
        ({"agent.py": "def act(turn:"}, "agent.py.*line 1|agent.py:1"),
        ({"agent.py": b"\xff\0" * 50}, "agent.py"),
        ({"agent.py": "x = " + "(" * 5000}, "agent.py"),
        ({"agent.ipynb": "{"}, "cannot be read as a notebook"),
        ({"Agent.java": "class Agent {}"}, "no `build` or `run` applies"),
        ({"hw.rar": "Rar!"}, "only zips are unpacked"),
        ({"hw.zip": ""}, "cannot unpack hw.zip"),
        ({"hw.zip": zipped({"agent.py": FIRST})[:-9]}, "cannot unpack hw.zip"),
        ({"hw.zip": zipped({})}, "is empty"),
        ({"hw.zip": nested(9)}, "more than 4 deep"),
        ({"hw.zip": zipped({"../agent.py": FIRST})}, "leaves the folder"),
        ({"hw.zip": zipped({"C:/agent.py": FIRST})}, "leaves the folder"),
        ({"hw.zip": zipped({link("agent.py"): "elsewhere.py"})}, "is a link"),
        ({"hw.zip": zipped({"a": "", "a/agent.py": FIRST})}, "cannot unpack hw.zip"),
        ({"hw.zip": zipped({"x" * 300 + ".py": FIRST})}, "too long"),
        ({"x" * 300 + ".py": FIRST}, "too long"),
        ({"big.bin": bytes(2**21), "agent.py": FIRST}, "past the limit of 1 MB"),
        ({"hw.zip": zipped({f"{n}.zip": zipped({"x": bytes(2**19)}) for n in "abc"})}, "of 1 MB"),
    ],
)
def test_a_bad_submission_gets_a_reason_that_fits(tmp_path, monkeypatch, files, reason):
    monkeypatch.setattr(unzip, "MAX_UNPACKED_MB", 1)
    found = hand_in(tmp_path, files).set_aside
    assert re.search(reason, found) and str(tmp_path) not in found
    assert not list(tmp_path.glob("snapshots/.staging-*"))


@pytest.mark.parametrize(
    ("make", "reason"),
    [(os.mkfifo, "is a link or a device"), (lambda path: path.symlink_to("../export.csv"), "link")],
)
def test_in_an_unpacked_download_only_plain_files_are_read(tmp_path, make, reason):
    (tmp_path / "download").mkdir()
    make(tmp_path / "download/oneann_11_1_agent.py")
    assert reason in hand_in(tmp_path, {}, unpacked=True).set_aside


@given(st.text(st.sampled_from("a1._-/\\: (\n\x01é\u202e"), max_size=8), st.booleans())
def test_no_file_name_stops_the_class(tmp_path_factory, name, inside):
    files = {"hw.zip": zipped({f"{name}.py": FIRST})} if inside else {f"{name}.py": FIRST}
    found = hand_in(tmp_path_factory.mktemp("class"), files)
    assert found.set_aside or found.program.entry.read_text() == FIRST


@given(st.data())
def test_no_damage_to_a_zip_stops_the_class(tmp_path_factory, data):
    archive = bytearray(zipped({"agent.py": FIRST}))
    archive[data.draw(st.integers(0, len(archive) - 1))] = data.draw(st.integers(0, 255))
    found = hand_in(tmp_path_factory.mktemp("class"), {"hw.zip": bytes(archive)})
    assert found.set_aside or found.program.entry.read_text() == FIRST


@pytest.mark.parametrize(
    ("code", "is_refused"),
    [
        ("from arena.plugins.agents.mcts import Mcts", True),
        ("import arena.search.mcts as m", True),
        ("from arena import search", True),
        ("from arena import *\nimport arena as a\nx = a.search.mcts", True),
        ("def later():\n    __import__('arena.search')", True),
        ("import arena\nfrom arena import Agent", False),
        ("import arena_search  # import arena.search", False),
        ("if __name__ == '__main__':\n    import arena.search", False),
    ],
)
def test_a_forbidden_import_is_found_in_any_of_a_submissions_modules(tmp_path, code, is_refused):
    files = {"agent.py": USES_HELPER, "helper.py": code}
    reason = hand_in(tmp_path, files, forbid_imports=["arena.search"]).set_aside
    assert reason.startswith("helper.py, line") if is_refused else reason is None


def test_a_build_runs_once_for_each_version(tmp_path):
    count = tmp_path / "builds.txt"
    keys = {"build": ["sh", "-c", 'cp bot.lua bot; chmod +x bot; echo >> "$0"', str(count)]}
    versions = [
        hand_in(tmp_path, {name: source}, run=["./bot"], **keys).program.version
        for name, source in [("bot.lua", "1"), ("Bot-2.lua", "1"), ("bot.lua", "2")]
    ]
    assert versions[0] == versions[1] != versions[2]
    assert count.read_text() == "\n\n"


@pytest.mark.parametrize(
    ("script", "reason", "detail"),
    [
        ("echo one; echo 'bot.c:3: error: no'; false", "the build failed: bot.c:3: error", "one\n"),
        ("echo undefined reference; echo error: ld; false", "the build failed: undefined", "ld\n"),
        ("echo slow; sleep 60", "the build took longer than the limit of 0.5 s", "slow\n"),
        ("true", "the build made no program ./bot", ""),
        ("ln -s .. bot", "after the build, work/bot is a link", ""),
    ],
)
def test_a_failed_build_hands_back_what_it_printed(tmp_path, script, reason, detail):
    keys = {"build": ["sh", "make.sh"], "run": ["./bot"], "build_seconds": 0.5}
    found = hand_in(tmp_path, {"make.sh": script}, **keys)
    assert found.set_aside.startswith(reason) and detail in found.detail


def test_a_starter_in_another_language_does_not_play_in_place_of_a_python_agent(tmp_path):
    files = {"hw.zip": zipped({"hw/agent.py": FIRST, "hw/agent.sh": ""})}
    found = hand_in(tmp_path, files, run=["sh", "agent.sh"])
    assert "several agents: hw.zip/hw/agent.py, hw.zip/hw/agent.sh" in found.set_aside


@pytest.mark.parametrize("first", ["agent.py", "bot.py"])
@pytest.mark.parametrize(("inside", "warns"), [(LAST, True), ("WEIGHTS = 1", False)])
def test_an_agent_in_a_later_zip_draws_a_warning(tmp_path, caplog, first, inside, warns):
    files = {"notes.txt": "", first: FIRST, "hw.zip": zipped({"src/mine.py": inside})}
    assert outcomes({ANN: hand_in(tmp_path, files)}) == {ANN: FIRST}
    assert ("hw.zip came later" in caplog.text) == warns
