"""How soon play starts from a book of 2.5 million positions, and in how much memory."""

from itertools import cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from arena import load_game
from arena.tournament.openings import random_opening
from benchmarks import Figure
from benchmarks.commands import arena, run

POSITIONS = 2_500_000
DISTINCT = 1000
SECONDS, MEGABYTES = 5, 300


def write_book(path, positions):
    """Positions after 16 random plies, repeated: a line costs the same whatever it holds."""
    game, rng, lines = load_game("chess"), Random(0), []
    for _ in range(DISTINCT):
        state = game.start()
        for actions in random_opening(game, 16, rng):
            state = state.apply(*actions)
        lines.append(state.board.fen() + "\n")
    with path.open("w") as file:
        file.writelines(islice(cycle(lines), positions))


def measure(positions=POSITIONS):
    with TemporaryDirectory() as folder:
        write_book(Path(folder, "book.epd"), positions)
        Path(folder, "book.toml").write_text(
            'game = "chess"\ngames = 2\nseed = 1\n'
            'openings = { file = "book.epd", order = "random" }\n'
            'agents = [{ use = "random" }, { use = "random", name = "other" }]\n'
        )
        cost = run(arena("tournament", "run", "book.toml", "--workers", 1), memory=True, cwd=folder)
    yield Figure(
        f"Two games of chess from a shuffled book of {positions:,} positions, start to finish",
        f"{SECONDS} s, under {MEGABYTES} MB",
        f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB",
        cost.seconds <= SECONDS and cost.megabytes < MEGABYTES,
    )
