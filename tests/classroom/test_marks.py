import csv
import io
import json

import pytest

import arena
from arena.classroom.gradebook import read_gradebook
from arena.classroom.upload import fill
from arena.core.errors import InputError
from arena.store.db.database import Database
from tests.classes import CANVAS, FIRST, LAST, write, zipped

# In Connect Four, one who fills the last column against one who fills the first wins as the
# first player and loses as the second. One who crashes loses to both.
CRASHES = "def act(turn):\n    raise ValueError\n"
TOURNAMENT = """
game = "connect_four"
submissions = "download.zip"
roster = "export.csv"
schedule = "gauntlet"
games = 4
seed = 1
isolation = "inline"
agents = [{ name = "easy", use = "crashes.py" }, { name = "hard", use = "first.py" }]
marks = [
    { against = "easy", score = 0.25, points = 40 },
    { against = "hard", score = 0.5, points = 12.5 },
    { against = "hard", score = 0.99, points = 30 },
    { rank = 1, points = 5 },
]
"""
FILES = {
    "class.toml": TOURNAMENT,
    "crashes.py": CRASHES,
    "first.py": FIRST,
    "export.csv": "name,id,submission\n=Ann,011,pair.py\nBé,012,pair.py\nCy,013,\nDi,014,\n",
    "download.zip": zipped({"pair.py": LAST, "013.py": f"{CRASHES}# Mine"}),
}


def rows(text):
    return {row["name"]: row for row in csv.DictReader(io.StringIO(text))}


def book_of(db):
    with Database(db) as database, database.reading() as connection:
        return read_gradebook(connection, "class")


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    write(folder := tmp_path_factory.mktemp("class"), FILES)
    arena.run_tournament(folder / "class.toml", folder / "a.db", workers=1)
    return book_of(folder / "a.db")


def test_each_student_gets_their_points_and_a_baseline_gets_nothing(cli, tmp_path, any_db):
    write(tmp_path, FILES)
    cli("tournament", "run", "class.toml", "--workers", 1, "--db", any_db)
    found = rows(cli("gradebook", "class", "--db", any_db).stdout)
    assert {name: (row["rank"], row["mark"]) for name, row in found.items()} == {
        "'=Ann": ("1", "57.5"),
        "Bé": ("1", "57.5"),
        "Cy": ("2", "40.0"),
        "Di": ("", "0.0"),
    }
    assert (found["Bé"]["against_easy"], found["Bé"]["against_hard"]) == ("1.0", "0.5")
    cli("gradebook", "class", "--out", "out", "--db", any_db)
    assert {path.name for path in tmp_path.glob("out/*/")} == {"Ann", "Bé", "Cy", "Di"}
    assert (
        "12.5 of 12.5 for score 0.5 against hard" in (tmp_path / "out/Bé/summary.txt").read_text()
    )


def test_only_those_whose_interval_straddles_a_threshold_play_more(cli, tmp_path):
    keys = TOURNAMENT.partition("agents =")[0].replace("games = 4", "games = 10")
    keys += 'openings = { random_plies = 4 }\nagents = ["random"]\n'
    keys += 'marks = [{ against = "random", score = 0.7, points = 1 }]'
    write(tmp_path, FILES | {"class.toml": keys})
    cli("tournament", "run", "class.toml", "--workers", 1)
    before = cli("gradebook", "class")
    assert "arena borderline class.toml" in before.stderr
    assert [name for name, row in rows(before.stdout).items() if row["borderline"]] == [
        "'=Ann",
        "Bé",
    ]
    cli("borderline", "class.toml", "--workers", 1)
    after = cli("gradebook", "class")
    assert [row["games"] for row in rows(after.stdout).values()] == ["40", "40", "10", "0"]
    assert "has not finished" not in after.stderr


def test_identical_submissions_get_one_mark_against_a_random_baseline(tmp_path):
    keys = TOURNAMENT.replace("crashes.py", "random").replace("first.py", "random")
    keys = keys.replace("games = 4", "games = 10\nopenings = { random_plies = 2 }")
    files = {"1.py": LAST, "2.zip": zipped({"Bot.py": LAST, "notes.txt": ""}), "3/agent.py": LAST}
    roster = "name,id\nAnn,1\nBé,2\nCy,3\n"
    write(tmp_path, {"class.toml": keys, "export.csv": roster, "download.zip": zipped(files)})
    arena.run_tournament(tmp_path / "class.toml", tmp_path / "a.db", workers=1)
    found = {
        (one.mark, one.rank, one.wins, one.losses) for one in book_of(tmp_path / "a.db").grades
    }
    ((_, rank, wins, losses),) = found
    assert rank == 1 and wins and losses


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("export", "marks"),
    [
        (
            "Student,ID,SIS User ID,Bot (77),Total\n,,,Manual Posting,\n"
            '  Points Possible,,,100.00,(read only)\n"Two, Bé",2,012,{},=1\n"Three, Cy",3,13,{},\n',
            ("57.5", "40"),
        ),
        (
            '"Last Name"\t"Username"\t"Student ID"\t"Bot [Total Pts: 10] |6"\r\n'
            '"Bé"\t"be"\t"012"\t"{}"\r\n"Cy"\t"cy"\t"013"\t"{}"',
            ("57.5", "40"),
        ),
        (
            "Identifier,Full name,ID number,Feedback,Grade,Maximum Grade\n"
            'Participant 1,Bé,012,"a,\n""b""",{},100\nParticipant 2,Cy,013,,{},100\n',
            ("57.5", "40"),
        ),
        ("Term 1\n\nname;id;bot\nBé;12;{}\nNew;99;7\n;;\nCy;13;{}\n", ("57,5", "40")),
    ],
)
def test_fill_changes_one_column_and_no_other_byte(book, tmp_path, export, marks, encoding):
    (file := tmp_path / "export.csv").write_bytes(export.format("", "3").encode(encoding))
    assert fill(book, file, "Bot") == export.format(*marks).encode(encoding)


