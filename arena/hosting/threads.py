"""The variables that tell numerical libraries how many threads to start."""

import os

_VARIABLES = (
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "TF_NUM_INTEROP_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def thread_settings(limit: int | None) -> dict[str, str]:
    """Every variable at a tournament's `threads`, or without one those that are set here."""
    if limit:
        return dict.fromkeys(_VARIABLES, str(limit))
    return {name: os.environ[name] for name in _VARIABLES if name in os.environ}


def default_threads(cores: int, limit: int | None) -> None:
    """Set the variables in this worker, before it imports any library.

    Left alone, every library in every agent starts a thread for each of the machine's cores.
    """
    chosen = os.environ.get("OMP_NUM_THREADS", "")
    default = int(chosen) if chosen.isdecimal() else cores
    os.environ.update(thread_settings(default) | thread_settings(limit))
