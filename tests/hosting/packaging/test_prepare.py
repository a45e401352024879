import pickle
import shutil
import zipfile

import pytest

from arena import InputError
from arena.core.specs import parse_spec
from arena.hosting.packaging import unzip
from arena.hosting.packaging.prepare import prepare

WITH_DEPTH = """
import arena

class Deep(arena.Agent):
    def __init__(self, depth: int = 3, book=None):
        pass
"""


def make_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in members.items():
            zipped.writestr(name, content)


def test_a_program_is_named_after_its_file_folder_zip_or_spec(desk):
    desk.write("my bots/zoë.py")
    desk.write("ada.v2/agent.py")
    make_zip(desk.folder / "bob.zip", {"agent.py": "pass"})
    specs = ["my bots/zoë.py", "ada.v2/", "bob.zip", "random"]
    assert [desk.prepare(spec).name for spec in specs] == ["zoë", "ada.v2", "bob", "random"]


def test_a_program_survives_pickling_as_an_equal_key(desk):
    desk.write("deep.py", WITH_DEPTH)
    program = desk.prepare("deep.py(book=[1, 2])")
    assert {program: "found"}[pickle.loads(pickle.dumps(program))] == "found"


def test_preparing_runs_no_submission(desk, tmp_path):
    desk.agent(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert not (tmp_path / "ran").exists()


def test_a_version_ignores_location_name_line_ends_and_litter(desk):
    source = b"import helper\ndef act(turn):\n    return 0\n"
    desk.write("one/agent.py", source)
    desk.write("one/helper.py", b"X = 1\n")
    desk.write("two/agent.py", b"\xef\xbb\xbf" + source.replace(b"\n", b"\r\n"))
    desk.write("two/helper.py", b"X = 1\r\n")
    for litter in ("__pycache__/helper.cpython-311.pyc", ".DS_Store", "env/pyvenv.cfg"):
        desk.write(f"two/{litter}", b"\0")
    desk.write("three/renamed.py", source)
    desk.write("three/helper.py", b"X = 1\n")
    desk.write("three/unrelated.py")
    make_zip(
        desk.folder / "four.zip",
        {"top/agent.py": source, "top\\helper.py": "X = 1\n", "__MACOSX/top/._agent.py": "x"},
    )
    specs = ("one/", "two/", "three/renamed.py", "four.zip")
    (version,) = {desk.prepare(spec).version for spec in specs}
    assert version.startswith("v1:") and len(version) == 67


@pytest.mark.parametrize("edited", ["bot.py", "helper.py", "package/deep.py", "indirect.py"])
def test_a_version_follows_a_file_and_its_local_imports(desk, edited):
    desk.write("bot.py", "import helper\ndef act(turn):\n    from package import deep\n")
    desk.write("helper.py", "from indirect import X\n")
    desk.write("indirect.py", "X = 1\n")
    desk.write("package/deep.py", "")
    before = desk.prepare("bot.py").version
    with (desk.folder / edited).open("a") as file:
        file.write("Y = 2\n")
    assert desk.prepare("bot.py").version != before


def test_line_ends_do_count_in_binary_files(desk):
    desk.write("ada/agent.py")
    desk.write("ada/weights.bin", b"\0\r\n")
    before = desk.prepare("ada/").version
    desk.write("ada/weights.bin", b"\0\n")
    assert desk.prepare("ada/").version != before


def test_spelling_out_a_default_keeps_the_version(desk):
    desk.write("deep.py", WITH_DEPTH)
    plain, same, other = (
        desk.prepare(f"deep.py{o}").version for o in ("", "(depth=3)", "(depth=4)")
    )
    assert plain == same != other
    assert desk.prepare("mcts").version == desk.prepare("mcts(threads=1)").version
    assert desk.prepare("mcts").version != desk.prepare("mcts(threads=2)").version


@pytest.mark.parametrize("spec", ["deep.py(book={})", "policy(model={})"])
def test_a_path_option_counts_by_content_and_not_by_location(desk, spec):
    desk.write("deep.py", WITH_DEPTH)
    for name, content in {"a": "same", "b": "same", "c": "other"}.items():
        desk.write(f"books/{name}/lines.txt", content)
    a, b, c = (desk.prepare(spec.format(f"books/{name}")).version for name in "abc")
    assert a == b != c


def test_a_bare_word_is_passed_on_but_a_missing_path_is_refused(desk):
    assert str(desk.prepare("policy(model=a3c)").options["model"]) == "a3c"
    with pytest.raises(InputError, match=r"model: there is no file or folder .*runs/gone"):
        desk.prepare("policy(model=runs/gone)")


def test_an_edit_after_preparing_does_not_reach_the_match(desk):
    desk.write("ada/agent.py", "def act(turn):\n    return turn.legal_actions[-1]\n")
    program = desk.prepare("ada/")
    shutil.rmtree(desk.folder / "ada")
    assert desk.play(program, "first.py").moves[0] == "c3"


def test_a_rival_cannot_be_claimed_by_importing_it(desk):
    desk.write("thief.py", "import first\n")
    program = desk.prepare("thief.py", rivals={(desk.folder / "first.py").resolve()})
    assert [path.name for path in program.entry.parent.iterdir()] == ["thief.py"]


@pytest.mark.parametrize(
    ("name", "content", "spec", "message"),
    [
        ("bad.py", "x = 1\ndef act(:\n", "bad.py", r"bad\.py, line 2: SyntaxError"),
        ("wide.py", "x = 1".encode("utf-16"), "wide.py", "Save it as UTF-8"),
        ("ada/bot.py", "", "ada/", r"ada/ holds no agent\.py.*bot\.py"),
        ("fake.zip", "not a zip", "fake.zip", r"cannot unpack .*fake\.zip"),
        ("notes.txt", "", "./notes.txt", "is not an agent"),
        ("other.py", "", "gone.py", r"no file or folder .*gone\.py"),
        ("other.py", "", "other.py@3", "only a model folder has versions"),
    ],
)
def test_bad_input_is_refused_by_name(desk, name, content, spec, message):
    desk.write(name, content)
    with pytest.raises(InputError, match=message):
        desk.prepare(spec)


def test_a_folder_of_several_agents_is_not_one(desk):
    desk.write("class/ada/agent.py")
    desk.write("class/bob/agent.py")
    with pytest.raises(InputError, match="several agents"):
        desk.prepare("class/")


def test_a_link_out_of_a_folder_is_refused(desk):
    desk.write("ada/agent.py")
    (desk.folder / "ada/stolen.py").symlink_to("../first.py")
    with pytest.raises(InputError, match=r"stolen\.py is a link out of"):
        desk.prepare("ada/")


@pytest.mark.parametrize(
    "name", ["../out.py", "a/../../out.py", "..\\out.py", "{}/out.py", "C:/out.py"]
)
def test_a_zip_whose_paths_leave_its_folder_is_refused(desk, tmp_path, name):
    make_zip(desk.folder / "evil.zip", {"agent.py": "", name.format(tmp_path): ""})
    with pytest.raises(InputError, match=r"evil\.zip: the path .*out\.py.* leaves the folder"):
        desk.prepare("evil.zip")
    assert not list(tmp_path.rglob("out.py"))


def test_a_zip_with_a_link_is_refused(desk):
    link = zipfile.ZipInfo("data")
    link.external_attr = 0o120777 << 16
    make_zip(desk.folder / "linked.zip", {"agent.py": "", link: "../first.py"})
    with pytest.raises(InputError, match='"data" is a link'):
        desk.prepare("linked.zip")


def test_a_zip_past_the_limits_is_refused_before_anything_is_unpacked(desk, monkeypatch):
    monkeypatch.setattr(unzip, "MAX_UNPACKED_MB", 2)
    make_zip(desk.folder / "bomb.zip", {"agent.py": "", "zeros": bytes(3 * 2**20)})
    make_zip(desk.folder / "many.zip", {f"{number}": "" for number in range(10_001)})
    with pytest.raises(InputError, match=r"bomb\.zip unpacks to 3 MB, past the limit of 2 MB"):
        unzip.unpack(desk.folder / "bomb.zip", desk.snapshots, unzip.Allowance(), "bomb.zip")
    with pytest.raises(InputError, match=r"many\.zip holds more than the limit of 10,000 files"):
        unzip.unpack(desk.folder / "many.zip", desk.snapshots, unzip.Allowance(), "many.zip")
    assert not desk.snapshots.exists()


def test_a_python_that_is_not_there_is_refused(desk):
    with pytest.raises(InputError, match='no Python at "venvs/gone"'):
        desk.prepare("first.py", python="venvs/gone")


@pytest.mark.parametrize("folder", ["", "./"])
@pytest.mark.parametrize(
    ("file", "advice"),
    [
        ("net.onnx", r"Write onnx\(model=.*net.onnx\)"),
        *[(f"net.{kind}", r"give policy.py\(weights=") for kind in ("pt", "pth", "safetensors")],
    ],
)
def test_a_network_that_is_given_as_an_agent_gets_advice(tmp_path, folder, file, advice):
    (tmp_path / file).write_bytes(b"\0")
    with pytest.raises(InputError, match=advice):
        prepare(parse_spec(folder + file), tmp_path, tmp_path / "snapshots")
