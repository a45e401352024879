import pytest

import arena
from arena.store.db.database import Database
from arena.tournament.config import load_config
from arena.tournament.plan import make_plan
from arena.tournament.runner import Run


@pytest.mark.parametrize("schedule", ["gauntlet", "swiss", "knockout", "adaptive(budget=80)"])
def test_an_interrupted_tournament_ends_as_an_uninterrupted_one_does(schedule, tmp_path):
    config = {
        "game": "tic_tac_toe",
        "agents": [{"use": "random", "name": name} for name in "abcde"],
        "schedule": schedule,
        "games": 6,
        "seed": 1,
        "isolation": "inline",
    }

    def interrupt(done, matches):
        if done >= 5:
            raise KeyboardInterrupt

    with (
        make_plan(load_config(config), tmp_path / "cut.db", workers=1) as plan,
        Database(tmp_path / "cut.db", create=True) as database,
        pytest.raises(KeyboardInterrupt),
    ):
        Run(plan, database, interrupt).play()
    resumed = arena.run_tournament(config, tmp_path / "cut.db", workers=2)
    whole = arena.run_tournament(config, tmp_path / "whole.db", workers=1)

    assert 0 < resumed.reused == whole.played - resumed.played < whole.played
    assert resumed.conclusion == whole.conclusion
    assert [(row.agent, row.mu, row.elo) for row in resumed.standings] == [
        (row.agent, row.mu, row.elo) for row in whole.standings
    ]
