import csv
import io
import json
import sqlite3
from contextlib import closing

import pytest

from arena.contest.contest import NotAllowed, TooOften, open_contest
from arena.contest.final import plan_final
from arena.store.contest.authors import find_by_token, list_accounts
from tests.contests import RANDOM, serving_contest, write_contest

ROSTER = "name,id,alias\nAda Byron,007,\nBo Li,8,Heron\nCy Twombly,9,\n"


def holder(tmp_path, token):
    with open_contest(tmp_path / "cup.toml", tmp_path / "arena.db") as contest:
        found = contest.database.read(lambda reading: find_by_token(reading, contest.id, token))
    return found and found.name


def upload(tmp_path, name, code=RANDOM):
    with open_contest(tmp_path / "cup.toml", tmp_path / "arena.db") as contest:
        accounts = contest.database.read(lambda reading: list_accounts(reading, contest.id))
        (account,) = [one for one in accounts if one.name == name]
        contest.submit(account, {"agent.py": code.encode()})


def test_a_token_is_printed_alone_stored_hashed_replaced_and_revoked(cli, tmp_path):
    write_contest(tmp_path)
    (first,) = cli("contest", "invite", "cup.toml", "Ada").stdout.splitlines()
    with closing(sqlite3.connect(tmp_path / "arena.db")) as db:
        assert first not in "".join(db.iterdump())
    assert holder(tmp_path, first) == "Ada"
    second = cli("contest", "invite", "cup.toml", "ada").stdout.strip()
    assert (holder(tmp_path, first), holder(tmp_path, second)) == (None, "Ada")
    cli("contest", "revoke", "cup.toml", "Ada")
    assert holder(tmp_path, second) is None
    assert "revoked" in cli("contest", "authors", "cup.toml").stdout


@pytest.mark.parametrize("name", ["House", "", " . ", "a\x1b[31m", "x" * 101, "a\u202eb"])
def test_a_name_that_would_mislead_is_refused(cli, tmp_path, name):
    write_contest(tmp_path)
    assert "name" in cli("contest", "invite", "cup.toml", name, status=2).stderr


def test_a_name_means_the_author_who_shows_it_and_a_latecomer_keeps_their_account(cli, tmp_path):
    write_contest(tmp_path)
    for name in ("Bo Li", "Cy Twombly"):  # Before there is a roster.
        cli("contest", "invite", "cup.toml", name)
    write_contest(tmp_path, top='roster = "class.csv"')
    (tmp_path / "class.csv").write_text(ROSTER)
    assert "someone has signed up as" in cli("contest", "invite", "cup.toml", status=2).stderr
    assert (
        holder(tmp_path, cli("contest", "invite", "cup.toml", "9").stdout.strip()) == "Cy Twombly"
    )
    cli("contest", "invite", "cup.toml")
    assert "Disqualified Bo Li" in cli("contest", "disqualify", "cup.toml", "Bo Li").stderr
    assert "Disqualified Heron" in cli("contest", "disqualify", "cup.toml", "8").stderr


def test_entries_freeze_as_the_final_begins_and_one_withdrawn_later_is_not_ranked(cli, tmp_path):
    write_contest(tmp_path)
    for name in ("Ada", "Bo"):
        cli("contest", "invite", "cup.toml", name)
    cli("contest", "final", "cup.toml", status=2)  # Nobody has an entry, so it stays open.
    upload(tmp_path, "Ada")
    upload(tmp_path, "Bo")
    with open_contest(tmp_path / "cup.toml", tmp_path / "arena.db") as contest:  # noqa: SIM117
        with plan_final(contest, None, None, 1, None), pytest.raises(NotAllowed):
            upload(tmp_path, "Ada")
    cli("contest", "final", "cup.toml")
    assert "final` again" in cli("contest", "withdraw", "cup.toml", "Bo").stderr
    rows = json.loads(cli("contest", "final", "cup.toml", "--format=json").stdout)
    assert {row["agent"] for row in rows} == {"Ada", "house"}


def test_a_seed_that_could_be_guessed_is_refused(cli, tmp_path):
    write_contest(tmp_path, top="seed = 1")
    assert "could be guessed" in cli("contest", "invite", "cup.toml", "Ada", status=2).stderr


def test_a_roster_gets_a_token_for_each_student_who_has_none(cli, tmp_path):
    write_contest(tmp_path, top='roster = "class.csv"')
    (tmp_path / "class.csv").write_text(ROSTER)
    early = cli("contest", "invite", "cup.toml", "9").stdout.strip()
    rows = list(csv.DictReader(io.StringIO(cli("contest", "invite", "cup.toml").stdout)))
    assert [(row["id"], holder(tmp_path, row["token"])) for row in rows] == [
        ("007", "Ada Byron"),
        ("8", "Heron"),
    ]
    assert holder(tmp_path, early) == "Cy Twombly"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("opens = 2999-01-01", "opens at 2999-01-01 00:00"),
        ('closes = "2001-01-01 12:00+01:00"', "has closed"),
    ],
)
def test_an_upload_outside_the_contests_times_is_refused(cli, tmp_path, keys, message):
    write_contest(tmp_path, contest=keys)
    cli("contest", "invite", "cup.toml", "Ada")
    with pytest.raises(NotAllowed, match=message):
        upload(tmp_path, "Ada")


