import re
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def serving(db, **options):
    """The address of a real `arena serve`, which must print nothing after it."""
    command = [sys.executable, "-m", "arena", "serve", "--port", "0", "--db", db]
    server = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=db.parent, **options)
    try:
        said = server.stderr.readline()
        address = re.search(r"http://127\.0\.0\.1:\d+", said)
        assert address, said
        yield address[0]
    finally:
        server.terminate()
        rest = server.communicate(timeout=60)[1]
    assert rest == ""
