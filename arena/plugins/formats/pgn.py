"""PGN: the players and results of any game, as BayesElo and Ordo read them, and chess moves."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from arena.core.errors import InputError
from arena.core.extras import import_extra
from arena.core.game import Game
from arena.core.match import Match, Pool, rank
from arena.core.notation import replay
from arena.core.text import decode_escaped
from arena.plugins.formats.annotations import annotate
from arena.plugins.formats.whole_games import not_replayable, standard_moves, with_termination
from arena.records.cells import read_number, write_date
from arena.records.format import BadRecord, Item, LoggedMatch, Record, RecordFormat, Skipped
from arena.records.games import find_game
from arena.records.pgn_text import RESULTS, UNFINISHED, Entry, read_date, read_entries
from arena.records.seating import read_seating, write_seating
from arena.records.streaming import read_lines

POOL_TAGS = ("ArenaGame", "ArenaRules", "ArenaClock", "ArenaScoring", "ArenaTeams", "ArenaRoles")
MAX_PADDING = 4
"""Lists of results are padded with a few plies, such as "1. d4 d5", which nobody played."""

_LABEL_TAGS = ("event", "round", "time", "utctime", "gamestarttime", "fen")
"""With the moves, these tell a game from another of the same day, players and result."""
_OPTIONAL_LABEL_TAGS = ("site", "number", "gameid", "board")
"""These join the label only where known, so that a game without them keeps its id."""
_UNKNOWN = ("", "?", "-")

_STANDARD = ("", "chess", "from position", "normal", "standard")
_CHESS960 = ("", "chess 960", "chess960", "fischer random", "fischerandom")
"""What the `Variant` tag may say of each."""

_log = logging.getLogger("arena")

_TIME = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9]):([0-5][0-9])")


class Pgn(RecordFormat):
    """Moves are kept if they are legal chess, or a whole game of another installed `--game`."""

    suffixes = (".pgn",)
    mixes_pools = False

    def __init__(self) -> None:
        self._warned = set[Path]()  # A file may be read twice.

    def read(self, path: Path, game: str | None) -> Iterator[Item]:
        counts, first_lines = Counter[str](), dict[str, int]()
        # The standard's encoding is Latin-1 and most programs' UTF-8, so collections mix them.
        for entry in read_entries(read_lines(path, errors="surrogateescape")):
            try:
                item = _read_entry(entry, game)
            except InputError as error:
                yield BadRecord(entry.line, str(error))
                continue
            if game and isinstance(item, Record) and (said := _import_warning(entry, item, game)):
                counts[said] += 1
                first_lines.setdefault(said, entry.line)
            yield item
        if path not in self._warned:
            self._warned.add(path)
            for said, count in counts.items():
                _log.warning("%s:%d: %s (%d in this file)", path, first_lines[said], said, count)

    def write(self, out: TextIO, matches: Iterable[LoggedMatch], seats: int) -> None:
        if seats != 2:
            raise InputError(f"PGN holds games of two players, not {seats}. Export csv or jsonl.")
        by_ranks = {rank(returns): result for result, returns in RESULTS.items()}
        for logged in matches:
            match, pool = logged.match, logged.match.pool
            result = by_ranks.get(match.ranks, UNFINISHED)  # Both forfeited, so neither scored.
            date = None if match.played_at is None else write_date(match.played_at).date()
            described = (
                pool.game,
                pool.rules_version,
                pool.clock,
                pool.scoring,
                *write_seating(pool),
            )
            tags = {
                "Event": next(iter(logged.tournaments), "?"),
                "Site": "?",
                "Date": date.isoformat().replace("-", ".") if date else "????.??.??",
                "Round": "-",
                "White": logged.labels[0],
                "Black": logged.labels[1],
                "Result": result,
                "ArenaId": match.id,
                "ArenaReturns": _write_returns(match, result),
                **dict(zip(POOL_TAGS, described, strict=True)),
            }
            more_tags, movetext = _write_moves(match, result)
            tags |= more_tags
            out.writelines(f'[{key} "{_escape(value)}"]\n' for key, value in tags.items() if value)
            out.write(f"\n{movetext}\n\n")


def _write_moves(match: Match, result: str) -> tuple[dict[str, str], str]:
    """The further tags and the movetext."""
    if match.moves is None or not _is_chess(match.pool.game):
        return {}, result
    import_extra("chess", "chess")
    from arena.plugins.formats.chess_movetext import write_game

    try:
        return write_game(match, result)
    except InputError as error:
        raise not_replayable(match, error) from error


def _is_chess(spec: str) -> bool:
    return spec.partition("(")[0] == "chess"


def _read_entry(entry: Entry, given: str | None) -> Record | Skipped:
    if entry.problem:
        raise InputError(entry.problem)
    tags = {key: v if v.isascii() else decode_escaped(v) for key, v in entry.tags.items()}
    result = tags.get("result", "").replace("½", "1/2").replace("\u2013", "-").replace(" ", "")
    if (result or entry.ending) == UNFINISHED:
        return Skipped()
    for key in ("White", "Black", "Result"):
        if tags.get(key.lower(), "") in ("", "?"):
            raise InputError(f"this game has no {key} tag")
    if result not in RESULTS:
        raise InputError(f'"{result}" is not a result. Write 1-0, 0-1, 1/2-1/2 or *.')
    if entry.ending not in (None, UNFINISHED, result):
        raise InputError(f"its Result tag says {result}, but its moves end with {entry.ending}")
    game, version, clock, scoring, teams, roles = (tags.get(key.lower(), "") for key in POOL_TAGS)
    seating = read_seating(teams, roles, 2) if teams or roles else ((), ())
    pool = Pool(game, version, clock, "score" if scoring == "score" else "outcome", *seating)
    optional = [tags[key] for key in _OPTIONAL_LABEL_TAGS if tags.get(key, "") not in _UNKNOWN]
    record = Record(
        entry.line,
        tuple(unicodedata.normalize("NFC", tags[key]) for key in ("white", "black")),
        _read_returns(tags.get("arenareturns", ""), result),
        _read_moment(tags),
        label=decode_escaped(_label(tags, [*entry.moves, *optional])),
        id=tags.get("arenaid"),
        pool=pool if game else None,
    )
    rules = find_game(given or game) if given or _is_chess(game) else None
    former = record
    if rules and _is_chess(str(rules)):
        record = _with_chess_moves(record, rules, entry, tags)
    elif rules and _is_whole_game(rules, entry.moves, result):
        former = record = replace(record, moves=entry.moves)
    # Release 0.1.0 had no chess, decoded no tag, and missed inline tags, optional ones and UTCDate.
    seen = {key: value for key, value in entry.tags.items() if key not in entry.inline_tags}
    played_at, label = read_date(seen.get("date", "")), _label(seen, entry.moves)
    if (played_at, label) == (record.played_at, record.label) and former is record:
        return record
    return replace(record, former=replace(former, played_at=played_at, label=label))


def _import_warning(entry: Entry, record: Record, game: str) -> str | None:
    """Why a game that is counted as chess may not be what it seems."""
    if not ((rules := find_game(game)) and _is_chess(str(rules))):
        return None
    variants = _CHESS960 if getattr(rules, "chess960", False) else _STANDARD
    if entry.tags.get("variant", "").lower() not in variants:
        return f"a game of another Variant counts as {rules}. Import it with its own --game"
    if record.moves is None and len(entry.moves) > MAX_PADDING:
        return "a game's moves are illegal or contradict its Result, so only the result is kept"
    return None


def _with_chess_moves(record: Record, rules: Game, entry: Entry, tags: Mapping[str, str]) -> Record:
    try:
        moves, returns = standard_moves(rules, entry.line_of_play())
    except InputError:
        return record
    comments = [" ".join(entry.comments.get(index, ())) for index in range(len(entry.moves))]
    if len(moves) > len(comments):
        if replay(rules, moves[:1]).states[-1] == rules.start():
            del moves[0]
        else:
            comments.insert(0, "")
    if returns is not None and rank(returns) == rank(record.returns):
        return annotate(record, moves, comments)
    is_padding = len(entry.moves) <= MAX_PADDING and "arenatermination" not in tags
    if returns is not None or is_padding:
        return record
    ruling = "adjudicated_win" if any(record.returns) else "adjudicated_draw"
    known = {"adjudication": ruling, "time forfeit": "timeout", "illegal move": "illegal"}
    termination = tags.get("arenatermination") or known.get(tags.get("termination", "").lower(), "")
    record = annotate(record, moves, comments)
    return with_termination(record, termination, tags.get("arenareason", ""))


def _label(tags: Mapping[str, str], words: Iterable[str]) -> str:
    return " ".join([*(tags.get(key, "") for key in _LABEL_TAGS), *words])


def _write_returns(match: Match, result: str) -> str:
    """The margin, where it is not the result's own. A game of scores is ranked by it."""
    usual = RESULTS.get(result)
    if usual is None or match.returns == usual or rank(match.returns) != rank(usual):
        return ""
    return " ".join(map(str, match.returns))


def _read_returns(text: str, result: str) -> tuple[float, ...]:
    returns = tuple(read_number(number, " ", ".") for number in text.split()) or RESULTS[result]
    if rank(returns) != rank(RESULTS[result]):
        raise InputError(f"its Result tag says {result}, but its ArenaReturns are {text}")
    return returns


def _is_whole_game(rules: Game, moves: list[str], result: str) -> bool:
    try:
        end = replay(rules, moves).states[-1]
    except InputError:
        return False
    return not end.actors and rank(end.returns) == rank(RESULTS[result])


def _read_moment(tags: Mapping[str, str]) -> float | None:
    """When the game began: by `UTCDate` and `UTCTime`, or else by `Date`."""
    if (day := read_date(tags.get("utcdate", ""))) is None:
        return read_date(tags.get("date", ""))
    time = _TIME.fullmatch(tags.get("utctime", ""))
    hours, minutes, seconds = map(int, time.groups()) if time else (0, 0, 0)
    return day + 3600 * hours + 60 * minutes + seconds


def _escape(value: str) -> str:
    return re.sub(r"[\x00-\x1f]", " ", re.sub(r'["\\]', r"\\\g<0>", value))
