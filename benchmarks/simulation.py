"""Results from known strengths, for the tests and the benchmarks of the rating methods."""

from itertools import combinations, pairwise, permutations

import numpy as np

from arena.core.match import Entrant, rank
from arena.ratings.results import Results
from arena.tournament.schedule import Lineup, Result

USUAL = {"advantage": 30, "draw_rate": 0.2}
"""What the first move is worth in Elo, and how often equals draw."""


def duels(entrants, first, second, scores, samples=None, games=None):
    """Two-player results from the first seat's scores. By default each is its own sample."""
    scores = np.asarray(scores, dtype=float)
    unique = np.arange(len(scores))
    return Results(
        entrants,
        seats=np.column_stack([first, second]).astype(np.int32),
        ranks=np.column_stack([scores == 0, scores == 1]).astype(np.int8),
        returns=np.column_stack([2 * scores - 1, 1 - 2 * scores]),
        samples=unique if samples is None else np.asarray(samples),
        games=unique if games is None else np.asarray(games),
    )


def play_pairs(rng, lead, advantage=0.0, draw_rate=0.0, decided=0.0, lopsided=0.0):
    """An entrant's scores, [pairs, 2], moving first and then second with `lead` [pairs] in Elo.

    The expected score is always logistic in the lead and the advantage. Two kinds of opening tie
    the games of a pair together: in the share `decided` one entrant knows the opening better and
    both games go the same way, and in the share `lopsided` they go the way of the same seat.
    """
    expected = 1 / (1 + 10 ** (-(lead[:, None] + [advantage, -advantage]) / 400))
    luck, kind = rng.random(expected.shape), rng.random(len(lead))
    luck[:, 1] = np.select(
        [kind < decided, kind > 1 - lopsided], [luck[:, 0], 1 - luck[:, 0]], luck[:, 1]
    )
    half_draw = np.minimum(
        2 * draw_rate * expected * (1 - expected), np.minimum(expected, 1 - expected)
    )
    return 0.5 * (luck < expected - half_draw) + 0.5 * (luck < expected + half_draw)


def tournament(rng, elo, tables, **conditions):
    """One seat-swapped pair of games for each row of `tables` [pairs, 2]."""
    one, other = np.asarray(tables).T
    scores = play_pairs(rng, elo[one] - elo[other], **conditions)
    return duels(
        len(elo),
        np.concatenate([one, other]),
        np.concatenate([other, one]),
        np.concatenate([scores[:, 0], 1 - scores[:, 1]]),
        samples=np.tile(np.arange(len(one)), 2),
    )


def round_robin(entrants, pairs):
    """The tables of a round robin with so many pairs of games a pairing."""
    return np.repeat(list(combinations(range(entrants), 2)), pairs, axis=0)


def chain(entrants, pairs):
    """The tables where each entrant meets only the next, for so many pairs of games."""
    return np.repeat(list(pairwise(range(entrants))), pairs, axis=0)


def lineup(entrants, players=2, games=20, seed=1, **terms):
    """A lineup whose entrants are named after their indices."""
    names = tuple(Entrant(f"{index:03}", "1") for index in range(entrants))
    return Lineup(names, players, games, seed, **terms)


def play_schedule(schedule, lineup, referee):
    """The results of each round. `referee` turns seats into returns, [matches, players] each."""
    rounds, played, results, count = schedule.rounds(lineup), [], None, 0
    while True:
        try:
            fixtures = list(rounds.send(results))
        except StopIteration:
            return played
        returns = referee(np.array([fixture.seats for fixture in fixtures])).tolist()
        results = [
            Result(fixture, rank(row), tuple(row), (), game // lineup.players, game)
            for game, (fixture, row) in enumerate(zip(fixtures, returns, strict=True), count)
        ]
        played.append(results)
        count += len(results)


def elo_referee(rng, elo, **conditions):
    """A referee for `play_schedule`, for two players of these strengths."""

    def referee(seats):
        scores = play_pairs(rng, elo[seats[::2, 0]] - elo[seats[::2, 1]], **conditions)
        first = np.column_stack([scores[:, 0], 1 - scores[:, 1]]).ravel()
        return np.column_stack([2 * first - 1, 1 - 2 * first])

    return referee


def as_duels(entrants, rounds):
    """What `play_schedule` played, as results to be rated."""
    results = [result for played in rounds for result in played]
    first, second = zip(*(result.fixture.seats for result in results), strict=True)
    scores = [(1 + result.returns[0]) / 2 for result in results]
    return duels(entrants, first, second, scores, [result.sample for result in results])


def misordered(truth, ratings):
    """How many pairs the ratings put the wrong way round, or fail to separate."""
    return int(((truth[:, None] > truth) & (ratings[:, None] <= ratings)).sum())


def team_results(rng, elo, seats, teams, roles=(), advantage=0.0, draw_rate=0.0, samples=None):
    """Results of two teams at these tables, [matches, players]. A team is as strong as its mean.

    `advantage` is the first team's. With roles, the second half of `elo` is the second role's.
    """
    seats, (one, other) = np.asarray(seats), teams
    lead = elo[seats[:, one]].mean(axis=1) - elo[seats[:, other]].mean(axis=1) + advantage
    first = 2 * play_pairs(rng, lead, draw_rate=draw_rate)[:, 0] - 1
    returns = np.where(np.isin(range(seats.shape[1]), one), first[:, None], -first[:, None])
    unique = np.arange(len(seats))
    return Results(
        len(elo),
        seats,
        ranks=np.where(returns < 0, 1, 0),
        returns=returns,
        samples=unique if samples is None else samples,
        games=unique,
        teams=teams if len(teams) < seats.shape[1] else (),
        roles=roles,
        entrant_roles=np.arange(len(elo)) * 2 // len(elo) if roles else None,
    )


def mixed_tables(rng, entrants, tables):
    """Random tables of four, each played twice with the teams' seats swapped, and their samples."""
    seats = rng.permuted(np.tile(np.arange(entrants), (tables, 1)), axis=1)[:, :4]
    return np.concatenate([seats, np.roll(seats, 1, axis=1)]), np.tile(np.arange(tables), 2)


def role_tables(entrants, games):
    """Each agent against each other's second role, whose indices follow those of the first."""
    pairs = [(one, entrants + other) for one, other in permutations(range(entrants), 2)]
    return np.repeat(pairs, games, axis=0)
