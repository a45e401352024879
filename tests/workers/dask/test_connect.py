import socket
import sys

import pytest

import arena
from tests.clusters import QUIET, certify, start_cluster

CONFIG = {"game": "tic_tac_toe", "agents": ["random", "alphabeta(depth=1)"], "games": 2}
FLAGS = "--game", "tic_tac_toe", "--agent", "random", "--agent", "alphabeta(depth=1)"


@pytest.fixture
def refusal(tmp_path):
    def run(address):
        with pytest.raises(arena.InputError) as caught:
            arena.run_tournament(CONFIG, tmp_path / "arena.db", scheduler=address)
        assert not (tmp_path / "arena.db").exists()
        return str(caught.value)

    return run


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("tcp://ada:hunter2@127.0.0.1:1", "at 127.0.0.1:1: Dask takes no user or password"),
        ("ada:hunter2@/:@127.0.0.1:1/", "at 127.0.0.1:1: Dask takes no user or password"),
        ("tcp://127.0.0.1:1?password=hunter2", "this is not a scheduler's address"),
        ("tcp://ada:hunter2", "this is not a scheduler's address"),
        ("tcp://127.0.0.1", '"tcp://127.0.0.1" is not a scheduler\'s address'),
        ("", "Write it as tcp://HOST:8786"),
    ],
)
def test_a_bad_address_is_refused_and_its_password_is_not_shown(refusal, address, message):
    assert message in (text := refusal(address))
    assert "hunter2" not in text


def test_without_dask_the_extra_is_named(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install ".[cluster]"' in refusal("127.0.0.1:1")


@pytest.mark.service
@pytest.mark.parametrize("listens", [False, True])
def test_a_scheduler_that_does_not_answer_is_named(refusal, monkeypatch, listens):
    monkeypatch.setattr("arena.workers.dask.connect.CONNECT_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert f"cannot reach the scheduler at {address}: it does not answer" in refusal(address)


@pytest.mark.service
def test_tls_works_through_dask_s_configuration(tmp_path, cli, refusal, monkeypatch):
    def run(settings, status):
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        return cli("tournament", "run", *FLAGS, "--scheduler", cluster.address, status=status)

    ours = certify(tmp_path, "ours")
    with start_cluster(1, QUIET | ours, ["--protocol", "tls"]) as cluster:
        assert cluster.address.startswith("tls://127.0.0.1:")
        assert "TLS needs certificates" in refusal(cluster.address)
        assert "certificate verify failed" in run(certify(tmp_path, "others"), status=2).stderr
        assert "Played 20 matches" in run(ours, status=0).stderr
