"""Writing a gradebook, with a folder to hand back to each student.

A folder holds nothing that a rival printed or raised, and not the seed, which would give away
the deals of a later run.
"""

import hashlib
import json
import re
import tempfile
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any

from sqlalchemy import Connection

from arena.classroom.gradebook import Gradebook, GradedEntry
from arena.classroom.marks import format_points
from arena.core.errors import InputError
from arena.core.match import SHORT_ID, Entrant, Match, outcome
from arena.core.notation import write_step
from arena.core.spreadsheet import write_csv
from arena.core.teams import with_partners
from arena.core.text import without_colour
from arena.store.log.read import Selection, stream_matches
from arena.store.log.tournaments import Entry

GRADEBOOK = "gradebook.csv"
MANIFEST = ".arena-gradebook.json"
"""The hash of each file that was written, by which a later run knows what it may replace."""
MAX_FOLDER_BYTES = 80
MATCH_COLUMNS = (
    "match",
    "seat",
    "opponents",
    "result",
    "return",
    "termination",
    "fault",
    "moves",
    "partners",
    "role",
)

_RESERVED_BY_WINDOWS = re.compile(r"con|prn|aux|nul|com[0-9]|lpt[0-9]", re.IGNORECASE)


def write_feedback(connection: Connection, book: Gradebook, out: Path) -> None:
    """Write the gradebook and the folders into `out`, replacing only an earlier run's files."""
    if out.suffix.lower() == ".csv":
        raise InputError(f"--out names a folder. For the table alone, end the command with > {out}")
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out, prefix=".arena-") as temporary:
            draft = Path(temporary)
            _write_table(draft / GRADEBOOK, book.columns, ([*row.values()] for row in book.rows()))
            _write_folders(connection, book, draft)
            _publish(draft, out)
    except OSError as error:
        raise InputError(f"cannot write {error.filename or out}: {error.strerror}") from error


def folder_names(book: Gradebook) -> list[str]:
    """For each line, its student's folder: valid on any file system, and unique in any case."""
    chosen: dict[str, str] = {}
    taken = set()
    # Not in order of rank, so that a folder stays with its student from one run to the next.
    for name in sorted({line.grade.name for line in book.lines}):
        safe = re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFKC", name))
        safe = safe.encode()[:MAX_FOLDER_BYTES].decode(errors="ignore").strip("_-") or "entrant"
        while safe.casefold() in taken or _RESERVED_BY_WINDOWS.fullmatch(safe):
            safe += f"-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
        taken.add(safe.casefold())
        chosen[name] = safe
    return [chosen[line.grade.name] for line in book.lines]


def _write_folders(connection: Connection, book: Gradebook, draft: Path) -> None:
    folders = defaultdict(list)
    for name, line in zip(folder_names(book), book.lines, strict=True):
        folders[draft / name].append(line)
    ranked = {(line.grade.role, line.entrant_id) for line in book.lines if line.grade.rank}
    sizes = Counter(role for role, _ in ranked)
    graded = {_entrant(entry) for entry in book.tournament.entries if not entry.set_aside}
    for folder, lines in folders.items():
        folder.mkdir()
        (folder / "summary.txt").write_text(_summary(book, lines, sizes), encoding="utf-8")
        if lines[0].entrant_id is not None:
            _write_matches(connection, book, lines[0], graded, folder)


def _write_matches(
    connection: Connection, book: Gradebook, line: GradedEntry, graded: set[Entrant], folder: Path
) -> None:
    entrant = _entrant(line.entry)

    def rows() -> Iterator[Sequence[Any]]:
        selection = Selection([book.tournament.scope], [line.entrant_id or 0])
        for match in stream_matches(connection, selection):
            if not graded.issuperset(match.entrants):
                continue
            seats = [seat for seat, seated in enumerate(match.entrants) if seated == entrant]
            if log := _own_log(match, seats):
                (folder / "logs").mkdir(exist_ok=True)
                (folder / "logs" / f"{match.id[:SHORT_ID]}.txt").write_text(log, encoding="utf-8")
            parts = defaultdict(list)  # It played once for each team and role that it was in.
            for seat in seats:
                team = min(with_partners([seat], match.pool.teams))
                parts[team, match.pool.roles[seat : seat + 1]].append(seat)
            yield from (_own_row(match, held) for held in parts.values())

    _write_table(folder / "matches.csv", MATCH_COLUMNS, rows())


def _entrant(entry: Entry) -> Entrant:
    return Entrant(entry.name, entry.version or "")


