"""For Goofspiel: bids the card that matches the prize, or one `over` it, wrapping round."""

import arena


class BidThePrize(arena.Agent):
    def __init__(self, over: int = 0) -> None:
        self.over = over

    def act(self, turn: arena.Turn) -> int:
        return (turn.observation.prize + self.over) % turn.game.action_count
