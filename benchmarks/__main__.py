"""Run the benchmarks, all or the groups named, and print their figures as Markdown."""

import argparse
from importlib import import_module

GROUPS = ("search", "runner", "hosting", "long_runs", "machine_faults", "checkpoints")
GROUPS += ("environments", "engines", "books", "tuning", "downloads", "similar", "lite")
GROUPS += ("learning", "alphazero", "muzero", "alphago", "families", "serving", "games")
GROUPS += ("ratings", "web", "contest", "language_models", "cluster", "databases")
VERDICTS = {True: "yes", False: "**no**", None: ""}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    for group in parser.parse_args().groups or GROUPS:
        print(f"\n## {group}\n\n| Measure | Target | Result | Met |\n|---|---|---|---|")
        for figure in import_module(f"benchmarks.{group}").measure():
            cells = figure.measure, figure.target, figure.result, VERDICTS[figure.met]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