def _summary(book: Gradebook, own: Sequence[GradedEntry], ranked: Mapping[str | None, int]) -> str:
    """`own` holds one student's line in each role, and `ranked` counts each role's entrants."""
    entry, grade = own[0].entry, own[0].grade
    lines = [f"{grade.name} in {book.tournament.scope}"]
    if others := [author.name for author in entry.authors if author != own[0].author]:
        lines.append(f"Submitted with {'; '.join(others)}")
    if entry.late:
        lines.append("Submitted late")
    lines.append("")
    if grade.mark is not None:
        lines.append(f"Mark {format_points(grade.mark)}")
        for award in own[0].awards:
            points = f"{format_points(award.points)} of {format_points(award.mark.points)}"
            lines.append(f"  {points} for {award.title}: {award.evidence}")
        lines.append("")
    if grade.rank is None:
        lines += [f"Did not play: {entry.set_aside or grade.note}", entry.detail]
        return "\n".join(lines).rstrip() + "\n"
    for grade in (line.grade for line in own):
        role = f" as {grade.role}" if grade.role else ""
        lines += [
            f"Rank {grade.rank} of {ranked[grade.role]}{role}",
            f"The results allow any rank from {grade.rank_low} to {grade.rank_high}",
            f"Wins {grade.wins}, draws {grade.draws}, losses {grade.losses}",
            f"Forfeits {grade.faults}",
            "",
        ]
    return "\n".join(lines)


def _own_row(match: Match, seats: Sequence[int]) -> Sequence[Any]:
    """A match as seen from an entrant's seats in one team and role."""
    # Another's reason may quote its exception, so only its seat's termination is told.
    fault = next((f.reason for f in match.play.forfeits if f.seat in seats), "")
    seat, team = seats[0], with_partners(seats, match.pool.teams)
    others = [(other, name) for other, name in enumerate(match.agents) if other not in seats]
    return (
        match.id[:SHORT_ID],
        seat,
        ", ".join(dict.fromkeys(name for other, name in others if other not in team)),
        outcome(match, seat),
        fmean(match.returns[held] for held in seats),
        match.termination,
        fault,
        " ".join(map(write_step, match.moves or ())),
        ", ".join(dict.fromkeys(name for other, name in others if other in team)),
        match.pool.roles[seat] if match.pool.roles else "",
    )


def _own_log(match: Match, seats: Sequence[int]) -> str:
    parts = [
        f"Forfeit ({forfeit.termination}): {forfeit.reason}\n{forfeit.detail}"
        for forfeit in match.play.forfeits
        if forfeit.seat in seats
    ]
    for seat in seats:
        if match.play.logs and match.play.logs[seat]:
            heading = f"Output of player {seat}" if len(seats) > 1 else "Output"
            parts.append(f"{heading}:\n{match.play.logs[seat]}")
    return without_colour("\n".join(f"{part.rstrip()}\n" for part in parts))


def _write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    # Without the BOM, Excel garbles names that are not ASCII.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        write_csv(file, header, rows)


def _publish(draft: Path, out: Path) -> None:
    """Move the draft into place, and remove what an earlier run wrote that it leaves out."""
    new = {
        path.relative_to(draft).as_posix(): _hash(path)
        for path in draft.rglob("*")
        if path.is_file()
    }
    earlier = _read_manifest(out)
    present = {name: _hash(out / name) for name in earlier.keys() | new if _is_plain(out, name)}
    # A file that equals its replacement is what an interrupted run left.
    ours = {name for name, found in present.items() if found in (earlier.get(name), new.get(name))}
    for name in sorted(new.keys() - ours):
        folders = [out / parent for parent in Path(name).parents[:-1]]
        for path in (*folders, out / name):
            if path.is_symlink() or (path.exists() and not (path in folders and path.is_dir())):
                raise InputError(
                    f"{path} is in the way, and is not as Arena wrote it. "
                    "Move it, or name another folder with --out."
                )
    for name in ours - new.keys():
        (out / name).unlink()
        for parent in Path(name).parents[:-1]:
            with suppress(OSError):  # It still holds something.
                (out / parent).rmdir()
    (draft / MANIFEST).write_text(json.dumps(new, indent=0, sort_keys=True), encoding="utf-8")
    for name in (*new, MANIFEST):
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(out / name)


def _read_manifest(out: Path) -> Mapping[str, str]:
    try:
        manifest = json.loads((out / MANIFEST).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def _is_plain(out: Path, name: str) -> bool:
    """Whether this is a file inside `out`, reached through no link."""
    path = out.resolve() / name
    return path.is_file() and path.resolve() == path and path.is_relative_to(out.resolve())


def _hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
