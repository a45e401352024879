"""The model server: what joining requests into batches is worth."""

import re
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from statistics import median

import numpy as np

from arena import load_game, models
from arena.models.folder import WEIGHTS_FILE, locate
from benchmarks import Figure
from benchmarks.commands import arena

GAME = "connect_four"
CLIENTS = 16
TARGET = 3
LEAD_SECONDS = 1.0
"""For every client to hear of a round and connect, before it begins."""


def measure(model="alphazero", small_model="ppo@1", rounds=5, seconds=4.0):
    with ExitStack() as stack:
        command = [sys.executable, "-m", __name__]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        clients = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(CLIENTS)]
        for name, has_target in ((model, True), (small_model, False)):
            on, off = throughputs(name, clients, rounds, seconds)
            yield Figure(
                f"Served inference, {CLIENTS} clients, batching on against off: {describe(name)}",
                f"{TARGET} times or more" if has_target else "",
                f"{on / off:.1f} times ({on:,.0f} against {off:,.0f} positions a second)",
                on / off >= TARGET if has_target else None,
            )


def throughputs(model, clients, rounds, seconds):
    """Positions a second from `arena models serve`, with its default `--batch` and with 1.

    Each client is a process that sends one position, as the `policy` agent does, waits for the
    answer and sends the next. They share this machine's cores with the server, unpinned, so their
    own work counts against both rates. The two servers take rounds in turn, and these are medians.
    """
    with serving(model) as batching, serving(model, "--batch", 1) as plain:
        pairs = [
            [rate(clients, address, seconds) for address in (batching, plain)]
            for _ in range(rounds)
        ]
    return [median(column) for column in zip(*pairs, strict=True)]


def rate(clients, address, seconds):
    start = time.time() + LEAD_SECONDS
    for client in clients:
        print(address, start, start + seconds, file=client.stdin, flush=True)
    return sum(int(client.stdout.readline()) for client in clients) / seconds


def describe(model):
    with np.load(locate(model, load_game(GAME)) / WEIGHTS_FILE) as weights:
        count = sum(array.size for array in weights.values())
    return f"`{model}` for Connect Four, {count:,} weights"


@contextmanager
def serving(model, *flags):
    command = arena("models", "serve", model, "--game", GAME, "--port", 0, *flags)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(found for line in server.stderr for found in re.findall(r"grpc://\S+", line))
        finally:
            server.terminate()


def be_a_client():
    """For each line of an address, a start and an end, print the answers had between the two."""
    game = load_game(GAME)
    encoding = game.encode(game.start().apply(3), 1)[None]
    for line in sys.stdin:
        address, start, end = line.split()
        model, start, end, answers = models.load(address, game), float(start), float(end), 0
        time.sleep(max(0, start - time.time()))
        while time.time() < end:
            model.evaluate(encoding)
            answers += time.time() <= end
        print(answers, flush=True)


if __name__ == "__main__":
    be_a_client()
