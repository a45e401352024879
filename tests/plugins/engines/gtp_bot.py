"""A GTP engine that repeats what it hears to standard error, and says what it is told to.

Its arguments are its answers to `genmove`, after which it passes. It calls the stone on A3 dead.
"""

import sys
import time

ANSWERS = iter(sys.argv[1:])
COMMANDS = "boardsize clear_board komi play genmove time_settings time_left level final_status_list"

for line in sys.stdin:
    print(line, end="", file=sys.stderr, flush=True)
    command, *words = line.split()
    reply = "="
    if command == "list_commands":
        reply = "a remark\n= " + "\n".join(COMMANDS.split())
    elif command == "final_status_list":
        reply = "= E5\nA3"
    elif (command, words) in (("level", ["99"]), ("boardsize", ["25"])):
        reply = "? out of range"
    elif command == "genmove":
        reply = f"= {next(ANSWERS, 'PASS')}"
        if reply in ("= dies", "= hangs"):
            print("last words", flush=True)
            time.sleep(60 * (reply == "= hangs"))
            sys.exit(3)
    print(f"{reply}\n\n".replace("\n", "\r\n"), end="", flush=True)
