"""Starting each entrant once before play, and deciding what becomes of one that fails."""

import logging
from dataclasses import replace

from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.seat import Fault, Refusal
from arena.hosting.packaging.program import Program
from arena.tournament.candidates import Candidate
from arena.tournament.dispatch import run_jobs
from arena.tournament.jobs import LoadCheck
from arena.tournament.sides import first_seat
from arena.workers.pool import Workers

TRACEBACK_LINES = 8

_log = logging.getLogger("arena")


def check_loading(
    executor: Workers, game: Game, candidates: list[Candidate], faults: dict[Program, Fault | None]
) -> list[Candidate]:
    """Set aside the submissions that do not start, and refuse a named agent that does not."""
    loaded = [(one, one.program) for one in candidates if one.program]
    checks = [
        LoadCheck(number, first_seat(game, candidate))
        for number, (candidate, program) in enumerate(loaded)
        if program not in faults
    ]
    for finished in run_jobs(executor, checks):
        faults.update((loaded[job.program][1], fault) for job, fault in finished)
    tried = list(candidates)
    for place, candidate in enumerate(candidates):
        if not (candidate.program and (fault := faults[candidate.program])):
            continue
        if candidate.optional:
            reason = fault.reason
            if candidate.program.is_checkpoint and reason.startswith("raised "):
                # PyTorch says only "Invalid argument" of a file that is cut short.
                reason = f"{reason.removesuffix('.')}. Is the file whole, and of this network?"
            tried[place] = replace(candidate, set_aside=reason, detail=fault.detail)
        elif _forfeits_instead(candidate.program, fault):
            _log.warning("%s did not start, and may forfeit every match: %s", candidate.name, fault)
        else:
            reason = _explain(fault) + _protocol_advice(candidate.program, fault)
            raise InputError(f"{candidate.where}: {candidate.name} cannot play: {reason}")
    return tried


def _forfeits_instead(program: Program, fault: Fault) -> bool:
    """A UCI or GTP engine that fails to start loses the game, as under other referees."""
    is_kept = program.is_external and program.options.get("protocol") in ("uci", "gtp")
    return is_kept and not isinstance(fault, Refusal)


def _protocol_advice(program: Program, fault: Fault) -> str:
    """An engine that speaks another protocol seems to hang."""
    speaks_json = program.is_external and program.options.get("protocol", "json") == "json"
    if speaks_json and fault.termination in ("timeout", "protocol"):
        return '\nArena spoke JSON to it. For a chess engine add protocol="uci", or for Go "gtp".'
    return ""


def _explain(fault: Fault) -> str:
    """The fault's reason, and the end of its traceback unless it is a refusal, which says all."""
    lines = [] if isinstance(fault, Refusal) else fault.detail.splitlines()
    frames = [line for line in lines if not line.startswith("Traceback (most recent call")]
    return "\n".join([fault.reason, *frames[-TRACEBACK_LINES:]])
