"""From a download to the file that is uploaded, through the command line."""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest

from tests.classes import CANVAS, FIRST, write, zipped
from tests.clusters import start_cluster

SAMPLE = Path(__file__).parents[2] / "tournaments" / "classroom"
MARKED = """
schedule = "gauntlet"
games = 2
seed = 1
agents = [{ name = "easy", use = "random" }]
marks = [{ against = "easy", score = 0, points = 40 }]
"""
LANGUAGES = """
isolation = "sandbox"
limits = { memory_mb = 256 }
build = ["g++", "-O2", "-o", "bot", "agent.cpp"]
run = ["./bot"]
languages = [{ build = ["javac", "Agent.java"], run = ["java", "Agent"] }]
"""


def grade(cli, folder, keys, flags=("--workers", 1)):
    write(folder, {"class.toml": keys + MARKED})
    cli("tournament", "run", "class.toml", *flags)
    return {
        row["name"]: row for row in json.loads(cli("gradebook", "class", "--format=json").stdout)
    }


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("download", "roster", "students", "late"),
    [
        ("canvas/submissions.zip", "canvas/grades.csv", 8, ["Marsh, Bo"]),
        ("moodle/AI101-Bot-771.zip", "moodle/Grades.csv", 5, []),
        ("blackboard/gradebook_AI101_Bot_2026-03-03-08-00-00.zip", "blackboard/gc.xls", 3, []),
        ("blackboard/gradebook_AI101_Bot_2026-03-03-08-00-00.zip", "blackboard/gc.csv", 3, []),
        ("gradescope/submissions.zip", "gradescope/Bot_scores.csv", 4, []),
        ("github/repos.zip", "github/classroom_roster.csv", 3, []),
        ("plain/submissions", "plain/roster.xlsx", 2, []),
        ("plain/submissions", "plain/cp1252.csv", 2, []),
        ("plain/submissions", "plain/zeros_dropped.csv", 2, []),
    ],
)
def test_each_sample_class_is_matched_and_marked(
    cli, corpus, tmp_path, download, roster, students, late
):
    classes = corpus.resolve().parent / "cases" / "classes"
    keys = f'game = "connect_four"\nsubmissions = "{classes / download}"\n'
    found = grade(cli, tmp_path, f'{keys}roster = "{classes / roster}"')
    assert len(found) == students and all(row["submission"] for row in found.values())
    assert [name for name, row in found.items() if row["late"]] == late
    if java := found.pop("Yoon, Fay", None):
        assert java["note"].startswith("Agent.java is not an agent here")
    assert {(row["games"], row["faults"], row["mark"]) for row in found.values()} == {(2, 0, 40)}
    if roster in ("canvas/grades.csv", "moodle/Grades.csv", "blackboard/gc.csv"):
        filled = cli("gradebook", "class", "--fill", classes / roster, "--column", "Bot").stdout
        assert sum(row.count("40") for row in csv.reader(io.StringIO(filled))) == len(found)


@pytest.mark.system
def test_python_a_notebook_cpp_and_java_are_graded_in_the_sandbox(cli, tmp_path):
    files = {path.name: path.read_bytes() for path in (SAMPLE / "download").iterdir()}
    files["student08_108_9009_agent.cpp"] = "int main() { return missing; }"
    write(tmp_path, {"download.zip": zipped(files)})
    shutil.copy(SAMPLE / "export.csv", tmp_path)
    cli("new", "game", "pile.py")
    keys = 'game = "pile.py"\nsubmissions = "download.zip"\nroster = "export.csv"'
    found = grade(cli, tmp_path, keys + LANGUAGES)
    assert {
        name[-1]: (row["games"], row["faults"], row["mark"]) for name, row in found.items()
    } == (dict.fromkeys("123457", (2, 0, 40)) | dict.fromkeys("68", (0, 0, 0)))
    cli("gradebook", "class", "--out", "out")
    assert "agent.cpp:1:21: error" in (tmp_path / "out/student-08/summary.txt").read_text()


@pytest.mark.system
def test_a_build_in_the_sandbox_sees_only_its_own_files(cli, tmp_path):
    write(tmp_path, {"answer.h": "", "mine/agent.cpp": f'#include "{tmp_path}/answer.h"'})
    write(tmp_path, {"class.toml": f'game = "kalah"{LANGUAGES}{MARKED}'})
    done = cli("check", "mine/", "--tournament", "class.toml", status=2)
    assert "answer.h: No such file" in done.stderr


@pytest.mark.service
def test_a_built_submission_and_a_nested_one_play_on_a_cluster(cli, tmp_path):
    source = (SAMPLE.parents[1] / "agents/c_engine/engine.c").read_text()
    files = {"ann.zip": zipped({"a.zip": zipped({"Bot.py": FIRST})}), "bo/engine.c": source}
    write(tmp_path, {"download.zip": zipped(files)})
    keys = 'game = "kalah"\nsubmissions = "download.zip"\n'
    keys += 'build = ["cc", "-o", "bot", "engine.c"]\nrun = ["./bot"]'
    with start_cluster(workers=1) as cluster:
        found = grade(cli, tmp_path, keys, ("--scheduler", cluster.address))
    assert [(found[name]["games"], found[name]["faults"]) for name in ("ann", "bo")] == [(2, 0)] * 2


def test_names_that_are_not_text_stop_nobody(cli, tmp_path, any_db):
    files = {"x_11_1_\udce9.py": FIRST, "x_12_2_\udce9\x1b.pdf": "", "\udce9\n.py": FIRST}
    write(tmp_path / "download", files)
    keys = 'game = "kalah"\nsubmissions = "download"\nroster = "export.csv"\nisolation = "inline"'
    write(tmp_path, {"export.csv": CANVAS, "class.toml": keys + MARKED})
    cli("tournament", "run", "class.toml", "--workers", 1, "--db", any_db)
    cli("gradebook", "class", "--out", "out", "--db", any_db)
    with (tmp_path / "out/gradebook.csv").open(encoding="utf-8-sig") as file:
        assert [row["mark"] for row in csv.DictReader(file)] == ["40.0", "0.0", "0.0"]
