"""A person at the terminal."""

import os
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from arena.core.actions import ActionSpace, TextSpace
from arena.core.agent import Agent, Turn
from arena.core.errors import InputError
from arena.core.game import CHANCE, Game, Step
from arena.core.notation import draw
from arena.core.seat import Resignation
from arena.core.teams import roles_of, teams_of, with_partners

MOVES_LISTED = 30


class Human(Agent):
    """You, typing moves in `arena play`."""

    def start(self, game: Game, player: int) -> None:
        if os.path.samestat(os.fstat(sys.stdin.fileno()), Path(os.devnull).stat()):
            raise InputError("has no keyboard here. Use `arena play`, in a terminal.")
        self._game, self._player = game, player
        # Some notations need the position, which only an open game lets a player follow.
        self._state = game.start() if game.perfect_information else None
        if roles := roles_of(game):
            print(f"Your role: {roles[player]}")
        if partners := sorted(with_partners({player}, teams_of(game)) - {player}):
            print(f"On your team: {', '.join(f'player {seat}' for seat in partners)}")

    def observe(self, step: Step) -> None:
        for actor, action in zip(step.actors, step.actions, strict=True):
            if actor != self._player and action is not None:
                who = "chance" if actor == CHANCE else f"player {actor}"
                name = self._game.format_action(action, self._state, actor)
                # Quoted, another agent's text cannot drive the terminal.
                print(f"{who}: {name!r}" if isinstance(action, str) else f"{who}: {name}")
        if self._state is not None:
            self._state = self._state.apply(*(act for act in step.actions if act is not None))

    def act(self, turn: Turn) -> Any:
        game, player = turn.game, turn.player
        # With hidden information the state is a sample, of which only this player's part is drawn.
        state = turn.state if game.offers("sample_state") else None
        print(f"\n{turn.observation if state is None else draw(game, state, player)}\n")
        if not turn.legal_actions and (spec := game.action_spec(player)):
            return self._ask_unlisted(spec)
        moves = {game.format_action(act, state, player): act for act in turn.legal_actions}
        listed = " ".join(list(moves)[:MOVES_LISTED]) + " ..." * (len(moves) > MOVES_LISTED)
        resigning = {"resign", "quit"} - set(map(str.casefold, moves))
        typed = moves if game.case_sensitive else {n.casefold(): act for n, act in moves.items()}
        while True:
            text = self._ask(listed, resigning).strip()
            if (name := text if game.case_sensitive else text.casefold()) in typed:
                return typed[name]
            with suppress(InputError):  # The game may read other spellings, as chess does SAN.
                action = game.parse_action(text, state, player)
                if action in turn.legal_actions and not text.isdigit():
                    return action
            print(f'"{text}" is not a legal move. Type one, or "resign".')

    def _ask_unlisted(self, spec: ActionSpace) -> Any:
        if isinstance(spec, TextSpace):  # "resign" may be just what the player means to say.
            hint, resign = f"up to {spec.max_length:,} characters", "/resign"
        else:
            hint = f"numbers in brackets, shaped {list(spec.shape)}, from {spec.low} to {spec.high}"
            resign = "resign"
        while True:
            try:
                action = spec.parse(self._ask(hint, (resign,)))
            except ValueError as error:
                reason: str | None = str(error)
            else:
                # Where information is hidden, only the referee can judge the move.
                state = self._state
                reason = None if state is None else state.illegal_reason(self._player, action)
                if reason is None:
                    return action
            print(f'That is not a legal move: {reason}. Type one, or "{resign}".')

    def _ask(self, hint: str, resigning: Collection[str]) -> str:
        """A typed line. One of the `resigning` words, or the end of input, resigns."""
        with suppress(EOFError):
            text = input(f"Your move, player {self._player} ({hint}): ")
            if text.strip().casefold() not in resigning:
                return text
        raise Resignation
