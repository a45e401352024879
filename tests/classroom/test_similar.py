import json
from random import Random

import pytest

import arena
from arena.hosting.packaging.code_hash import code_hash
from benchmarks.similar import disguise, write_agent
from tests.classes import write

C = "int best(int n) { return n % 4; }\nint main() { return best(7) + 1; }\n"


def hash_of(folder, name, source):
    write(folder, {name: source})
    return code_hash((folder,))


@pytest.mark.parametrize("seed", range(3))
def test_a_disguise_leaves_the_hash_of_python_as_it_was(tmp_path, seed):
    source = write_agent(Random(seed))
    original = hash_of(tmp_path / "a", "agent.py", source)
    assert hash_of(tmp_path / "b", "mine.py", disguise(source, Random(seed))) == original
    assert hash_of(tmp_path / "c", "agent.py", source.replace("< 7", "< 8")) != original


def test_a_disguise_leaves_the_hash_of_c_as_it_was(tmp_path):
    copy = "// Mine\nint main()\n{\n  return f(7)+1;\n}\nint f(int x) { /* ! */ return x%4; }"
    original = hash_of(tmp_path / "a", "a.c", C)
    assert hash_of(tmp_path / "b", "b.cpp", copy) == original
    assert hash_of(tmp_path / "c", "a.c", C.replace("% 4", "% 5")) != original


def test_copies_are_listed_by_their_code_or_else_by_their_moves(cli, tmp_path):
    rng = Random(1)
    files = {f"s{number}.py": write_agent(rng) for number in range(6)}
    # Code that does nothing hides a copy from the hash.
    files |= {"t.py": disguise(files["s0.py"], rng), "u.py": files["s1.py"] + "\nunused = 1\n"}
    write(tmp_path, files | {"v.py": files["s2.py"]})
    keys = {"name": "class", "game": "connect_four", "schedule": "gauntlet", "seed": 1}
    keys |= {"agents": [f"{tmp_path}/*.py", {"use": "random", "baseline": True}]}
    keys |= {"isolation": "inline", "openings": {"random_plies": 2}}
    arena.run_tournament(keys, tmp_path / "arena.db", workers=1)
    done = cli("similar", "class", "--format", "json")
    assert {(one["first"], one["second"]): one["reason"] for one in json.loads(done.stdout)} == {
        ("s0", "t"): "same code",
        ("s1", "u"): "same moves",
        ("s2", "v"): "same files",
    }
    assert "leads, not verdicts" in done.stderr
