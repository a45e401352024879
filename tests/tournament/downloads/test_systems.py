import pytest

from arena.core.errors import InputError
from tests.classes import ANN, BE, CANVAS, FIRST, LAST, enrol, outcomes, zipped

MOODLE = (
    'Identifier,"Full name","Email address",Status,Grade,"Maximum Grade"\n'
    '"Participant 51","Ann One",a@example.edu,"Submitted for grading",,100.00\n'
    '"Participant 52","Bé Two",b@example.edu,"Submitted for grading - 2 hours late",,100.00\n'
)
BLACKBOARD = (
    '"Last Name"\t"First Name"\t"Username"\t"Bot [Total Pts: 10] |6"\r\n'
    '"One"\t"Ann"\t"ann"\t""\r\n"Two"\t"Bé"\t"be_two"\t""\r\n'
).encode("utf-16")
GRADESCOPE = (
    "First Name,Last Name,SID,Email,Submission ID,Lateness (H:M:S)\n"
    "Ann,One,001,a@example.edu,,00:00:00\nBé,Two,002,b@example.edu,,01:10:00\n"
)
GITHUB = "identifier,github_username,github_id,name\na,ann,1,Ann One\nb,be-two,2,Bé Two\n"


def metadata(**submitters):
    return "".join(
        f"{folder}:\n  :submitters:\n" + "".join(f"  - :sid: '{sid}'\n" for sid in ids)
        for folder, ids in submitters.items()
    )


SYSTEMS = {
    "canvas": (
        CANVAS.replace('"One, Ann"', "Ann One").replace('"Two, Bé"', "Bé Two"),
        {
            "oneann_11_500_agent.py": LAST,
            "oneann_11_900_agent-1.py": FIRST,
            "twobe_LATE_12_501_hw 1 (2).zip": zipped({"hw/Bot.py": LAST}),
        },
    ),
    "moodle": (
        MOODLE,
        {
            "Ann One_51_assignsubmission_file/agent.py": FIRST,
            "Ann One_51_assignsubmission_onlinetext/onlinetext.html": "<p>Done</p>",
            "Bé Two_52_assignsubmission_file_/agent.py": LAST,
        },
    ),
    "moodle, flat": (
        MOODLE,
        {
            "Ann One_51_assignsubmission_file_agent.py": FIRST,
            "Bé Two_52_assignsubmission_file_my_bot.py": LAST,
        },
    ),
    "blackboard": (
        BLACKBOARD,
        {
            "Lab_1_ann_attempt_2026-03-01-10-00-00.txt": "receipt",
            "Lab_1_ann_attempt_2026-03-01-10-00-00_old.py": LAST,
            "Lab_1_ann_attempt_2026-03-02-09-00-00.txt": "receipt",
            "Lab_1_ann_attempt_2026-03-02-09-00-00_new.py": FIRST,
            "Lab_1_be_two_attempt_2026-03-01-11-00-00_agent.py": LAST,
        },
    ),
    "gradescope": (
        GRADESCOPE,
        {
            "assignment_7_export/submission_metadata.yml": metadata(
                submission_1=["001"], submission_2=["002"]
            ),
            "assignment_7_export/submission_1/agent.py": FIRST,
            "assignment_7_export/submission_2/agent.py": LAST,
        },
    ),
    "github": (
        GITHUB,
        {
            "lab-1-ann/agent.py": FIRST,
            "lab-1-be-two/src/agent.py": LAST,
            "lab-1-be-two/tests/test_agent.py": "def act(turn): ...",
        },
    ),
    "ids as floats": ("name,id\nAnn One,1.0\nBé Two,2.0\n", {"1.py": FIRST, "2.py": LAST}),
    "ids without zeros": ("name,id\nAnn One,1\nBé Two,2\n", {"001.py": FIRST, "002.py": LAST}),
}


@pytest.mark.parametrize("unpacked", [False, True])
@pytest.mark.parametrize("system", SYSTEMS)
def test_each_student_gets_their_latest_attempt(tmp_path, system, unpacked):
    roster, files = SYSTEMS[system]
    found = enrol(tmp_path, files | {"__MACOSX/._x": "", ".DS_Store": ""}, roster, unpacked)
    assert outcomes(found) == {"Ann One": FIRST, "Bé Two": LAST}


@pytest.mark.parametrize("system", SYSTEMS)
def test_without_a_roster_each_submission_still_plays(tmp_path, system):
    assert sorted(outcomes(enrol(tmp_path, SYSTEMS[system][1], None)).values()) == [LAST, FIRST]


@pytest.mark.parametrize("system", ["canvas", "moodle", "gradescope"])
@pytest.mark.parametrize(("late", "outcome"), [("accept", LAST), ("refuse", "handed in late")])
def test_lateness_is_noted_and_may_be_refused(tmp_path, system, late, outcome):
    roster, files = SYSTEMS[system]
    found = enrol(tmp_path, files, roster, late=late)
    assert outcomes(found) == {"Ann One": FIRST, "Bé Two": outcome}
    assert [name for name, one in found.items() if one.entry.late] == ["Bé Two"]


