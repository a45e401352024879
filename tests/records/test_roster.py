import unicodedata

import pytest

from arena.core.errors import InputError
from arena.records.roster import Student, read_roster

STUDENTS = (Student("student-01", "007", "a.zip"), Student("student-02", "012", "b.py"))


@pytest.fixture
def roster(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "class.csv").write_bytes(text.encode(encoding))
        return read_roster(tmp_path / "class.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "name,id,submission\nstudent-01,007,a.zip\nstudent-02,012,b.py",
        "name,id,submission\nstudent-01,007,a.zip\nstudent-02,012,b.py\nTotal,,",
        "\ufeffNAME;Student ID;File\r\nstudent-01;007;a.zip\r\n;;\r\nstudent-02;012;b.py\r\n",
        "Games, term 1\r\rID\tStudent\tFile name\r007\tstudent-01\ta.zip\r012\tstudent-02\tb.py",
        'sep=,\n,name, id ,file,\n, student-01\xa0,="007","a.zip",\n,student-02,012,b.py,,,\n',
        "name,id,file\nstudent-01,007,a.zip\nname,id,file\nstudent-02\0,012,b.py\n",
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(roster, text):
    assert roster(text).students == STUDENTS


def test_a_submission_is_found_whatever_its_folder_suffix_case_or_unicode_form(roster):
    found = roster("name,file\nstudent-01,uploads\\Café.ZIP\nstudent-02,v1.2\n").find
    assert found(unicodedata.normalize("NFD", "/class/café.zip")).name == "student-01"
    assert found("class/CAFÉ").name == "student-01"
    assert found("class/v1.2.py").name == "student-02"
    assert found("class/v1.3") is None


def test_without_a_listed_submission_a_file_is_found_by_id_or_name(roster):
    found = roster("first name,last name,id\nstudent,one,007\nstudent,two,008\n").find
    assert found("007.zip").name == "student one"
    assert found("Student Two.py").id == "008"
    assert found("7.zip") is None


def test_namesakes_are_told_apart_by_their_ids(roster):
    students = roster("name,id\nstudent,1\nstudent,2\n").students
    assert [student.name for student in students] == ["student (1)", "student (2)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("who,what\na,b\n", 'found no header, only rows such as "who, what"'),
        ("name,id\n", "lists no students"),
        ("name,id\na,1\nb,1\n", r'csv:3: the id "1" is also on line 2'),
        ("name,file\na,x.py\nb,X.zip\n", r'csv:3: the submission "x" is also on line 2'),
        ("name,id\nfamily, given,1\n", "csv:2: this row has more cells"),
        ('name,id\n"a,1\nb,2\n', "csv:2: .* quotes"),
        ("name,Name,id\na,b,1\n", "mean the same"),
    ],
)
def test_a_bad_roster_names_its_fault(roster, text, message):
    with pytest.raises(InputError, match=message):
        roster(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_roster_reads_the_same_in_another_encoding(roster, encoding):
    assert roster("name,id\nétudiant,1\n", encoding).students[0].name == "étudiant"


def test_both_apostrophes_spell_one_name(tmp_path):
    (file := tmp_path / "class.csv").write_text("name,id\nJo O\u2019Neil,1\n", "cp1252")
    assert [one.id for one in read_roster(file).lookup("Jo O'Neil", "name")] == ["1"]
