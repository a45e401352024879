import gc
import os
import signal
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

from tests.fork_server import ForkServer

settings.register_profile("arena", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("arena")

# A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Every core already has tests to run, so a pool of BLAS threads in each process would only spin.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ.pop("ARENA_DB", None)


def pytest_collection_finish():
    gc.freeze()  # Or every full collection would walk TensorFlow.


@pytest.fixture(scope="session")
def corpus():
    """The folder of reference data. A test that asks for it carries the `corpus` marker."""
    if "ARENA_CORPUS" not in os.environ:
        pytest.fail("set ARENA_CORPUS to the folder of reference data")
    return Path(os.environ["ARENA_CORPUS"])


@pytest.fixture
def postgres():
    """The URL of a new PostgreSQL database. A test that asks for it carries `service`."""
    from tests.postgres import new_database

    if "ARENA_POSTGRES" not in os.environ:
        pytest.fail(
            "set ARENA_POSTGRES to the URL of a PostgreSQL server that may create databases, or "
            "have one started: .venv/bin/python -m tests.postgres make check"
        )
    with new_database(os.environ["ARENA_POSTGRES"]) as url:
        yield url


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.service)])
def any_db(request, tmp_path):
    """Where a new database can go. The test runs once on SQLite and once on PostgreSQL."""
    if request.param == "sqlite":
        return tmp_path / "arena.db"
    return request.getfixturevalue("postgres")


@pytest.fixture(scope="session")
def fork_server():
    with closing(ForkServer()) as server:
        yield server


@pytest.fixture
def cli(tmp_path, fork_server):
    """Runs the real `arena` command in a temporary folder, and checks its exit status."""

    def run(*arguments, status=0, cwd=tmp_path, **options):
        done = fork_server.run(list(map(str, arguments)), cwd, **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert status != 2 or "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(autouse=True, scope="session")
def _private_builds(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARENA_BUILDS", str(tmp_path_factory.mktemp("builds")))
        yield
