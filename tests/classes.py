"""Small made-up classes: their downloads, their rosters, and who is entered from them."""

import io
import zipfile

from arena.tournament.config import Config, load_config
from arena.tournament.entrants import gather

FIRST = "def act(turn):\n    return turn.legal_actions[0]\n"
LAST = "def act(turn):\n    return turn.legal_actions[-1]\n"
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Bot (77),Current Score\n"
    ",,,,,Manual Posting,\n"
    "    Points Possible,,,,,100.00,(read only)\n"
    '"One, Ann",11,001,ann,A,,\n'
    '"Two, Bé",12,002,be,A,,\n'
    '"Student, Test",99,,f00,A,,\n'
)
ANN, BE = "One, Ann", "Two, Bé"


def zipped(files):
    """The bytes of a zip of these texts or bytes, by name or by `ZipInfo`."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def enrol(folder, files, roster=CANVAS, unpacked=False, **keys):
    """Each candidate of a class with this download, by name. No agent is started."""
    if unpacked:
        write(folder / "download", files)
    else:
        write(folder, {"download.zip": zipped(files)})
    keys |= {"game": "connect_four", "submissions": "download" if unpacked else "download.zip"}
    if roster:
        write(folder, {"export.csv": roster})
        keys["roster"] = "export.csv"
    config = Config(load_config(keys).keys, folder / "class.toml")
    return {one.name: one for one in gather(config, folder / "snapshots", {})}


def outcomes(candidates):
    """The source of each one's agent, or the reason that it is set aside."""
    return {
        name: one.set_aside or one.program.entry.read_text() for name, one in candidates.items()
    }