def test_fill_keeps_what_was_entered_for_a_student_who_sent_nothing(book, tmp_path):
    (file := tmp_path / "export.csv").write_text("name,id,Bot\nCy,013\nDi,014,EX\n")
    assert fill(book, file, "Bot") == b"name,id,Bot\nCy,013,40\nDi,014,EX\n"


@pytest.mark.parametrize(
    ("export", "column", "message"),
    [
        ("name,id,Bot\nCy,013,", "Bott", r'no column named "Bott".*Bot'),
        ("name,id,Bot (1),Bot (2)\nCy,013,,", "Bot", "Give --column the whole title"),
        ("name,id,Bot\nCy,013,", "id", "says who each student is"),
        (CANVAS.replace(",1", ",5"), "Bot", "has none of the students"),
    ],
)
def test_fill_refuses_what_it_would_have_to_guess(book, tmp_path, export, column, message):
    write(tmp_path, {"export.csv": export})
    with pytest.raises(InputError, match=message):
        fill(book, tmp_path / "export.csv", column)


@pytest.mark.parametrize(
    ("mark", "message"),
    [
        ({"against": "randon", "score": 0.5}, 'no baseline named "randon" plays. Did you mean'),
        ({"against": "random", "score": 80}, "from 0 to 1, not 80"),
        ({"against": "random"}, "give both"),
        ({"against": "random", "score": 0.5, "rank": 1}, "Make it two marks"),
    ],
)
def test_a_mark_that_nobody_could_earn_is_refused_before_play(tmp_path, mark, message):
    write(tmp_path, {"a.py": FIRST})
    keys = {"game": "kalah", "agents": ["random", tmp_path / "a.py"], "isolation": "inline"}
    with pytest.raises(InputError, match=message):
        arena.run_tournament(keys | {"marks": [mark | {"points": 1}]}, tmp_path / "a.db", workers=1)
    assert not (tmp_path / "a.db").exists()


@pytest.mark.parametrize(
    ("files", "status", "score", "said"),
    [
        ({"src/Bot.py": LAST}, 0, 52.5, "scored 0.5"),
        ({"agent.py": "import missing\n" + LAST}, 1, 0, "No module named 'missing'"),
        ({"report.pdf": ""}, 1, 0, "it holds no code"),
    ],
)
def test_gradescope_is_given_the_marks_or_the_reason(cli, tmp_path, files, status, score, said):
    write(tmp_path / "source", FILES)
    write(tmp_path / "submission", files)
    flags = "--tournament", "source/class.toml", "--format", "gradescope"
    results = json.loads(cli("check", "submission/", *flags, status=status).stdout)
    assert results["score"] == sum(test["score"] for test in results["tests"]) == score
    assert sum(test["max_score"] for test in results["tests"]) == 82.5
    assert any(said in test["output"] for test in results["tests"])


def test_without_marks_each_check_is_worth_a_point_on_gradescope(cli, tmp_path):
    write(tmp_path, {"a.py": FIRST})
    results = json.loads(cli("check", "a.py", "--format", "gradescope").stdout)
    assert (results["score"], {test["status"] for test in results["tests"]}) == (4, {"passed"})


def test_an_unnamed_file_that_a_mark_is_against_is_a_baseline_everywhere(cli, tmp_path):
    tournament = """
        game = "connect_four"
        games = 2
        forbid_imports = ["math"]
        agents = ["good.py(c=1.4)"]
        marks = [{ against = "good", score = 0.5, points = 3 }]
    """
    good = "import math\ndef act(turn, c):\n    return turn.legal_actions[0]\n"
    write(tmp_path, {"class.toml": tournament, "good.py": good, "mine.py": LAST})
    results = cli("check", "mine.py", "--tournament=class.toml", "--format=gradescope").stdout
    assert json.loads(results)["score"] == 3


@pytest.mark.parametrize(
    "export",
    [
        "name,id,Bot\nPoints Possible,,{}\nCy,00013,\n",
        "name,id,Bot [Total Pts: {} Score] |7\nCy,00013,\n",
        "Identifier,Full name,ID number,Grade,Maximum Grade\nParticipant 7,Cy,00013,,{}\n",
    ],
)
@pytest.mark.parametrize("most", ["50.00", "100"])
def test_fill_matches_padded_ids_and_warns_of_marks_past_the_maximum(
    book, tmp_path, caplog, export, most
):
    write(tmp_path, {"export.csv": export.format(most)})
    assert b"00013,40" in fill(book, tmp_path / "export.csv", "Bot")
    assert ("allows at most 50" in caplog.text) == (most == "50.00")
