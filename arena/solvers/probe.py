"""Asking an agent for more than its move, in this process or in the agent's own."""

import json
from contextlib import ExitStack
from dataclasses import replace
from inspect import signature
from typing import Any, Literal

from arena.core.agent import Agent, Decision, Turn
from arena.core.episode import Request
from arena.core.game import Game, Step
from arena.core.notes import MAX_INFO_KEYS, MAX_INFO_TEXT
from arena.core.seat import Seat
from arena.hosting.packaging.program import Program
from arena.hosting.runtime.loader import Imports, Loader

Question = Literal["exact_policy", "summary"]

PAGE = MAX_INFO_KEYS * MAX_INFO_TEXT
"""The characters that fit in one `Decision.info`."""
MAX_PARTS = 100_000
"""Of one answer, so that an agent cannot go on answering for ever."""


def ask_exact_policy(agent: Agent, turn: Turn) -> list[float] | None:
    """The agent's `exact_policy`. None if it has none, or uses the name for something else."""
    try:
        signature(agent.exact_policy).bind(turn)
    except (TypeError, ValueError):
        return None
    policy = agent.exact_policy(turn)
    return None if policy is None else list(map(float, policy))


def summarise(agent: Agent, turn: Turn) -> str:
    """As JSON: the `search_summary` after `act`, or else the `exact_policy` in that form."""
    summary = agent.search_summary() if hasattr(agent, "search_summary") else None
    if summary is None:
        pairs = zip(turn.legal_actions, ask_exact_policy(agent, turn) or (), strict=False)
        summary = {"candidates": [{"action": action, "probability": p} for action, p in pairs]}
    return json.dumps(summary, default=lambda numpy_value: numpy_value.tolist())


def probed(program: Program, question: Question) -> Program:
    """The program inside a `Probe`."""
    options = {"program": program, "question": question}
    return replace(program, entry=None, factory=f"{__name__}:{Probe.__name__}", options=options)


def read_answer(seat: Seat, request: Request) -> str:
    """The JSON with which the `Probe` in this seat answers its question."""
    parts: list[str] = []
    while len(parts) < MAX_PARTS and (page := seat.act(request).info):
        parts += page.values()
    return "".join(parts)


class Probe(Agent):
    """Holds an agent in its own process. Each `act` gives the next page of an answer as `info`.

    A summary is of a move, so for that question the first `act` is the agent's.
    """

    def __init__(self, program: Program, question: Question) -> None:
        self._program, self._question, self._cleanup = program, question, ExitStack()
        self._must_move = question == "summary"
        self._unsent: str | None = None

    def start(self, game: Game, player: int) -> None:
        loader = Loader(self._program, self.limits, game=game)
        if entry := self._program.entry:
            imports = Imports(loader, entry)
            imports.enter()
            self._cleanup.callback(imports.leave)
        seat = loader.seat()
        self._cleanup.callback(seat.finish, ())
        seat.start(game, player, 0)
        assert seat.agent is not None
        self._agent = seat.agent

    def observe(self, step: Step) -> None:
        self._agent.observe(step)

    def act(self, turn: Turn) -> Any:
        if self._must_move:
            self._must_move = False
            return self._agent.act(turn)
        if self._unsent is None and self._question == "summary":
            self._unsent = summarise(self._agent, turn)
        elif self._unsent is None:
            self._unsent = json.dumps(ask_exact_policy(self._agent, turn))
        page, self._unsent = self._unsent[:PAGE], self._unsent[PAGE:]
        starts = range(0, len(page), MAX_INFO_TEXT)
        return Decision(turn.legal_actions[0], {str(n): page[n:][:MAX_INFO_TEXT] for n in starts})

    def close(self) -> None:
        self._cleanup.close()
