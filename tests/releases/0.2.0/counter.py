def act(turn, place=0):
    return turn.legal_actions[place % len(turn.legal_actions)]
