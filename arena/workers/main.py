"""A worker process: runs its spec's `start`, and answers the requests that come down one socket."""

import gc
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection

from arena.core.errors import ArenaError
from arena.core.garbage import collect_rarely

CLEANUP_SECONDS = 3


def serve(channel: Connection) -> None:
    collect_rarely()
    sys.path[:] = channel.recv()
    try:
        with channel.recv()() as answer:
            collect_rarely()  # Again, for what starting has imported.
            channel.send(None)  # Ready.
            while True:
                channel.send(answer(channel.recv()))
    except (EOFError, ConnectionError):
        return
    except ArenaError as error:
        channel.send(error)
    except Exception:
        channel.send(ArenaError(f"a worker failed:\n{traceback.format_exc()}"))


def end_with_parent(parent_pipe: int, main_thread: int) -> None:
    """Wait for a pipe that closes however the parent ends, and then end even in mid-match."""
    os.read(parent_pipe, 1)
    signal.pthread_kill(main_thread, signal.SIGTERM)
    time.sleep(CLEANUP_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    channel, parent_pipe = map(int, sys.argv[1:])
    for descriptor in (channel, parent_pipe):
        os.set_inheritable(descriptor, False)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    watch = (parent_pipe, threading.get_ident())
    with suppress(KeyboardInterrupt, ConnectionError, EOFError):
        threading.Thread(target=end_with_parent, args=watch, daemon=True).start()
        serve(Connection(channel))
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    gc.freeze()  # Or Python would spend half a second on an agent's libraries as it exits.
