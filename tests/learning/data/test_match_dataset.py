import filecmp
import shutil
from dataclasses import replace
from itertools import permutations
from uuid import uuid4

import numpy as np
import pytest

import arena
from arena.core.limits import Limits
from arena.core.match import Entrant, Match, Play, Pool
from arena.learning.data.match_dataset import DatasetFilter, Demonstrations, read_games
from arena.store.db.database import Database
from arena.store.log.scopes import ensure_scope
from arena.store.log.write import save_matches
from tests.releases.make import RELEASES
from tests.search.playing import without_kernels

GAME = arena.load_game("tic_tac_toe")
LINES = [list(line) for line in permutations(["a1", "b1", "c1", "a2", "b3"], 3)]
"""Sixty different games, each resigned by the second player."""


def store(db, lines, game=GAME, opening=0, **pool):
    pool = replace(Pool.of(game, Limits()), **pool)
    entrants = Entrant("ann", "1"), Entrant("bob", "1")
    matches = [
        Match(uuid4().hex, pool, entrants, Play((1.0, -1.0), (0, 1), line), opening=opening)
        for line in lines
    ]
    with Database(db, create=True) as database, database.writing() as connection:
        save_matches(connection, ensure_scope(connection, pool), matches)
    return str(db)


def everything(games):
    return np.concatenate([games.training, games.held_out])


def test_no_game_is_on_both_sides_of_the_split_however_often_it_was_stored(tmp_path):
    games = read_games(GAME, store(tmp_path / "a.db", LINES * 2), DatasetFilter(held_out=0.25))
    training, held_out = (
        {tuple(games.actions[start : start + 3]) for start in side["start"]}
        for side in (games.training, games.held_out)
    )
    assert (len(training), len(held_out), training & held_out) == (45, 15, set())


def test_the_opening_and_other_entrants_moves_are_not_learnt(tmp_path):
    db = store(tmp_path / "a.db", LINES, opening=1)
    assert len(everything(read_games(GAME, db, DatasetFilter()))) == 120
    decisions = everything(read_games(GAME, db, DatasetFilter(teacher="bob")))
    assert len(decisions) == 60
    assert {
        (end - start, mover, result) for start, end, mover, _, result in decisions.tolist()
    } == {(1, 1, -1)}


def test_max_games_keeps_the_newest(tmp_path):
    store(tmp_path / "a.db", LINES[:30])
    db = store(tmp_path / "a.db", [["b2", *line] for line in LINES[:20]])
    games = read_games(GAME, db, DatasetFilter(max_games=20))
    assert games.actions[::4].tolist() == [4] * 20


@pytest.mark.parametrize("strip", [lambda game: game, without_kernels])
def test_too_few_games_are_refused_with_the_count_of_each_kind(tmp_path, strip):
    db = store(tmp_path / "a.db", [*LINES[:7], LINES[0], None, None, ["a1", "a1"], ["z9"]])
    store(db, [["1"]] * 30, arena.load_game("connect_four"))
    store(db, LINES, rules_version="0")
    with pytest.raises(arena.InputError) as refusal:
        read_games(strip(arena.load_game("tic_tac_toe")), db, DatasetFilter())
    for part in (
        ": 7, and at least 20",
        "30 of connect_four",
        "60 under version 0 of the rules",
        "1 repeated",
        "2 without moves",
        "2 with an illegal move",
    ):
        assert part in str(refusal.value)


def test_a_missing_database_is_refused_and_not_created(tmp_path):
    with pytest.raises(arena.InputError, match=r"none\.db: 0, and at least 20"):
        read_games(GAME, str(tmp_path / "none.db"), DatasetFilter())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("strip", [lambda game: game, without_kernels])
def test_an_example_is_the_position_before_its_move_with_the_movers_result(tmp_path, strip):
    game = strip(arena.load_game("tic_tac_toe"))
    games = read_games(game, store(tmp_path / "a.db", LINES), DatasetFilter(teacher="bob"))
    first, second = games.actions[games.training[0]["start"] :][:2].tolist()
    example = Demonstrations(game, games.actions).examples(games.training[:1])
    seen = game.encode(game.start().apply(first), 1)
    assert example.encodings.tolist() == [seen.ravel().tolist()]
    assert example.legal.tolist() == [[cell != first for cell in range(9)]]
    assert example.policies.tolist() == [[cell == second for cell in range(9)]]
    assert example.values.tolist() == [-1]


def test_imported_renju_games_are_learnt_and_gomoku_is_counted_apart(tmp_path, cli):
    rows = [
        f'<game id="{n}" black="1" white="2" rule="{1 + n // 24}" bresult="1">'
        f"<move>h8 {'ab'[n % 2]}{1 + n // 2} h9 o15</move></game>"
        for n in range(30)
    ]
    names = '<player id="1" name="A"/><player id="2" name="B"/>'
    rules = '<rule id="1" category="1"/><rule id="2" category="2"/>'
    (tmp_path / "a.rif").write_text(f"<database>{rules}{names}{''.join(rows)}</database>")
    cli("import", "a.rif")
    flags = "--out", "runs/rollout", "--steps", 1
    refusal = cli("train", "rollout", "--game", "renju(size=9)", *flags, status=2).stderr
    assert "24 of renju(size=15)" in " ".join(refusal.split())
    said = " ".join(cli("train", "rollout", "--game", "renju", *flags).stderr.split())
    assert "learning from 24 games of renju(size=15). Left out: 6 of gomoku" in said
    assert "held-out accuracy" in said


def test_the_first_releases_database_is_read_and_left_as_it_was(tmp_path):
    released = RELEASES / "0.1.0" / "arena.db"
    db = shutil.copy(released, tmp_path)
    games = read_games(arena.load_game("tic_tac_toe"), db, DatasetFilter())
    assert len(np.unique(np.concatenate([games.training, games.held_out])["start"])) >= 20
    assert filecmp.cmp(db, released, shallow=False)
