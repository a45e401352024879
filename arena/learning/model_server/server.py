"""The model server's event loop, which runs until SIGINT or SIGTERM."""

import asyncio
import gc
import signal
from collections.abc import Callable, Sequence

import grpc
import tensorflow as tf

from arena.core.errors import ArenaError, InputError
from arena.core.model_server.address import Address
from arena.learning.model_server.grpc_service import GrpcService
from arena.learning.model_server.versions import Threads, Versions
from arena.models.selection import ServedModel
from arena.models.wire import MAX_MESSAGE_BYTES

GRACE_SECONDS = 5.0
"""How long requests that are under way may take to finish, once the server is stopped."""

_OPTIONS = (
    ("grpc.so_reuseport", 0),  # Or a second server would share the port, and half the requests.
    ("grpc.enable_channelz", 0),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
)


def serve(
    sources: Sequence[ServedModel],
    host: str,
    port: int,
    batch: int,
    announce: Callable[[str], None],
) -> None:
    """Serve until SIGINT or SIGTERM. `announce` is told each address once it answers."""
    tf.constant(0)  # Fixes TensorFlow's threads, which a network would set as it was trained.
    threads = Threads(batch)
    with threads.runner, threads.loader:
        models = {source.name: Versions(source, threads, announce) for source in sources}
        asyncio.run(_serve(models, f"[{host}]" if ":" in host else host, port, announce))


async def _serve(
    models: dict[str, Versions], host: str, port: int, announce: Callable[[str], None]
) -> None:
    for versions in models.values():
        await versions.refresh()
        if isinstance(failure := versions.outcome(max(versions.present, default=0)), ArenaError):
            raise failure
    gc.freeze()  # A full collection would walk all of TensorFlow, and hold up every request.

    server = grpc.aio.server(handlers=GrpcService(models).handlers(), options=_OPTIONS)
    try:
        port = server.add_insecure_port(f"{host}:{port}")
    except RuntimeError as error:
        raise InputError(
            f"cannot listen on {host}, port {port}. If it is in use, choose another with --port."
        ) from error
    await server.start()
    stopped = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    for name, versions in models.items():
        newest = f"version {versions.default.number}" if versions.default else "no version yet"
        announce(f"Serving {Address(f'{host}:{port}', name)} ({newest})")
    async with asyncio.TaskGroup() as group:
        watchers = [group.create_task(versions.watch()) for versions in models.values()]
        await stopped.wait()
        await server.stop(GRACE_SECONDS)
        for watcher in watchers:
            watcher.cancel()
