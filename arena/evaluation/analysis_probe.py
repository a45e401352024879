"""Getting an agent's `search_summary`, in this process or from the agent's own."""

import json
from typing import Any

from arena.core.agent import Agent, Decision, Turn
from arena.core.game import Step
from arena.core.seat import MAX_INFO_KEYS, MAX_INFO_TEXT
from arena.solvers.policy_probe import PolicyProbe, ask_exact_policy


def summarise(agent: Agent, turn: Turn) -> str:
    """As JSON: the `search_summary` after `act`, or else the `exact_policy` in that form."""
    summary = agent.search_summary() if hasattr(agent, "search_summary") else None
    if summary is None:
        pairs = zip(turn.legal_actions, ask_exact_policy(agent, turn) or (), strict=False)
        summary = {"candidates": [{"action": action, "probability": p} for action, p in pairs]}
    return json.dumps(summary, default=lambda numpy_value: numpy_value.tolist())


class AnalysisProbe(PolicyProbe):
    """Its first `act` is the agent's. Each later one has the next part of the summary as `info`."""

    _text: str | None = None
    _has_acted = False

    def observe(self, step: Step) -> None:
        assert self._seat.agent is not None
        self._seat.agent.observe(step)

    def act(self, turn: Turn) -> Any:
        assert self._seat.agent is not None
        if not self._has_acted:
            self._has_acted = True
            return self._seat.agent.act(turn)
        text = summarise(self._seat.agent, turn) if self._text is None else self._text
        size = MAX_INFO_KEYS * MAX_INFO_TEXT
        starts, self._text = range(0, min(len(text), size), MAX_INFO_TEXT), text[size:]
        page = {str(start): text[start : start + MAX_INFO_TEXT] for start in starts}
        return Decision(turn.legal_actions[0], page)
