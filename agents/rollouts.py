"""An agent with an option: `agents/rollouts.py(playouts=50)`."""

import arena


class Rollouts(arena.Agent):
    """Finishes the game at random after each action, and takes the action that does best."""

    needs = ("sample_state",)

    def __init__(self, playouts: int = 10) -> None:
        self.playouts = playouts

    def start(self, game: arena.Game, player: int) -> None:
        if game.simultaneous:
            raise arena.InputError("plays only games whose players take turns")

    def act(self, turn: arena.Turn) -> arena.Decision:
        values = {action: self.value(turn, action) for action in turn.legal_actions}
        best = max(values, key=values.__getitem__)
        return arena.Decision(best, {"value": values[best]})

    def value(self, turn: arena.Turn, action: int) -> float:
        total = 0.0
        for _ in range(self.playouts):
            state = turn.sample_state().apply(action)
            while state.actors:
                state = state.apply(self.draw(turn, state))
            total += state.returns[turn.player]
        return total / self.playouts

    def draw(self, turn: arena.Turn, state: arena.State) -> int:
        (actor,) = state.actors
        if actor == arena.CHANCE:
            actions, odds = zip(*state.chance_outcomes(), strict=True)
            return int(turn.rng.choice(actions, p=odds))
        actions = state.legal_actions(actor)
        return actions[int(turn.rng.random() * len(actions))]
