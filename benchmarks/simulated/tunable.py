"""An agent for `high_number.py`, whose Elo is a known function of its options.

It names its strength plus Gumbel noise. Two such numbers differ by a logistic variable, so two
settings win against each other as their Elo says.
"""

from math import log

STEPS_PER_LOG_ODDS, OFFSET = 40, 600


def elo(c, depth, mix, bonus, best):
    """0 at `best`. It is lopsided in `c`, `mix` and `bonus` interact, and `bonus` matters least."""
    off_mix, off_bonus = mix - best[2], (bonus - best[3]) / 200
    loss = 150 * log(c / best[0]) ** 2 + 15 * (depth - best[1]) ** 2
    return -(loss + 400 * off_mix**2 + 150 * off_mix * off_bonus + 100 * off_bonus**2)


def act(turn, c=1.75, depth=4, mix=0.5, bonus=0, best=(1.0, 5, 0.2, 40)):
    strength = elo(c, depth, mix, bonus, best) * log(10) / 400 + turn.rng.gumbel()
    return min(max(round(OFFSET + STEPS_PER_LOG_ODDS * strength), 0), turn.legal_actions[-1])
