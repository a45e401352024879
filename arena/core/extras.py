"""Libraries that an installation may lack: the extras, and what agent-arena-lite leaves out."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from arena.core.errors import InputError

_PAGES = ("fastapi", "jinja2", "uvicorn", "itsdangerous", "limits", "python-multipart")
_TRAINING = ("tensorflow", "keras", "tensorboard", "scipy")
_MODEL_SERVER = ("grpcio", "protobuf")
NOT_IN_LITE = {
    "fastapi": _PAGES,
    "starlette": _PAGES,
    "jinja2": _PAGES,
    "markupsafe": _PAGES,
    "uvicorn": _PAGES,
    "itsdangerous": _PAGES,
    "limits": _PAGES,
    "tensorflow": _TRAINING,
    "keras": _TRAINING,
    "tensorboard": ("tensorboard",),
    "grpc": _MODEL_SERVER,
    "google": _MODEL_SERVER,
    "scipy": ("scipy",),
}
"""For each top-level module, the distributions that its users need."""


class MissingLibrary(InputError):
    """A library is not installed, and the message says how to install it."""


def import_extra(module: str, extra: str) -> Any:
    """The module, or an error that names the command that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise missing_extra(extra, error) from error


def missing_extra(extra: str, error: BaseException) -> InputError:
    return MissingLibrary(
        f"this needs the {extra} extra ({error}). "
        f'Install it from a clone of Arena with: pip install ".[{extra}]"'
    )


@contextmanager
def explaining_missing_libraries() -> Iterator[None]:
    """Turn a failure to import what agent-arena-lite leaves out into `MissingLibrary`."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module not in NOT_IN_LITE:
            raise
        raise MissingLibrary(
            f"this needs {module}, which comes with agent-arena and not with agent-arena-lite. "
            f"Add it with: pip install {' '.join(NOT_IN_LITE[module])}"
        ) from error
