"""For TextArena: the first move in brackets on the last line that has any."""

import re


def act(turn):
    lines = (re.findall(r"'(\[[^\]]+\])'", line) for line in turn.observation.splitlines())
    return next((moves[0] for moves in reversed(list(lines)) if moves), "[pass]")
