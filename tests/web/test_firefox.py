"""The replay's keys in Firefox, whose menus and buttons act on keys in ways of their own."""

import shutil
import socket
import subprocess

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from arena.core.match import Pool
from tests.web.samples import match, store

pytestmark = pytest.mark.system


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.fail("install Firefox, and put it on PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text(f'user_pref("marionette.port", {port});\n')
    command = [program, "--headless", "--marionette", "--offline", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **quiet) as process:
        try:
            driver = Marionette("127.0.0.1", port)
            driver.start_session(timeout=120)
            yield driver
            driver.delete_session()
        finally:
            process.terminate()


def test_the_keys_step_whatever_control_has_the_focus(firefox, serve, db):
    moves = "K", "J", "pass", "bet", "bet"
    store(db, [hand := match(0, ("ada", "bob"), pool=Pool("kuhn_poker", "1"), moves=moves)])
    firefox.navigate(f"{serve()}/matches/{hand.id}#move-2")

    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def expect_address(fragment):
        Wait(firefox, timeout=30).until(lambda _: firefox.get_url().endswith(fragment))

    def press(selector, key):
        firefox.execute_script("arguments[0].focus()", [find(selector)])
        firefox.actions.sequence("key", "keyboard").key_down(key).key_up(key).perform()

    find("option[value='0']").click()
    for selector, key, move in [
        ("select", Keys.ARROW_RIGHT, 3),
        ("select", Keys.HOME, 0),
        ("select", Keys.END, 5),
        ("select", Keys.ARROW_LEFT, 4),
        ("input", Keys.ARROW_LEFT, 3),
        ("[data-do=first]", " ", 5),
    ]:
        press(selector, key)
        expect_address(f"#move-{move}-as-0")
        assert find("select").get_property("value") == "0"
