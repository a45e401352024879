import io
import sys

import pytest

from arena.workers.dask import upload

# Plays the move that is written in the file that its first argument ends with.
READER = """#!/bin/sh
read line; echo '{"ready": true}'; read line
echo "{\\"move\\": \\"$(cat "${1##*[=:]}")\\"}"
"""


@pytest.fixture
def desk(desk):
    desk.write("bot", READER).chmod(0o755)
    desk.write("nets/best.bin", "b2")
    desk.write("net", "b2")
    desk.write("lib/a.jar", "")
    desk.write("build/real", "\0").chmod(0o755)
    return desk


@pytest.mark.parametrize(
    ("word", "named"),
    [
        ("--net=nets/best.bin", "nets/best.bin"),
        ("--net={}/nets/best.bin", "nets/best.bin"),
        ("--net=net", "net"),
        ("-Dbot.net=nets/best.bin", "nets/best.bin"),
        ("net=nets/", "nets"),
        ("gone.jar:lib/a.jar", "lib/a.jar"),
        ("lib/*", "lib"),
    ],
)
def test_a_file_inside_a_word_is_named_in_a_warning_and_keeps_the_version(
    desk, caplog, word, named
):
    spec = f'engine(command=["./bot", "{word.format(desk.folder)}"])'
    before = desk.prepare(spec).version
    assert f"does not track {desk.folder / named}," in caplog.text
    for name in ("nets/best.bin", "net", "lib/a.jar"):
        desk.write(name, "retrained")
    assert desk.prepare(spec).version == before


@pytest.mark.parametrize(
    "line",
    [
        "exec ./build/real",
        'exec "$(dirname "$0")/build/real" "$@"',
        "cd build && ./real",
        "exec {}/build/real",
    ],
)
@pytest.mark.parametrize("command", ['["./run"]', '["sh", "run"]'])
def test_the_program_that_a_wrapper_starts_is_named_in_a_warning(desk, caplog, line, command):
    desk.write("run", f"#!/bin/sh\n{line.format(desk.folder)}\n").chmod(0o755)
    desk.prepare(f"engine(command={command})")
    assert f"does not track {desk.folder}/build/real," in caplog.text


def test_a_class_that_a_command_only_names_is_named_in_a_warning(desk, caplog):
    desk.write("my/Main.class", "\0")
    desk.prepare('engine(command=["sh", "my.Main"])')
    assert "my/Main.class," in caplog.text


@pytest.mark.parametrize(
    "options",
    [
        'command=["./bot", "net", "--log=nets/best.bin", "--game=nets", "--depth=3"]',
        'command=["./run", "--net=real"], folder=./build',
        f'command=["{sys.executable}", "first.py"]',
        f'command=["./bot", "--text={"a" * 5000}"]',
    ],
    ids=["words", "folder", "python", "long"],
)
def test_an_engine_whose_files_are_all_tracked_draws_no_warning(desk, caplog, options):
    desk.write("3", "")
    desk.write("build/run", "#!/bin/sh\nexec ./real 2>/dev/null\n").chmod(0o755)
    assert not desk.prepare(f"engine({options})").untracked
    assert not caplog.text


@pytest.mark.parametrize("inside", [True, False], ids=["from_its_folder", "from_elsewhere"])
@pytest.mark.parametrize(
    "isolation", ["process", pytest.param("sandbox", marks=pytest.mark.system)]
)
def test_an_engine_can_read_a_file_inside_a_word(desk, monkeypatch, isolation, inside):
    monkeypatch.chdir(desk.folder if inside else desk.folder.parent)
    program = desk.prepare('engine(command=["./bot", "--net=nets/best.bin"])')
    assert desk.play(program, "first.py", isolation=isolation).moves[0] == "b2"


def test_a_file_inside_a_word_travels_to_another_machine(desk, tmp_path):
    program = desk.prepare('engine(command=["./bot", "--net=nets/best.bin"])')
    archive = b"".join(upload.pack(program.snapshots))
    detached = upload.detach(program, program.snapshots)
    (desk.folder / "nets/best.bin").unlink()
    desk.snapshots.rename(tmp_path / "out of reach")
    upload.unpack(io.BytesIO(archive), tmp_path / "there")
    assert desk.play(upload.attach(detached, tmp_path / "there"), "first.py").moves[0] == "b2"
