"""Reading a move from a model's reply: leniently, but never by guessing between two."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from arena.core.actions import ActionSpace, TextSpace
from arena.core.agent import Turn
from arena.core.errors import InputError
from arena.core.game import State
from arena.core.notes import shorten
from arena.plugins.agents.llm.prompts import move_names

MAX_READ = 4_000
"""Characters at a reply's end, in which its move is looked for."""

_LABEL = re.compile(
    r"""\b(?:move|answer|action)["'*_]*[ \t]*[:=][*_]*|\\boxed\{|<(?:move|answer|action)>""", re.I
)
_TEXT_LABEL = re.compile(r"(?:^|(?<=[.!?] ))[ \t#>*_]*(?:my |final )?move[*_]*:[*_]*", re.I | re.M)
_CHOOSING = re.compile(
    r"\b(?:I|I'll|I’ll|I'd|let's|we)\s+(?:will\s+|shall\s+|would\s+|should\s+|now\s+)?"  # noqa: RUF001
    r"(?:play|choose|pick|select|go with|go for|take|drop|place|put|bid|sow|move)\b"
    r"|\b(?:my|best|final) (?:move|choice|answer) is\b",
    re.I,
)
_NOT_A_MOVE = re.compile(r"\bplayer\s+\d+|^\s*\d+[.)]\s+(?=\S)|</\w+>|\\text", re.I | re.M)
_WORD = re.compile(r"[^\s,{}<>\"`]+|\S")
_DECORATION = "*_'’‘“”$\\.!?;:()[]"  # noqa: RUF001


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
        text = _TEXT_LABEL.split(text)[-1].strip()
    elif arrays := re.findall(r"\[[-+\d\s.,eE\[\]]*\]", text[-MAX_READ * 25 :]):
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


def _read_listed(text: str, turn: Turn, state: State | None) -> int:
    names = move_names(turn, state)
    if text in names:
        return names[text]
    text = _NOT_A_MOVE.sub(" ", text)

    def moves_in(part: str) -> dict[int, str]:
        return dict(_moves(part, names, turn, state))

    if labelled := _LABEL.split(text)[1:]:
        line = labelled[-1].strip().partition("\n")[0]
        if not (found := moves_in(line) or moves_in(labelled[-1])):
            raise Illegal(f'"{shorten(line, 40)}" is not a move')
    elif not (found := moves_in(_last_choice(text))):
        found = moves_in(text.rstrip().rpartition("\n")[2]) or moves_in(text)
        if len(found) != 1:
            raise Illegal("the reply names several moves" if found else "the reply names no move")
    action, word = next(iter(found.items()))
    if action not in turn.legal_actions:
        raise Illegal(f'"{word}" is not legal in this position')
    return action


def _last_choice(text: str) -> str:
    """The rest of the last sentence that says, for instance, "I play"."""
    _, *choices = _CHOOSING.split(text)
    return re.split(r"[.!?]\s|\n", choices[-1].lstrip(": \n"))[0] if choices else ""


def _moves(
    text: str, legal: dict[str, int], turn: Turn, state: State | None
) -> Iterator[tuple[int, str]]:
    """Each move that the text names, legal or not, with the word that names it."""
    game = turn.game
    fold = str if game.case_sensitive else str.casefold
    known = {fold(name): action for name, action in legal.items()}
    for written in dict.fromkeys(_WORD.findall(text)):
        spellings = written, written.strip("*_'.!?;:[]"), written.strip(_DECORATION)
        if word := next((one for one in spellings if fold(one) in known), None):
            yield known[fold(word)], word
        elif word := spellings[-1]:
            with suppress(InputError):  # The game may read other spellings, as chess does SAN.
                action = game.parse_action(word, state, turn.player)
                # Some games read any number as an action's id, which the model was never told.
                if not word.isdigit() or game.format_action(action, state, turn.player) == word:
                    yield action, word
