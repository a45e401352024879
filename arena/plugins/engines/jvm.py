"""Telling a Java virtual machine how much memory it has."""

import os

VARIABLE = "JAVA_TOOL_OPTIONS"
"""Every JVM reads it, even one that a script starts. Flags in the command override it."""
OVERHEAD_MB = 96
"""The Python process that talks to the engine, and the JVM's own code and classes."""
HEAP_SHARE = 0.8
"""Of the rest. The collector's tables and the compiled code grow with the heap."""
LEAST_HEAP_MB = 16


def environment_within(memory_mb: int | None) -> dict[str, str] | None:
    """The environment of an engine with this much memory, or None to leave it as it is.

    A JVM sizes its heap by the machine's memory, and lets garbage fill it before collecting any.
    """
    if memory_mb is None:
        return None
    heap = max(LEAST_HEAP_MB, int(HEAP_SHARE * (memory_mb - OVERHEAD_MB)))
    # Unlike -Xmx, this gives way to a larger -Xms.
    flags = f"-XX:ErgoHeapSizeLimit={heap}m {os.environ.get(VARIABLE, '')}"
    return {**os.environ, VARIABLE: flags.strip()}
