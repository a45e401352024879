"""OpenAI's chat protocol: one completion, tried again for as long as its server is at fault."""

import json
import logging
import random
import re
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from email.utils import parsedate_to_datetime
from functools import cache
from threading import Lock, Semaphore
from typing import Any

import httpx

from arena.core.errors import Unavailable
from arena.core.notes import MAX_USAGE, shorten
from arena.core.settings import retry_seconds
from arena.core.text import storable
from arena.hosting.process.environment import secret
from arena.hosting.remote import Answer, Endpoint, Misconfigured

FIRST_PAUSE = 0.25
LONGEST_PAUSE = 8.0
LONGEST_ASKED = 300.0
"""A server that asks for a longer wait is unavailable."""
CONNECT_SECONDS = 10.0
CHECK_SECONDS = 3.0
"""How long the check before play goes on trying. If it fails, the first move will tell."""
CHARACTERS_A_TOKEN = 4
"""An estimate, for a server that does not count."""

_BUSY = frozenset({408, 409, 425, 429})
_ABOUT_THE_PROMPT = re.compile(
    r"context.(length|size|window)|too (long|many tokens)|content.(filter|policy|management)"
    r"|invalid.prompt",
    re.IGNORECASE,
)
_ABOUT_AN_OPTION = re.compile(r"max_(completion_|new_)?tokens")
"""An option, and not the prompt, takes too much of the context."""
_ENDINGS = {
    "length": "the reply was cut off at the limit of tokens",
    "content_filter": "the reply was withheld by the server's filter",
}

_log = logging.getLogger("arena")
_ssl_context = cache(httpx.create_ssl_context)
_lock = Lock()


class _Shared:
    """What all of one process's seats at one server have in common."""

    def __init__(self, most_requests: int | None) -> None:
        self.paused_until = 0.0
        self.turn: AbstractContextManager[object] = (
            Semaphore(most_requests) if most_requests else nullcontext()
        )
        self._idle: list[httpx.Client] = []

    @contextmanager
    def client(self) -> Iterator[httpx.Client]:
        """One for each open request: a client's own pool is slow with hundreds of connections."""
        with _lock:
            client = self._idle.pop() if self._idle else httpx.Client(verify=_ssl_context())
        try:
            yield client
        finally:
            self._idle.append(client)


_servers: dict[tuple[str, int | None], _Shared] = {}


