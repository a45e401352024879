"""What visitors come for, in Chromium: on a desk and on a phone, and from both databases."""

import re
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect

import arena
from arena.core.notation import replay
from arena.store.db.copy import copy_database
from tests.postgres import new_database, private_server
from tests.web.browsers import expect_drawing, expect_move
from tests.web.servers import serving
from tests.web.showcase import CROWD, ENDGAME, fill, match_id

pytestmark = pytest.mark.system

DESK, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 664}
NARROW = {"width": 320, "height": 568}
OVERFLOWING = """[...document.querySelectorAll("html, .scroll, .bracket")]
    .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def showcase(tmp_path_factory):
    db = tmp_path_factory.mktemp("showcase") / "arena.db"
    return db, fill(db, db.parent)


@pytest.fixture(
    scope="module",
    params=[
        pytest.param((DESK, False), id="desk"),
        pytest.param((PHONE, False), id="phone"),
        pytest.param((PHONE, True), id="postgres", marks=pytest.mark.service),
    ],
)
def setting(request, showcase):
    """A screen, a server's address, and the path of each tournament's page."""
    (db, flags), (screen, on_postgres) = showcase, request.param
    with ExitStack() as stack:
        if on_postgres:
            db = stack.enter_context(new_database(stack.enter_context(private_server()).url))
            copy_database(showcase[0], db)
        home = stack.enter_context(serving(db, *flags))
        boards = httpx.get(f"{home}/api/boards", trust_env=False, timeout=60).json()["items"]
        yield screen, home, {board["tournament"]: f"/boards/{board['id']}" for board in boards}


@pytest.fixture
def visit(page, setting):
    """Opens a tournament by its name, a match by its label, or a path."""
    screen, home, boards = setting
    page.set_viewport_size(screen)

    def go(name, rest=""):
        path = boards.get(name) or (name if name[0] == "/" else f"/matches/{match_id(name)}")
        page.goto(home + path + rest)

    return go


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def test_a_student_learns_why_a_submission_was_set_aside(page, visit):
    visit("classroom")
    expect(page.locator(".set-aside li", has_text="student-05")).to_contain_text("opening_book")
    board = page.request.get(page.url.replace("/boards", "/api/boards")).json()
    assert [one["agent"][-2:] for one in board["set_aside"]] == ["02", "05", "06"]
    expect(page.locator(".name", has_text="student-02")).to_have_text("student-02 earlier version")
    follow(page, "student-02")
    expect(page.locator(".notice")).to_have_text(re.compile("earlier version.*no_such_module"))


def test_a_knockout_shows_its_bracket_and_a_comparison_its_verdict(page, visit):
    visit("final")
    final = page.request.get(page.url.replace("/boards", "/api/boards") + "/bracket").json()
    winner = final["rounds"][-1][0]["winner"]
    expect(page.locator(".conclusion")).to_contain_text(f"{winner} won the final")
    expect(page.locator(".bracket h3")).to_have_text(["Quarter-finals", "Semi-finals", "Final"])
    page.locator(".tie").last.click()
    expect(page.locator(".matches tbody tr")).to_have_count(final["rounds"][-1][0]["games"])
    visit("careful vs random")
    expect(page.locator(".conclusion")).to_contain_text("Accepted: careful")
    page.locator(".llr .area").click(position={"x": 1, "y": 50})
    expect(page.locator(".readout")).to_have_text("After 0 games: 0.00")


def test_one_agent_or_rival_is_found_among_114(page, visit):
    visit("crowd")
    follow(page, "Agent")
    expect(page.locator(".name").nth(2)).to_have_text(CROWD[1])
    page.get_by_label("Find an agent").fill("CHAMP")
    expect(page.locator(".name")).to_have_text(["champion"])
    follow(page, "champion")
    page.get_by_label("Find an opponent").fill("=113")
    expect(page.locator(".opponents .name")).to_have_text([CROWD[-1]])


def test_matches_are_filtered_and_a_replay_leads_back_to_its_tournament(page, visit):
    rows = page.locator(".matches tbody tr")
    visit("training", "/matches")
    page.get_by_label("Agent").select_option(label="runs/ppo@10")
    page.get_by_label("Result").select_option("loss")
    expect(rows).to_have_count(5)
    visit("classroom")
    follow(page, "student-01")
    page.locator(".opponents .total a").last.click()
    expect(rows.locator(".seating > :nth-child(2)")).to_contain_text(["student-01"] * 4)
    expect(rows).to_have_count(4)
    visit("classroom", "/matches?faults=1")
    expect(rows.first).to_contain_text("student-04 forfeited: chose 1, but")
    rows.first.click()
    expect(page.locator(".heading")).to_contain_text("student-04 forfeited (made an illegal move)")
    page.locator(".back").click()
    expect(page.locator("h1")).to_have_text("classroom")


def test_the_keys_step_to_a_showdown_in_the_view_that_was_chosen(page, visit):
    game = arena.load_game("kuhn_poker")
    states = replay(game, ("K", "J", "pass", "pass")).states
    visit("showdown", "#move-2")
    for key, move in ("ArrowRight", 3), ("Home", 0), ("End", 4):
        page.get_by_label("View").select_option("0")
        page.get_by_label("View").press(key)
        expect_drawing(page, game.draw_svg(states[move], 0))
    assert [">J<" in game.draw_svg(state, 0) for state in states[3:]] == [False, True]
    page.get_by_label("Previous move").click()
    page.keyboard.press("Space")
    expect_move(page, 4)


def test_a_replay_says_how_the_match_ended(page, visit):
    visit("tie")
    expect(page.locator(".heading")).to_contain_text("ada and bob tied for first")
    visit("late")
    expect(page.locator(".moves li").last).to_contain_text("timeout took more than")
    visit("resignation")
    expect(page.locator(".moves li").last).to_have_text("ada won by resignation")
    expect(page.locator(".players .facts")).to_contain_text(["Black", "White"])


def test_a_position_that_was_set_up_is_move_0(page, visit):
    visit("endgame")
    endgame = arena.load_game(f'chess(fen="{ENDGAME}")')
    expect_drawing(page, endgame.draw_svg(endgame.start()))
    expect(page.locator(".counter")).to_have_text("0 / 3")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".moves [aria-current]")).to_contain_text("a1a2 score +20")
    expect(page.locator(".score figcaption")).to_contain_text("Score, for White")
    for part in page.locator(".position, .controls, .stage .current:visible").all():
        expect(part).to_be_in_viewport(ratio=0.99)


def test_teams_and_roles_are_named(page, visit):
    visit("whist", "/matches")
    page.locator(".matches tbody tr").first.click()
    expect(page.locator("h1")).to_have_text(re.compile(r"^\w+ and \w+ vs \w+ and \w+$"))
    expect(page.locator(".players .facts")).to_contain_text(["team 0", "team 1"] * 2)
    visit("hunt")
    follow(page, "As hare")
    expect(page.locator(".name")).to_have_text(["cy", "dee"])
    follow(page, "dee")
    expect(page.locator(".heading")).to_contain_text("Rank 2 as hare")


def test_a_learning_curve_is_to_scale_and_tells_its_intervals(page, visit):
    visit("training")
    follow(page, "Learning curve")
    expect(marks := page.locator(".learning .mark")).to_have_count(4)
    places = [mark.bounding_box()["x"] for mark in marks.all()]
    shares = [(place - places[0]) / (places[-1] - places[0]) for place in places]
    assert shares == pytest.approx([0, 0.1, 0.2, 1], abs=0.01)
    marks.nth(1).click()
    expect(page.locator(".readout")).to_have_text(re.compile(r"runs/ppo@10: .* \(.* to .*\)"))


def test_a_long_replay_loads_the_moves_that_are_asked_for(page, visit):
    visit("ten thousand", "#move-9998")
    expect(page.locator(".position pre")).to_have_text("heap of oo")
    expect(page.locator(".moves [aria-current] .rank")).to_have_text("9998")
    assert page.locator(".moves li").count() < 1000


@pytest.mark.parametrize("setting", [(PHONE, False)], indirect=True)
def test_nothing_scrolls_sideways_at_320_pixels(page, visit):
    page.set_viewport_size(NARROW)
    boards = ["classroom", "final", "careful vs random", "hunt", "whist", "x" * 90]
    stops = [(board, view) for board in boards for view in ("", "/matches")]
    stops += [(one, "#move-1") for one in ("long", "endgame", "showdown", "tie", "/boards", "/api")]
    for stop in stops:
        visit(*stop)
        assert page.evaluate(OVERFLOWING) == [], stop
    for board, agent in ("training", "runs/ppo@10"), ("x" * 90, "y" * 120):
        visit(board)
        expect(page.locator(".standings thead a:visible")).to_have_count(8)
        follow(page, agent)
        expect(page.locator("h1")).to_have_text(agent)
        assert page.evaluate(OVERFLOWING) == [], agent


def test_a_long_name_keeps_its_end(page, visit):
    visit("crowd", "/crosstable")
    end = page.locator("tbody .cut > :last-child").first
    expect(end).to_have_text("ns=100)")
    expect(end).to_be_in_viewport(ratio=0.99)


def test_the_report_reads_without_scripts(browser, showcase, cli, tmp_path):
    replays = "--replays", 0, "--match", match_id("endgame")
    cli("report", "--db", showcase[0], "--out", "all.html", *replays)
    with browser.new_page(java_script_enabled=False, viewport=NARROW) as page:
        page.goto((tmp_path / "all.html").as_uri())
        assert {"classroom", "final"} < set(page.locator("h1").all_inner_texts())
        expect(page.locator(".folded-replay summary")).to_contain_text(match_id("endgame")[:12])
        expect(page.locator(".position img")).to_be_visible()
        expect(page.locator(".position img")).to_have_attribute("alt", re.compile("a2a8"))
        expect(page.get_by_text("This is the last position")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 320
