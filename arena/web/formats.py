"""Numbers, times, versions and addresses, as a reader sees them."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from arena.core.game import Scoring
from arena.store.ratings.standings import Standing

MISSING = "\N{EN DASH}"


def number(value: float | None, spec: str = ",.0f") -> str:
    if value is None:
        return MISSING
    sign, rest = ("+", spec[1:]) if spec.startswith("+") else ("", spec)
    return format(value, f"{sign}z{rest}").replace("-", "\N{MINUS SIGN}")


def signed(value: float | None, scoring: Scoring) -> str:
    """A strength: whole Elo, or a mean return."""
    return number(value, "+.2f" if scoring == "score" else "+.0f")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    for unit, size in (("\N{MICRO SIGN}s", 1e-6), ("ms", 1e-3), ("s", 1)):
        if seconds / size < 999.5:
            return f"{float(f'{seconds / size:.3g}'):g}\N{NO-BREAK SPACE}{unit}"
    return f"{seconds / 60:,.0f}\N{NO-BREAK SPACE}min"


def moment(timestamp: float) -> datetime:
    # Imported games may be older than 1970, which `fromtimestamp` refuses on some systems.
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=round(timestamp))


def with_role(address: str, role: str | None) -> str:
    """An address with the `role` parameter, if there is a role."""
    return (
        f"{address}{'&' if '?' in address else '?'}{urlencode({'role': role})}" if role else address
    )


def version_label(history: Sequence[Standing], place: int) -> str:
    """A checkpoint's own number, or else the version's place in its history."""
    found = re.search(r"@[0-9]+", history[place].agent)
    return found[0] if found else f"v{place + 1}"
