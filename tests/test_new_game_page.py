"""docs/new-game.md, followed as a reader would follow it."""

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


def test_the_page_leads_to_a_game_that_plays_with_and_without_kernels(cli, tmp_path):
    rules, test, kernels, method = blocks("python")
    start, play = (block.splitlines() for block in blocks("sh"))
    cli(*shlex.split(start[0])[1:])
    project = tmp_path / "domineering"

    def follow(site):
        env = install(project, tmp_path / site)
        subprocess.run([sys.executable, "-m", play[0], "-q"], cwd=project, check=True)
        return [cli(*shlex.split(line)[1:], env=env, cwd=tmp_path / site) for line in play[1:]]

    (project / "arena_game_domineering.py").write_text(rules)
    (project / "test_arena_game_domineering.py").write_text(test)
    check, tournament = follow("plain")
    assert "kernels" not in check.stdout
    assert "mcts" in tournament.stdout

    (project / "domineering_kernels.py").write_text(kernels)
    with_method = rules.replace("    def draw(", textwrap.indent(method, "    ") + "    def draw(")
    (project / "arena_game_domineering.py").write_text(with_method)
    pyproject = project / "pyproject.toml"
    listed = 'only-include = ["domineering_kernels.py", '
    pyproject.write_text(pyproject.read_text().replace("only-include = [", listed))
    check, tournament = follow("compiled")
    assert "kernels" in check.stdout
    assert "mcts" in tournament.stdout
