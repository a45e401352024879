"""A real Chromium, and what tests expect of a replay in it."""

import shutil
from contextlib import contextmanager
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]

expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    program = shutil.which("chromium") or pytest.fail("install Chromium, and put it on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@contextmanager
def watched_page(browser):
    """A page on which any console error, or request to another site, fails the test."""
    problems, requests = [], []
    page = browser.new_page()
    page.on("console", lambda said: said.type == "error" and problems.append(said.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    page.close()
    assert problems == []
    assert all(url.startswith(("http://127.0.0.1:", "data:", "file:")) for url in requests)


def expect_move(page, number):
    expect(page.locator("output").first).to_have_text(str(number))


def expect_drawing(page, svg):
    image = page.locator(".position img").first
    expect(image).to_be_visible()
    escaped = quote(svg, safe="!'()*~")
    expect(image).to_have_attribute("src", f"data:image/svg+xml,{escaped}")
    assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
