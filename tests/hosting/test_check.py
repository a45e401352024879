import time

import arena
from arena.core.limits import Limits
from arena.hosting.check import Trial, check_agent
from arena.hosting.packaging.prepare import prepare_one


class Slow(arena.Agent):
    def act(self, turn):
        time.sleep(0.3 * (len(turn.history) == 1))
        return turn.legal_actions[0]


def test_a_slow_opponent_does_not_cut_the_trial_short(tmp_path):
    def moves(opponent_limit):
        trial = Trial(arena.load_game("tic_tac_toe"), Limits(opponent_limit), "inline", Slow, None)
        findings = check_agent(prepare_one("random", tmp_path), trial, False)
        return findings[1].summary

    assert moves(0.25) == moves(60)
