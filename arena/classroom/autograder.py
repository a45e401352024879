"""Grading one submission by itself, as Gradescope's autograder does."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from arena.classroom.gradebook import read_gradebook
from arena.classroom.marks import Award, total
from arena.core.specs import parse_spec
from arena.hosting.check import Finding
from arena.store.db.database import Database
from arena.store.log.tournaments import Mark
from arena.tournament.config import AgentKeys, Config
from arena.tournament.plan import make_plan
from arena.tournament.runner import Run
from arena.tournament.submission_rules import is_baseline


def play_for_marks(config: Config, submission: AgentKeys, seed: int) -> tuple[Award, ...]:
    """Play one submission against a tournament's baselines, and store nothing.

    `seed` is used if the file has none. Marks for a rank need the whole class, and are left out.
    """
    keys, parsed = config.keys, parse_spec(submission.use)
    if not (marks := [mark for mark in keys.marks if mark.rank is None]):
        return ()
    if (path := Path(parsed.target)).exists():  # The file's own paths start at its folder.
        parsed = replace(parsed, target=str(path.absolute()))
    baselines = [
        agent.model_copy(update={"baseline": True})
        for agent in keys.agents
        if is_baseline(agent, marks)
    ]
    if (python := submission.python) and "/" in python:
        python = str(Path(python).absolute())
    own = {"use": str(parsed), "name": "submission", "python": python}
    alone = {
        "agents": [*baselines, submission.model_copy(update=own)],
        "schedule": "gauntlet",
        "marks": marks,
        "roster": None,
        "submissions": None,
        "seed": seed if keys.seed is None else keys.seed,
    }
    with TemporaryDirectory() as folder:
        db = Path(folder, "arena.db")
        with (
            make_plan(replace(config, keys=keys.model_copy(update=alone)), db) as plan,
            Database(db, create=True) as database,
        ):
            Run(plan, database).play()
            book = database.read(lambda connection: read_gradebook(connection, plan.name))
    return book.lines[0].awards


def no_marks(config: Config) -> tuple[Award, ...]:
    """What `play_for_marks` would give a submission that does not load."""
    marks = (Mark(**dict(mark)) for mark in config.keys.marks if mark.rank is None)
    return tuple(Award(mark, earned=False) for mark in marks)


def gradescope_results(findings: Sequence[Finding], awards: Sequence[Award]) -> dict[str, Any]:
    """The content of `results.json`. Each check is worth a point, unless there are marks."""
    worth = 0 if awards else 1
    tests = [
        _test(one.check, one.passed, worth, f"{one.summary or 'not tried'}\n\n{one.detail}")
        for one in findings
    ]
    tests += [_test(one.title, one.earned, one.mark.points, one.evidence) for one in awards]
    return {
        "score": (total(awards) or 0) if awards else sum(test["score"] for test in tests),
        # What a submission printed is shown as text, and never as HTML.
        "test_name_format": "text",
        "test_output_format": "text",
        "tests": tests,
    }


def _test(name: str, passed: bool | None, points: float, output: str) -> dict[str, Any]:
    return {
        "name": name,
        "status": "passed" if passed else "failed",
        "score": points if passed else 0,
        "max_score": points,
        "output": output.strip(),
    }
