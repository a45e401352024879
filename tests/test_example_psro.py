import subprocess
import sys
from pathlib import Path

from pytest import approx

EXAMPLE = Path(__file__).parents[1] / "agents" / "psro"


def test_the_exploitability_of_the_populations_mixture_falls(tmp_path):
    budget = ["--iterations", "3", "--episodes", "800", "--games", "200"]
    command = [sys.executable, EXAMPLE / "train.py", *budget]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    uniform, *_, last = (float(line.split()[-1]) for line in printed.splitlines())
    assert uniform == approx(11 / 24, abs=1e-3)
    assert last < uniform / 2


def test_a_policy_counts_only_where_its_own_play_leads(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    try:
        from train import as_one_policy
    finally:
        for name in ("train", "agent"):
            sys.modules.pop(name, None)
    keys = as_one_policy([{}], [1.0])
    passes, bets = dict.fromkeys(keys, (1, 0)), dict.fromkeys(keys, (0, 1))
    chances_of_betting = sorted(bet for _, bet in as_one_policy([passes, bets], [1, 3]).values())
    # With each of three cards, only the policy that passed first has to answer a bet after it.
    assert chances_of_betting == [0] * 3 + [0.75] * 9
