"""An MKAgent engine that knows only what the referee tells it, and logs all that it hears.

It sows its highest hole that holds seeds. With --swap it swaps when it may.
"""

import sys

for line in sys.stdin:
    print(line, end="", file=sys.stderr)
    kind, *fields = line.removesuffix("\n").split(";")
    if kind == "END":
        break
    if kind == "START":
        south = fields == ["South"]
        may_swap = not south and "--swap" in sys.argv
        if south:
            print("MOVE;1", flush=True)
        continue
    move, board, turn = fields
    south ^= move == "SWAP"
    if turn == "YOU" and may_swap:
        may_swap, south = False, True
        print("SWAP", flush=True)
    elif turn == "YOU":
        pits = [int(seeds) for seeds in board.split(",")]
        holes = pits[8:15] if south else pits[:7]
        print(f"MOVE;{max(hole for hole, seeds in enumerate(holes, 1) if seeds)}", flush=True)
