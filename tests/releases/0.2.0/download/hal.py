def act(turn):
    return turn.legal_actions[-1]
