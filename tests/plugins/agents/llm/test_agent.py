"""Whole tournaments against a stand-in server."""

import json
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from itertools import pairwise
from random import Random

import pytest
from fastapi.testclient import TestClient

import arena
from arena.store.db.database import Database
from arena.store.db.read_only import ReadOnlyDatabase
from arena.store.log.read import Selection, stream_matches
from arena.web.app import create_app
from tests.chat_server import KEY, chat_server, completion, failing, legal_move
from tests.clusters import start_cluster, wait_until

PRICES = {"input_price": 1000, "output_price": 10_000}  # So that a reply costs 0.2.


def flags(*agents, game="tic_tac_toe", games=2):
    listed = (f"--agent={agent}" for agent in agents)
    return "tournament", "run", f"--game={game}", *listed, f"--games={games}", "--seed=1"


def stored(db):
    with Database(db) as database, database.reading() as connection:
        return sorted(stream_matches(connection, Selection()), key=lambda match: match.id)


def test_tokens_cost_and_illegal_tries_are_summed_shown_plotted_and_exported(cli, tmp_path, any_db):
    def wrong_at_first(request):
        if len(request["messages"]) == 2:
            return completion("Move: z9", reasoning_content="<b>\x1b[2J" + "hm " * 30_000 + "so")
        return legal_move(request)

    db = "--db", any_db
    with chat_server(wrong_at_first) as server:
        llm = server.spec(system="Be brief.", temperature=0.5, max_tokens=9, **PRICES)
        assert "illegal" in cli(*flags(llm, "random"), *db).stdout
    first = server.requests[0]
    assert (first["temperature"], first["max_tokens"]) == (0.5, 9)
    assert '"z9" is not a move' in server.requests[-1]["messages"][-1]["content"]
    asked, rows = len(server.requests), {row.agent: row for row in arena.leaderboard(any_db)}
    assert rows.pop("random").cost is None
    (row,) = rows.values()
    assert (row.input_tokens, row.output_tokens) == (100 * asked, 10 * asked)
    assert (row.cost, row.illegal_tries, row.faults) == (pytest.approx(0.2 * asked), asked // 2, 0)

    match = stored(any_db)[0]
    text = next(info["text"] for info in match.play.infos if info)
    assert 60_000 < len(text) <= 65_536 and "characters cut" in text and "Move: " in text[-9:]
    with ReadOnlyDatabase(any_db) as database, TestClient(create_app(database)) as site:
        assert "&lt;b&gt;" in (page := site.get(f"/matches/{match.id}").text) and "\x1b" not in page
        assert f"{asked // 2} illegal tries" in site.get("/").text
    cli("plot", "cost", "--out=cost.svg", *db)
    assert "Cost a game" in (tmp_path / "cost.svg").read_text()
    cli("export", "--out=all.jsonl", *db)
    cli("import", "all.jsonl", "--db=copy.db")
    assert stored(tmp_path / "copy.db") == stored(any_db)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (completion(None), "the reply was empty"),
        (completion(None, refusal="No."), "the model refused: No."),
        (completion("Move: a1", finish="length"), "cut off"),
        ((400, {}, {"error": {"message": "maximum context length is 9"}}), "refused the prompt"),
    ],
)
def test_an_empty_refused_or_truncated_reply_is_an_illegal_try(tmp_path, answer, reason):
    with chat_server(lambda request: answer, seconds=0.02) as server:
        keys = {"game": "tic_tac_toe", "agents": [server.spec(retries=1), "random"], "games": 2}
        arena.run_tournament(keys, tmp_path / "db", workers=1)
    assert len(server.requests) == 4
    for match in stored(tmp_path / "db"):
        (forfeit,) = match.play.forfeits
        assert forfeit.termination == "illegal" and reason in forfeit.reason
        assert forfeit.info["illegal_tries"] == match.play.usage[forfeit.seat].illegal_tries == 2
        assert forfeit.seconds >= 0.04 and "Not accepted" in forfeit.info["text"]


def test_a_slow_server_is_nobodys_loss_and_is_left_alone_for_as_long_as_it_asks(cli, tmp_path):
    def busy_at_first(request):
        return (429, {"Retry-After": "1"}, {}) if len(server.requests) == 1 else legal_move(request)

    with chat_server(busy_at_first, seconds=0.1) as server:
        cli(*flags(server.spec(), "random"), "--move-seconds=0.05", "--workers=1")
    assert server.times[1] - server.times[0] >= 1.1
    assert {match.termination for match in stored(tmp_path / "arena.db")} == {"normal"}


