import json

import arena
from tests.game_files import write_nim
from tests.web.samples import match, store


def test_history_gives_each_checkpoint_its_step_as_a_number(cli, tmp_path):
    names = ["net@1000", "net@20", "net"]
    store(tmp_path / "a.db", [match(name, (name, "random")) for name in names])
    result = cli("ratings", "history", "net", "--db", tmp_path / "a.db", "--format", "json")
    assert [row["step"] for row in json.loads(result.stdout)] == [20, 1000, None]


def test_each_edit_of_a_games_file_has_standings_under_its_own_rules_version(tmp_path):
    versions = set()
    for most in (2, 3):
        rules = write_nim(tmp_path / "rules", most)
        agents = [{"name": name, "use": "random"} for name in "ab"]
        keys = {"game": str(rules), "agents": agents, "games": 2, "isolation": "inline"}
        summary = arena.run_tournament(
            keys | {"name": f"most {most}"}, tmp_path / "a.db", workers=1
        )
        versions |= {standing.rules_version for standing in summary.standings}
    assert len(versions - {""}) == 2
