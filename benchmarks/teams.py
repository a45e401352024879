"""Whether intervals keep their promise in mixed teams and in roles, on known strengths."""

from dataclasses import replace

import numpy as np

from arena.ratings import strengths
from arena.ratings.adjusted_returns import adjusted_returns
from benchmarks import Figure
from benchmarks.simulation import USUAL, mixed_tables, role_tables, team_results

PARTNERS = ((0, 2), (1, 3))
ROLES = ("predator", "prey")


def measure(runs=1000):
    for name, cover in CASES.items():
        share = coverage(cover, runs)
        measure = f"Coverage of 95% intervals: {name}"
        yield Figure(measure, "93 to 97%", f"{share:.1%}", 0.93 <= share <= 0.97)


def coverage(cover, runs):
    rng = np.random.default_rng(1)
    return float(np.mean([cover(rng) for _ in range(runs)]))


def mixed_teams(rng, agents=8, tables=140, **conditions):
    """Two against two at random tables. Strengths have a deviation of 200 Elo."""
    truth = _centred(rng, agents)
    seats, samples = mixed_tables(rng, agents, tables)
    results = team_results(rng, truth, seats, PARTNERS, samples=samples, **USUAL | conditions)
    return _covers(strengths.rate(results).fit, truth)


def two_roles(rng, agents=8, games=10, **conditions):
    """Each agent has a strength in each role, and the first role is 150 Elo the easier."""
    truth = np.append(_centred(rng, agents), _centred(rng, agents))
    conditions = USUAL | {"advantage": 150} | conditions
    results = team_results(
        rng, truth, role_tables(agents, games), ((0,), (1,)), ROLES, **conditions
    )
    return _covers(strengths.rate(results).fit, truth)


def returns_in_mixed_teams(rng, agents=8, tables=140):
    """A zero-sum game of scores. The truth is an agent's return in both seats of a team."""
    truth = _centred(rng, agents)
    seats, samples = mixed_tables(rng, agents, tables)
    results = team_results(rng, truth, seats, PARTNERS, samples=samples)
    margin = truth[seats] @ [0.5, -0.5, 0.5, -0.5] + rng.normal(0, 300, len(seats))
    results = replace(results, returns=np.outer(margin, [1, -1, 1, -1]))
    _, low, high = adjusted_returns(results, np.zeros(agents, int))
    truth -= truth[seats].mean()
    return (low <= truth) & (truth <= high)


def returns_in_two_roles(rng, agents=4, games=10):
    """No agent meets itself, so each has other opponents. The truth is its mean against all."""
    truth, seats = (
        np.append(_centred(rng, agents), _centred(rng, agents)),
        role_tables(agents, games),
    )
    results = team_results(rng, truth, seats, ((0,), (1,)), ROLES)
    caught = 500 + truth[seats] @ [1, -1] + rng.normal(0, 300, len(seats))
    results = replace(results, returns=np.outer(caught, [1, -1]))
    _, low, high = adjusted_returns(results, results.role)
    truth += np.repeat([500, -500], agents)
    return (low <= truth) & (truth <= high)


CASES = {
    "Elo in mixed teams": mixed_teams,
    "Elo in two roles": two_roles,
    "adjusted returns in mixed teams": returns_in_mixed_teams,
    "adjusted returns in two roles": returns_in_two_roles,
}


def _centred(rng, agents):
    strengths = rng.normal(0, 200, agents)
    return strengths - strengths.mean()


def _covers(fit, truth):
    return (fit.low <= truth) & (truth <= fit.high)
