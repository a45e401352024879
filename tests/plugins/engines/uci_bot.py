"""A UCI engine that repeats what it hears to standard error, and misbehaves as it is told.

It plays a fool's mate, for either side. Its argument is the way in which it fails as White.
"""

import os
import sys
import time

FAILURE = sys.argv[1] if sys.argv[1:] else ""
GAME = ["f2f3", "e7e5", "g2g4", "d8h4"]
INTRODUCTION = """id name Parrot
option name Hash type spin default 16 min 1 max 64
option name Threads type spin default 1 min 1 max 8
option name Own Book type check default false
option name Style type combo default Solid var Solid var Very Risky
option name Clear Hash type button
option name Net type string default <empty>
option name Debug Log File type string default"""
SEARCH = """info depth 1 score cp 5 nodes 9 pv a2a3
info depth 2 seldepth 4 multipv 1 score cp -120 nodes 77 nps 1000 pv {move} e7e5
info depth 2 multipv 2 score cp -300 nodes 77 pv h2h3
info depth 3 score cp 400 lowerbound nodes 99 pv h2h3
info string the score cp 1 is a remark"""


def search(moves):
    print(SEARCH.format(move=GAME[len(moves)]), flush=True)
    failure = "" if moves else FAILURE
    if failure in ("dies", "hangs", "illegal"):
        print("info string last words", flush=True)
    if failure == "dies":
        sys.exit(3)
    if failure == "hangs":
        time.sleep(60)
    while failure == "floods":
        print("info string last words\n" * 1000)
    print("bestmove", "e2e5" if failure == "illegal" else GAME[len(moves)], "ponder a2a3")


print(f"process {os.getpid()}", file=sys.stderr)
for line in sys.stdin:
    print(line, end="", file=sys.stderr, flush=True)
    if line == "uci\n":
        print(INTRODUCTION, "last words" if FAILURE == "mute" else "uciok", sep="\r\n")
    elif line == "isready\n":
        print("readyok")
    elif line.startswith("position"):
        moves = line.partition(" moves ")[2].split()
    elif line.startswith("go"):
        search(moves)
    sys.stdout.flush()
