"""Independent random streams from one tournament seed."""

import hmac


def derive_seed(seed: int, purpose: str) -> int:
    """A 128-bit seed for one purpose, from which neither `seed` nor a sibling can be worked out.

    NumPy's own spawning would not do: a spawned generator carries its parent's seed, and an
    agent that read it could deal itself the same cards.
    """
    return int.from_bytes(hmac.digest(b"%d" % seed, purpose.encode(), "sha256")[:16])
