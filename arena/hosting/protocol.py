"""The messages between a host and an agent's process.

Requests are pickles. The host does not trust the process, so each reply is one line: a bare
action, or a JSON list.

| Request                                           | Reply                                  |
|---------------------------------------------------|----------------------------------------|
| (program, limits, game), once                     | READY                                  |
| (START, player, seed)                             | one of STARTED                         |
| (ACT, steps, observation, legal, seconds, clocks) | 3, or ["action", 3, info, seconds]     |
| (ACT_BATCH, [(match, player, seed, an ACT), ...]) | ["actions", [[3, info], ...], seconds] |
| (FINISH, steps)                                   | READY or NOT_REUSABLE                  |

All but FINISH may also get
["fault" or "refusal", termination, reason, detail, game method, info], or
["game", "machine" or "unavailable", message] when the agent says that the failure is not its own.
"""

import json
import signal
from typing import NamedTuple

from arena.core.errors import GameError, MachineError, Unavailable


class Started(NamedTuple):
    """What a process says of an agent that it has started."""

    batches: bool
    """Whether it has `act_batch`."""
    needs_finish: bool
    """False if it has nothing to do when the match ends, which saves a round trip."""


START, ACT, ACT_BATCH, FINISH = range(4)

READY = b'["ready"]\n'
STARTED = {
    Started(batches=False, needs_finish=True): READY,
    Started(batches=False, needs_finish=False): b'["ready", "no finish"]\n',
    Started(batches=True, needs_finish=True): b'["ready", "batch"]\n',
    Started(batches=True, needs_finish=False): b'["ready", "batch", "no finish"]\n',
}
NOT_REUSABLE = b'["not reusable"]\n'
"""The agent has left a thread or a child running."""

FAILURES = {"game": GameError, "unavailable": Unavailable, "machine": MachineError}
"""The errors that are nobody's loss, by the word for each. A subclass precedes its parent."""

REQUEST_PIPE, REPLY_PIPE = 3, 4
"""The descriptors on which an agent's process finds the protocol."""
SHOW_STACK = signal.SIGURG
"""Makes the process print where it is, or an engine's reply with a fault. Others ignore it."""
SMALL_READ = 448
"""The most that Python reads without going to `malloc`. Most messages are shorter."""


def encode_line(*fields: object) -> bytes:
    return json.dumps(fields).encode() + b"\n"
