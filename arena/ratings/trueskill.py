"""TrueSkill (Herbrich, Minka and Graepel, 2006), with the `trueskill` package's values.

Two players or teams are rated in closed form, which skips the package's factor graph but keeps
its normal distribution functions. Larger tables go through the package.
"""

import math
from collections import Counter, defaultdict
from statistics import fmean

import numpy as np
import trueskill
from trueskill.backends import cdf, pdf

from arena.core.arrays import Float64Array
from arena.ratings.results import Results

MU: float = trueskill.MU
SIGMA: float = trueskill.SIGMA

Shares = dict[int, float]
"""The share of a team's seats that each of its members holds."""

_PERFORMANCE_VARIANCE: float = 2 * trueskill.BETA**2
_DRAW_MARGIN: float = trueskill.calc_draw_margin(
    trueskill.DRAW_PROBABILITY, 2, trueskill.TrueSkill()
)
# Beyond this many standard deviations the normal tail nears underflow, and a series takes over.
_FAR_TAIL = 30.0


def rate(
    results: Results, tau: float = 0.0, start: tuple[Float64Array, Float64Array] | None = None
) -> tuple[Float64Array, Float64Array]:
    """Each entrant's mu and sigma after all the matches, in order. `tau` is the drift a match.

    `start` holds each entrant's mu and sigma before them, if it is not new.
    """
    mu, variance = [MU] * results.entrants, [SIGMA**2] * results.entrants
    if start is not None:
        mu, variance = start[0].tolist(), (start[1] ** 2).tolist()
    if results.teams:
        _rate_teams(results, mu, variance, tau**2)
    elif len(results.seats) and results.players == 2:
        _rate_duels(results, mu, variance, tau**2)
    elif len(results.seats) and results.players > 2:
        _rate_tables(results, mu, variance, tau)
    return np.array(mu, dtype=np.float64), np.sqrt(variance)


def _rate_duels(results: Results, mu: list[float], variance: list[float], drift: float) -> None:
    first, second = results.seats.T
    upset = results.ranks[:, 1] < results.ranks[:, 0]
    winners = np.where(upset, second, first).tolist()
    losers = np.where(upset, first, second).tolist()
    draws = (results.ranks[:, 0] == results.ranks[:, 1]).tolist()
    for winner, loser, drawn in zip(winners, losers, draws, strict=True):
        if winner == loser:
            continue
        winner_variance, loser_variance = variance[winner] + drift, variance[loser] + drift
        total = winner_variance + loser_variance + _PERFORMANCE_VARIANCE
        spread = math.sqrt(total)
        correct = _after_draw if drawn else _after_win
        shift, shrink = correct((mu[winner] - mu[loser]) / spread, _DRAW_MARGIN / spread)
        mu[winner] += winner_variance / spread * shift
        mu[loser] -= loser_variance / spread * shift
        variance[winner] = winner_variance * (1 - winner_variance / total * shrink)
        variance[loser] = loser_variance * (1 - loser_variance / total * shrink)


def _rate_tables(results: Results, mu: list[float], variance: list[float], tau: float) -> None:
    """The package links each player to its neighbours in the list, so list order matters in a tie.

    Tied players are therefore listed by rating, and those with equal ratings share their updates.
    """
    environment = _FarTailTrueSkill(tau=tau)
    for seats, ranks in zip(results.seats.tolist(), results.ranks.tolist(), strict=True):
        table = sorted(
            (rank, -mu[entrant], variance[entrant], entrant)
            for entrant, rank in zip(seats, ranks, strict=True)
        )
        before = [(trueskill.Rating(mu[e], math.sqrt(variance[e])),) for *_, e in table]
        alike = defaultdict(list)
        for row, (rating,) in zip(table, environment.rate(before, sorted(ranks)), strict=True):
            alike[row[:-1]].append(rating)
        for row in table:
            mu[row[-1]] = fmean([rating.mu for rating in alike[row[:-1]]])
            variance[row[-1]] = fmean([rating.sigma**2 for rating in alike[row[:-1]]])


