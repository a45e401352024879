"""The optional abilities that are plain Python: encodings, symmetries, evaluation and drawing."""

from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from arena.core.game import CHANCE
from arena.testing.walk import Walk, players_to_act, require

DRAWN_STATES = 3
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


def check_svg(walk: Walk) -> None:
    for state in walk.sample_states(DRAWN_STATES):
        viewer = walk.rng.choice([None, *range(walk.game.players)])
        root = ElementTree.fromstring(walk.game.draw_svg(state, viewer))
        require(root.tag == SVG_ROOT, "the root should be an <svg> element with SVG's xmlns")
