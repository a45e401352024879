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
        fit: The Elo fit, where every game counts towards the rating, and only independent ones
            towards its interval. No group spans two roles.
        cautious_elo: The rating by independent games alone, which `fit.covariance` belongs to.
        group: The fit's group, numbered within the entrant's role from the largest.
        tier: By Elo. Lower is better within a group, and equal tiers share a rank.
    """

    mu: Float64Array
    sigma: Float64Array
    fit: elo.EloFit
    cautious_elo: Float64Array
    group: IntArray
    tier: IntArray


def rate(results: Results, tau: float = 0.0) -> Strengths:
    """Both ratings, where `tau` is TrueSkill's drift. A team of one agent is rated as a player."""
    simple, proxy = as_individuals(results)
    is_plain = not simple.teams and len(set(simple.roles)) <= 1
    method = elo.fit if is_plain else team_elo.fit
    fit = cautious = method(simple)
    if unrepeated := _as_if_unrepeated(simple):
        # Or 20-0 in two distinct games would rank below 18-2 against the same opponent.
        point = method(unrepeated).elo
        fit = replace(fit, elo=point, low=np.fmin(fit.low, point), high=np.fmax(fit.high, point))
    mu, sigma = trueskill.rate(simple, tau)
    tier = ranks.tiers_by_elo(simple, fit.elo, fit.group)
    if not results.roles and is_plain:
        return Strengths(mu, sigma, fit, cautious.elo, fit.group, tier)
    group = renumber(fit.group[proxy] * results.players + results.role)
    covariance = None if fit.covariance is None else fit.covariance[np.ix_(proxy, proxy)]
    estimates = {name: getattr(fit, name)[proxy] for name in ("elo", "low", "high")}
    fit = replace(fit, **estimates, group=group, covariance=covariance)
    within_roles = _within_roles(group, results.role)
    return Strengths(mu[proxy], sigma[proxy], fit, cautious.elo[proxy], within_roles, tier[proxy])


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


def _as_if_unrepeated(results: Results) -> Results | None:
    """The results as if no game or opening had been played twice. None if that is so already."""
    sample, each = renumber(results.samples), np.arange(len(results.samples))
    sizes = np.bincount(sample)
    if sizes.max(initial=0) <= results.players and len(np.unique(results.games)) == len(each):
        return None
    place = np.argsort(np.argsort(sample, kind="stable")) - (np.cumsum(sizes) - sizes)[sample]
    rotation = place // results.players
    return replace(results, samples=sample * len(each) + rotation, games=each)


def _within_roles(group: IntArray, role: IntArray) -> IntArray:
    numbers = np.zeros_like(group)
    for members in (role == one for one in np.unique(role)):
        labels = renumber(group[members])
        numbers[members] = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    return numbers