class ChatServer:
    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._url, self._key_env = endpoint.url, endpoint.key_env
        self._timeout = httpx.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS))
        self._key = secret(endpoint.key_env).strip() if endpoint.key_env else ""
        if endpoint.key_env and not (self._key and self._key.isascii() and self._key.isprintable()):
            raise Misconfigured(
                f"there is no key in {endpoint.key_env}. Set that variable, on a cluster for each "
                "worker, or name another with key_env."
            )
        cap = endpoint.max_requests
        self._shared = _servers.setdefault((endpoint.url, cap), _Shared(cap))

    def check(self, fields: Mapping[str, Any]) -> None:
        """Raise `Misconfigured` for a wrong key or model. If the model is listed, it is free."""
        response, listed = self._send("/models", None, CHECK_SECONDS, lambda: None), []
        with suppress(ValueError, LookupError, TypeError):
            listed = [str(one["id"]) for one in response.json()["data"]]
        is_listed = fields["model"] in listed
        if is_listed and not (self._key and self._lists_for_anyone()):
            return
        # It may be an alias, or the list may say nothing of the key. No cache has seen this prompt.
        greeting = {"role": "user", "content": f"Reply with one word. ({secrets.token_hex(4)})"}
        self.complete({**fields, "messages": [greeting]}, lambda: None, CHECK_SECONDS)
        if listed and not is_listed:
            names = self._scrub(shorten(", ".join(listed), 200))
            _log.warning("%s answers for %s, but lists only %s", self._url, fields["model"], names)

    def _lists_for_anyone(self) -> bool:
        with suppress(httpx.HTTPError), self._shared.client() as client:
            return client.get(f"{self._url}/models", timeout=CHECK_SECONDS).is_success
        return True

    def complete(
        self, request: Mapping[str, Any], check: Callable[[], None], seconds: float | None = None
    ) -> Answer:
        """Its `text`, `reasoning` and tokens, and any `problem` that makes it no move."""
        body = json.dumps(request, default=str).encode()
        response = self._send("/chat/completions", body, seconds or retry_seconds(), check)
        answer: Answer = {"text": "", "reasoning": "", "input_tokens": 0, "output_tokens": 0}
        if not response.is_success:
            said = self._error_message(response)
            text = response.text
            is_prompt = _ABOUT_THE_PROMPT.search(text) and not _ABOUT_AN_OPTION.search(text)
            if is_prompt and response.status_code not in (401, 404):
                return answer | {"problem": f"the server refused the prompt: {said}"}
            advice = {
                401: f"Check the key in {self._key_env}." if self._key else "Give it a key_env.",
                403: "Check the key, and that it may use this model.",
                404: f'Check the model "{request["model"]}", and whether base_url ends in /v1.',
            }.get(response.status_code, "Check the model, its options and base_url.")
            raise Misconfigured(f"{self._url} answered {said.rstrip('.')}. {advice}")
        found = response.json()
        choice, usage = found["choices"][0], found.get("usage")
        message = choice["message"]
        answer["text"] = self._scrub(_as_text(message.get("content")))
        thoughts = message.get("reasoning_content") or message.get("reasoning")
        answer["reasoning"] = self._scrub(_as_text(thoughts))
        for ours, theirs, characters in (
            ("input_tokens", "prompt_tokens", len(body)),
            ("output_tokens", "completion_tokens", len(answer["text"] + answer["reasoning"])),
        ):
            count = usage.get(theirs) if isinstance(usage, dict) else None
            is_count = type(count) is int and 0 <= count <= MAX_USAGE
            answer[ours] = count if is_count else -(-characters // CHARACTERS_A_TOKEN)
        problem = _ENDINGS.get(str(choice.get("finish_reason")))
        if refusal := _as_text(message.get("refusal")):
            problem = f"the model refused: {shorten(self._scrub(refusal), 200)}"
        return answer | {"problem": problem}

    def _send(
        self, path: str, body: bytes | None, seconds: float, check: Callable[[], None]
    ) -> httpx.Response:
        """A completion, or a failure that trying again would not cure. Raises `Unavailable`."""
        shared, pause, give_up = self._shared, FIRST_PAUSE, None
        headers = {"Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {self._key}"} if self._key else {}
        while True:
            with shared.turn:
                while (wait := shared.paused_until - time.monotonic()) > 0:
                    if wait > LONGEST_ASKED:
                        raise Unavailable(f"{self._url} has asked for a wait of {wait:,.0f} s")
                    time.sleep(wait)
                check()
                try:
                    with shared.client() as client:
                        method, url = "POST" if body else "GET", self._url + path
                        response = client.request(
                            method, url, content=body, headers=headers, timeout=self._timeout
                        )
                except httpx.HTTPError as error:
                    trouble, asked = f"did not answer ({self._scrub(repr(error))})", None
                else:
                    if not _is_transient(response, wants_completion=bool(body)):
                        return response
                    trouble, asked = (
                        f"answered {self._error_message(response)}",
                        _retry_after(response),
                    )
                now = time.monotonic()
                if asked:  # It means every request, and not just this one.
                    shared.paused_until = max(shared.paused_until, now + asked)
            if now > (give_up := give_up or now + seconds):
                raise Unavailable(f"{self._url} {trouble}")
            if asked is None:
                time.sleep(min(pause * _jitter.uniform(0.5, 1), give_up - now + 0.01))
                pause = min(2 * pause, LONGEST_PAUSE)
            elif not asked:
                time.sleep(0.01)

    def _error_message(self, response: httpx.Response) -> str:
        said: Any = response.text
        with suppress(ValueError, LookupError, TypeError):
            said = response.json()["error"]
            said = said["message"]
        return f"{response.status_code}: {shorten(' '.join(self._scrub(str(said)).split()), 200)}"

    def _scrub(self, text: str) -> str:
        """A server may repeat the key. One as short as a word is a placeholder, and no secret."""
        return storable(text.replace(self._key, "[key]") if len(self._key) >= 8 else text)


_jitter = random.Random()  # The global generator may be an inline agent's.


def _is_transient(response: httpx.Response, wants_completion: bool) -> bool:
    if response.is_success and wants_completion:  # A gateway may send its error with a 200.
        with suppress(ValueError, LookupError, TypeError):
            choice = response.json()["choices"][0]
            return not isinstance(choice["message"], dict) or choice.get("finish_reason") == "error"
        return True
    # A server that lists no models may say so with a 501.
    is_down = response.is_server_error and (wants_completion or response.status_code != 501)
    return is_down or response.status_code in _BUSY


def _retry_after(response: httpx.Response) -> float | None:
    """The seconds that the server asks to be left alone for."""
    text = response.headers.get("retry-after", "")
    with suppress(KeyError, ValueError):
        return max(0.0, float(response.headers["retry-after-ms"]) / 1000)
    with suppress(ValueError):
        return max(0.0, float(text))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(text).timestamp() - time.time())
    return None


def _as_text(content: Any) -> str:
    """A message's content, which some servers send as a list of parts."""
    if isinstance(content, list):
        return "".join(_as_text(part.get("text")) for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""
