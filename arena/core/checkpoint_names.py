"""The run and the step in a checkpoint's name."""

import re

_CHECKPOINT = re.compile(r"(.+?)@([0-9]+)([(),].*)?")
"""As in `ppo@1000`, `ppo@1000(temperature=0)` and `mcts(model=ppo@1000)`."""


def split_checkpoint(name: str) -> tuple[str, int | None]:
    """The name without its step, and the step. Any other name comes back whole, with None."""
    found = "@" in name and _CHECKPOINT.fullmatch(name)
    return (found[1] + (found[3] or ""), int(found[2])) if found else (name, None)


def checkpoint_run(name: str) -> str:
    return split_checkpoint(name)[0]


def checkpoint_step(name: str) -> int | None:
    return split_checkpoint(name)[1]
