def act(turn):
    # What is left over once the pile is split into fours.
    extra = turn.state.counters % 4
    return extra - 1 if extra else 0
