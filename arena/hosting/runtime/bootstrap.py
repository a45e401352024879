"""The script that starts a hosting process: `python bootstrap.py PACKAGES MODULE ARGUMENT...`.

PACKAGES maps names to the folders that hold them, in JSON. Only those packages are borrowed
from there, so an entrant's own Python gets Arena but none of the libraries installed beside it.
"""

import sys


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Arena needs Python 3.11 or newer, and this is " + sys.version.split()[0])
    if not sys.flags.safe_path:
        del sys.path[0]  # This script's folder.

    import json
    from importlib import import_module
    from importlib.machinery import PathFinder

    packages = json.loads(sys.argv[1])

    class Borrowed:
        @staticmethod
        def find_spec(name, path=None, target=None):  # type: ignore[no-untyped-def]
            return PathFinder.find_spec(name, [packages[name]]) if name in packages else None

    sys.meta_path.insert(0, Borrowed)
    module, *arguments = sys.argv[2:]
    del sys.argv[1:]
    import_module(module).main(*map(int, arguments))


if __name__ == "__main__":
    main()
