"""Numbers, times, results, versions and addresses, as a reader sees them."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from arena.core.game import Scoring
from arena.store.ratings.standings import Standing
from arena.web.listings import Player, Summary
from arena.web.scoreboards import Strength

MISSING = "\N{EN DASH}"
FORFEITS = {
    "crash": "crashed",
    "illegal": "made an illegal move",
    "memory": "ran out of memory",
    "protocol": "broke the protocol",
    "timeout": "ran out of time",
}
RULINGS = {
    "adjudicated_draw": " by adjudication",
    "adjudicated_win": " by adjudication",
    "max_moves": " at the move limit",
    "normal": "",
    "resigned": " by resignation",
    "tablebase": " by the tablebase",
}


def number(value: float | None, spec: str = ",.0f") -> str:
    if value is None:
        return MISSING
    sign, rest = ("+", spec[1:]) if spec.startswith("+") else ("", spec)
    return format(value, f"{sign}z{rest}").replace("-", "\N{MINUS SIGN}")


def signed(value: float | None, scoring: Scoring) -> str:
    """A strength: whole Elo, or a mean return."""
    return number(value, "+.2f" if scoring == "score" else "+.0f")


def interval(estimate: Strength, scoring: Scoring) -> str:
    if estimate.low is None or estimate.high is None:
        return "too few games for an interval"
    return f"{signed(estimate.low, scoring)} to {signed(estimate.high, scoring)}"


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


def percent(share: float) -> str:
    """A share from 0 to 1. Only all is 100%, and only none 0%."""
    whole = round(100 * share)
    if whole in (0, 100) and share not in (0, 1):
        return f"{min(max(100 * share, 0.1), 99.9):.1f}%"
    return f"{whole}%"


def names(players: Iterable[Player]) -> str:
    """Each name once, as in "ada, bob and cy"."""
    *others, last = dict.fromkeys(player.agent for player in players)
    return f"{', '.join(others)} and {last}" if others else last


def verdict(summary: Summary) -> str:
    """Who won a match or tied for first, who forfeited it, and any ruling that ended it."""
    players = summary.players
    winners = [player for player in players if player.outcome == "win"]
    level = [player for player in players if player.outcome == "draw"]
    at_fault = [player for player in players if player.fault]
    is_one_side = len(players) == 1 or {player.team for player in players} == {0}
    if at_fault:
        forfeits = "; ".join(map(_forfeit, at_fault))
        return f"{names(winners)} won: {forfeits}" if winners else forfeits
    if is_one_side:
        result = f"Return {number(sum(p.payoff for p in players) / len(players), 'g')}"
    elif winners:
        result = f"{names(winners)} won"
    else:
        result = "Draw" if len(level) in (0, len(players)) else f"{names(level)} tied for first"
    return result + RULINGS.get(summary.termination, f" ({summary.termination})")


def _forfeit(player: Player) -> str:
    if player.fault == "resigned":
        return f"{player.agent} resigned"
    return f"{player.agent} forfeited ({FORFEITS.get(player.fault or '', player.fault)})"


def replay_address(match_id: str, tournament: str | None) -> str:
    """A replay's address. With a tournament, the replay names it and leads back to it."""
    return f"/matches/{match_id}" + (
        f"?{urlencode({'tournament': tournament})}" if tournament else ""
    )


def with_role(address: str, role: str | None) -> str:
    """An address with the `role` parameter, if there is a role."""
    return (
        f"{address}{'&' if '?' in address else '?'}{urlencode({'role': role})}" if role else address
    )


def version_label(history: Sequence[Standing], place: int) -> str:
    """A checkpoint's own number, or else the version's place in its history."""
    found = re.search(r"@[0-9]+", history[place].agent)
    return found[0] if found else f"v{place + 1}"
