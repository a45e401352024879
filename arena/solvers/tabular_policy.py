"""The file that holds a tabular policy.

It is a JSON list with one object for each info set:

    {"player": 1, "moves": ["J", "K", "bet"], "policy": {"pass": 0.0, "bet": 1.0}}

`moves` is one line of play that leads to the info set, and stands for all that look the same to
the player. So the file depends on the game's notation alone, not on how it represents a view.
"""

from __future__ import annotations

import json
from collections.abc import Hashable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from arena.core.errors import InputError
from arena.core.game import Game, Step
from arena.core.match import Move
from arena.core.notation import Line, read_action
from arena.models.folder import find_version, read_file

if TYPE_CHECKING:
    from arena.core.arrays import Float64Array
    from arena.solvers.sequence_form import GameTree

AGENT = "tabular"
POLICY_FILE = "policy.json"

Table = Mapping[tuple[int, Hashable, tuple[Step, ...]], Mapping[int, float]]
"""For each player, observation and history, the probability of each action."""

_tables: dict[tuple[str, str], Table] = {}  # By game and digest: every match has a new agent.


def write_table(tree: GameTree, policy: Float64Array) -> bytes:
    rows = []
    for info_set in tree.info_sets:
        player, state = info_set.player, info_set.state
        names = (tree.game.format_action(action, state, player) for action in info_set.actions)
        probabilities = dict(zip(names, policy[info_set.sequences].tolist(), strict=True))
        rows.append(
            json.dumps({"player": player, "moves": info_set.moves, "policy": probabilities})
        )
    return ("[\n" + ",\n".join(rows) + "\n]\n").encode()


def load_table(model: Path, game: Game) -> Table:
    """The policy in a model folder, or in one version of it."""
    path, manifest = find_version(model, game)
    if manifest.agent != AGENT:
        raise InputError(f"{model} is a {manifest.algorithm} model. Give one that cfr trained.")
    key = (str(game), manifest.files.get(POLICY_FILE, ""))
    if key not in _tables:
        content = read_file(path, manifest, POLICY_FILE)
        try:
            _tables[key] = _parse(game, content)
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise InputError(f"{path / POLICY_FILE} is not a policy for {game}: {error}") from error
    return _tables[key]


def _parse(game: Game, content: bytes) -> Table:
    @cache
    def play(moves: tuple[Move, ...]) -> Line:
        if not moves:
            return Line((game.start(),), ())
        line, last = play(moves[:-1]), moves[-1]
        state = line.states[-1]
        pairs = zip(state.actors, (last,) if isinstance(last, str) else last, strict=True)
        actions = tuple(read_action(game, state, actor, name) for actor, name in pairs)
        return Line((*line.states, state.apply(*actions)), (*line.actions, actions))

    table = {}
    for row in json.loads(content):
        player = row["player"]
        line = play(tuple(move if isinstance(move, str) else tuple(move) for move in row["moves"]))
        state = line.states[-1]
        table[player, state.observe(player), tuple(line.history(game, player))] = {
            read_action(game, state, player, name): probabilities
            for name, probabilities in row["policy"].items()
        }
    return table
