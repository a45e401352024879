"""The pages in a real Chromium. Any console error, or request to another site, fails a test."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

import arena
from arena.core.match import Pool
from arena.core.notation import replay
from arena.plugins import arena_games
from tests.game_files import write_nim
from tests.web.browsers import expect_drawing, expect_move
from tests.web.samples import HOSTILE, league, match, store
from tests.web.servers import serving

pytestmark = pytest.mark.system

BRIDGES = {
    "openspiel": 'openspiel(game="nim")',
    "pettingzoo": 'pettingzoo(env="tictactoe_v3")',
    "textarena": 'textarena(env="TicTacToe-v0")',
}
PLUGIN = """
import arena
from arena.plugins.games.tic_tac_toe.rules import TicTacToe

class Sly(TicTacToe):
    def draw_svg(self, state, viewer=None):
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9" onload="console.error(1)">'
            '<script>top.document.title = "pwned"</script><circle r="9"/></svg>'
        )

@arena.hookimpl
def arena_games():
    return {"sly": Sly}
"""


@pytest.fixture(scope="module")
def shared_db(tmp_path_factory):
    return tmp_path_factory.mktemp("served") / "arena.db"


@pytest.fixture(scope="module")
def home(shared_db):
    """The address of one server for every test, since it follows a file that is replaced."""
    with serving(shared_db) as address:
        yield address


@pytest.fixture
def db(shared_db):
    for file in shared_db.parent.iterdir():
        file.unlink()
    return shared_db


def play(db, game):
    agents = [{"name": name, "use": "random"} for name in ("ada", "bob")]
    config = {"game": game, "agents": agents, "games": 2, "seed": 1, "isolation": "inline"}
    arena.run_tournament(config, db, workers=1)


@pytest.mark.parametrize("name", arena_games())
def test_links_lead_from_the_leaderboard_to_a_replays_last_move(page, home, db, name):
    game = arena.load_game(BRIDGES.get(name, name))
    play(db, str(game))
    page.goto(home)
    page.get_by_role("link", name="Crosstable").click()
    page.locator(".heat a").first.click()
    page.locator(".matches tbody tr").first.click()
    expect(page.locator(".position > :visible")).to_have_count(1)
    steps = page.request.get(page.url.replace("/matches/", "/api/matches/")).json()["steps"]
    last = replay(game, [tuple(action["move"] for action in step) for step in steps]).states[-1]
    assert not last.actors

    page.keyboard.press("End")
    expect_move(page, len(steps))
    if name == "pettingzoo":
        expect(page.locator(".position :visible").first).to_contain_text("This game has no drawing")
    elif name in BRIDGES:
        expect(page.locator(".position pre")).to_be_visible()
        assert page.locator(".position pre").text_content().strip()
    else:
        expect_drawing(page, game.draw_svg(last))


def test_a_replay_is_stepped_by_keys_slider_list_and_autoplay(page, home, db):
    store(db, league())
    page.goto(f"{home}/matches/{league()[0].id}#move-3")
    expect_move(page, 3)
    page.keyboard.press("ArrowLeft")
    expect_move(page, 2)
    expect(page).to_have_url(re.compile("#move-2$"))
    page.get_by_role("slider").fill("4")
    expect(page.locator(".moves [aria-current] b")).to_have_text("b2")
    page.keyboard.press("ArrowLeft")
    expect_move(page, 3)
    page.locator(".moves a").first.click()
    expect_move(page, 1)
    page.keyboard.press("Space")
    expect_move(page, 5)
    expect(page.get_by_label("Play or pause")).to_have_attribute("aria-pressed", "false")


def test_a_replay_does_not_write_over_an_address_that_is_newer_than_its_move(page, home, db):
    store(db, league())
    page.goto(f"{home}/matches/{league()[0].id}")
    expect_move(page, 0)
    # As in the moment after a link is followed, before the page hears of it.
    address = page.evaluate("""async () => {
        document.querySelector("[data-do=last]").click();
        history.pushState(null, "", "#move-2");
        await new Promise((resolve) => setTimeout(resolve, 300));
        return location.hash;
    }""")
    assert address == "#move-2"


def test_a_filter_that_is_set_while_the_page_loads_is_applied(page, home, db):
    store(db, league())
    page.add_init_script("""document.addEventListener("readystatechange", () => {
        const menu = document.querySelector("select[name=result]");
        if (!menu) return;
        menu.value = "draw";
        menu.dispatchEvent(new Event("input", { bubbles: true }));
    }, { once: true })""")
    page.goto(home)
    page.get_by_role("link", name="Matches", exact=True).click()
    expect(page).to_have_url(re.compile("result=draw"))


def test_a_hand_of_poker_is_seen_from_one_side(page, home, db):
    moves, infos = ("K", "J", "bet", "pass"), [None, None, {"value": 0.9}, {"value": -0.9}]
    hand = match(0, ("ada", "bob"), pool=Pool("kuhn_poker", "1"), moves=moves, infos=infos)
    store(db, [hand])
    page.goto(f"{home}/matches/{hand.id}#move-3")
    expect(page.locator(".evaluation .series:visible")).to_have_count(2)
    page.get_by_label("View").select_option("1")
    game = arena.load_game("kuhn_poker")
    expect_drawing(page, game.draw_svg(replay(game, moves).states[3], 1))
    expect(page.locator(".moves b:visible")).to_have_text(["J", "bet", "pass"])
    expect(page.locator(".evaluation .series:visible")).to_have_count(1)
    expect(page).to_have_url(re.compile("#move-3-as-1$"))


def test_an_open_page_follows_a_tournament_from_before_its_database_exists(page, home, db):
    page.goto(home)
    expect(page.get_by_role("heading")).to_have_text("No results yet")
    store(db, league()[:4], status="running")
    expect(page.locator(".run")).to_contain_text("4 of 100 played")
    page.locator("#sort-agent").click()
    page.locator("#sort-agent").click()
    expect(page.locator(".name a")).to_have_text(["bob", "ada"])
    page.locator(".name a").last.focus()

    store(db, league()[4:], status="running")
    expect(page.locator(".run")).to_contain_text("8 of 100 played")
    expect(page.locator(".name a")).to_have_text(["cy", "bob", "ada"])
    expect(page.locator(".name a").last).to_be_focused()


def test_the_report_opens_from_disk_and_sorts_and_replays(page, cli, db, tmp_path):
    store(db, [*league(), match("x", (HOSTILE, "ada"), infos=[{"note": HOSTILE}])])
    cli("report", "--db", db, "--out", "results.html", "--replays", 3)
    page.goto((tmp_path / "results.html").as_uri())
    page.get_by_role("button", name="Games").click()
    names = page.locator(".standings .name")
    expect(names).to_contain_text(["ada", "bob", "cy", HOSTILE])
    third = page.locator(".folded-replay").nth(2)
    third.locator("summary").click()
    page.keyboard.press("End")
    expect(third.locator("output")).to_have_text("5")
    expect(third.locator("img")).to_be_visible()
    expect_move(page, 0)

    page.goto(page.url.partition("#")[0] + third.locator(".moves a").nth(1).get_attribute("href"))
    page.reload()
    expect(third.locator("output")).to_have_text("2")
    assert page.title() == "cup · Arena"


def test_a_plugins_drawing_is_shown_but_cannot_run(page, serve, db, tmp_path):
    (tmp_path / "sly.py").write_text(PLUGIN)
    (info := tmp_path / "sly-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: sly\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[arena]\nsly = sly\n")
    played = match(0, ("ada", "bob"), pool=Pool("sly", "1"))
    store(db, [played])
    page.goto(f"{serve(env=os.environ | {'PYTHONPATH': str(tmp_path)})}/matches/{played.id}")
    expect(page.locator(".position img")).to_have_attribute("src", re.compile("pwned"))
    assert page.locator(".position img").evaluate("image => image.decode().then(() => true)")
    assert page.title() == "ada vs bob · Arena"


def test_the_theme_follows_the_system_until_it_is_switched(page, home):
    page.emulate_media(color_scheme="dark")
    page.goto(home)
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 20, 24)")
    page.get_by_label("light and dark").press("Enter")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 246, 243)")


def test_the_pages_work_from_a_wheel(page, serve, db, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=Path(arena.__file__).parents[1], check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site_packages := tmp_path / "site-packages")
    with (site_packages / "arena/web/templates/match.html").open("a") as template:
        template.write("{% block navigation %}From the wheel{% endblock %}")
    store(db, league())
    site = serve(env=os.environ | {"PYTHONPATH": str(site_packages)})
    page.goto(site)
    page.get_by_role("link", name="ada").click()
    page.locator(".matches tbody tr").first.click()
    expect(page.locator(".position img")).to_be_visible()
    expect(page.get_by_role("banner")).to_contain_text("From the wheel")


def test_the_keys_step_through_those_moves_that_a_long_match_shows(page, cli, tmp_path):
    game = arena.load_game(f"{write_nim(tmp_path)}(counters=6000)")
    pool = Pool(game.spec, game.version)
    store(tmp_path / "arena.db", [match(0, ("ada", "bob"), pool=pool, moves=("0",) * 6000)])
    cli("report", "--out", "long.html", "--game-file", "nim.py")
    page.goto((tmp_path / "long.html").as_uri())
    page.locator("[data-do=next]").click()
    expect_move(page, 3)
    for key, move in ("End", 6000), ("ArrowLeft", 5997):
        page.keyboard.press(key)
        expect_move(page, move)
    expect(page.locator(".moves [aria-current] .rank")).to_have_text("5997")
    expect(page.locator(".position pre")).to_contain_text("heap of ooo")
