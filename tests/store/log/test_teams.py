"""Matches that were stored before their game declared its teams."""

from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest
from alembic import command
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import text

import arena
from arena.core.errors import InputError
from arena.core.match import Forfeit, Play, Pool, forfeit_returns, rank
from arena.store import migrations
from arena.store.db.backend import open_backend
from arena.store.log.teams import rescored
from tests.store.team_samples import DOUBLES, result, stored
from tests.web.samples import store

NAMES = ("ada", "bob", "cy", "dee")
EUCHRE = Pool('openspiel(game="euchre")', "open_spiel 1.6", scoring="score")
CORRECTED = [((2, -2, 2, -2), (0, 2, 0, 2)), ((-4, 4, -4, 4), (2, 0, 2, 0))]
RECORDS = {"ada": (1, 1, 0), "bob": (1, 1, 0), "cy": (1, 1, 1), "dee": (1, 1, 0)}


def without_teams(pool):
    """A win for Ada and Cy, then Cy's forfeit, whose prize the other three shared."""
    won = result(1, pool, NAMES, (2, -2, 2, -2))
    return [won, result(2, pool, NAMES, (4 / 3, 4 / 3, -4, 4 / 3), at_fault=(2,))]


def check_corrected(db):
    assert [(match.returns, match.ranks) for match in stored(db)][:2] == CORRECTED
    assert {r.agent: (r.wins, r.losses, r.faults) for r in arena.leaderboard(db)} == RECORDS


def test_opening_a_first_release_database_corrects_a_partnership_game(any_db):
    statements = [f"INSERT INTO pools VALUES (1, '{EUCHRE.game}', '1', '', 'score', NULL)"]
    statements.append("INSERT INTO scopes VALUES (1, 1, '', 2, 2)")
    for number, name in enumerate(NAMES):
        statements.append(f"INSERT INTO entrants VALUES ({number}, '{name}', '1')")
        statements.append(f"INSERT INTO entries VALUES (1, {number}, 0)")
    for n, match in enumerate(without_teams(EUCHRE), 1):
        values = f"{n}, '{match.id}', 1, 0, 'normal', NULL, NULL, 0, 0, {n}, {n}, NULL, NULL, NULL"
        statements.append(f"INSERT INTO matches VALUES ({values})")
        for seat in range(4):
            values = f"{match.ranks[seat]}, {match.returns[seat]}, {seat in match.at_fault}"
            statements.append(f"INSERT INTO seats VALUES ({n}, {seat}, {seat}, {values}, 0, 0)")
    with closing(open_backend(any_db)) as backend:
        backend.prepare()
        with backend.writing() as connection:
            command.upgrade(migrations.config(connection), "0001")
            for statement in statements:
                connection.execute(text(statement))
    check_corrected(any_db)


def test_a_game_that_declares_teams_is_corrected_at_its_next_run(any_db):
    matches = without_teams(Pool("doubles"))
    store(any_db, matches)
    assert [row.draws for row in arena.leaderboard(any_db) if row.agent == "ada"] == [2]
    store(any_db, [replace(matches[0], pool=DOUBLES)])
    check_corrected(any_db)


def test_an_export_without_teams_is_corrected_as_it_is_imported(cli, tmp_path):
    store(tmp_path / "old.db", without_teams(EUCHRE))
    cli("export", "--db", "old.db", "--out", "old.jsonl")
    cli("import", "old.jsonl", "--db", "new.db")
    check_corrected(tmp_path / "new.db")


def test_teams_that_do_not_fit_the_stored_matches_are_refused(tmp_path):
    store(tmp_path / "a.db", [result(1, Pool("doubles"), NAMES[:2], (1, -1))])
    with pytest.raises(InputError, match="now has 4 seats, and its stored matches have 2"):
        store(tmp_path / "a.db", [result(2, DOUBLES, NAMES, (1, -1, 1, -1))])


TEAMS = st.sampled_from([(), ((0, 2), (1, 3)), ((0,), (1, 2, 3)), ((0, 1), (2,), (3,))])


@given(
    new=TEAMS,
    at_fault=st.sets(st.integers(0, 3), min_size=1),
    bounds=st.sampled_from([(-1, 1), (0, 1), (-4, 4), (-7600, 7600), (0, 25), (-10, 0), (1, 5)]),
)
def test_a_corrected_forfeit_is_scored_as_the_referee_would_score_it(new, at_fault, bounds):
    scoring = "outcome" if bounds[1] == 1 else "score"

    def refereed(teams):
        game = SimpleNamespace(
            players=4,
            teams=teams or None,
            return_bounds=bounds,
            scoring=scoring,
            forfeit_prize=None,
        )
        forfeits = tuple(Forfeit(seat, "crash", "") for seat in at_fault)
        returns = forfeit_returns(game, at_fault)
        return Play(returns, rank(returns, forfeits, teams), forfeits=forfeits)

    assert rescored(refereed(()), (), new) == refereed(new)
