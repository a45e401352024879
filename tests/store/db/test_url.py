import socket
import sys
import traceback

import pytest

import arena
from arena.store.db.backend import open_backend
from arena.store.db.database import Database
from arena.store.db.url import parse_location, public_name


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def refusal(location):
    """The message, and the whole traceback that a program would print."""
    with pytest.raises(arena.InputError) as caught:
        Database(location, create=True)
    return str(caught.value), "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("url", "password"),
    [
        ("postgresql://ada:hunter@{}/lab", "hunter"),
        ("postgres://ada:hun%40ter@{}/lab", "hun@ter"),
        ("postgresql+psycopg2://ada:hun/t:er?#@{}/lab", "hun/t:er?#"),
        (" postgresql://ada@{}/lab?password=hunter&sslpassword=hunter\n", "hunter"),
    ],
)
def test_an_unreachable_server_is_named_without_its_password(url, password, closed_port):
    url = url.format(f"127.0.0.1:{closed_port}")
    parsed = parse_location(url)
    assert (parsed.password or parsed.query["password"]) == password
    message, whole = refusal(url)
    assert f"postgresql://ada@127.0.0.1:{closed_port}/lab: Connection refused" in message
    assert "hun" not in whole


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://ada:hunter@hunter@127.0.0.1/lab",
        "postgresql://ada:hunter@hunter/hunter@127.0.0.1/lab",
        "postgresql://127.0.0.1:1/lab?password=hunter@hunter",
        "postgresql://ada@127.0.0.1:1/lab?password=hunter@hunter",
        "postgresql://ada:hunter/lab",
        "postgresql:/ada:hunter@127.0.0.1/lab",
        "jdbc:postgresql://127.0.0.1/lab?password=hunter",
        "ada:hunter@127.0.0.1/lab",
        "host=127.0.0.1 password=hunter",
        "sqlite://ada:hunter@127.0.0.1/lab",
        "postgresql://ada@127.0.0.1:1/lab&password=hunter",
        "postgresql://ada@127.0.0.1:1/lab password=hunter",
        "postgresql://127.0.0.1:1/lab?user=ada;password=hunter",
        "postgresql://ada@127.0.0.1:1/lab?sslmode=prefer?password=hunter",
        "postgresql//ada:hunter@127.0.0.1/lab",
        "ada:hunter@127.0.0.1:1",
        "ada:hunter/x@127.0.0.1/lab",
    ],
)
def test_a_mistyped_url_is_neither_repeated_nor_taken_for_a_file(text):
    with pytest.raises(arena.InputError, match="cannot read the database URL") as caught:
        open_backend(text)
    assert "hunter" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("serve {}", "goes after --db"),
        ("db copy a.db b.db {}", "goes after --db"),
        ("leaderboard db={}", "goes after --db"),
        ("leaderboard --db={}", "Connection refused"),
        ("leaderboard --all-versions --db {}", "Connection refused"),
        ("leaderboard --game --db {}", "Connection refused"),
        ("leaderboard --db {}?password=a&hunter=b", "%26 for &"),
    ],
)
def test_a_command_repeats_no_url_wherever_it_is_put(cli, closed_port, command, said):
    url = f"postgresql://ada:hunter@127.0.0.1:{closed_port}/lab"
    message = cli(*command.format(url).split(), status=2).stderr
    assert said in message
    assert "hunter" not in message


def test_a_name_keeps_the_parts_of_a_query_that_say_where_it_is():
    url = parse_location("postgresql:///lab?host=db&password=hun@ter&user=ada")
    assert public_name(url) == "postgresql:///lab?host=db&user=ada"


def test_a_server_that_never_answers_is_given_up():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://127.0.0.1:{silent.getsockname()[1]}/lab"
        assert f"{url}: connection timeout expired" in refusal(f"{url}?connect_timeout=2")[0]


def test_another_kind_of_server_is_refused():
    assert "SQLite or PostgreSQL, and not in mysql" in refusal("mysql://127.0.0.1/lab")[0]


def test_without_the_extra_the_message_says_how_to_install_it(monkeypatch, closed_port):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "arena.store.db.postgres", raising=False)
    assert 'pip install ".[postgres]"' in refusal(f"postgresql://127.0.0.1:{closed_port}/lab")[0]
