def act(turn):
    return 99
