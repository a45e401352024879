"""Settings of the garbage collector for a process that plays or stores many matches."""

import gc

_YOUNG_OBJECTS = 10_000


def collect_rarely() -> None:
    """Spare the collector all that has been imported, and most of a slice's short-lived records."""
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
