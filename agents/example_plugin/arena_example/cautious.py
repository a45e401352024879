"""An agent that looks two moves ahead, in any game."""

import arena


class CautiousAgent(arena.Agent):
    """Takes a win, and avoids the moves that lose at once or let the next player win."""

    version = 1
    needs = ("sample_state",)

    def act(self, turn: arena.Turn) -> int:
        actions = turn.legal_actions
        if turn.state.actors == (turn.player,):
            scores = {action: outlook(turn.state.apply(action), turn.player) for action in actions}
            best = max(scores.values())
            actions = [action for action in actions if scores[action] == best]
        return int(turn.rng.choice(actions))


def outlook(state: arena.State, player: int) -> float:
    """The player's lead if the game is over, or the worst end that one rival can now force."""
    if not state.actors:
        return lead(state, player)
    rival = state.actors[0]
    if len(state.actors) > 1 or rival in (player, arena.CHANCE):
        return 0
    replies = map(state.apply, state.legal_actions(rival))
    return min(0 if reply.actors else lead(reply, player) for reply in replies)


def lead(state: arena.State, player: int) -> float:
    return state.returns[player] - sum(state.returns) / len(state.returns)
