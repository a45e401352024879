"""Installing a plugin for one test, without touching the Python that runs the tests."""

import os
import subprocess
import sys


def install(project, target):
    """Build and install the project into `target`, and return an environment that sees it."""
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    command = [sys.executable, "-m", "pip", "install", *offline, "--target", target, project]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return os.environ | {"PYTHONPATH": str(target)}
