"""Wins when it can, and otherwise avoids a move that lets the opponent win."""


def wins(state, player, action):
    after = state.apply(action)
    return not after.actors and after.returns[player] > 0


def act(turn):
    rival, safe = 1 - turn.player, []
    for action in turn.legal_actions:
        if wins(turn.state, turn.player, action):
            return action
        after = turn.state.apply(action)
        if not any(wins(after, rival, reply) for reply in after.legal_actions(rival)):
            safe.append(action)
    return turn.rng.choice(safe or turn.legal_actions)
