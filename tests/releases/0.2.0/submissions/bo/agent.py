from habit import PLACE


def act(turn):
    return turn.legal_actions[PLACE]
