import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.core.registry import installed
from arena.core.specs import Spec
from arena.learning.model_server import saved_model
from arena.learning.run.checkpointing import Checkpointer
from arena.learning.run.run import Budget, Run
from arena.models.folder import SHIPPED


@dataclass(frozen=True)
class Server:
    folder: Path
    port: int

    def address(self, model):
        return f"grpc://127.0.0.1:{self.port}/{model}"

    def publish(self, model, number, shipped):
        """Add a version at one stroke, as a trainer does: a copy of a shipped Kalah network."""
        draft = shutil.copytree(SHIPPED / shipped / "kalah", self.folder / model / ".draft")
        draft.rename(self.folder / model / str(number))


def publish_untrained(algorithm, agent, out, **options):
    """Version 0 of a tic-tac-toe run, with weights large enough to tell its answers apart."""
    game = arena.load_game("tic_tac_toe")
    spec = Spec(algorithm, options={"width": 8, "depth": 1, "baselines": [], **options})
    factory, settings = installed().resolve("trainer", spec)
    trainer = factory(**settings)
    network, rng = trainer.make_network(game), np.random.default_rng(0)
    for variable in network.trainable_variables:
        variable.assign(rng.normal(0, 0.3, variable.shape))
    out.mkdir()
    identity = {"algorithm": algorithm, "game": str(game), "rules_version": "1", **settings}
    run = Run(game, out, identity, Budget(steps=1), None, lambda run: None)
    with Checkpointer(run, trainer, network, [], agent=Spec(agent)):
        pass
    run.flush()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real `arena models serve`. A test that adds versions has an empty model to itself."""
    folder = tmp_path_factory.mktemp("served")
    empty = ["growing", "awaited", "pinned", "replaced", "damaged", "alphazero_run", "muzero_run"]
    for name in empty:
        (folder / name).mkdir()
    shutil.copytree(SHIPPED / "a3c" / "kalah", folder / "kalah" / "2")
    shutil.copytree(SHIPPED / "ppo" / "kalah", folder / "kalah" / "10")
    publish_untrained("ppo", "policy", folder / "recurrent", network="recurrent")
    publish_untrained("muzero", "muzero", folder / "muzero", hidden_size=4)
    saved_model.export(folder / "muzero" / "0", folder / "exported" / "0")
    models = [*empty, "kalah", "recurrent", "exported"]
    command = [sys.executable, "-m", "arena", "models", "serve", *models, "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (found := re.search(r"grpc://127\.0\.0\.1:(\d+)/exported", said)):
                line = process.stderr.readline()
                assert line, said
                said += line
            yield Server(folder, int(found[1]))
        finally:
            process.terminate()
        said = process.stderr.read()
    assert process.returncode == 0 and "Traceback" not in said, said
