"""Matching records that are imported again to the ids that an earlier release gave them.

A match's id hashes its record, so reading more, such as a column of ids, changes it. The stored
match keeps its former id. Several records may have that same former id, as when only the new
column tells them apart, so the first to come claims the match and the others are new.
"""

from collections.abc import Mapping

from sqlalchemy import Connection

from arena.store.log.aliases import load_aliases, save_aliases
from arena.store.log.write import match_numbers


class FormerIds:
    """Which record each match stored under a former id stands for."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._aliases = load_aliases(connection)
        self._claimed = set(self._aliases.values())
        self._unsaved: dict[str, str] = {}

    def resolve(self, former_ids: Mapping[str, str]) -> dict[str, str]:
        """Given records' former ids by their ids, the stored id of each that is stored formerly."""
        stored = match_numbers(self._connection, list(former_ids.values()))
        found = {id: former for id, former in former_ids.items() if former in stored}
        known = match_numbers(self._connection, list(found))
        for id, former in found.items():
            if id not in known and id not in self._aliases and former not in self._claimed:
                self._claim(id, former)
        for id, former in former_ids.items():
            if id == former and id not in self._claimed:
                self._claim(id, id)  # So that no other record takes it for its former self.
        return {id: alias for id in former_ids if (alias := self._aliases.get(id, id)) != id}

    def save(self) -> None:
        save_aliases(self._connection, self._unsaved)
        self._unsaved = {}

    def _claim(self, id: str, former: str) -> None:
        self._aliases[id] = self._unsaved[id] = former
        self._claimed.add(former)
