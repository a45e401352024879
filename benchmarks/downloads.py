"""How the time to get a class ready to play grows with its size."""

import zipfile
from io import BytesIO
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import perf_counter

from arena.tournament.config import load_config
from arena.tournament.plan import make_plan
from benchmarks import Figure
from benchmarks.similar import write_agent

TOURNAMENT = """
game = "connect_four"
submissions = "download.zip"
roster = "export.csv"
schedule = "gauntlet"
forbid_imports = ["arena.search"]
agents = [{ use = "random", baseline = true }]
"""


def measure(students=1_000):
    """From the tournament file to a plan, in which each submission has been started once.

    What a class of two takes is start-up, and is left out.
    """
    seconds_to_plan(2)  # Imports are paid for here, or they would flatter the ratio.
    fixed = seconds_to_plan(2)
    small, large = (seconds_to_plan(count) - fixed for count in (students // 10, students))
    yield Figure(
        f"Time for a download of {students:,} students to be ready, against {students // 10:,}",
        "12 times or less",
        f"{large / small:.1f} times ({large:.1f} s against {small:.1f} s)",
        large <= 12 * small,
    )


def seconds_to_plan(students):
    with TemporaryDirectory() as temporary:
        write_class(folder := Path(temporary), students)
        began = perf_counter()
        with make_plan(load_config(folder / "class.toml"), folder / "arena.db") as plan:
            seconds = perf_counter() - began
    assert len(plan.playing) == students + 1, "a student was set aside"
    return seconds


def write_class(folder, students):
    """Canvas's download and export. Every agent differs, and every third comes in a zip."""
    rng, rows = Random(students), ["Student,ID,SIS User ID,Bot (1)", "Points Possible,,,100"]
    with zipfile.ZipFile(folder / "download.zip", "w", zipfile.ZIP_DEFLATED) as download:
        for number in range(1, students + 1):
            rows.append(f"student-{number},{number},{number:05},")
            name, content = "agent-1.py", write_agent(rng)
            if number % 3 == 0:
                with zipfile.ZipFile(inner := BytesIO(), "w") as archive:
                    archive.writestr("project/bot.py", content)
                name, content = "project.zip", inner.getvalue()
            download.writestr(f"student{number}_{number}_{9000 + number}_{name}", content)
    (folder / "export.csv").write_text("\n".join(rows))
    (folder / "class.toml").write_text(TOURNAMENT)
