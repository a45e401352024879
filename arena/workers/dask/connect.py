"""Reaching a Dask scheduler, or saying why not."""

import asyncio
import logging
import re
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from ssl import SSLError
from typing import Any

from arena.core.errors import InputError
from arena.core.extras import missing_extra

CONNECT_SECONDS = 6
CLOSE_SECONDS = 2

_PLACE = r"(?:[\w.-]+|\[[\w:.%]+\]):\d{1,5}"
_ADDRESS = re.compile(rf"(?:\w+://)?{_PLACE}|inproc://[\w./]+")


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A `distributed.Client`. Certificates for `tls://` come from Dask's configuration."""
    address = _checked(address)
    try:
        from distributed import Client
        from distributed.versions import VersionMismatchWarning
    except ImportError as error:
        raise missing_extra("cluster", error) from error

    # Dask has no public way to forbid reconnecting, which prints a traceback when it fails.
    class NonReconnectingClient(Client):  # type: ignore[misc]
        async def _reconnect(self) -> None:
            """The run's tasks went with the connection, so there is nothing to come back to."""
            await self._close()

    with _quiet(logging.getLogger("distributed")):
        try:
            # A client that fails to start would wait half a minute, and again as it is collected.
            with ThreadPoolExecutor(1) as thread:  # This one may be running a notebook's loop.
                thread.submit(asyncio.run, _probe(address)).result()
            # Dask compares its own libraries, such as NumPy, in a table that reads as a failure.
            with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
                client = NonReconnectingClient(address, set_as_default=False)
        except Exception as error:
            raise InputError(f"cannot reach the scheduler at {address}: {error}") from None
        try:
            yield client
        finally:
            with suppress(OSError):  # A timeout is one too.
                client.close(CLOSE_SECONDS)


def _checked(address: str) -> str:
    """Refuse all but a host and a port, so that Dask is never told a secret that it might log."""
    if _ADDRESS.fullmatch(address := address.strip().rstrip("/")):
        return address
    if place := re.search(rf"@({_PLACE})$", address):
        raise InputError(
            f"the scheduler at {place[1]}: Dask takes no user or password in an address. Leave "
            "them out, and use tls:// with certificates in Dask's configuration."
        )
    shown = f'"{address}"' if re.fullmatch(r"(\w+://)?[\w./-]*", address) else "this"
    raise InputError(f"{shown} is not a scheduler's address. Write it as tcp://HOST:8786.")


async def _probe(address: str) -> None:
    from distributed import Security, rpc

    try:
        secure, settings = address.startswith("tls:"), Security().get_connection_args("client")
    except OSError as error:
        raise InputError(
            f"a file under distributed.comm.tls in Dask's configuration is unusable: {error}"
        ) from None
    if secure and not settings.get("ssl_context"):
        raise InputError(
            "TLS needs certificates. Set distributed.comm.tls in Dask's configuration."
        )
    try:
        async with rpc(address, timeout=CONNECT_SECONDS, connection_args=settings) as peer:
            kind = (await asyncio.wait_for(peer.identity(), CONNECT_SECONDS + 1))["type"]
    except OSError as error:
        hint = "the certificates" if secure else "whether it needs tls://"
        raise InputError(
            f"{_reason(error)}. Check the address, that `dask scheduler` is running, and {hint}."
        ) from None
    if kind != "Scheduler":
        raise InputError(f"that is a Dask {kind.lower()}. Give its scheduler's address.")


def _reason(error: BaseException | None) -> str:
    while error is not None:
        if isinstance(error, SSLError) and error.reason:
            return error.reason.lower().replace("_", " ")
        error = error.__cause__
    return "it does not answer"


@contextmanager
def _quiet(log: logging.Logger) -> Iterator[None]:
    """Dask logs tracebacks for the losses that Arena expects, and explains itself."""
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        log.setLevel(level)
