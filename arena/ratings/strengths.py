"""Rating results of any kind, each by the simplest method that is right for it."""

from dataclasses import dataclass, replace

import numpy as np

from arena.core.arrays import Float64Array
from arena.ratings import elo, ranks, team_elo, trueskill
from arena.ratings.results import IntArray, Results, renumber


@dataclass(frozen=True)
class Strengths:
    """What the wins, draws and losses say of each entrant, [entrants] each.

    Attributes:
        fit: The Elo fit. No group spans two roles.
        group: The fit's group, numbered within the entrant's role from the largest.
        tier: By Elo. Lower is better within a group, and equal tiers share a rank.
    """

    mu: Float64Array
    sigma: Float64Array
    fit: elo.EloFit
    group: IntArray
    tier: IntArray


def rate(results: Results, tau: float = 0.0) -> Strengths:
    """Both ratings, where `tau` is TrueSkill's drift. A team of one agent is rated as a player."""
    simple, proxy = as_individuals(results)
    is_plain = not simple.teams and len(set(simple.roles)) <= 1
    fit = elo.fit(simple) if is_plain else team_elo.fit(simple)
    mu, sigma = trueskill.rate(simple, tau)
    tier = ranks.tiers_by_elo(simple, fit.elo, fit.group)
    if not results.roles and is_plain:
        return Strengths(mu, sigma, fit, fit.group, tier)
    group = renumber(fit.group[proxy] * results.players + results.role)
    covariance = None if fit.covariance is None else fit.covariance[np.ix_(proxy, proxy)]
    estimates = {name: getattr(fit, name)[proxy] for name in ("elo", "low", "high")}
    fit = replace(fit, **estimates, group=group, covariance=covariance)
    return Strengths(mu[proxy], sigma[proxy], fit, _within_roles(group, results.role), tier[proxy])


def as_individuals(results: Results) -> tuple[Results, IntArray]:
    """The results with one seat for each team, if one agent always fills a team.

    Also returns the entrant that stands for each, [entrants]. An agent that fills a team of
    several roles has the team's rating in each, since its parts were never seen apart.
    """
    proxy = np.arange(results.entrants)
    if not results.teams or results.is_mixed:
        return results, proxy
    roles = results.roles or ("",) * results.players
    kinds = {frozenset(roles[seat] for seat in team) for team in results.teams}
    if sum(map(len, kinds)) > len(set(roles)):  # Some role occurs beside different others.
        return results, proxy
    leaders = [min(team, key=roles.__getitem__) for team in results.teams]
    for team, leader in zip(results.teams, leaders, strict=True):
        proxy[results.seats[:, team]] = results.seats[:, [leader]]
    individuals = replace(
        results,
        seats=results.seats[:, leaders],
        ranks=results.ranks[:, leaders],
        returns=results.team_returns[:, leaders],
        teams=(),
        roles=tuple(results.roles[seat] for seat in leaders if results.roles),
    )
    return individuals, proxy


def _within_roles(group: IntArray, role: IntArray) -> IntArray:
    numbers = np.zeros_like(group)
    for members in (role == one for one in np.unique(role)):
        labels = renumber(group[members])
        numbers[members] = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    return numbers
