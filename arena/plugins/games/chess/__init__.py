"""Chess and Chess960, on python-chess. Only `factory` and `actions` import without it."""
