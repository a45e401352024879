"""Sending a submission to a contest's server, and waiting for its verdict."""

import io
import time
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import httpx

from arena.core.errors import InputError, MachineError
from arena.core.paths import checking_paths
from arena.core.snapshots import list_folder
from arena.core.static_analysis import with_local_imports

POLL_SECONDS = 0.25
TIMEOUT_SECONDS = 60.0
PATIENCE_SECONDS = 120.0
"""How long a server that has taken the upload may be out of reach, as when it restarts."""


@checking_paths()
def pack(paths: Sequence[Path]) -> tuple[str, bytes]:
    """A name and the bytes to send: one file as it is, and several as a zip.

    A Python file brings the modules beside it that it imports.
    """
    files: dict[str, Path] = {}
    for path in paths:
        if path.is_dir():
            prefix = f"{path.resolve().name}/" if paths[1:] else ""
            files |= {prefix + name: file for name, file in list_folder(path).items()}
        elif path.is_file():
            files |= with_local_imports(path) if path.suffix == ".py" else {path.name: path}
        else:
            raise InputError(f"there is no file or folder {path}")
    if list(files.values()) == [paths[0]]:
        return paths[0].name, paths[0].read_bytes()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
        for name, file in files.items():
            zipped.write(file, name)
    return f"{paths[0].resolve().stem}.zip", archive.getvalue()


def submit(
    paths: Sequence[Path], url: str, token: str, on_stored: Callable[[int], None]
) -> dict[str, Any]:
    """The submission as the server describes it, once it has a verdict."""
    name, content = pack(paths)
    if not (token.isascii() and token.isprintable()):
        raise InputError("that is not a token: it holds characters that none does")
    if not url.lower().startswith(("http://", "https://")):
        raise InputError(f"--to: {url} should start with https:// or http://")
    headers = {"Authorization": f"Bearer {token}"}
    try:
        with httpx.Client(base_url=url, headers=headers, timeout=TIMEOUT_SECONDS) as client:
            # Asked first, since a server that refuses an upload in mid-stream may just hang up.
            limit = _answer(client.get("/api/me"))["upload_bytes"]
            if len(content) > limit:
                raise InputError(f"{name} has {len(content):,} bytes, and the limit is {limit:,}")
            found = _answer(client.post("/api/submissions", files={"file": (name, content)}))
            on_stored(found["id"])
            return _await_verdict(client, found)
    except httpx.InvalidURL as error:
        raise InputError(f"--to: {error}") from error
    except httpx.HTTPError as error:
        raise MachineError(f"cannot reach {url}: {error}") from error


def _await_verdict(client: httpx.Client, found: dict[str, Any]) -> dict[str, Any]:
    heard = time.monotonic()
    while found["status"] == "queued":
        time.sleep(POLL_SECONDS)
        try:
            found, heard = _answer(client.get(f"/api/submissions/{found['id']}")), time.monotonic()
        except (httpx.TransportError, MachineError) as error:
            if time.monotonic() > heard + PATIENCE_SECONDS:
                raise MachineError(
                    f"lost the server ({error}). It has the upload, and your page will show the "
                    "verdict."
                ) from error
    return found


def _answer(response: httpx.Response) -> dict[str, Any]:
    said = f"{response.url.netloc.decode()} answered {response.status_code}"
    if response.is_server_error:
        raise MachineError(said)
    if response.is_redirect:
        raise InputError(f"--to: {said}, and points to {response.headers.get('location')}")
    is_json = response.headers.get("content-type") == "application/json"
    if not is_json or response.status_code in (404, 405):
        raise InputError(f"--to: {said}, and not as a contest does. Give the site's own address.")
    answer: dict[str, Any] = response.json()
    if response.is_error:
        raise InputError(f"{said}: {answer.get('detail')}")
    return answer
