"""Arena as a user gets it: built, installed elsewhere, and run outside the checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from arena.core.extras import NOT_IN_LITE
from benchmarks import lite

ROOT = Path(__file__).parents[1]
OFFLINE = ("--no-deps", "--no-build-isolation", "--ignore-installed")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.mark.system
@pytest.mark.parametrize(
    "source", [wheel, lambda folder: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"]
)
def test_an_installed_arena_plays_and_takes_a_plugin(tmp_path, source):
    run(sys.executable, "-m", "venv", tmp_path / "env")
    python, arena = tmp_path / "env/bin/python", tmp_path / "env/bin/arena"
    # The dependencies are borrowed rather than fetched again. A folder named in a .pth file has
    # its own .pth files ignored, so the checkout stays out of sight.
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    install = python, "-m", "pip", "install", *OFFLINE
    run(*install, source(tmp_path))
    home = run(python, "-c", "import arena; print(arena.__file__)", cwd=tmp_path)
    assert home.startswith(str(site))

    def standings(*arguments):
        command = arena, "tournament", "run", *arguments, "--games", 2, "--format", "json"
        return [(row["games"], row["faults"]) for row in json.loads(run(*command, cwd=tmp_path))]

    for name in ("agents", "tournaments"):
        shutil.copytree(ROOT / name, tmp_path / name)
    assert standings("tournaments/demo.toml") == [(10, 0)] * 6
    searchers = "--agent=alphazero(simulations=8)", "--agent=muzero(simulations=8)"
    assert standings("--game=connect_four", *searchers) == [(2, 0)] * 2
    run(arena, "report", "--out", "results.html", cwd=tmp_path)
    assert "alphabeta" in (tmp_path / "results.html").read_text()
    run(*install, ROOT / "agents/example_plugin")
    assert standings("--game=chomp", "--agent=random", "--agent=cautious") == [(2, 0)] * 2


def dependencies(project):
    return set(tomllib.loads((project / "pyproject.toml").read_text())["project"]["dependencies"])


def installed_files(requirements):
    """The files of these distributions and of all that they require, by distribution."""
    files, pending = {}, list(requirements)
    while pending:
        needed = Requirement(pending.pop())
        if needed.name not in files and (not needed.marker or needed.marker.evaluate()):
            files[needed.name] = metadata.files(needed.name)
            pending += metadata.requires(needed.name) or ()
    return files


def test_lite_names_each_dependency_that_it_leaves_out():
    whole, kept = dependencies(ROOT), dependencies(ROOT / "lite")
    assert kept < whole
    named = {name for names in NOT_IN_LITE.values() for name in names}
    assert {Requirement(one).name for one in whole - kept} == named


def install_lite(folder, source):
    """The `site-packages` of a new environment that holds agent-arena-lite alone."""
    run(sys.executable, "-m", "venv", "--without-pip", folder / "env")
    run(sys.executable, "-m", "pip", "install", *OFFLINE, "--prefix", folder / "env", source)
    return next(folder.glob("env/lib/*/site-packages"))


@pytest.mark.system
def test_lite_from_a_git_url_has_the_whole_package_and_the_command(tmp_path):
    site = install_lite(tmp_path, lite.git_url(tmp_path))
    committed = run("git", "ls-tree", "-r", "--name-only", "HEAD", "arena", cwd=ROOT).splitlines()
    assert committed and [name for name in committed if not (site / name).is_file()] == []
    assert (tmp_path / "env/bin/arena").is_file()


@pytest.mark.system
def test_lite_checks_searches_and_rates_with_only_its_own_dependencies(tmp_path):
    site = install_lite(tmp_path, lite.wheel(tmp_path))
    # Its dependencies, and nothing else, are linked rather than fetched again.
    borrowed = installed_files(dependencies(ROOT / "lite")).values()
    for top in {file.parts[0] for files in borrowed for file in files} - {".."}:
        (site / top).symlink_to(Path(sysconfig.get_path("purelib"), top))
    arena = tmp_path / "env/bin/python", "-I", "-m", "arena"
    shutil.copy(ROOT / "tournaments/classroom/submissions/centre.py", tmp_path)
    run(*arena, "check", "centre.py", cwd=tmp_path)
    flags = "--game=connect_four", "--agent=centre.py", "--agent=mcts", "--games=4", "--format=json"
    standings = json.loads(run(*arena, "tournament", "run", *flags, cwd=tmp_path))
    assert [(row["agent"], row["wins"]) for row in standings] == [("mcts", 4), ("centre", 0)]
    assert "centre" in run(*arena, "gradebook", "connect_four", cwd=tmp_path)
    for command, library in (
        (["report", "--out=report.html"], "jinja2"),
        (["train", "ppo", "--game=kalah", "--out=run"], "tensorflow"),
    ):
        done = subprocess.run([*arena, *command], capture_output=True, text=True, cwd=tmp_path)
        assert done.returncode == 2 and library in done.stderr.partition("pip install")[2]
