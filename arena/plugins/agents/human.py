"""A person at the terminal."""

import os
import sys
from pathlib import Path

from arena.core.agent import Agent, Turn
from arena.core.errors import InputError
from arena.core.game import CHANCE, Game, Step
from arena.core.notation import draw
from arena.core.seat import Fault

MOVES_LISTED = 30


class Human(Agent):
    """You, typing moves in `arena play`."""

    def start(self, game: Game, player: int) -> None:
        if os.path.samestat(os.fstat(sys.stdin.fileno()), Path(os.devnull).stat()):
            raise InputError("has no keyboard here. Use `arena play`, in a terminal.")
        self._game, self._player = game, player
        # Some notations need the position, which only an open game lets a player follow.
        self._state = game.start() if game.perfect_information else None

    def observe(self, step: Step) -> None:
        for actor, action in zip(step.actors, step.actions, strict=True):
            if actor != self._player and action is not None:
                who = "chance" if actor == CHANCE else f"player {actor}"
                print(f"{who}: {self._game.format_action(action, self._state, actor)}")
        if self._state is not None:
            self._state = self._state.apply(*(act for act in step.actions if act is not None))

    def act(self, turn: Turn) -> int:
        game, player = turn.game, turn.player
        # With hidden information the state is a sample, of which only this player's part is drawn.
        state = turn.state if game.offers("sample_state") else None
        print(f"\n{turn.observation if state is None else draw(game, state, player)}\n")
        moves = {game.format_action(act, state, player): act for act in turn.legal_actions}
        typed = {name.casefold(): action for name, action in moves.items()}
        listed = " ".join(list(moves)[:MOVES_LISTED]) + " ..." * (len(moves) > MOVES_LISTED)
        while True:
            try:
                text = input(f"Your move, player {player} ({listed}): ").strip().casefold()
            except EOFError:
                text = "resign"
            if text in typed:
                return typed[text]
            if text in ("resign", "quit"):
                raise Fault("resigned", "resigned")
            print(f'"{text}" is not a legal move. Type one, or "resign".')
