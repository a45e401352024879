"""Whether `arena similar` finds disguised copies in a class, and how many others it lists.

`python -m benchmarks.similar` prints the margins on the classes from which the thresholds in
`arena/classroom/similar.py` were chosen. The class that is reported is not one of them.
"""

import ast
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np

import arena
from arena.classroom.similar import compare_moves, find_similar, moves_alike, read_submissions
from arena.store.db.database import Database
from benchmarks import Figure

REPORTED_SEED = 100
TUNING_SEEDS = range(4)
SCHEDULES = {"gauntlet": 20, "round_robin": 2}
"""With the games a pairing."""
BASELINES = ("random", "alphabeta(depth=1)", "alphabeta(depth=3)")

BOARD = """
def columns_of(turn):
    columns = [[] for _ in range(7)]
    for step in turn.history:
        columns[step.actions[0]].append(step.actors[0])
    return columns

def lengths(columns, column, player, above=0):
    row, found = len(columns[column]) + above, []
    for across, up in ((1, 0), (0, 1), (1, 1), (1, -1)):
        length = 1
        for sign in (1, -1):
            x, y = column + sign * across, row + sign * up
            while 0 <= x < 7 and 0 <= y < len(columns[x]) and columns[x][y] == player:
                length, x, y = length + 1, x + sign * across, y + sign * up
        found.append(length)
    return found
"""
IDEAS = {
    # A term of a move's value, and the share of students who think of it.
    "10000 * (max(mine) >= 4)": 0.9,
    "1000 * (max(theirs) >= 4)": 0.8,
    "-300 * (max(lengths(columns, column, 1 - turn.player, 1)) >= 4)": 0.5,
    "-{weight} * abs(column - 3)": 0.7,
    "{weight} * sum(length ** 2 for length in mine) / 4": 0.5,
    "{weight} * max(mine)": 0.4,
    "{weight} * max(theirs)": 0.4,
    "{weight} * sum(theirs) / 2": 0.3,
    "-{weight} * len(columns[column])": 0.3,
    "{weight} * (len(columns[column]) % 2 == turn.player)": 0.2,
}
AGENT = """
def value(turn, columns, column):
    mine = lengths(columns, column, turn.player)
    theirs = lengths(columns, column, 1 - turn.player)
    return {terms}

def act(turn):
    columns = columns_of(turn)
    return max(turn.legal_actions, key=lambda column: value(turn, columns, column))
"""
RANDOM_TIES = 0.25
"""The share of students who break ties at random, and not by an order of their own."""


def measure(agents=40, copies=5):
    for schedule in SCHEDULES:
        with TemporaryDirectory() as folder:
            planted = play_class(Path(folder), REPORTED_SEED, schedule, agents, copies)
            with Database(Path(folder, "arena.db")) as database, database.reading() as connection:
                listed = {(lead.first, lead.second) for lead in find_similar(connection, "class")}
                names, agreement = _agreement(connection)
        by_moves = {(names[a], names[b]) for a, b in moves_alike(agreement)}
        found, title = len(planted & listed), f"{agents} agents and {copies} copies, {schedule}"
        yield Figure(
            f"Copies that `similar` lists: {title}",
            f"all {copies}, among at most 10 pairs",
            f"{found} among {len(listed)}",
            found == copies and len(listed) <= 10,
        )
        result = f"{len(planted & by_moves)} among {len(by_moves)}"
        yield Figure(f"The same by moves alone, {schedule}", "", result, None)


def play_class(folder, seed, schedule, agents=40, copies=5):
    """Write and play a class. Returns the pairs of an original's name and its copy's."""
    rng = Random(seed)
    sources = {f"s{number:02}": write_agent(rng) for number in range(agents)}
    planted = {(name, f"{name}-copy") for name in rng.sample(sorted(sources), copies)}
    sources |= {copy: disguise(sources[name], rng) for name, copy in sorted(planted)}
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source)
    baselines = [{"use": spec, "baseline": True} for spec in BASELINES]
    keys = {
        "name": "class",
        "game": "connect_four",
        "agents": [f"{folder}/*.py", *(baselines if schedule == "gauntlet" else ())],
        "schedule": schedule,
        "games": SCHEDULES[schedule],
        "openings": {"random_plies": 2},
        "isolation": "inline",
        "seed": seed,
    }
    arena.run_tournament(keys, folder / "arena.db", workers=1)
    return planted


def write_agent(rng):
    """An agent with its own choice of the usual ideas, its own weights and its own tie-break."""
    ideas = [idea for idea, share in IDEAS.items() if rng.random() < share]
    terms = [idea.format(weight=round(rng.uniform(0.5, 5), 1)) for idea in ideas]
    order = f"{rng.sample(range(7), 7)}[column] / 1000"
    terms.append("turn.rng.random() / 100" if rng.random() < RANDOM_TIES else order)
    return BOARD + AGENT.format(terms=" + ".join(terms))


def disguise(source, rng):
    """The same agent with other names, another layout, comments, and its functions reordered."""
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)} - {"act"}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    names = dict(zip(sorted(own), (f"v{n}" for n in rng.sample(range(999), len(own))), strict=True))
    for node in nodes:
        for field in {"id", "arg", "name"}.intersection(node._fields):
            setattr(node, field, names.get(getattr(node, field), getattr(node, field)))
    tree.body.reverse()
    parts = (f"# Part {n}\n{ast.unparse(part)}\n" for n, part in enumerate(tree.body))
    return '"""All my own work."""\n' + "\n\n\n".join(parts).replace("    ", "\t")


def _agreement(connection):
    scope, lines = read_submissions(connection, "class")
    return [line.entry.name for line in lines], compare_moves(connection, scope, lines)


def print_margins(seed, schedule):
    """The evidence and the agreement of each copy, and of the most alike of the other pairs."""
    with TemporaryDirectory() as folder:
        planted = play_class(Path(folder), seed, schedule)
        with Database(Path(folder, "arena.db")) as database, database.reading() as connection:
            names, found = _agreement(connection)
    pairs = sorted(zip(*np.triu_indices(len(names), 1), strict=True), key=found.evidence.item)[::-1]
    copies = [(a, b) for a, b in pairs if (names[a], names[b]) in planted]
    for kind, chosen in (("copies", copies), ("others", [p for p in pairs if p not in copies][:8])):
        cells = (
            f"{found.evidence[p]:.0f} ({found.same[p] / found.positions[p]:.0%})" for p in chosen
        )
        print(seed, schedule, kind, *cells, flush=True)


if __name__ == "__main__":
    for seed in TUNING_SEEDS:
        for schedule in SCHEDULES:
            print_margins(seed, schedule)
