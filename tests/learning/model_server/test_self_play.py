import pytest

import arena
from arena.learning.run.run import Budget, train
from arena.models import client

pytestmark = pytest.mark.service

GAME = arena.load_game("tic_tac_toe")
SMALL = {"network": "mlp", "width": 8, "depth": 1, "games": 8, "simulations": 4, "workers": 0}
SMALL |= {"batch_size": 16, "versions": 2, "score_games": 0}


@pytest.mark.parametrize("algorithm", ["alphazero", "muzero"])
def test_self_play_asks_the_server_for_each_new_version(server, monkeypatch, algorithm):
    asked, predict = set(), client._predict

    def noting(address, signature, inputs):
        if "request" not in inputs:
            asked.add(address.version)
        return predict(address, signature, inputs)

    monkeypatch.setattr(client, "_predict", noting)
    name = f"{algorithm}_run"
    options = SMALL | {"server": server.address(name)}
    train(algorithm, GAME, server.folder / name, Budget(steps=300), options)
    assert asked == {0, 1}


def test_a_server_of_another_run_is_refused(server, tmp_path):
    options = SMALL | {"server": server.address("exported")}
    with pytest.raises(arena.InputError, match=r"exported@0 is not .*mine@0"):
        train("alphazero", GAME, tmp_path / "mine", Budget(steps=300), options)


def test_a_server_without_its_scheme_is_refused(tmp_path):
    with pytest.raises(arena.InputError, match="server: should be grpc://HOST:PORT/NAME, not"):
        train("alphazero", GAME, tmp_path, Budget(steps=1), {"server": "127.0.0.1:8500/az"})
