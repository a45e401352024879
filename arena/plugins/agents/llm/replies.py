"""Reading a move from a model's reply: leniently, but never by guessing between two."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from arena.core.actions import ActionSpace, TextSpace
from arena.core.agent import Turn
from arena.core.errors import InputError
from arena.core.game import State
from arena.core.notes import shorten
from arena.plugins.agents.llm.prompts import move_names

MAX_READ = 100_000
"""Characters at a reply's end, in which its move is looked for."""
MAX_PHRASE = 2_000
"""Characters that are searched for a move, once it is known where to look."""

_WORDS = r"(?:(?:my|the|best|final|chosen) ){0,2}(?:move|answer|action)"
_MARKS = r"""["'`*_]{0,3}"""
# A label that begins a sentence gives the answer. One inside a sentence may be about another move.
_LABELS = (
    re.compile(
        rf"""(?:^|(?<=[.!?] ))[- \t#>*_`]{{0,9}}{_WORDS}{_MARKS} ?[:=]|"{_WORDS}" ?:"""
        r"|\\boxed\{|<(?:move|answer|action)>",
        re.I | re.M,
    ),
    re.compile(rf"(?<![a-z])(?:move|answer){_MARKS} ?:", re.I),
)
_CHOOSING = re.compile(
    r"(?<!if )(?<!when )(?<!unless )(?<!suppose )"
    r"\b(?:I|I'll|I’ll|I'd|let's|we)\s+(?:will\s+|shall\s+|would\s+|should\s+|now\s+)?"  # noqa: RUF001
    r"(?:play|choose|pick|select|go with|go for|take|drop|place|put|bid|sow|move)\b"
    r"|\b(?:my|best|final) (?:move|choice|answer) is\b",
    re.I,
)
_REASON = re.compile(
    r"\b(?:not|to|as|so|for|since|because|which|instead|rather|\w+ing)\b"
    r"""|[(—}]| - |\. |, ?"\w+":""",
    re.I,
)
"""Where the reason for a move begins, which may name others."""
_DENIAL = re.compile(r"\b(?:not|never|avoid|cannot)\b|n['’]t\b", re.I)  # noqa: RUF001
_NOT_A_MOVE = re.compile(
    r"(?i:\bplayer\s+\d+)|\b\d+(?:\.|\.\.\.) ?(?=[A-Za-z]+\d|O-O)|</\w+>|\\text"
)
_LIST_NUMBER = re.compile(r"^ *\d+[.)] +(?=\S)", re.M)
_PAIR = re.compile(r"(?<=\d), ?(?=\d+\))")
"""The comma of `x(1,1)`, for which a move's name has an underscore."""
_WORD = re.compile(r"[^\s,{}<>\"`—]+|\S")
_DECORATION = "*_'’‘“”$\\.!?;:()[]"  # noqa: RUF001


class _Named(NamedTuple):
    action: int
    word: str
    start: int
    end: int


class Illegal(Exception):
    """The reply holds no legal move. The message tells the model why."""


def without_thinking(reply: str) -> str:
    return reply.rpartition("</think>")[2].strip()


def read_move(reply: str, turn: Turn, state: State | None) -> Any:
    """The action that a reply names. Raises `Illegal`."""
    if not (text := without_thinking(reply)):
        raise Illegal("the reply was empty")
    if turn.legal_actions:
        return _read_listed(text[-MAX_READ:], turn, state)
    space: ActionSpace = turn.game.action_spec(turn.player)  # type: ignore[assignment]
    if isinstance(space, TextSpace):
        text = _undecorated(_after_label(text) or text)
    elif arrays := re.findall(r"\[[-+\d\s.,eE\[\]]*\]", text[-MAX_READ:]):
        text = arrays[-1]
    try:
        action = space.parse(text)
    except ValueError as error:
        raise Illegal(f"it {error}") from None
    # Where information is hidden, only the referee can judge the move.
    is_open = turn.game.perfect_information
    if is_open and (reason := turn.state.illegal_reason(turn.player, action)) is not None:
        raise Illegal(reason)
    return action


def _after_label(text: str) -> str | None:
    for label in _LABELS:
        if parts := label.split(text)[1:]:
            return parts[-1] or " "
    return None


def _undecorated(move: str) -> str:
    """A text move without the marks that closed its label, or the whole line."""
    move = re.sub(r"""^["'`*_]+(?=\s)""", "", move).strip()
    is_closing = move.count("**") == 1 and move.endswith("**")
    return move.removesuffix("**") if is_closing else move


def _read_listed(text: str, turn: Turn, state: State | None) -> int:
    names = move_names(turn, state)
    if text in names:
        return names[text]

    def moves_in(part: str, has_reason: bool = False) -> list[_Named]:
        part = _NOT_A_MOVE.sub(" ", _PAIR.sub("_", part[:MAX_PHRASE]))
        found = list(_moves(part, names, turn, state))
        if found and _DENIAL.search(part, 0, found[0].start):
            return []
        if found and has_reason and (reason := _REASON.search(part, found[0].end)):
            return [one for one in found if one.start < reason.start()]
        return found

    if labelled := _after_label(text):
        line = labelled.lstrip("*_` \t\r\n").partition("\n")[0]
        if not (found := moves_in(line, has_reason=True)):
            raise Illegal(f'"{shorten(line, 40)}" is not a move')
    else:
        text = _LIST_NUMBER.sub("", text)
        found = moves_in(_last_choice(text), has_reason=True) or moves_in(text.rpartition("\n")[2])
        found = found or (moves_in(text) if len(text) <= MAX_PHRASE else [])
    if len({one.action for one in found}) != 1:
        raise Illegal("the reply names several moves" if found else "the reply names no move")
    if found[0].action not in turn.legal_actions:
        raise Illegal(f'"{found[0].word}" is not legal in this position')
    return found[0].action


def _last_choice(text: str) -> str:
    """The rest of the last sentence that says, for instance, "I play"."""
    _, *choices = _CHOOSING.split(text)
    return re.split(r"[.!?]\s|\n", choices[-1].lstrip(": \n"))[0] if choices else ""


def _moves(text: str, legal: dict[str, int], turn: Turn, state: State | None) -> Iterator[_Named]:
    """Each move that the text names, legal or not."""
    game = turn.game
    fold = str if game.case_sensitive else str.casefold
    known = {fold(name): action for name, action in legal.items()}
    is_first = True
    for written in _WORD.finditer(text):
        spellings = written[0], written[0].strip("*_'.!?;:[]"), written[0].strip(_DECORATION)
        if word := next((one for one in spellings if fold(one) in known), None):
            yield _Named(known[fold(word)], word, written.start(), written.start() + len(word))
        elif word := spellings[-1]:
            with suppress(InputError):
                action = game.parse_action(word, state, turn.player)
                is_its_name = fold(game.format_action(action, state, turn.player)) == fold(word)
                # Other spellings, as SAN, must come first: in "knight to f3", f3 is no pawn's move.
                # Some games read any number as an action's id, which the model was never told.
                if is_its_name or (is_first and not word.isdigit()):
                    yield _Named(action, word, written.start(), written.start() + len(word))
        is_first = is_first and not any(map(str.isalnum, written[0]))
