"""Settings of the garbage collector for a process that plays or stores many matches."""

import gc

_YOUNG_OBJECTS = 10_000


def collect_rarely() -> None:
    """Freeze existing objects and raise the collector's threshold, so that it seldom runs."""
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
