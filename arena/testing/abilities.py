"""The optional abilities that are plain Python: encodings, symmetries, evaluation and boards."""

from contextlib import suppress
from functools import reduce
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from arena.core.errors import InputError
from arena.core.game import CHANCE, State
from arena.testing.walk import Violation, Walk, is_legal, players_to_act, require

DRAWN_STATES = 3
READ_STATES = 1
SVG_ROOT = "{http://www.w3.org/2000/svg}svg"


def check_encodings(walk: Walk) -> None:
    game = walk.game
    for state, _ in walk:
        shape = tuple(game.encoding_shape)
        for player in players_to_act(state):
            encoding = game.encode(state.observe(player), player)
            typed = isinstance(encoding, np.ndarray) and encoding.dtype == np.float32
            require(typed, "an encoding should be a NumPy array of float32")
            require(encoding.shape == shape, f"the shape is {encoding.shape}, not {shape}")
            require(np.isfinite(encoding).all(), "an encoding holds NaN or infinity")


def check_symmetries(walk: Walk) -> None:
    game = walk.game
    walk.depth = 0
    require(game.offers("encode"), "symmetries rearrange an encoding, and the game has none")
    symmetries = game.symmetries()
    require(len(symmetries), "the list should start with the identity")
    sizes = (int(np.prod(game.encoding_shape)), game.action_count)
    for number, symmetry in enumerate(symmetries):
        for what, indices, size in zip(("cells", "actions"), symmetry, sizes, strict=True):
            whole = np.array_equal(np.sort(indices), np.arange(size))
            require(whole, f"the {what} of symmetry {number} are not a permutation of {size}")
            first = number or np.array_equal(indices, np.arange(size))
            require(first, "the list should start with the identity")
    for number, (cells, actions) in enumerate(symmetries[1:], 1):
        _play_image(walk, f"under symmetry {number}", cells, actions)


def _play_image(walk: Walk, under: str, cells: NDArray[np.intp], actions: NDArray[np.intp]) -> None:
    """Play the match's image beside it, for as long as the image is sure to be a match too."""
    game, image = walk.game, walk.states[0]
    moved: list[int] = np.argsort(actions).tolist()
    for state, played in walk:
        require(image.actors == state.actors, f"{under}, other players are to act")
        if state.actors == (CHANCE,):  # A symmetry does not say what becomes of an outcome.
            return
        for player in state.actors:
            expected = game.encode(state.observe(player), player).ravel()[cells]
            same = np.allclose(game.encode(image.observe(player), player).ravel(), expected)
            if not same and not walk.depth:  # Like Othello's, the start may lack this symmetry.
                return
            require(same, f"{under}, the moved cells are not the encoding of the moved actions")
            legal = {moved[action] for action in state.legal_actions(player)}
            require(set(image.legal_actions(player)) == legal, f"{under}, other actions are legal")
        if played:
            image = image.apply(*(moved[action] for action in played))
        else:
            require(tuple(image.returns) == tuple(state.returns), f"{under}, the returns change")


def check_evaluations(walk: Walk) -> None:
    game = walk.game
    worst, best = game.return_bounds
    for state, _ in walk:
        for player in range(game.players) if players_to_act(state) else ():
            value = game.evaluate(state, player)
            require(worst <= value <= best, f"{value} is outside return_bounds, {(worst, best)}")


def check_text(walk: Walk) -> None:
    for state in walk.sample_states(DRAWN_STATES):
        for viewer in (None, *range(walk.game.players)):
            require(isinstance(walk.game.draw(state, viewer), str), "a drawing should be text")


def check_boards(walk: Walk) -> None:
    """`parse_board` need not read the game's own drawing, but must not misread it."""
    game = walk.game
    walk.depth = 0
    for text in ("", "not a board"):
        with suppress(InputError):
            game.parse_board(text)
            raise Violation(f'"{text}" is read as a board: raise InputError')
    for state in walk.sample_states(READ_STATES) if game.offers("draw") else ():
        for player in players_to_act(state)[:1]:
            try:
                found = game.parse_board(game.draw(state), player)
            except InputError:
                continue
            if not isinstance(found, State):
                found = reduce(_apply_legal, found, game.start())
            same = found.actors == state.actors and all(
                set(found.legal_actions(actor)) == set(state.legal_actions(actor))
                for actor in state.actors
            )
            require(same, "the position's own drawing is read as one with other moves to play")


def _apply_legal(state: State, action: int) -> State:
    legal = state.actors and is_legal(state, state.actors[0], action)
    require(legal, f"the actions that it gives include {action}, which is not legal there")
    return state.apply(action)


def check_svg(walk: Walk) -> None:
    for state in walk.sample_states(DRAWN_STATES):
        viewer = walk.rng.choice([None, *range(walk.game.players)])
        root = ElementTree.fromstring(walk.game.draw_svg(state, viewer))
        require(root.tag == SVG_ROOT, "the root should be an <svg> element with SVG's xmlns")
