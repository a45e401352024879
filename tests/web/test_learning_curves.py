from xml.etree import ElementTree

import pytest
from pytest import approx

import arena
from arena.core.match import Pool
from arena.store.db.database import Database
from arena.web.board_roles import split_by_role
from arena.web.learning_curves import read_learning_curves
from arena.web.report import choose_readers
from tests.web.samples import LOSS, WIN, match, store

POKER = Pool("poker", "1", scoring="score")


def against(opponent, wins):
    """Four games for each name, of which it wins so many."""
    return [
        match((name, game), (name, opponent), WIN if game < won else LOSS, moves=None)
        for name, won in wins.items()
        for game in range(4)
    ]


def winning(chips):
    """One hand for each name, so that its mean return is known."""
    return [match(name, (name, "random"), (won, -won), POKER) for name, won in chips.items()]


def read(db, *patterns, anchor=None, role=None):
    warnings = []
    with Database(db) as database, database.reading() as connection:
        boards = split_by_role(choose_readers(connection, None, None), role)
        (curves,) = read_learning_curves(boards, patterns, anchor or {}, warnings.append)
    return curves.groups, warnings


@pytest.mark.parametrize(
    ("pattern", "one", "two"),
    [("ppo/*", "ppo/seed1", "ppo/seed2"), ("ppo_*", "ppo_s1", "ppo_s2"), ("r/p?", "r/p1", "r/p2")],
)
def test_seeds_are_interpolated_and_each_counts_over_the_steps_that_it_spans(db, pattern, one, two):
    first = {f"{one}@1000": 10.0, f"{one}@0": 0.0, f"{one}@200": 2.0}
    store(db, winning(first | {f"{two}@100": 3.0, f"{two}@500": 7.0, "dqn@300": 99.0}))
    (group,), warnings = read(db, pattern)
    mean = group.mean()
    assert mean.steps.tolist() == [0, 100, 200, 500, 1000]
    assert (mean.lows, mean.values, mean.highs) == tuple(
        map(approx, ([0, 1, 2, 5, 10], [0, 2, 3, 6, 10], [0, 3, 4, 7, 10]))
    )
    assert ["span different steps" in warning for warning in warnings] == [True]


@pytest.mark.parametrize("pattern", ["runs/p[1]", "runs/p[1]@5", "runs/*"])
def test_a_lone_run_has_the_anchored_leaderboards_elo_and_intervals(db, pattern):
    store(db, against("random", {"runs/p[1]@40": 3, "runs/p[1]@5": 1}))
    (group,), _ = read(db, pattern, anchor={"random": 100})
    late, early = arena.leaderboard(db, agent="runs/*", anchor={"random": 100})
    mean = group.mean()
    assert mean.steps.tolist() == [5, 40]
    assert mean.values[0] < 100 < mean.values[1]
    assert mean.values.tolist() == [early.elo, late.elo]
    assert mean.lows.tolist() == [early.elo_low, late.elo_low]


def test_a_checkpoint_that_was_written_again_counts_by_its_latest_version(db):
    store(db, winning({"ppo@1": 1.0, "ppo@2": 2.0}))
    store(db, [match("again", ("ppo@1#2", "random"), (5.0, -5.0), POKER, at=1.8e9)])
    assert read(db, "ppo")[0][0].mean().values.tolist() == [5, 2]


def test_what_cannot_be_placed_on_the_axes_is_left_out_by_name(db):
    store(db, against("random", {"ppo@1": 1, "ppo@2": 2, "ppo": 3}) + against("x", {"ppo@3": 2}))
    (ppo, baseline), warnings = read(db, "ppo", "random", anchor={"random": 0})
    assert ppo.mean().steps.tolist() == [1, 2]
    assert (ppo.is_baseline, baseline.is_baseline) == (False, True)
    assert warnings == [
        'left out "ppo@3", which never met the anchor "random".',
        'left out "ppo", which has no @STEP in its name.',
    ]


def test_an_anchor_leaves_mean_returns_alone_and_says_so(db):
    store(db, winning({"ppo@1": 1.0, "ppo@2": 2.0}))
    (group,), (warning,) = read(db, "ppo", anchor={"random": 100})
    assert group.mean().values.tolist() == [1, 2]
    assert "ranked by mean return" in warning


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("history --agent ppo --agent a3c/*", 'no agent named "a3c/*"'),
        ("history --agent ppo --agent dqn", '"dqn" never met the other agents drawn'),
        ("history --agent ppo --anchor x=0", '"ppo" never met the anchor "x"'),
        ("history --agent ppo --anchor randon=0", 'Did you mean "random"'),
        ("history --agent ppo --anchor random", "NAME=ELO"),
        ("crosstable --anchor random=0", "shows no Elo"),
    ],
)
def test_curves_that_cannot_be_drawn_on_one_scale_are_refused(cli, db, flags, said):
    store(db, against("random", {"ppo@1": 1, "ppo@2": 2}) + against("x", {"dqn@1": 2}))
    assert said in cli("plot", *flags.split(), "--out", "a.svg", status=2).stderr
    assert not db.with_name("a.svg").exists()


def test_the_figure_names_every_group_and_its_band_over_an_axis_of_steps(cli, db):
    wins = {"ppo/1@0": 0, "ppo/1@2000": 3, "ppo/2@0": 1, "ppo/2@3000": 4, "_dqn@500": 2}
    store(db, against("random", wins | {"a/1@1": 1, "a/2@2": 2}))
    agents = [word for name in ("ppo/*", "_dqn", "a/*", "random") for word in ("--agent", name)]
    said = cli("plot", "history", *agents, "--anchor", "random=0", "--out", "a.svg").stderr
    texts = {text.text for text in ElementTree.parse(db.with_name("a.svg")).iterfind(".//{*}text")}
    assert {"ppo/* (2 runs)", "_dqn", "random", "Elo (random = 0)", "Step", "1k", "3k"} <= texts
    assert any("lowest to highest run" in text for text in texts)
    assert '"a/*" span different steps' in said


def chase(db):
    """`net` learns to hunt and forgets how to flee. `fox` only hunts."""
    pool = Pool("chase", "1", roles=("predator", "prey"))
    won = {("net@1", "random"): 1, ("net@2", "random"): 3, ("fox", "random"): 2}
    won |= {("random", "net@1"): 1, ("random", "net@2"): 3, ("random", "random"): 2}
    games = [(pair, n, WIN if n < wins else LOSS) for pair, wins in won.items() for n in range(4)]
    store(db, [match((pair, n), pair, result, pool, None) for pair, n, result in games])


def test_each_role_has_curves_of_its_own(db):
    chase(db)
    hunting, fleeing = (
        read(db, "net", anchor={"random": 0}, role=role)[0][0].mean().values
        for role in ("predator", "prey")
    )
    assert hunting[0] < 0 < hunting[1]
    assert fleeing[0] > 0 > fleeing[1]
    with pytest.raises(arena.InputError, match="as prey: no anchor played this role"):
        read(db, "net", anchor={"fox": 0})


@pytest.mark.parametrize("figure", ["ratings", "crosstable", "history --agent net"])
def test_every_figure_has_a_panel_for_each_role(cli, db, figure):
    chase(db)
    cli("plot", *figure.split(), "--out", "a.svg")
    texts = {text.text for text in ElementTree.parse(db.with_name("a.svg")).iterfind(".//{*}text")}
    assert {"chase, as predator", "chase, as prey"} <= texts
