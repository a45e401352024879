"""Who may sit where, in a game with teams or roles.

A side is what one entrant fills: a whole team, or one seat where there are none or they are mixed.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import combinations
from math import comb, prod
from random import Random

from arena.core.teams import Teams

Table = tuple[int, ...]
"""Indices into `Lineup.entrants`."""

MAX_PARTNER_CYCLE = 60
_PAIRS_TRIED = 20_000
"""Bounds the search for each order in `partner_cycle`."""


@dataclass(frozen=True)
class Seating:
    """A tournament's teams and roles. The default is a game that has neither."""

    sides: Teams = ()
    """The seats of each side, where entrants fill whole teams."""
    partners: Teams = ()
    """The teams, where they are mixed."""
    needs: tuple[frozenset[str], ...] = ()
    """For each side, the roles of its seats."""
    roles: tuple[frozenset[str], ...] = ()
    """For each entrant, the roles that it may play."""

    @cached_property
    def choices(self) -> tuple[Table, ...]:
        """For each entrant, the sides that it may take."""
        return tuple(
            tuple(side for side, needed in enumerate(self.needs) if needed <= roles)
            for roles in self.roles
        )

    @cached_property
    def restricted(self) -> frozenset[int]:
        """The entrants whose roles keep them out of some side."""
        return frozenset(e for e, own in enumerate(self.choices) if len(own) < len(self.needs))

    def fits(self, entrants: Sequence[int]) -> bool:
        """Whether each of these can have a side of its own."""
        if self.restricted.isdisjoint(entrants):
            return True
        return _assign(tuple(sorted(self.choices[entrant] for entrant in entrants))) is not None

    def fill(self, seated: Table, queue: Iterable[int], size: int) -> Table:
        """`seated`, and each of `queue` in turn for whom a side can be found, up to `size`.

        No other choice seats more, since the sets that fit form a (transversal) matroid.
        """
        for entrant in queue:
            if len(seated) == size:
                break
            if self.fits((*seated, entrant)):
                seated += (entrant,)
        return seated

    def tables_around(self, entrant: int, circle: Sequence[int], size: int) -> list[Table]:
        """The different tables of `entrant` with those who follow each place in a circle."""
        found = dict[frozenset[int], Table]()
        for start in range(len(circle) or 1):
            queue = (circle[(start + step) % len(circle)] for step in range(len(circle)))
            if len(table := self.fill((entrant,), queue, size)) == size:
                found.setdefault(frozenset(table), table)
        return list(found.values())

    def tables(self, queue: Sequence[int], size: int, seated: Table = ()) -> Iterator[Table]:
        """The combinations of `size` entrants that fit, in the order of `queue`."""
        if not self.restricted or len(seated) == size:
            yield from (seated + rest for rest in combinations(queue, size - len(seated)))
            return
        for place, entrant in enumerate(queue):
            if self.fits((*seated, entrant)):
                rest = queue[place + 1 :]
                if len(self.fill((*seated, entrant), rest, size)) < size:
                    return
                yield from self.tables(rest, size, (*seated, entrant))

    def arrangements(self, table: Sequence[int]) -> "Arrangements":
        """The ways for a table that fits to take the sides."""
        count, alike = len(table), dict[frozenset[str], list[int]]()
        for side, needed in enumerate(self.needs):
            alike.setdefault(needed, []).append(side)
        castings = dict[tuple[Table, ...], None]()
        for shift in range(count):  # Each entrant asks first for each side in turn.
            wishes = tuple(
                tuple(sorted(self.choices[entrant], key=lambda s: (s - place - shift) % count))
                for place, entrant in enumerate(table)
            )
            holders = _assign(wishes)
            assert holders is not None
            groups = (sorted(holders[side] for side in sides) for sides in alike.values())
            castings[tuple(tuple(table[place] for place in group) for group in groups)] = None
        return Arrangements(tuple(map(tuple, alike.values())), tuple(castings))


@dataclass(frozen=True)
class Arrangements:
    """A numbered cycle of seatings, in which those who share a role take its sides in turn."""

    groups: Teams
    """The sides that have the same roles."""
    castings: tuple[tuple[Table, ...], ...]
    """Each way to say which entrants go to each group."""

    @property
    def count(self) -> int:
        return len(self.castings) * prod(map(len, self.groups))

    def nth(self, number: int, rng: Random) -> Table:
        """The entrant on each side. `rng` decides who follows whom within a group."""
        number, casting = divmod(number, len(self.castings))
        seated, shift = dict[int, int](), 0
        for sides, entrants in zip(self.groups, self.castings[casting], strict=True):
            # The shifts add up, so that every group moves from one seating to the next.
            number, digit = divmod(number, len(sides))
            shift += digit
            for place, entrant in enumerate(rng.sample(entrants, len(entrants)), shift):
                seated[sides[place % len(sides)]] = entrant
        return tuple(entrant for _, entrant in sorted(seated.items()))


@cache
def partner_cycle(teams: Teams) -> list[list[int]]:
    """Orders around a table, whose rotations make every two entrants partners about equally often.

    Each is the best of some random ones, given those before it. The cycle ends once it is even.
    """
    count, rng = sum(map(len, teams)), Random(0)
    gaps = Counter(other - one for team in teams for one, other in combinations(team, 2))

    def partnerships(order: list[int]) -> Counter[frozenset[int]]:
        found = Counter[frozenset[int]]()
        for gap, times in gaps.items():
            for place, entrant in enumerate(order):
                found[frozenset((entrant, order[place - gap]))] += times
        return found

    orders, met = list[list[int]](), Counter[frozenset[int]]()
    while len(orders) < MAX_PARTNER_CYCLE:
        tried = [rng.sample(range(count), count) for _ in range(1 + _PAIRS_TRIED // count**2)]
        orders.append(min(tried, key=lambda o: sum(met[p] * n for p, n in partnerships(o).items())))
        met += partnerships(orders[-1])
        if len(met) == comb(count, 2) and len(set(met.values())) == 1:
            break
    return orders


@lru_cache(maxsize=4096)
def _assign(wishes: tuple[Table, ...]) -> dict[int, int] | None:
    """For each side taken, the index of the wish that it meets, or None if one cannot be met.

    This is Kuhn's bipartite matching. Match ids depend on which matching it finds.
    """
    holders = dict[int, int]()

    def place(wish: int, tried: set[int]) -> bool:
        for side in sorted(wishes[wish], key=holders.__contains__):
            if side not in tried:
                tried.add(side)
                if side not in holders or place(holders[side], tried):
                    holders[side] = wish
                    return True
        return False

    return holders if all(place(wish, set()) for wish in range(len(wishes))) else None