def test_the_days_limit_says_how_long_to_wait(cli, tmp_path):
    write_contest(tmp_path, contest="submissions_per_day = 1")
    cli("contest", "invite", "cup.toml", "Ada")
    upload(tmp_path, "Ada")
    with pytest.raises(TooOften) as refusal:
        upload(tmp_path, "Ada")
    assert 86_300 < refusal.value.seconds <= 86_400


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"contest": "closes = 5"}, "contest.closes: should be a time such as"),
        ({"contest": "opens = 2030-01-02\ncloses = 2030-01-01"}, "later than `opens`"),
        ({"contest": "upload_md = 1"}, 'Did you mean "upload_mb"?'),
        ({"top": 'join_code = "x"'}, "belongs under [contest]"),
        ({"game": "chekers"}, 'cup.toml: game: no game named "chekers"'),
        ({"contest": '[[agents]]\nuse = "broken.py"'}, "broken cannot play: "),
    ],
)
def test_a_mistake_in_the_file_stops_the_server_at_once(cli, tmp_path, change, message):
    write_contest(tmp_path, **change)
    (tmp_path / "broken.py").write_text(f"1 / 0\n{RANDOM}")
    assert message in cli("contest", "serve", "cup.toml", "--port", 0, status=2).stderr


def test_a_contest_is_sandboxed_unless_it_says_otherwise_and_is_no_plain_tournament(cli, tmp_path):
    (tmp_path / "cup.toml").write_text('game = "kalah"\n[contest]')
    with open_contest(tmp_path / "cup.toml", tmp_path / "arena.db") as contest:
        assert contest.config.keys.isolation == "sandbox"
    assert "arena contest serve" in cli("tournament", "run", "cup.toml", status=2).stderr


def test_the_final_checks_what_came_in_time_and_gives_marks(cli, tmp_path):
    marks = '[[marks]]\nagainst = "house"\nscore = 0.0\npoints = 7'
    keys = {"top": 'roster = "class.csv"', "contest": f"closes = 2999-01-01\n{marks}"}
    write_contest(tmp_path, **keys)
    (tmp_path / "class.csv").write_text(ROSTER)
    for name in ("007", "Bo Li"):
        cli("contest", "invite", "cup.toml", name)
    upload(tmp_path, "Ada Byron")
    upload(tmp_path, "Ada Byron", "def act(turn):\n    return 99")
    upload(tmp_path, "Heron")
    cli("contest", "disqualify", "cup.toml", "8")
    assert "entries may change until" in cli("contest", "final", "cup.toml", status=2).stderr

    write_contest(tmp_path, **keys | {"contest": marks})
    assert "Played 4 matches" in cli("contest", "final", "cup.toml").stderr
    assert "Played 0 matches" in cli("contest", "final", "cup.toml").stderr
    grades = json.loads(cli("gradebook", "cup-final", "--format=json").stdout)
    assert [(row["student_id"], row["mark"], row["faults"], row["note"]) for row in grades] == [
        ("007", 7, 0, ""),
        ("9", 0, 0, "no submission"),
        ("8", 0, 0, "disqualified"),
    ]
    with pytest.raises(NotAllowed, match="has closed"):
        upload(tmp_path, "Ada Byron")


def test_a_final_of_scores_is_ranked_alike_when_it_is_run_again(cli, tmp_path):
    write_contest(tmp_path, game="kuhn_poker")
    for name in ("Ada", "Bo"):
        cli("contest", "invite", "cup.toml", name)
        upload(tmp_path, name)
    cli("contest", "final", "cup.toml")
    rows = json.loads(cli("contest", "final", "cup.toml", "--games=8", "--format=json").stdout)
    assert [row["adjusted_return"] for row in rows] == [None] * 3


def test_a_final_is_seeded_by_the_ladder_which_it_finishes(cli, tmp_path):
    file, db = write_contest(tmp_path, game="connect_four"), tmp_path / "arena.db"
    with serving_contest(file, db) as server:
        codes = {"Ada": "import arena\nact = lambda turn: arena.RESIGN\n", "Bo": RANDOM}
        sent = {name: server.submit(server.invite(name), code) for name, code in codes.items()}
        ladder = server.settled(**{name: one["version"] for name, one in sent.items()})
    with open_contest(file, db) as contest, plan_final(contest, None, None, 1, None) as plan:
        seeds = [one.name for one in plan.lineup.entrants]
    assert seeds == ["Bo", "Ada", "house"] and ladder["Bo"]["rank"] < ladder["Ada"]["rank"]
    listed = json.loads(cli("tournament", "list", "--format=json").stdout)
    assert [row["status"] for row in listed] == ["finished"]