@pytest.mark.parametrize(("late", "outcome"), [("accept", LAST), ("refuse", FIRST)])
def test_a_late_attempt_that_is_refused_leaves_the_one_that_came_in_time(tmp_path, late, outcome):
    files = {"oneann_11_500_agent.py": FIRST, "oneann_LATE_11_900_agent-1.py": LAST}
    found = enrol(tmp_path, files, SYSTEMS["canvas"][0], late=late)
    assert outcomes(found)["Ann One"] == outcome
    assert found["Ann One"].entry.late == (late == "accept")


@pytest.mark.parametrize(
    ("number", "code", "warns"), [(900, LAST, True), (100, LAST, False), (900, "x = 1", False)]
)
def test_a_later_agent_under_another_name_draws_a_warning(tmp_path, caplog, number, code, warns):
    files = {"oneann_11_500_agent.py": FIRST, f"oneann_11_{number}_v2.py": code}
    assert outcomes(enrol(tmp_path, files, SYSTEMS["canvas"][0]))["Ann One"] == FIRST
    assert ("Ann One: an earlier file plays, but v2.py came later" in caplog.text) == warns


@pytest.mark.parametrize(
    ("roster", "files"),
    [
        (
            GRADESCOPE,
            {
                "submission_metadata.yml": metadata(submission_1=["001", "002"]),
                "submission_1/agent.py": FIRST,
            },
        ),
        (
            "Identifier,Full name,Group\nParticipant 1,Ann One,Group 3\n"
            "Participant 2,Bé Two,Group 3\n",
            {"Group_3_assignsubmission_file/agent.py": FIRST},
        ),
        (
            "Identifier,Full name,Group\nParticipant 1,Ann One,Owls\nParticipant 2,Bé Two,Owls\n",
            {
                "Owls-Ann One_1_assignsubmission_file/agent.py": FIRST,
                "Owls-Bé Two_2_assignsubmission_file/agent.py": FIRST,
            },
        ),
        ("name,submission\nAnn One,owls.py\nBé Two,owls.py\n", {"owls.py": FIRST}),
        (
            "identifier,github_username,name,group_name\n"
            "a,x,Ann One,Barn Owls\nb,y,Bé Two,Barn Owls\n",
            {"lab-1-barn-owls/agent.py": FIRST},
        ),
    ],
)
def test_students_who_share_a_submission_are_one_entrant(tmp_path, roster, files):
    assert outcomes(enrol(tmp_path, files, roster)) == {"Ann One & Bé Two": FIRST}


def test_a_file_that_fits_nobody_or_two_is_listed_and_never_guessed(tmp_path):
    roster = "name,id\nAnn One,1\nAnn One,2\nCy Three,3\n"
    files = {"Ann One.py": FIRST, "Cy Thre.py": FIRST, "3.py": LAST}
    assert outcomes(enrol(tmp_path, files, roster)) == {
        "Cy Three": LAST,
        "Ann One": "Ann One.py could belong to Ann One (1) or Ann One (2). "
        "Name it after the student's id.",
        "Cy Thre": "Cy Thre.py matches no student on the roster",
        "Ann One (1)": "no submission",
        "Ann One (2)": "no submission",
    }


def test_an_engine_can_belong_to_a_student_and_replaces_their_upload(tmp_path):
    files = {"oneann_11_1_agent.py": FIRST, "twobe_12_2_agent.py": LAST}
    found = enrol(tmp_path, files, agents=[{"use": 'engine(command=["cat"])', "student": "002"}])
    assert sorted(found) == [ANN, BE]
    assert found[BE].program.is_external and found[BE].entry.student_id == "12"


@pytest.mark.parametrize(
    ("files", "keys", "message"),
    [
        ({}, {}, "holds no submissions"),
        ({"nobody_5_1_agent.py": FIRST}, {}, "matches a student in export.csv"),
        ({"submission_metadata.yml": "[", "submission_1/a.py": ""}, {}, "not as Gradescope"),
        ({"ann.py": FIRST}, {"agents": [{"use": "random", "student": "zed"}]}, 'no student "zed"'),
        ({"ann.py": FIRST}, {"build": ["sh"]}, "run: this key is missing"),
        ({"ann.py": FIRST}, {"run": ["no-such-program x"]}, "Each word is its own string"),
        ({"ann.py": FIRST}, {"forbid_imports": ["arena/search"]}, "not the name of a module"),
    ],
)
def test_what_is_wrong_for_the_whole_class_stops_the_run(tmp_path, files, keys, message):
    with pytest.raises(InputError, match=message):
        enrol(tmp_path, files, **keys)
