import os
import stat
import subprocess
import sys

import pytest

from arena.core.files import replacing


def test_the_target_changes_only_once_the_block_has_succeeded(tmp_path):
    target = tmp_path / "report.html"
    target.write_text("old")
    target.chmod(0o640)
    with replacing(target) as draft:
        draft.write_text("new")
        assert target.read_text() == "old"
    assert target.read_text() == "new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    assert list(tmp_path.iterdir()) == [target]


@pytest.mark.parametrize("make", [lambda draft: draft.write_text("half"), os.mkdir, str])
def test_an_interrupted_block_leaves_the_old_file_and_no_draft(tmp_path, make):
    target = tmp_path / "report.html"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(target) as draft:
        make(draft)
        raise KeyboardInterrupt
    assert target.read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


def test_a_new_folder_appears_whole_and_never_replaces_a_full_one(tmp_path):
    def write(content):
        with replacing(tmp_path / "1") as draft:
            draft.mkdir()
            (draft / "weights").write_text(content)

    write("first")
    with pytest.raises(OSError, match="not empty"):
        write("second")
    assert (tmp_path / "1/weights").read_text() == "first"
    assert list(tmp_path.iterdir()) == [tmp_path / "1"]


def test_a_link_stays_a_link_to_the_new_content(tmp_path):
    (link := tmp_path / "latest").symlink_to("real")
    with replacing(link) as draft:
        draft.write_text("new")
    assert link.is_symlink()
    assert (tmp_path / "real").read_text() == "new"


def test_the_longest_name_that_the_system_allows_can_be_written(tmp_path):
    with replacing(target := tmp_path / ("n" * 255)) as draft:
        draft.write_text("new")
    assert target.read_text() == "new"


@pytest.mark.parametrize("name", ["n" * 5000, "a\0b"])
def test_an_impossible_path_is_an_os_error_with_a_reason(tmp_path, name):
    with pytest.raises(OSError, match=r"too long|NUL"), replacing(tmp_path / name) as draft:
        draft.write_text("new")
    assert not list(tmp_path.iterdir())


def test_standard_output_is_written_to_whether_it_is_a_pipe_or_a_file(tmp_path):
    program = (
        "from pathlib import Path; from arena.core.files import replacing\n"
        "with replacing(Path('/dev/stdout')) as draft: draft.write_text('new')"
    )
    assert subprocess.check_output([sys.executable, "-c", program]) == b"new"
    with (tmp_path / "out").open("w+") as out:
        subprocess.check_call([sys.executable, "-c", program], stdout=out)
        assert out.read() == "new"
