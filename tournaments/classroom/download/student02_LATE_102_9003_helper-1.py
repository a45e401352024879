def winning_move(counters):
    return counters - 1 if counters <= 3 else None
