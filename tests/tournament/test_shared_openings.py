import json
from collections import defaultdict
from pathlib import Path

import pytest

import arena
from arena.transfer.importer import ImportOptions, import_files
from tests.releases import make
from tests.tournament.test_runner import stored

FIRST = "def act(turn):\n    return turn.legal_actions[0]\n"
COPIES = ("abe", "mia", "zed")


@pytest.fixture(autouse=True)
def _in_a_folder_of_copies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bots").mkdir()
    for name in COPIES:
        Path(f"bots/{name}.py").write_text(FIRST)


def run(db="arena.db", **keys):
    baselines = [{"use": "random", "name": name, "baseline": True} for name in ("kim", "rex")]
    defaults = {"game": "tic_tac_toe", "schedule": "gauntlet", "games": 12, "seed": 1}
    defaults |= {"agents": ["bots/*", *baselines], "isolation": "inline"}
    return arena.run_tournament(defaults | keys, db, workers=1)


def games_of_each_copy():
    games = defaultdict(set)
    for match in stored():
        (copy,) = set(COPIES).intersection(match.agents)
        seating = tuple(name.replace(copy, "copy") for name in match.agents)
        games[copy].add((seating, match.repetition, tuple(match.moves)))
    return [games[copy] for copy in COPIES]


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"openings": {"random_plies": 2}},
        {"openings": "book.txt"},
        {"game": "leduc_poker"},
        {"game": "goofspiel(players=3, cards=4)"},
    ],
    ids=str,
)
def test_identical_submissions_play_identical_games_in_a_gauntlet(keys):
    Path("book.txt").write_text("a1\na2\na3\nb1\nb2\nb3\nc1\n")
    rows = [row for row in run(**keys).standings if row.agent in COPIES]
    abe, mia, zed = games_of_each_copy()
    assert abe == mia == zed
    assert len({moves for _, _, moves in abe}) > 4
    assert [row.elo for row in rows] == pytest.approx([rows[0].elo] * 3, abs=0.01)
    assert [row.elo_low for row in rows] == pytest.approx([rows[0].elo_low] * 3, abs=0.01)


def test_without_sharing_each_table_has_its_own_deals_under_other_ids():
    assert run(game="leduc_poker", openings={"shared": False}).played == 72
    assert len({match.deal for match in stored()}) == 36
    assert run(game="leduc_poker").played == 72
    assert len({match.deal for match in stored()}) == 36 + 6


def test_other_schedules_share_only_when_asked():
    keys = {"game": "kuhn_poker", "schedule": "round_robin", "games": 2}
    run("own.db", **keys)
    run("shared.db", **keys, openings={"shared": True})
    assert [len({m.deal for m in stored(db)}) for db in ("own.db", "shared.db")] == [10, 1]


def test_the_flag_keeps_the_files_openings(cli):
    Path("book.txt").write_text("a1\na2\na3\nb1\nb2\nb3\nc1\n")
    Path("cup.toml").write_text('game = "tic_tac_toe"\nagents = ["bots/*"]\nopenings = "book.txt"')
    flags = "--shared-openings --games 2 --seed 1 --workers 1 --isolation inline"
    cli("tournament", "run", "cup.toml", *flags.split())
    matches = json.loads(cli("matches", "list", "--format", "json").stdout)
    assert len({match["moves"][0] for match in matches}) == 1
    assert [match.opening for match in stored()] == [1] * 6


def test_a_gauntlet_of_the_first_release_goes_on_unshared_in_every_later_run(tmp_path):
    make.copy_release(make.RELEASES / "0.1.0", tmp_path)

    def played(db="arena.db"):
        return arena.run_tournament("ladder.toml", db, workers=1).played

    assert played() == 0
    Path("submissions/dee.py").write_text(FIRST)
    assert played() == 4
    import_files([Path("matches.jsonl")], "imported.db", ImportOptions())
    assert [played("imported.db"), played("imported.db")] == [4, 0]


@pytest.mark.system
def test_a_sandboxed_process_never_meets_a_shared_deal_twice():
    Path("bots/abe.py").write_text(
        "from pathlib import Path\n"
        "def act(turn):\n"
        "    print(Path('/tmp/notes').exists())\n"
        "    Path('/tmp/notes').touch()\n"
        "    return turn.legal_actions[0]\n"
    )
    run(game="kuhn_poker", games=2, isolation="sandbox", agents=["bots/*"])
    logs = [m.play.logs[m.agents.index("abe")] for m in stored() if "abe" in m.agents]
    assert [log.split()[0] for log in logs] == ["False"] * 4
