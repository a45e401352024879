import pickle
import sys

import pytest

import arena
from arena.core import registry, stored_games
from arena.core.game_files import origin_of
from arena.core.stored_games import UntrustedCode, load_stored_game, trust
from tests.game_files import NIM, PERFECT, write_nim


@pytest.fixture
def nim(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_nim(tmp_path / "games")


@pytest.fixture(autouse=True)
def _nothing_trusted(monkeypatch):
    monkeypatch.setattr(stored_games, "_trusted", [])


@pytest.fixture
def bridge(monkeypatch):
    class Plugin:
        @arena.hookimpl
        def arena_games(self):
            return {"bridge": "tests.game_files:Bridge"}

    monkeypatch.setattr(registry, "installed", lambda: registry.Registry([("test", Plugin)]))


def identity(spec):
    game = arena.load_game(str(spec))
    return game.spec, game.version


def test_a_file_is_a_game_with_options(nim):
    game = arena.load_game("games/nim.py(counters=5)")
    assert (game.spec, game.start().counters) == ("nim.py(counters=5)", 5)
    assert "nim" not in sys.modules
    assert "utils" not in sys.modules


def test_identity_does_not_depend_on_the_folder_or_on_line_ends(nim, tmp_path):
    copy = write_nim(tmp_path / "elsewhere")
    copy.write_bytes(b"\xef\xbb\xbf" + NIM.replace("\n", "\r\n").encode())
    assert identity(copy) == identity("games/nim.py(counters=9)")


def test_an_edit_of_an_imported_file_makes_a_new_version_and_leaves_the_old_game_whole(nim):
    old = arena.load_game("games/nim.py")
    write_nim(nim.parent, most=2)
    new = arena.load_game("games/nim.py")
    assert old.version != new.version
    for game, most in (old, 3), (new, 2), (arena.load_game(origin_of(old).spec), 3):
        state = pickle.loads(pickle.dumps(game.start()))
        assert state == game.start()
        assert len(state.legal_actions(0)) == most


def test_a_package_beside_the_game_comes_with_its_data(nim):
    (package := nim.parent / "words").mkdir()
    (package / "list.txt").write_text("7")
    (package / "__init__.py").write_text("")
    (package / "read.py").write_text(
        "from pathlib import Path\nSIZE = int(Path(__file__).with_name('list.txt').read_text())"
    )
    nim.write_text("import words.read\n" + NIM.replace("int = 9", "int = words.read.SIZE"))
    assert arena.load_game(str(nim)).spec == "nim.py(counters=7)"


@pytest.mark.parametrize("name", ["my game.v2.py", "random.py", "NIM.PY", "nïm.py"])
def test_a_file_may_have_any_name(nim, name):
    (nim.parent / name).write_text("import random\nrandom.seed\n" + NIM)
    state = arena.load_game(f"games/{name}").start()
    assert pickle.loads(pickle.dumps(state)) == state


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("from arena import Game", "nim.py holds no game"),
        (NIM + "class Misere(Nim): pass\nclass Wide(Nim): pass", r"several games \(Misere, Wide\)"),
        ("x = 1\ndef f(:", "nim.py, line 2: SyntaxError"),
        ("x = 1\n1 / 0", "nim.py, line 2: ZeroDivisionError: division by zero"),
        ("import sys\nsys.exit(3)", "nim.py, line 2: SystemExit: 3"),
        ("import broken", "broken.py, line 1: SyntaxError"),
        ("import absent", "nim.py, line 1: ModuleNotFoundError: No module named 'absent'"),
        ("import arena\nclass Empty(arena.Game): pass", "Empty needs the method start"),
    ],
)
def test_a_bad_file_is_refused_by_name(nim, source, message):
    nim.write_text(source)
    (nim.parent / "broken.py").write_text("def f(:")
    with pytest.raises(arena.InputError, match=message):
        arena.load_game("games/nim.py")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("nim.py", "there is no file nim.py"),
        ("games/", "games/ is not a game"),
        ("games/nim.py@2", "only a model folder has versions"),
        ("games/nim.py(conters=2)", 'nim.py has no option "conters". Did you mean "counters"'),
    ],
)
def test_a_bad_spec_is_refused(nim, spec, message):
    with pytest.raises(arena.InputError, match=message):
        arena.load_game(spec)