def test_a_server_that_stays_down_leaves_the_tournament_unfinished(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_SERVER_SECONDS", "0.2")
    with chat_server(lambda request: (503, {}, {"error": "overloaded"})) as server:
        said = cli(*flags(server.spec(), "random"), "--workers=1", status=4).stderr
    assert "answered 503: overloaded" in said
    assert stored(tmp_path / "arena.db") == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"key_env": "WRONG_KEY"}, "provided: [key]. Check the key in WRONG_KEY"),
        ({"key_env": "NO_KEY"}, "there is no key in NO_KEY"),
        ({}, "Give it a key_env"),
        ({"key_env": "RIGHT_KEY", "model": "missing"}, 'Check the model "missing"'),
        ({"key_env": KEY}, "not be the key"),
        ({"key_env": "gsk_abcdefghij1234567890ABCDEFG"}, "not be the key"),
        ({"prompt": "{veiw}"}, 'Did you mean "view"?'),
        ({"prompt": "lost.txt"}, "there is no file"),
    ],
)
def test_a_wrong_key_or_model_stops_the_run_before_play(
    cli, tmp_path, monkeypatch, options, message
):
    for name, value in {"WRONG_KEY": KEY[::-1], "RIGHT_KEY": KEY, "OPENAI_API_KEY": KEY}.items():
        monkeypatch.setenv(name, value)
    with chat_server(key=KEY) as server:
        said = cli(*flags(server.spec(**options), "random", "mcts"), "--workers=1", status=2).stderr
    assert message in said and KEY not in said and KEY[::-1] not in said
    assert not (tmp_path / "arena.db").exists()


def test_an_option_that_the_server_refuses_is_nobodys_loss(cli, tmp_path):
    said = {"error": {"message": "'max_tokens' is too large: the maximum context length is 8192"}}
    with chat_server(lambda request: (400, {}, said)) as server:
        assert "too large" in cli(*flags(server.spec(), "random"), "--workers=1", status=4).stderr
    assert stored(tmp_path / "arena.db") == []


