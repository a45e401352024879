"""Pairs of submissions that are worth reading side by side: leads, and never verdicts."""

import logging
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from sqlalchemy import Connection

from arena.classroom.gradebook import GradedEntry, read_gradebook
from arena.core.errors import InputError, located, running_rules
from arena.core.game import CHANCE, Game
from arena.core.match import SHORT_ID, Entrant, Match
from arena.core.notation import replay
from arena.core.stored_games import load_stored_game
from arena.ratings.agreement import Agreement, measure_agreement
from arena.store.log.read import Selection, stream_matches
from arena.store.log.scopes import Scope

MIN_EVIDENCE = 15.0
"""The log likelihood ratio that makes a lead. See `benchmarks/similar.py` for how it was chosen."""
MIN_AGREEMENT = 0.95

_log = logging.getLogger("arena")


@dataclass(frozen=True, slots=True)
class Lead:
    """Two submissions, and why they are listed. The shares are None if they share no position."""

    first: str
    second: str
    reason: str
    """One of "same files", "same code" and "same moves", whichever says most."""
    positions: int
    """Those in which both had a choice of moves."""
    agreement: float | None
    """The share of them in which they chose alike."""
    expected: float | None
    """The share in which others of their strength would have."""
    evidence: float


def find_similar(connection: Connection, name: str) -> list[Lead]:
    """The leads among the students' submissions in a tournament's last run, strongest first."""
    scope, lines = read_submissions(connection, name)
    agreement = compare_moves(connection, scope, lines)
    reasons = dict.fromkeys(moves_alike(agreement), "same moves")
    reasons |= dict.fromkeys(_equal_pairs(line.entry.code for line in lines), "same code")
    reasons |= dict.fromkeys(_equal_pairs(line.entry.version for line in lines), "same files")

    def lead(pair: tuple[int, int], reason: str) -> Lead:
        positions = int(agreement.positions[pair])
        same, expected = (
            round(float(table[pair]) / positions, 4) if positions else None
            for table in (agreement.same, agreement.expected)
        )
        first, second = (lines[place].entry.name for place in pair)
        evidence = round(float(agreement.evidence[pair]), 1)
        return Lead(first, second, reason, positions, same, expected, evidence)

    leads = [lead(pair, reason) for pair, reason in sorted(reasons.items())]
    return sorted(leads, key=lambda one: (one.reason == "same moves", -one.evidence))


def read_submissions(connection: Connection, name: str) -> tuple[Scope, list[GradedEntry]]:
    """The tournament's scope, and one line of its gradebook for each submission, by name."""
    book = read_gradebook(connection, name)
    lines = {line.entry.name: line for line in book.lines}
    return book.tournament.scope, [lines[name] for name in sorted(lines)]


def moves_alike(agreement: Agreement) -> list[tuple[int, int]]:
    often = agreement.same >= MIN_AGREEMENT * agreement.positions
    first, second = np.nonzero(np.triu(often & (agreement.evidence >= MIN_EVIDENCE), 1))
    return list(zip(first.tolist(), second.tolist(), strict=True))


def _equal_pairs(hashes: Iterable[str | None]) -> Iterator[tuple[int, int]]:
    groups = defaultdict(list)
    for place, found in enumerate(hashes):
        if found:
            groups[found].append(place)
    return (pair for group in groups.values() for pair in combinations(group, 2))


def compare_moves(connection: Connection, scope: Scope, lines: Sequence[GradedEntry]) -> Agreement:
    """How the lines' entrants agree in the scope's matches. Their ranks stand for strength."""
    places = {
        Entrant(line.entry.name, line.entry.version or ""): place
        for place, line in enumerate(lines)
    }
    choices: Iterable[Mapping[int, int]] = ()
    try:
        game = load_stored_game(scope.pool.game, scope.pool.rules_version)
        with running_rules(game):
            choices = usual_moves(game, stream_matches(connection, Selection([scope])), places)
    except InputError as error:
        _log.warning("only code is compared, as %s cannot be replayed: %s", scope.pool.game, error)
    return measure_agreement(choices, [-(line.grade.rank or np.inf) for line in lines])


def usual_moves(
    game: Game, matches: Iterable[Match], places: Mapping[Entrant, int]
) -> list[dict[int, int]]:
    """For each position with a choice, the move that each of these entrants made most often there.

    A position is what the mover could see. Those in the opening were not chosen, and are left out.
    """
    counts = Counter[tuple[int, int, int]]()
    numbers: dict[Hashable, int] = {}
    for match in matches:
        seated = [places.get(entrant) for entrant in match.entrants]
        with located(f"match {match.id[:SHORT_ID]}"):
            line = replay(game, match.moves or (), stored=True)
        for state, actions in list(zip(line.states, line.actions, strict=False))[match.opening :]:
            for player, action in zip(state.actors, actions, strict=True):
                if player == CHANCE or (agent := seated[player]) is None:
                    continue
                if len(state.legal_actions(player)) > 1:
                    position = numbers.setdefault((player, state.observe(player)), len(numbers))
                    counts[position, agent, action] += 1
    moves: list[dict[int, int]] = [{} for _ in numbers]
    for position, agent, action in sorted(counts, key=lambda key: (counts[key], key[2])):
        moves[position][agent] = action
    return moves
