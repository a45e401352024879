import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from arena.core.errors import InputError
from arena.core.text import read_text, storable

ROOT = Path(__file__).parents[2]


def test_only_what_a_database_may_refuse_is_replaced():
    assert storable("Hübner\0 \udcfc\ud800 李\n😀") == "Hübner\ufffd \ufffd\ufffd 李\n😀"


ENCODINGS = ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"]


def saved(folder, text, encoding):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    (folder / "saved").write_bytes((mark + text).encode(encoding))
    return folder / "saved"


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    "text", ["", "é", "ÉÀ", "ñ ñ ñ", "Hübner", "O\u2019Brien €5 ½", "# coding: cp1252\nJosé"]
)
def test_a_short_text_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    assert read_text(saved(tmp_path, text, encoding)) == text


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("before", [65_535, 65_536, 300_000])
def test_an_accent_far_into_a_file_is_read(tmp_path, encoding, before):
    text = "a" * before + "ü" * 3000
    assert read_text(saved(tmp_path, text + "\r\n", encoding)) == text + "\n"


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff")), st.integers(1, 400))
@example("Ã©", 1)
@example("Müller\u2013Lüdenscheidt €5 ½", 1)
def test_valid_utf_8_is_never_misread(tmp_path_factory, text, copies):
    assert read_text(saved(tmp_path_factory.getbasetemp(), text * copies, "utf-8")) == text * copies


def test_utf_8_with_a_stray_byte_is_refused_rather_than_garbled(tmp_path):
    (tmp_path / "mixed").write_bytes("Hübner\n".encode() + b"Jos\xe9\n")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read_text(tmp_path / "mixed")


def test_a_pipe_is_read():
    source, sink = os.pipe()
    os.write(sink, "José".encode("cp1252"))
    os.close(sink)
    assert read_text(Path(f"/dev/fd/{source}")) == "José"
    os.close(source)


@pytest.mark.parametrize(("name", "problem"), [("n" * 5000, "too long"), ("a\0", "NUL")])
def test_an_impossible_path_is_bad_input(name, problem):
    with pytest.raises(InputError, match=problem):
        read_text(Path(name))


def test_the_module_imports_with_the_standard_library_alone():
    program = "import arena.core.text"
    subprocess.run([sys.executable, "-S", "-c", program], cwd=ROOT, check=True)
