import csv
import io
from pathlib import Path

import pytest

import arena
from arena.classroom.feedback import write_feedback
from arena.classroom.gradebook import read_gradebook
from arena.store.db.database import Database

CLASSROOM = Path(__file__).parents[2] / "tournaments" / "classroom.toml"
SEED = 987654321987654321
NAMES = ["../up", "Twin", "twin", "=1+1", "CON", "é" * 200]
TELLTALE = """
def act(turn):
    print("output-of-{0}")
    raise ValueError("error-of-{0}")
"""


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def files(folder):
    paths = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder): path.read_text("utf-8-sig") for path in paths}


def play(folder, names):
    agents = []
    for index, name in enumerate(names):
        (folder / f"{index}.py").write_text(TELLTALE.format(index))
        agents.append({"name": name, "use": str(folder / f"{index}.py")})
    config = {"name": "t", "game": "tic_tac_toe", "agents": agents, "games": 2, "seed": SEED}
    arena.run_tournament(config, folder / "a.db", workers=1)


def hand_out(folder):
    with Database(folder / "a.db") as database, database.reading() as connection:
        write_feedback(connection, read_gradebook(connection, "t"), folder / "out")
    return files(folder / "out")


def test_the_sample_class_gives_every_student_a_row_and_a_folder(cli, tmp_path):
    cli("tournament", "run", CLASSROOM)
    printed = cli("gradebook", "classroom").stdout
    by_id = {row["student_id"]: row for row in rows(printed)}
    assert sorted(by_id) == ["", "0001", "0002", "0003", "0004", "0005", "0006"]
    assert [by_id[f"000{n}"]["games"] for n in range(1, 7)] == ["80"] * 4 + ["0"] * 2
    assert int(by_id["0004"]["faults"]) > 0
    assert "opening_book" in by_id["0005"]["note"]
    assert "no submission" in by_id["0006"]["note"]

    cli("gradebook", "classroom", "--out", "out")
    written = files(tmp_path / "out")
    assert written[Path("gradebook.csv")] == printed
    assert "unfinished.py" in written[Path("student-05/summary.txt")]
    results = [row["result"] for row in rows(written[Path("student-02/matches.csv")])]
    assert (len(results), results.count("win")) == (80, int(by_id["0002"]["wins"]))


def test_each_folder_is_safe_distinct_and_holds_nothing_of_a_rival(tmp_path):
    play(tmp_path, NAMES)
    written = hand_out(tmp_path)
    folders = [path.parent for path in written if path.name == "summary.txt"]
    assert len({folder.name.casefold() for folder in folders} - {"con"}) == len(NAMES)
    assert "'=1+1" in written[Path("gradebook.csv")]
    for folder in folders:
        own = NAMES.index(written[folder / "summary.txt"].split(" in ")[0])
        text = "".join(text for path, text in written.items() if folder in path.parents)
        for kind in ("output", "error"):
            assert [i for i in range(len(NAMES)) if f"{kind}-of-{i}" in text] == [own]
        assert str(SEED) not in text


def test_a_second_run_replaces_its_own_files_and_keeps_all_others(tmp_path):
    play(tmp_path, ["a", "b", "c"])
    hand_out(tmp_path)
    (tmp_path / "out" / "a" / "feedback.txt").write_text("Well done")
    play(tmp_path, ["a", "b"])
    written = hand_out(tmp_path)
    assert written[Path("a/feedback.txt")] == "Well done"
    assert sorted(row["name"] for row in rows(written[Path("gradebook.csv")])) == ["a", "b"]
    assert not (tmp_path / "out" / "c").exists()

    (tmp_path / "out" / "gradebook.csv").write_text("marks added by hand")
    before = files(tmp_path / "out")
    with pytest.raises(arena.InputError, match=r"gradebook\.csv is in the way"):
        hand_out(tmp_path)
    assert files(tmp_path / "out") == before


def test_wins_over_a_replaced_submission_count_for_no_one(tmp_path):
    def run(third):
        for name, move in {"a": "[0]", "b": "[0]", "c": third}.items():
            (tmp_path / f"{name}.py").write_text(f"def act(t): return t.legal_actions{move}")
        keys = {"name": "t", "game": "tic_tac_toe", "agents": [f"{tmp_path}/*.py"], "games": 2}
        arena.run_tournament(keys, tmp_path / "a.db", workers=1)
        written = hand_out(tmp_path)
        grades = rows(written[Path("gradebook.csv")])
        return {row["name"]: (row["games"], row["score"]) for row in grades}, written

    assert run("[99]")[0] == {"a": ("4", "0.75"), "b": ("4", "0.75"), "c": ("4", "0.0")}
    # Between agents that take the first empty point, the first player wins.
    grades, written = run("[0]")
    assert grades == dict.fromkeys("abc", ("4", "0.5"))
    assert len(rows(written[Path("a/matches.csv")])) == 4


def test_a_file_that_cannot_play_is_its_students_and_a_stray_one_is_named(cli, tmp_path):
    (folder := tmp_path / "class").mkdir()
    for name in ("ann.py", "ann.pdf", "fay.ipynb", "Bo (1).py"):
        (folder / name).write_text("def act(turn): return turn.legal_actions[0]")
    (tmp_path / "roster.csv").write_text("name,id\nAnn,1\nBo,2\nFay,3\n")
    keys = 'game = "tic_tac_toe"\ngames = 2\nroster = "roster.csv"\nagents = ["class/*"]'
    (tmp_path / "t.toml").write_text(keys)
    assert "own names: Bo (1).py, ann.pdf." in cli("tournament", "run", "t.toml").stderr
    grades = {row["name"]: row for row in rows(cli("gradebook", "t").stdout)}
    assert "fay.ipynb is not an agent" in grades["Fay"]["note"]
    assert (grades["Ann"]["games"], grades["Bo"]["note"]) == ("2", "no submission")
    assert grades["Bo (1)"]["submission"] == "class/Bo (1).py"
    assert "> marks.csv" in cli("gradebook", "t", "--out", "marks.csv", status=2).stderr
    mistaken = cli("tournament", "run", "--game", "kalah", "--agent", "class", status=2)
    assert '"class/*"' in mistaken.stderr


def test_equal_submissions_share_a_rank_and_are_told_its_range(cli, tmp_path):
    agents = [{"name": "sound", "use": "random"}]
    for name in ("a", "b"):
        (tmp_path / f"{name}.py").write_text(TELLTALE.format(name))
        agents.append({"use": str(tmp_path / f"{name}.py")})
    config = {"name": "t", "game": "tic_tac_toe", "agents": agents, "games": 40, "seed": SEED}
    arena.run_tournament(config | {"isolation": "inline"}, tmp_path / "a.db", workers=1)
    grades = rows(cli("gradebook", "t", "--db", "a.db").stdout)
    ranks = [[row[key] for key in ("name", "rank", "rank_low", "rank_high")] for row in grades]
    assert ranks == [["sound", "1", "1", "1"], ["a", "2", "2", "3"], ["b", "2", "2", "3"]]
    assert "any rank from 2 to 3" in hand_out(tmp_path)[Path("b/summary.txt")]
    old = rows(cli("gradebook", "t", "--db", "a.db", "--rank-by", "trueskill").stdout)
    assert [row["rank"] for row in old] == ["1", "2", "3"]
