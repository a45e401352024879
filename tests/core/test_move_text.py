import csv
import io
import json

from hypothesis import given
from hypothesis import strategies as st

from arena.core.match import Pool
from arena.core.notation import quote_move
from tests.store.team_samples import result, stored
from tests.web.samples import store

MOVES = [
    "=1+1",
    "",
    "a, b\r\nc\r",
    '"hi"',
    "<b>|</b>",
    "\x1b[2J\x9b\u202e",
    ("[0.5,-1e-07]", "é ü"),
]
SPELT = r'=1+1 "" "a, b\r\nc\r" "\"hi\"" <b>|</b> "\u001b[2J\u009b\u202e" ([0.5,-1e-07] "é ü")'


@given(st.text())
def test_any_move_can_be_read_back_from_one_printable_line(move):
    quoted = quote_move(move)
    assert quoted.isprintable()
    assert (json.loads(quoted) if quoted.startswith('"') else quoted) == move


def test_text_moves_are_stored_listed_shown_and_exported_exactly(cli, any_db, tmp_path):
    match = result(1, Pool("words"), ("ada", "bob"), (1, -1), moves=MOVES)
    store(any_db, [match])
    cli("export", "--db", any_db, "--out", "all.jsonl")
    cli("import", "all.jsonl", "--db", "b.db")
    assert [one.moves for db in (any_db, tmp_path / "b.db") for one in stored(db)] == [MOVES] * 2

    def listed(format):
        return cli("matches", "list", "--db", any_db, "--format", format).stdout

    assert json.loads(listed("json"))[0]["moves"] == json.loads(json.dumps(MOVES))
    (row,) = csv.DictReader(io.StringIO(listed("csv")))
    assert row["moves"].startswith("""'=1+1, "", "a, b\\r\\nc\\r", """)
    assert SPELT in cli("matches", "show", match.id, "--db", any_db).stdout.splitlines()
