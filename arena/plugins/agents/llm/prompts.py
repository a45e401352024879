"""What a model is told on its turn. It comes from the `Turn` alone, so it holds nothing hidden."""

import re
from pathlib import Path

from arena.core.actions import ArraySpace, TextSpace
from arena.core.agent import Turn
from arena.core.errors import InputError, suggest
from arena.core.game import CHANCE, Game, State
from arena.core.notation import draw, write_step
from arena.core.paths import checking_paths
from arena.core.teams import roles_of, teams_of, with_partners
from arena.core.text import read_text, without_colour
from arena.plugins.bridges.hidden import View

DEFAULT = """\
{rules}

You are {player}.

What you see:
{view}

Moves so far: {history}

Legal moves: {legal_moves}

Think as much as you like. Then end your reply with "Move:" and your move."""

FIELDS = ("rules", "player", "view", "history", "legal_moves")

_FIELD = re.compile(r"(?<!\\boxed)(?<!\\text)\{(\w+)\}")
"""Other braces, as in an example of JSON or of LaTeX, are left as they are."""


@checking_paths()
def read_template(given: str | None, folder: Path) -> str:
    """A template that is given as text, or in the file that `given` names."""
    if given is None:
        return DEFAULT
    if not (_FIELD.search(given) or (folder / given).expanduser().is_file()):
        raise InputError(f"there is no file {folder / given}, and as a template it has no {{view}}")
    text = given if _FIELD.search(given) else read_text((folder / given).expanduser())
    for name in _FIELD.findall(text):
        if name not in FIELDS:
            raise InputError(f"there is no field {{{name}}}. {suggest(name, FIELDS)}")
    if not _FIELD.search(text):
        raise InputError(f"{given} has no field, such as {{view}}, so it says nothing of the game")
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def move_names(turn: Turn, state: State | None) -> dict[str, int]:
    return {turn.game.format_action(one, state, turn.player): one for one in turn.legal_actions}


class Prompter:
    """Writes one seat's prompts in one match."""

    def __init__(self, template: str, game: Game, player: int) -> None:
        self._template, self._game, self._player = template, game, player
        self._rules = game.describe()
        # Some notations need the position, which only an open game lets a player follow.
        self._state = game.start() if game.perfect_information else None
        self._can_sample = game.offers("sample_state")
        self._steps, self._history = 0, list[str]()

    def prompt(self, turn: Turn) -> tuple[str, State | None]:
        """The prompt, and a position that fits it, by which moves are named."""
        state = turn.state if self._can_sample else None
        fields = {
            "rules": self._rules,
            "player": self._who(),
            "view": without_colour(self._view(turn, state)).strip("\n"),
            "history": self._catch_up(turn),
            "legal_moves": self._legal(turn, state),
        }
        return _FIELD.sub(lambda found: fields[found[1]], self._template), state

    def ask_again(self, reason: str, turn: Turn, state: State | None) -> str:
        return (
            f"That was not accepted: {reason}.\n\nLegal moves: {self._legal(turn, state)}\n\n"
            'End your reply with "Move:" and your move.'
        )

    def _who(self) -> str:
        game, player = self._game, self._player
        facts = [*(game.colours or ())[player : player + 1], *roles_of(game)[player : player + 1]]
        if partners := sorted(with_partners({player}, teams_of(game)) - {player}):
            facts.append(f"in a team with {' and '.join(f'player {one}' for one in partners)}")
        return f"player {player} ({', '.join(facts)})" if facts else f"player {player}"

    def _view(self, turn: Turn, state: State | None) -> str:
        game, seen = self._game, turn.observation
        if isinstance(seen, View) and not seen.text and game.offers("encode"):
            return str(game.encode(seen, self._player).tolist())
        if isinstance(seen, str | View):
            return seen if isinstance(seen, str) else seen.text
        if state is not None and (game.perfect_information or game.offers("draw")):
            return draw(game, state, self._player)
        return str(seen.tolist() if hasattr(seen, "tolist") else seen)

    def _catch_up(self, turn: Turn) -> str:
        for actors, actions in turn.history[self._steps :]:
            self._steps += 1
            for actor, action in zip(actors, actions, strict=True):
                if action is not None:
                    name = write_step(self._game.format_action(action, self._state, actor))
                    self._history.append(
                        f"{'chance' if actor == CHANCE else f'player {actor}'}: {name}"
                    )
            if self._state is not None:
                self._state = self._state.apply(*actions)
        return "; ".join(self._history) or ("not listed" if turn.history else "none")

    def _legal(self, turn: Turn, state: State | None) -> str:
        match None if turn.legal_actions else self._game.action_spec(self._player):
            case TextSpace(max_length):
                return (
                    f"text that the rules allow, of up to {max_length:,} characters. "
                    'Only what follows "Move:" reaches the game.'
                )
            case ArraySpace(shape, low, high):
                return f"a JSON array of the shape {list(shape)}, with numbers from {low} to {high}"
        return ", ".join(move_names(turn, state))
