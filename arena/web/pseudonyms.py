"""What anonymous pages call each entrant and tournament."""

import hmac
import re
from base64 import b32encode
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import PurePath

from arena.core.match import Entrant
from arena.store.log.tournaments import Entry

HIDDEN = "the reason is not shown on anonymous pages"
ID_BITS = 30
"""Pages take ids of 31 bits, which leaves room to step past one that is taken."""


class Pseudonyms:
    """Names, ids and versions that say nothing of the real ones to anyone who lacks the key.

    They do not depend on who else has entered, so they last as a tournament grows.
    """

    def __init__(self, key: bytes, entrants: dict[int, Entrant], entries: Sequence[Entry]) -> None:
        """`entries` are those of every tournament, the oldest first."""
        self._key = key
        real = dict.fromkeys([one.name for one in entrants.values()] + [e.name for e in entries])
        public = {entry.name for entry in entries if entry.baseline}
        public -= {e.name for e in entries if not e.baseline or e.student_id or e.authors}
        private = [name for name in real if name not in public]
        for entry in (entry for entry in entries if entry.name not in public):
            private += [entry.student_id or "", PurePath(entry.spec).stem]
            private += [text for one in entry.authors for text in (one.name, one.id or "")]
        self._private = {word for text in private for word in _words(text)}

        aliases = {entry.name: entry.alias for entry in entries if entry.alias}
        uses = Counter(text.casefold() for text in (*aliases.values(), *private, *public))
        self._names = {name: name for name in public}
        self._names |= {name: one for name, one in aliases.items() if uses[one.casefold()] == 1}
        taken = set(self._names.values())
        for name in real:
            if name not in self._names:
                self._names[name] = next(one for one in self._generate(name) if one not in taken)
                taken.add(self._names[name])

        # Real ids count up in order of name, so a link would give that order away.
        self.ids: dict[int, int] = {}
        used = set[int]()
        for entrant_id, entrant in entrants.items():
            start = int.from_bytes(self._digest("id", *entrant)) % 2**ID_BITS
            self.ids[entrant_id] = next(one for one in count(start) if one not in used)
            used.add(self.ids[entrant_id])

    def name(self, real: str) -> str:
        return self._names[real]

    def version(self, real: str) -> str:
        """The real one is a hash, which anyone who has a copy of the file can work out."""
        return self._digest("version", real).hex()[:7]

    def is_telling(self, text: str) -> bool:
        """Whether a text shares a word with somebody's name, id or file name."""
        return not self._private.isdisjoint(_words(text))

    def _generate(self, name: str) -> Iterator[str]:
        letters = b32encode(self._digest("name", name)).decode()
        return (f"Agent {letters[:length]}" for length in range(4, len(letters)))

    def _digest(self, *parts: str) -> bytes:
        return hmac.digest(self._key, ascii(parts).encode(), "sha256")


def _words(text: str) -> Iterable[str]:
    return {*re.findall(r"[^\W_]+", text.casefold()), *text.casefold().split()}
