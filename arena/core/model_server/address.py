"""The address of a model on a server, which stands wherever a model folder does."""

import re
from dataclasses import dataclass

from arena.core.errors import InputError

MODEL_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*")
MAX_PORT = 65_535

_SCHEME = "grpc:/"  # An option that is a `Path` keeps only one of the two slashes.
_ADDRESS = re.compile(
    rf"{_SCHEME}/?(?P<host>[A-Za-z0-9_.-]+|\[[0-9A-Fa-f:.]+\]):(?P<port>[0-9]{{1,5}})"
    rf"/(?P<name>{MODEL_NAME.pattern})/?"
    r"(@(?P<version>[0-9]{1,18})(#(?P<digest>[0-9a-f]{64}))?)?"
)


@dataclass(frozen=True)
class Address:
    """`grpc://HOST:PORT/NAME[@VERSION]`, to which pinning adds `#DIGEST`."""

    server: str
    """The host and the port."""
    name: str
    version: int | None = None
    digest: str | None = None
    """The SHA-256 of the version's manifest, which holds that of the weights."""

    @property
    def pinned(self) -> str:
        return f"{self}#{self.digest}"

    def __str__(self) -> str:
        version = "" if self.version is None else f"@{self.version}"
        return f"grpc://{self.server}/{self.name}{version}"


def is_address(model: object) -> bool:
    """Whether this is meant as an address, however well it is written."""
    return str(model).startswith(_SCHEME)


def parse_address(model: object) -> Address:
    found = _ADDRESS.fullmatch(str(model))
    if not found or not 0 < int(found["port"]) <= MAX_PORT:
        shown = "grpc://" + str(model).removeprefix(_SCHEME).removeprefix("/")
        raise InputError(
            f"{shown} is not the address of a model. Write grpc://HOST:PORT/NAME, as "
            "`arena models serve` prints it, with @VERSION after it for one version."
        )
    version = None if found["version"] is None else int(found["version"])
    return Address(f"{found['host']}:{found['port']}", found["name"], version, found["digest"])


def find_pinned(value: object) -> Address | None:
    """The address in an agent's option, if pinning put one there."""
    found = _ADDRESS.fullmatch(str(value))
    return parse_address(value) if found and found["digest"] else None
