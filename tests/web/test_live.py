"""Pages that stay open in Chromium while the database changes, or goes away."""

import pytest
from playwright.sync_api import expect

from tests.postgres import new_database, private_server
from tests.web.samples import league, match, store
from tests.web.servers import serving

pytestmark = pytest.mark.system


def test_open_pages_follow_a_run_and_stay_with_it_when_another_starts(browser, any_db):
    board = store(any_db, league()[:2], status="running").id
    with serving(any_db) as home, browser.new_context() as window:
        front, matches, agent = pages = [window.new_page() for _ in range(3)]
        front.goto(home)
        matches.goto(f"{home}/boards/{board}/matches")
        matches.get_by_label("Agent").select_option(label="bob")
        agent.set_viewport_size({"width": 390, "height": 664})
        agent.goto(f"{home}/boards/{board}/agents/1")

        store(any_db, league()[2:], status="running")
        store(any_db, [match("other", ("dee", "eve"))], "plate", "running")
        for page in pages:
            expect(page.locator(".run")).to_contain_text("8 of 100 played")
        expect(matches.locator(".matches tbody tr")).to_have_count(6)
        expect(agent.locator(".opponents .name")).to_have_count(2)
        expect(front.locator(".cards")).to_contain_text("plate")
        expect(front.locator("h1")).to_have_text("cup")


def expect_recovery(browser, db, lose, restore):
    """One page is open before the database is lost, and one is opened while it is."""
    board = store(db, league()[:2], status="running").id
    with serving(db) as home, browser.new_context() as window:
        front, late = window.new_page(), window.new_page()
        front.goto(home)
        lose()
        assert not late.goto(f"{home}/boards/{board}").ok
        expect(front.get_by_text("Offline")).to_be_visible()
        expect(front.locator(".name")).to_have_text(["ada", "bob"])
        restore()
        expect(front.get_by_text("Offline")).to_be_hidden()
        expect(late.locator("h1")).to_have_text("cup")
        store(db, league()[2:], status="running")
        for page in front, late:
            expect(page.locator(".run")).to_contain_text("8 of 100 played")


def test_pages_recover_when_the_file_comes_back(browser, db):
    away = db.with_name("away")
    expect_recovery(browser, db, lambda: db.rename(away), lambda: away.rename(db))


@pytest.mark.service
def test_pages_recover_when_postgresql_comes_back(browser):
    with private_server() as server, new_database(server.url) as url:
        expect_recovery(browser, url, server.stop, server.start)
