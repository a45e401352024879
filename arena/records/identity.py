"""Telling whether a record has been imported before.

A record's fingerprint hashes what it says, not where it stands or how it is spelt, and counts
the equal records above it in its file. So a copy of a file has the same fingerprints, while two
equal rows have two.

That is enough for a record with a date or moves. But a bare "A beat B" in next week's file is
another game, so the ids of bare records are salted by their file. A file that holds all the bare
records of an earlier one is taken for a later copy of it, and shares its salt.
"""

from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from arena.core.match import Pool
from arena.records.format import Record

FINGERPRINT_BYTES = 16

_FINGERPRINT = np.dtype(f"S{FINGERPRINT_BYTES}")


class BareRecords(NamedTuple):
    """The bare records of one file."""

    salt: str
    fingerprints: bytes
    """Sorted, and end to end."""


class MatchIds:
    """Works out the match ids of one file's records, which it must be given in order."""

    def __init__(self) -> None:
        self._seen: dict[int, int] = {}
        self.bare = bytearray()
        """The fingerprints of the bare records that are kept, end to end."""
        self.salt = ""

    def fingerprint(self, record: Record, pool: Pool) -> bytes:
        # Spreadsheets drop the seconds when they save a time.
        minute = None if record.played_at is None else int(record.played_at // 60)
        names = [name.casefold() for name in record.names]
        returns = [value + 0.0 for value in record.returns]
        content = ascii((pool.game, pool.rules_version, names, returns, minute, record.label))
        hashed = blake2b(content.encode(), digest_size=FINGERPRINT_BYTES)
        key = int.from_bytes(hashed.digest())
        count = self._seen[key] = self._seen.get(key, 0) + 1
        hashed.update(b"%d" % count)
        return hashed.digest()

    def recognise(self, earlier: Iterable[BareRecords]) -> BareRecords:
        """Set the salt: that of the first of `earlier` that this file holds the whole of."""
        own = np.sort(np.frombuffer(bytes(self.bare), _FINGERPRINT))
        for source in earlier:
            theirs = np.frombuffer(source.fingerprints, _FINGERPRINT)
            if np.array_equal(own.take(own.searchsorted(theirs), mode="clip"), theirs):
                self.salt = source.salt
                break
        else:
            self.salt = blake2b(own.tobytes(), digest_size=16).hexdigest()
        return BareRecords(self.salt, own.tobytes())

    def match_id(self, record: Record, fingerprint: bytes) -> str:
        """A record's id. That of a bare one is known only after `recognise`."""
        if not is_bare(record):
            return fingerprint.hex()
        return blake2b(fingerprint + self.salt.encode(), digest_size=FINGERPRINT_BYTES).hexdigest()


def is_bare(record: Record) -> bool:
    return record.played_at is None and record.moves is None
