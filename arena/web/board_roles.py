"""What one panel of a figure shows: a board, or one role on it."""

from collections.abc import Mapping, Sequence

from arena.core.errors import InputError
from arena.core.game import Scoring
from arena.store.ratings.standings import Standing, Table, check_role, query_tables
from arena.web.scoreboards import BoardReader


class BoardRole:
    """The agents of a board that are ranked together. `role` is None in a game without roles."""

    def __init__(self, reader: BoardReader, role: str | None) -> None:
        self.reader, self.role = reader, role
        everyone = reader.leaderboard().entrants
        self.entrants = {key: one for key, one in everyone.items() if role in (None, one.role)}
        """The last to enter comes last."""
        has_elo = any(entrant.elo is not None for entrant in self.entrants.values())
        self.scoring: Scoring = reader.board.scoring if has_elo else "score"
        """A game for one player has no Elo, so its returns are drawn."""

    def names(self) -> set[str]:
        return {entrant.name for entrant in self.entrants.values()}

    def table(self, anchor: Mapping[str, float], all_versions: bool = False) -> Table:
        """The standings, best first. Raises `InputError` if no anchor is among them."""
        connection, scopes = self.reader.connection, [self.reader.scope]
        (table,) = query_tables(
            connection, scopes, all_versions=all_versions, anchor=anchor, role=self.role
        )
        if anchor and self.names().isdisjoint(anchor):
            raise InputError("no anchor played this role. Add one that did, or choose with --role.")
        return table

    def __str__(self) -> str:
        return f"{self.reader.scope}, as {self.role}" if self.role else str(self.reader.scope)


def split_by_role(readers: Sequence[BoardReader], role: str | None = None) -> list[BoardRole]:
    """Each role of each board in which somebody is rated, or only those named `role`."""
    check_role(role, [reader.scope for reader in readers])
    boards = (
        BoardRole(reader, its)
        for reader in readers
        for its in reader.board.roles or [None]
        if role in (None, its)
    )
    if not (rated := [board for board in boards if board.entrants]):
        raise InputError("nobody has a rating yet, so there is nothing to draw.")
    return rated


def name_measure(rows: Sequence[Standing], scoring: Scoring) -> str:
    """What an axis calls these rows' strengths."""
    if scoring == "outcome":
        return "Elo"
    is_adjusted = any(row.adjusted_return is not None for row in rows)
    return "Adjusted return" if is_adjusted else "Mean return"
