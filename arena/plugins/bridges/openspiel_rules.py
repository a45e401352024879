"""Loading an OpenSpiel game by name and parameters, and refusing what cannot be played."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from typing import Any

from arena.core.errors import InputError, suggest
from arena.core.extras import import_extra

BROKEN_CLONES = ("morpion_solitaire",)
"""In open_spiel 2.0, playing on from clones of these games' states can end the process."""
CRAZY_EIGHTS_DECK_PENALTY = 952.0
"""What open_spiel 2.0 charges for holding a whole deck, though it declares 544."""


class LoadedGame:
    """An OpenSpiel game with its parameters, and what its type says about it."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        self.parameters = parameters
        self.native = self.load()
        self.kind = kind = self.native.get_type()
        self.players: int = self.native.num_players()
        declared = kind.chance_mode
        draws = any(map(_draws_undeclared, _nested_games(parameters)))
        self.sampled: bool = draws or declared == kind.ChanceMode.SAMPLED_STOCHASTIC
        """Whether the game draws from a generator of its own, which is then a secret too."""
        self.seed_parameter = "seed" if draws else "rng_seed"
        # A type is shared by all parameters, so it misses a drawn start such as Chess960's.
        deterministic = declared == kind.ChanceMode.DETERMINISTIC
        self.has_chance = not deterministic or self.native.new_initial_state().is_chance_node()
        self.misdeclared = draws or (deterministic and self.has_chance)
        """Whether the game has chance that its type does not declare."""
        self.clones = not self.sampled and kind.short_name not in BROKEN_CLONES
        """Whether a state can be cloned. Those of a sampled game may share one generator."""
        self.hidden: bool = (
            self.sampled or kind.information == kind.Information.IMPERFECT_INFORMATION
        )
        self.recalls_tensor: bool = kind.provides_information_state_tensor and (
            self.hidden or not kind.provides_observation_tensor
        )
        """Whether to encode the information state, rather than the latest observation."""

    @classmethod
    def named(cls, game: str, given: dict[str, Any]) -> "LoadedGame":
        """`game` is a name, or OpenSpiel's own `name(key=value,...)`."""
        pyspiel = import_extra("pyspiel", "openspiel")
        try:
            # A nested Arena spec has spaces and quotes, which OpenSpiel would read as text.
            written = re.sub(r'\s*([(),=])\s*|"', r"\1", game.strip())
            parameters = pyspiel.game_parameters_from_string(written) | given
            rules = cls(_checked(pyspiel, parameters))
        except (pyspiel.SpielError, IndexError, TypeError) as error:
            reason = " ".join(str(error).split())[:300]
            raise InputError(f'OpenSpiel cannot load "{game}": {reason}') from error
        if problem := rules._why_unplayable():
            raise InputError(f'the OpenSpiel game "{game}" cannot be played: {problem}')
        if rules.sampled and rules.seed_parameter in parameters:
            raise InputError(
                f"drop {rules.seed_parameter}, which agents could read: "
                "each match's deal comes from the tournament's seed"
            )
        return rules

    def load(self, **overrides: int) -> Any:
        """A new instance of OpenSpiel's game."""
        pyspiel = import_extra("pyspiel", "openspiel")
        parameters: dict[str, Any] = self.parameters | overrides
        name = parameters.pop("name")
        _register(pyspiel, name)
        return pyspiel.load_game(name, parameters)

    @property
    def return_bounds(self) -> tuple[float, float]:
        """OpenSpiel's least and greatest utility, widened for the games that pay beyond them."""
        worst, best = self.native.min_utility(), self.native.max_utility()
        if self.kind.short_name == "2048":  # It counts the largest tile alone, of 16 on the board.
            best *= 16
        elif self.kind.short_name == "crazy_eights":
            worst = -CRAZY_EIGHTS_DECK_PENALTY * (1 if self.players <= 5 else 2)
        return worst, best

    @cached_property
    def tensor_shape(self) -> tuple[int, ...] | None:
        """OpenSpiel's shape for the tensor that `tensor` gives, if the game has one."""
        if self.recalls_tensor:
            return tuple(self.native.information_state_tensor_shape())
        if self.kind.provides_observation_tensor:
            return tuple(self.native.observation_tensor_shape())
        return None

    def tensor(self, native_state: Any, player: int) -> Any:
        if self.recalls_tensor:
            return native_state.information_state_tensor(player)
        return native_state.observation_tensor(player) if self.tensor_shape else ()

    def text(self, native_state: Any, player: int) -> str:
        """All that the player has seen if the game can say, and otherwise what they see now."""
        if self.kind.provides_information_state_string:
            return str(native_state.information_state_string(player))
        if self.kind.provides_observation_string:
            return str(native_state.observation_string(player))
        return ""

    def _why_unplayable(self) -> str | None:
        if self.kind.dynamics == self.kind.Dynamics.MEAN_FIELD:
            return "it is a mean-field game, played by a population and not by seats"
        if self.kind.action_structs_only:
            return "its actions are structures, which it cannot list as integers"
        names = [game.get("name") for game in _nested_games(self.parameters)]
        if "add_noise" in names:
            return "add_noise draws in the order that games end, so no match would replay"
        # A wrapper reports the parameters of the game inside it, but passes none of them on.
        seed = self.seed_parameter
        if self.sampled and (len(names) > 1 or seed not in self.kind.parameter_specification):
            return f"it draws its own chance and takes no {seed}, so no match would replay"
        return None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LoadedGame) and self.parameters == other.parameters

    def __hash__(self) -> int:
        return hash(self.parameters["name"])

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (json.dumps(self.parameters),)


@cache
def _restore(parameters: str) -> LoadedGame:
    """Every pickled state names its rules, and some games are slow to load."""
    return LoadedGame(json.loads(parameters))


def _nested_games(parameters: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The parameters of a game, and of each game that it wraps."""
    yield parameters
    for value in parameters.values():
        if isinstance(value, dict):
            yield from _nested_games(value)


def _draws_undeclared(parameters: dict[str, Any]) -> bool:
    """Whether the game draws from its own generator, though its type says that it does not."""
    return parameters.get("name") == "hanabi" and bool(parameters.get("random_start_player"))


def _register(pyspiel: Any, name: str) -> None:
    """Games written in Python register when their package is imported, which is slow."""
    if name not in pyspiel.registered_names():
        with suppress(ImportError):
            import_module("open_spiel.python.games")


def _checked(pyspiel: Any, parameters: dict[str, Any]) -> dict[str, Any]:
    """The parameters, with their names checked: OpenSpiel's own complaints run to pages."""
    name = parameters.get("name", "")
    _register(pyspiel, name)
    kinds = {kind.short_name: kind for kind in pyspiel.registered_games()}
    if name not in kinds:
        raise InputError(f'OpenSpiel has no game named "{name}". {suggest(name, kinds)}')
    defaults = kinds[name].parameter_specification
    checked = {"name": name}
    for key, value in sorted(parameters.items()):
        if key == "name":
            continue
        if key not in defaults:
            raise InputError(f'{name} has no parameter "{key}". {suggest(key, defaults)}')
        wanted = type(defaults[key])
        if wanted in (float, str) and type(value) is int:
            value = wanted(value)
        if wanted in (bool, int, float, str) and type(value) is not wanted:
            raise InputError(f"{name}: {key} should be like {defaults[key]!r}, not {value!r}")
        checked[key] = value
    return checked
