import json

from tests.web.samples import match, store


def test_history_gives_each_checkpoint_its_step_as_a_number(cli, tmp_path):
    names = ["net@1000", "net@20", "net"]
    store(tmp_path / "a.db", [match(name, (name, "random")) for name in names])
    result = cli("ratings", "history", "net", "--db", tmp_path / "a.db", "--format", "json")
    assert [row["step"] for row in json.loads(result.stdout)] == [20, 1000, None]
