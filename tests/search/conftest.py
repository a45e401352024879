import pytest

import arena
from tests.search.playing import without_kernels


@pytest.fixture(params=["compiled", "python"])
def load(request):
    """Loads a game so that one engine or the other searches it."""
    if request.param == "compiled":
        return arena.load_game
    return lambda spec: without_kernels(arena.load_game(spec))
