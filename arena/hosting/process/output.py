"""The end of what an agent printed."""

import io

from arena.core.text import storable

MAX_LOG = 8_000


class Tail(io.RawIOBase):
    """A file that keeps only the last bytes written to it."""

    def __init__(self) -> None:
        self._kept = b""
        self._dropped = 0

    def writable(self) -> bool:
        return True

    def write(self, data: bytes) -> int:  # type: ignore[override]
        joined = self._kept + data
        self._kept = joined[-MAX_LOG:]
        self._dropped += len(joined) - len(self._kept)
        return len(data)

    def text(self) -> str:
        if not self._kept:
            return ""
        note = f"[{self._dropped:,} earlier bytes dropped]\n" if self._dropped else ""
        return note + storable(self._kept.decode(errors="replace"))

    def take(self) -> str:
        """The text so far, which is then forgotten."""
        text = self.text()
        self._kept, self._dropped = b"", 0
        return text