def _rate_teams(results: Results, mu: list[float], variance: list[float], drift: float) -> None:
    """A team performs at the mean of its seats, which for equal teams is the package's sum.

    An entrant in several seats of a team is one player with a larger share.
    """
    teams = results.teams
    if len(teams) == 1:
        return
    update = _update_two_teams if len(teams) == 2 else _update_many_teams
    team_ranks = results.ranks[:, [team[0] for team in teams]].tolist()
    for seats, ranks in zip(results.seats.tolist(), team_ranks, strict=True):
        held = [Counter(seats[seat] for seat in team) for team in teams]
        for entrant in set(seats):
            variance[entrant] += drift
        update(
            [{e: n / team.total() for e, n in team.items()} for team in held], ranks, mu, variance
        )


def _update_two_teams(
    teams: list[Shares], ranks: list[int], mu: list[float], variance: list[float]
) -> None:
    winners, losers = teams if ranks[0] <= ranks[1] else teams[::-1]
    net = {e: winners.get(e, 0.0) - losers.get(e, 0.0) for e in winners | losers}
    noise = sum(share**2 for team in teams for share in team.values()) / 2  # 1 for two players
    total = noise * _PERFORMANCE_VARIANCE + sum(w**2 * variance[e] for e, w in net.items())
    spread, lead = math.sqrt(total), sum(weight * mu[e] for e, weight in net.items())
    correct = _after_draw if ranks[0] == ranks[1] else _after_win
    shift, shrink = correct(lead / spread, _DRAW_MARGIN * math.sqrt(noise) / spread)
    for entrant, weight in net.items():
        mu[entrant] += weight * variance[entrant] / spread * shift
        variance[entrant] *= 1 - weight**2 * variance[entrant] / total * shrink


def _update_many_teams(
    teams: list[Shares], ranks: list[int], mu: list[float], variance: list[float]
) -> None:
    """Ties are treated as in `_rate_tables`. An entrant in several teams learns from each."""
    table = sorted(
        (rank, sorted((-mu[e], variance[e], share, e) for e, share in team.items()))
        for rank, team in zip(ranks, teams, strict=True)
    )
    size = max(map(len, teams))
    before = [[trueskill.Rating(-row[0], math.sqrt(row[1])) for row in team] for _, team in table]
    weights = [[size * row[2] for row in team] for _, team in table]
    after = _FarTailTrueSkill(tau=0).rate(before, sorted(ranks), weights)
    alike = defaultdict(list)
    for (rank, team), ratings in zip(table, after, strict=True):
        alike[rank, *(row[:-1] for row in team)].append(ratings)
    for rank, team in table:
        updates = zip(*alike[rank, *(row[:-1] for row in team)], strict=True)
        for (negated_mu, prior, _, entrant), ratings in zip(team, updates, strict=True):
            posterior = fmean(rating.sigma**2 for rating in ratings)
            weighted_mu = fmean(rating.mu for rating in ratings) / posterior + negated_mu / prior
            weighted_mu += mu[entrant] / variance[entrant]
            variance[entrant] = 1 / (1 / variance[entrant] + 1 / posterior - 1 / prior)
            mu[entrant] = weighted_mu * variance[entrant]


def _after_win(lead: float, margin: float) -> tuple[float, float]:
    """The paper's v and w: how far the lead's mean shifts, and how much its variance shrinks."""
    excess = lead - margin
    if excess < -_FAR_TAIL:
        return -excess - 1 / excess, 1 - 1 / excess**2
    shift = pdf(excess) / cdf(excess)
    return shift, shift * (shift + excess)


def _after_draw(lead: float, margin: float) -> tuple[float, float]:
    """The paper's v and w for a draw."""
    near, far = margin - abs(lead), -margin - abs(lead)
    if near < -_FAR_TAIL:
        # So far out, a draw tells only that the underdog did not lose.
        shift, shrink = _after_win(near, 0.0)
    else:
        chance, at_near, at_far = cdf(near) - cdf(far), pdf(near), pdf(far)
        shift = (at_near - at_far) / chance
        shrink = shift**2 + (near * at_near - far * at_far) / chance
    return (shift if lead < 0 else -shift), shrink


class _FarTailTrueSkill(trueskill.TrueSkill):  # type: ignore[misc]
    """The package's environment, with corrections that hold for any upset."""

    def v_win(self, diff: float, draw_margin: float) -> float:
        return _after_win(diff, draw_margin)[0]

    def w_win(self, diff: float, draw_margin: float) -> float:
        return _after_win(diff, draw_margin)[1]

    def v_draw(self, diff: float, draw_margin: float) -> float:
        return _after_draw(diff, draw_margin)[0]

    def w_draw(self, diff: float, draw_margin: float) -> float:
        return _after_draw(diff, draw_margin)[1]
