"""Run the benchmarks, all or the groups named, and print their figures as Markdown."""

import argparse
from importlib import import_module

GROUPS = ("search", "runner", "hosting", "long_runs", "learning", "alphazero", "muzero", "alphago")
GROUPS += ("machine_faults", "families", "serving", "games", "ratings", "web", "cluster")
GROUPS += ("databases", "checkpoints", "environments", "tuning")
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
