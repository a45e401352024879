from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from arena.store.db.read_only import ReadOnlyDatabase
from arena.web.app import create_app
from tests.web.servers import serving


@pytest.fixture
def db(tmp_path):
    return tmp_path / "arena.db"


@pytest.fixture
def site(db):
    """The application on a database that the test has yet to fill."""
    with ReadOnlyDatabase(db) as database, TestClient(create_app(database)) as client:
        yield client


@pytest.fixture
def serve(db):
    """Starts a server of the test's own, and returns its address."""
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(serving(db, *flags, **options))


@pytest.fixture(scope="module")
def browser():
    from tests.web.browsers import chromium

    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    from tests.web.browsers import watched_page

    with watched_page(browser) as opened:
        yield opened