def test_a_key_is_tried_even_if_the_models_are_listed_without_it(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    with chat_server(lambda request: (401, {}, {})) as server:
        llm = server.spec(key_env="MY_KEY", prompt="{view} Answer with \\boxed{move}.")
        assert "Check the key" in cli(*flags(llm, "random"), "--workers=1", status=2).stderr


@pytest.mark.parametrize("isolation", ["inline", "process"])
def test_a_key_is_not_stored_nor_handed_to_another_entrant(cli, tmp_path, monkeypatch, isolation):
    monkeypatch.setenv("MY_KEY", KEY)
    spy = "import os\ndef act(turn):\n    print(os.environ.get('MY_KEY'))\n    return 99"
    (tmp_path / "spy.py").write_text(spy)
    with chat_server(lambda r: f"{KEY}\n{legal_move(r)}", key=KEY) as own, chat_server() as other:
        agents = "spy.py", own.spec(key_env="MY_KEY"), other.spec("large")
        cli(*flags(*agents), f"--isolation={isolation}", "--workers=1")
    cli("export", "--out=all.jsonl")
    exported = (tmp_path / "all.jsonl").read_text()
    assert KEY not in exported and "[key]" in exported and '"None\\n"' in exported
    assert other.keys == {""}


def test_the_model_prompt_and_options_make_the_version_and_the_address_does_not(tmp_path):
    from arena.hosting.packaging.prepare import prepare_one

    (tmp_path / "plain.txt").write_text('{view}\nAs {"move": "?"}\n')
    (tmp_path / "saved.txt").write_text('{view}\r\nAs {"move": "?"}', "utf-16")

    def version(options):
        return prepare_one(f"llm({options})", tmp_path / "snapshots").version

    own = [f'model="a", prompt="{tmp_path}/{name}.txt"' for name in ("plain", "saved")]
    assert version(own[0]) == version(own[1])
    served = 'model="a", base_url="http://127.0.0.1:1", key_env="K", input_price=1, max_requests=2'
    assert version(served) == version('model="a"')
    others = 'model="a"', 'model="b"', 'model="a", temperature=0', 'model="a", retries=0', own[0]
    assert len(set(map(version, others))) == 5


@pytest.mark.parametrize(
    ("game", "more", "options", "most"),
    [
        ("tic_tac_toe", ["--concurrency=12"], {}, 12),
        ("tic_tac_toe", ["--concurrency=12"], {"max_requests": 5}, 5),
        ("goofspiel(cards=2)", ["--concurrency=6"], {}, 12),
        ("goofspiel(cards=2)", ["--concurrency=6"], {"max_requests": 1}, 1),
    ],
)
def test_so_many_wait_at_once_as_are_allowed(cli, game, more, options, most):
    with chat_server(seconds=0.15) as server:
        agents = server.spec(**options), server.spec("large")
        cli(*flags(*agents, game=game, games=12), *more, "--workers=2")
    assert server.most_open == most


def test_a_dry_run_calls_no_server_and_a_budget_stops_a_run_that_then_resumes(cli, tmp_path):
    with chat_server() as server:
        command = *flags(server.spec(**PRICES), "random", games=12), "--concurrency=8"
        assert "which charges for it" in cli(*command, "--dry-run").stderr
        assert not server.keys
        assert "Stopped at a cost of" in cli(*command, "--max-cost=3.1").stderr
        assert 16 <= len(server.requests) <= 18
        assert 2 <= len(stored(tmp_path / "arena.db")) < 12
        cli(*command)
        assert (
            "no entrant has a price"
            in cli(*flags("random", "mcts"), "--max-cost=1", status=2).stderr
        )
    total = sum(row.cost or 0 for row in arena.leaderboard(tmp_path / "arena.db"))
    assert total == pytest.approx(0.2 * len(server.requests))


def test_failures_and_a_kill_change_no_match_and_buy_no_answer_twice(cli, tmp_path, any_db):
    with chat_server(seconds=0.01) as server:
        agents = server.spec(), server.spec("large")
        command = (
            *flags(*agents, game="connect_four", games=8),
            "--concurrency=8",
            "--random-plies=2",
        )
        cli(*command, "--db=clean.db")
        clean = Counter(map(json.dumps, server.answered))
        server.reply, server.answered = failing(0.3, Random(0)), []
        run = subprocess.Popen([sys.executable, "-m", "arena", *command, "--db", any_db])
        wait_until(lambda: len(server.answered) > clean.total() / 3)
        run.kill()
        assert run.wait() < 0
        cli(*command, "--db", any_db)
    again = Counter(map(json.dumps, server.answered)) - clean
    assert again.total() <= 8
    for one, other in zip(stored(any_db), stored(tmp_path / "clean.db"), strict=True):
        assert (one.id, one.moves, one.play.usage) == (other.id, other.moves, other.play.usage)
    with closing(sqlite3.connect(tmp_path / "clean.db")) as db:
        assert db.execute("SELECT * FROM answers").fetchall() == []


@pytest.mark.service
def test_it_plays_on_dask_under_one_cap(cli, tmp_path):
    with chat_server(seconds=0.2) as server, start_cluster(workers=2) as cluster:
        command = flags(server.spec(max_requests=6), "random", games=12)
        cli(*command, "--concurrency=12", "--scheduler", cluster.address)
    assert server.most_open == 6
    assert [match.termination for match in stored(tmp_path / "arena.db")] == ["normal"] * 12


@pytest.mark.parametrize("isolation", ["inline", "process"])
def test_any_agents_move_that_forfeits_keeps_its_notes_and_its_time(cli, tmp_path, isolation):
    (tmp_path / "wrong.py").write_text(
        "import time, arena\ndef act(turn):\n    time.sleep(0.05)\n"
        "    notes = {'pv': 'x' * 300, **dict.fromkeys('abcdefghijklmnopqrst', 1)}\n"
        "    return arena.Decision([99, 'a1'][turn.player], notes, text='why ' * 999)"
    )
    cli(*flags("wrong.py", "random"), f"--isolation={isolation}", "--workers=1")
    for match in stored(tmp_path / "arena.db"):
        (forfeit,) = match.play.forfeits
        assert forfeit.seconds >= 0.05 and forfeit.info["text"] == "why " * 999
        assert forfeit.info["pv"] == "x" * 199 + "…"
        assert forfeit.info["…"] == "6 more notes were cut"


def test_a_model_plays_textarena_in_free_text_and_keeps_its_reasoning_to_itself(cli, tmp_path):
    with chat_server(lambda request: "Secret plan.\nMove: Hello!\n[cooperate]") as server:
        game = 'textarena(env="IteratedPrisonersDilemma-v0", num_rounds=2)'
        cli(*flags(server.spec(), server.spec("large"), game=game), "--workers=1")
    assert {move for match in stored(tmp_path / "arena.db") for move in match.moves[4:]} == {
        "Hello!\n[cooperate]"
    }
    prompts = [request["messages"][0]["content"] for request in server.requests]
    assert all("Prisoner" in one and "Secret plan" not in one for one in prompts)
    assert any(len(one) < len(later) for one, later in pairwise(prompts))


def test_a_budget_stops_a_comparison_and_is_refused_where_it_could_not_hold(cli, tmp_path):
    with chat_server() as server:
        model, game = server.spec(**PRICES), ("--game=tic_tac_toe", "--max-cost=1")
        watch = cli(*flags(model, "random"), "--max-cost=1", "--watch", status=2)
        assert "would spend it again" in watch.stderr
        tune = cli("tune", server.spec(**PRICES)[:-1] + ", temperature=0..1)", *game, status=2)
        assert "cannot stop a tuning" in tune.stderr
        assert not server.requests
        db = tmp_path / "arena.db"
        found = arena.compare(model, "random", "tic_tac_toe", db, workers=1, max_cost=1)
        assert found.conclusion.startswith("Undecided. Stopped at a cost of")
