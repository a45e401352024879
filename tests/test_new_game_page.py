"""docs/new-game.md, followed as a reader would follow it."""

import json
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

from tests.installing import install

PAGE = (Path(__file__).parents[1] / "docs" / "new-game.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_page_leads_to_a_sound_game_and_then_to_compiled_play(cli, tmp_path):
    rules, test, kernels, method = blocks("python")
    (new, *_), (pytest, check, tournament) = (block.splitlines() for block in blocks("sh"))
    cli(*shlex.split(new)[1:])
    project = tmp_path / "domineering"
    (project / "arena_game_domineering.py").write_text(rules)
    (project / "test_arena_game_domineering.py").write_text(test)
    subprocess.run([sys.executable, "-m", pytest], cwd=project, check=True)

    (project / "domineering_kernels.py").write_text(kernels)
    with_method = rules.replace("    def draw(", textwrap.indent(method, "    ") + "    def draw(")
    (project / "arena_game_domineering.py").write_text(with_method)
    pyproject = project / "pyproject.toml"
    listed = 'only-include = ["domineering_kernels.py", '
    pyproject.write_text(pyproject.read_text().replace("only-include = [", listed))
    env = install(project, tmp_path / "site")
    assert "kernels" in cli(*shlex.split(check)[1:], env=env).stdout
    cli(*shlex.split(tournament)[1:], "--workers", 1, "--seed", 1, env=env)
    best, _ = json.loads(cli("leaderboard", "--format", "json", env=env).stdout)
    assert (best["agent"], best["faults"]) == ("mcts(simulations=100)", 0)