def test_a_bridge_names_its_file_in_an_option(nim, bridge):
    game = arena.load_game('bridge(env="nim.py:Nim")', "games")
    assert game.version == arena.load_game("games/nim.py").version
    nim.unlink()
    again = arena.load_game(origin_of(game).spec)
    assert again.spec == game.spec == 'bridge(env="nim.py:Nim")'
    assert pickle.loads(pickle.dumps(again)).start().counters == 9


@pytest.mark.parametrize(
    "spec", ["trap.py", "./trap.py(a=1)", 'bridge(env="trap.py:env")', "bridge(env=trap:env)"]
)
def test_a_stored_spec_runs_no_code(nim, bridge, spec, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "trap.py").write_text("open('ran', 'w').close()")
    trust(["games/nim.py"])
    with pytest.raises(UntrustedCode, match="--game-file"):
        load_stored_game(spec, "1")
    assert not (tmp_path / "ran").exists()


def test_a_stored_spec_cannot_pick_any_function_of_a_trusted_module(bridge):
    trust(["os", "os:getcwd"])
    with pytest.raises(UntrustedCode, match="--game-file os:system"):
        load_stored_game('bridge(env="os:system")', "1")
    assert load_stored_game('bridge(env="os:getcwd")', "1").env.name == "os"


def test_a_stored_game_gets_the_trusted_file_of_its_own_version(nim, tmp_path):
    spec, version = identity(nim)
    write_nim(tmp_path / "newer", most=2)
    trust(["newer/nim.py"])
    with pytest.raises(UntrustedCode, match=r"another version of nim\.py"):
        load_stored_game(spec, version)
    trust(["games/nim.py", "newer/nim.py"])
    assert load_stored_game(spec, version).action_count == 3


@pytest.mark.parametrize(
    "isolation", ["inline", "process", pytest.param("sandbox", marks=pytest.mark.system)]
)
def test_agents_share_the_games_classes_and_keep_their_own_modules(nim, tmp_path, isolation):
    (tmp_path / "bots").mkdir()
    (nim.parent / "beside.py").write_text(PERFECT)
    (tmp_path / "bots" / "utils.py").write_text("MINE = True")
    (tmp_path / "bots" / "apart.py").write_text("from utils import MINE\n" + PERFECT)
    (nim.parent / "cup.toml").write_text(
        f'game = "nim.py"\ngames = 4\nisolation = "{isolation}"\n'
        'agents = ["beside.py", "../bots/apart.py"]'
    )
    arena.run_tournament("games/cup.toml", db="arena.db", workers=1)
    rows = arena.leaderboard(db="arena.db", game="games/nim.py")
    assert [(row.wins, row.losses, row.faults) for row in rows] == [(2, 2, 0)] * 2


def test_an_edit_in_mid_run_changes_nothing(nim, tmp_path):
    edit = f"open({str(nim)!r}, 'w').write('broken(')\n"
    # Each crash starts a new process, which loads the game again.
    (tmp_path / "vandal.py").write_text(f"import os\ndef act(turn):\n    {edit}    os._exit(1)")
    config = {"game": "games/nim.py", "agents": ["vandal.py", "random"], "games": 4}
    arena.run_tournament(config, db="arena.db", workers=1)
    assert nim.read_text() == "broken("
    assert {row.agent: row.wins for row in arena.leaderboard(db="arena.db")}["random"] == 4


def test_a_flag_names_a_file_from_the_working_folder_and_each_version_has_its_own_table(nim, cli):
    (nim.parent / "cup.toml").write_text(
        'game = "nim.py"\ngames = 2\nisolation = "inline"\n'
        'agents = ["random", {use = "random", name = "other"}]'
    )
    versions = [identity(nim)[1], identity(write_nim(nim.parents[1], most=2))[1]]
    cli("tournament", "run", "games/cup.toml", "--workers", 1)
    cli("tournament", "run", "games/cup.toml", "--workers", 1, "--game", "nim.py")
    tables = cli("leaderboard").stdout
    assert all(f"nim.py(counters=9) [{version}]" in tables for version in versions)
