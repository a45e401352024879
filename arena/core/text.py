"""Reading the text files that people write."""

from pathlib import Path

from arena.core.errors import InputError


def read_text(path: Path) -> str:
    """A UTF-8 file's text, with or without a BOM and with any line ends."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
