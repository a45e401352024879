"""How much of OpenSpiel the bridge plays, and how well CFR+ solves poker in a minute."""

import tempfile
from pathlib import Path

import arena
from arena.learning.run.run import Budget, train
from arena.solvers.exploitability import score_policy, tabulate
from arena.solvers.sequence_form import GameTree
from arena.solvers.tabular_policy import load_table
from benchmarks import Figure

CFR_TARGETS = {"kuhn_poker": 0.001, "leduc_poker": 0.01}


def measure():
    yield from openspiel_coverage()
    yield from cfr_exploitability()


def openspiel_coverage():
    """Every game that OpenSpiel itself loads with default parameters, in a real tournament.

    Random agents fill the table and play inline. A game counts if its matches end normally and
    every entrant has a rating in the database afterwards.
    """
    import pyspiel

    kinds = [kind for kind in pyspiel.registered_games() if kind.default_loadable]
    names = sorted(kind.short_name for kind in kinds if kind.dynamics != kind.Dynamics.MEAN_FIELD)
    with tempfile.TemporaryDirectory() as folder:
        reasons = {name: why_not_rated(name, Path(folder) / f"{name}.db") for name in names}
    failures = [f"{name}: {reason}" for name, reason in reasons.items() if reason]
    result = (
        f"{len(names) - len(failures)} of {len(names)}, and {len(kinds) - len(names)} mean-field"
    )
    yield Figure(
        "OpenSpiel's games that finish a rated random match",
        "all but the mean-field ones, or a reason",
        "; not ".join([result, *failures]),
        # A refusal gives its reason before play. Any other failure is the bridge's.
        all("cannot be played" in failure for failure in failures),
    )


def why_not_rated(name, db):
    spec = f'openspiel(game="{name}")'
    try:
        seats = max(2, arena.load_game(spec).players)
        agents = [{"use": "random", "name": f"random-{seat}"} for seat in range(seats)]
        config = {"game": spec, "agents": agents, "games": 1, "seed": 1, "isolation": "inline"}
        arena.run_tournament(config, db=db, workers=1)
    except arena.ArenaError as error:
        return str(error)
    rated = [row for row in arena.leaderboard(db=db) if row.games and not row.faults]
    return None if len(rated) == seats else "not every entrant was rated without a fault"


def cfr_exploitability(seconds=55):
    """`arena train cfr` for just under a minute, which leaves time to build the tree and save.

    The policy is read back from the model folder and scored over the whole tree. The tests hold
    that score against OpenSpiel's.
    """
    for name, target in CFR_TARGETS.items():
        game = arena.load_game(name)
        with tempfile.TemporaryDirectory() as folder:
            run = train("cfr", game, Path(folder), Budget(seconds=seconds))
            found = exploitability_of(game, load_table(Path(folder), game))
        result = f"{found:.2g} after {run.steps:,} iterations"
        yield Figure(
            f"`cfr` exploitability in {name}, one minute", f"< {target}", result, found < target
        )


def exploitability_of(game, table):
    tree = GameTree(game)

    def ask(seen):
        odds = table[seen.player, seen.observation, seen.history]
        return [odds[action] for action in seen.actions]

    return score_policy(tree, tabulate(tree, ask)).exploitability
