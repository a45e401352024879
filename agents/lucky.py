def act(turn):
    """The whole of an agent: given the turn, return one of its legal actions."""
    return turn.rng.choice(turn.legal_actions)
