"""Today's Arena opens what each release wrote. If one of these fails, fix Arena, not the files."""

import json
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.learning.run.run import Budget, train
from arena.models.folder import read_manifest
from arena.transfer.exporter import export_matches
from arena.transfer.importer import ImportOptions, import_files
from tests.releases import make

RELEASES = sorted(make.RELEASES.glob("[0-9]*"))
FIRST_MATCHES = {"ladder.toml": 7 * 4, "dealt.toml": 6}
"""What 0.1.0 played, which its `expected.json` does not say."""


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def expected(request, tmp_path, monkeypatch):
    """What a release worked out itself. The test runs in a copy of that release's folder."""
    make.copy_release(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text())


def assert_same_rows(rows, released):
    """Rows may have gained keys since."""
    assert released
    for row, old in zip(rows, released, strict=True):
        assert {key: row[key] for key in old} == pytest.approx(old, abs=1e-6)


def assert_same_leaderboards(db, expected):
    for name, rows in make.leaderboards(db, expected["leaderboards"]).items():
        assert_same_rows(rows, expected["leaderboards"][name])


def read_lines(file):
    return [json.loads(line) for line in Path(file).read_text().splitlines()]


def test_this_release_has_fixtures():
    assert make.RELEASES / arena.__version__ in RELEASES, "see tests/releases/make.py"


def test_its_database_gives_the_same_leaderboards(expected):
    assert_same_leaderboards("arena.db", expected)
    club = arena.leaderboard("arena.db", "chess")
    records = [(row.agent, row.wins, row.draws, row.losses) for row in club]
    assert records == [("Eve", 2, 1, 0), ("Fay", 1, 1, 1), ("Gus", 0, 0, 2)]


def test_its_database_gives_the_same_matches_with_their_forfeits(expected):
    export_matches("arena.db", Path("today.jsonl"))
    today, released = read_lines("today.jsonl"), read_lines("matches.jsonl")
    assert [
        {key: new[key] for key in old} for new, old in zip(today, released, strict=True)
    ] == released
    forfeits = [
        (match["agents"][forfeit["seat"]], forfeit["termination"])
        for match in today
        for forfeit in match["forfeits"]
    ]
    assert forfeits == [("Cy", "illegal")] * 4


def test_its_export_imports_and_is_rated_afresh_to_the_same_leaderboards(expected):
    import_files([Path("matches.jsonl")], "new.db", ImportOptions())
    # A ladder holds its retired versions' ratings still, where an import fits the whole log.
    expected["leaderboards"].pop("contest", None)
    assert_same_leaderboards("new.db", expected)


def test_its_tournament_files_play_nothing_new(expected):
    for file, matches in expected.get("matches", FIRST_MATCHES).items():
        summary = arena.run_tournament(file, "arena.db", workers=1)
        assert (summary.played, summary.reused) == (0, matches), f"{file}: ids have changed"
    assert_same_leaderboards("arena.db", expected)


@pytest.mark.parametrize("expected", RELEASES[1:], indirect=True, ids=lambda release: release.name)
def test_its_keys_marks_and_contest_are_read_alike(expected, cli):
    assert {file: make.given_keys(file) for file in expected["keys"]} == expected["keys"]
    assert make.marks() == expected["marks"]
    (author,) = json.loads(cli("contest", "authors", "contest.toml", "--format=json").stdout)
    assert author["name"] == "Kit"


def test_what_it_imported_is_not_imported_twice(expected):
    report = make.import_club()
    assert (report.known, sum(report.added.values())) == (4, 0)


def test_its_model_answers_the_same_and_plays(expected):
    assert make.answer("model@1") == pytest.approx(expected["answer"], abs=1e-5)
    keys = {"game": make.GAME, "agents": ["./model", "random"], "games": 2, "isolation": "inline"}
    summary = arena.run_tournament(keys, "new.db", workers=1)
    assert [(row.games, row.faults) for row in summary.standings] == [(2, 0), (2, 0)]


def test_its_training_run_resumes(expected):
    before = make.answer("model@1")
    train("ppo", arena.load_game(make.GAME), Path("model"), Budget(steps=make.ROLLOUT), make.TINY)
    assert read_manifest(Path("model/2")).steps == 3 * make.ROLLOUT
    moved = np.abs(np.subtract(make.answer("model@2"), before)).max()
    assert 0 < moved < 0.1


def test_its_model_starts_another_run(expected):
    options, budget = make.TINY | {"seed": 1}, Budget(steps=make.ROLLOUT)
    train("ppo", arena.load_game(make.GAME), Path("next"), budget, options, source="model@1")
    assert make.answer("next@0") == pytest.approx(expected["answer"], abs=1e-5)


def test_a_limit_that_is_a_number_is_not_imported_as_true(tmp_path):
    match = read_lines(RELEASES[-1] / "matches.jsonl")[0] | {"limits": {"move_seconds": True}}
    (file := tmp_path / "edited.jsonl").write_text(json.dumps(match))
    with pytest.raises(arena.InputError, match="move_seconds: should be a number"):
        import_files([file], tmp_path / "new.db", ImportOptions())
