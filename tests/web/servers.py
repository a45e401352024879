import re
import subprocess
import sys
from contextlib import contextmanager
from html import unescape


def crawl(site):
    """Every page that links lead to, one of each sorting, and its twin in the API."""
    pages, waiting = {}, ["/"]
    while waiting:
        address = waiting.pop()
        if address not in pages:
            answer = site.get(address)
            assert answer.status_code == 200, address
            pages[address] = answer.text
            waiting += map(unescape, re.findall(r'(?:href|src)="(/[^"]*)"', answer.text))
            if re.fullmatch(r"/boards/\d+(/crosstable|/agents/\d+)?|/matches/\w+(\?.*)?", address):
                waiting.append(f"/api{address}")
    return pages


@contextmanager
def serving(db, *flags, **options):
    """The address of a real `arena serve`, which must print nothing after it."""
    command = [sys.executable, "-m", "arena", "serve", "--port", "0", "--db", db, *flags]
    options.setdefault("cwd", getattr(db, "parent", None))
    server = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)
    try:
        said = server.stderr.readline()
        address = re.search(r"http://127\.0\.0\.1:\d+", said)
        assert address, said
        yield address[0]
    finally:
        server.terminate()
        rest = server.communicate(timeout=60)[1]
    assert rest == ""
