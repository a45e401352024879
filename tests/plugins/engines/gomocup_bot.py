"""A Gomocup engine that takes the first free point of column argv[1], and logs what it hears."""

import sys

column, end = int(sys.argv[1]), {"lf": "\n", "cr": "\r", "crlf": "\r\n"}[sys.argv[2]]
taken = set()


def say(text):
    print(text, end=end, flush=True)


for raw in sys.stdin.buffer:
    assert raw.endswith(b"\r\n")
    print(line := raw.decode().strip(), file=sys.stderr)
    command, _, rest = line.partition(" ")
    if command == "START":
        say("MESSAGE hello")
        say("OK" if int(rest) >= 15 else "ERROR too small")
    elif command == "END":
        break
    elif command == "TURN" or "," in command:
        taken.add(tuple(map(int, (rest or command).split(",")[:2])))
    if command in ("BEGIN", "TURN", "DONE"):
        point = next((column, y) for y in range(15) if (column, y) not in taken)
        taken.add(point)
        say("DEBUG 1,1")
        say("{},{}".format(*point))
