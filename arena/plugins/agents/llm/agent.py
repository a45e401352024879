"""The `llm` agent: it asks for a move, and asks again with the reason if that is illegal."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field

from arena.core.agent import Decision, Turn
from arena.core.errors import InputError, located
from arena.core.game import Game
from arena.core.notes import Usage, clean_info
from arena.core.seat import Fault
from arena.hosting.remote import Answer, Endpoint, Remote
from arena.plugins.agents.llm import prompts
from arena.plugins.agents.llm.chat import ChatServer
from arena.plugins.agents.llm.replies import Illegal, read_move, without_thinking

OPENAI = "https://api.openai.com/v1"
MILLION = 1_000_000

Price = Annotated[float, Field(ge=0, le=1e9)]


class Llm(Remote):
    """A language model. `extra` holds further fields for its server, and prices are by the million.

    `retries` is how often an illegal move is asked for again. `max_requests` caps those that are
    open at once at `base_url`. `key_env` names the variable that holds the key.
    """

    unversioned = frozenset(
        {"base_url", "key_env", "input_price", "output_price", "max_requests", "timeout"}
    )

    def __init__(
        self,
        model: Annotated[str, Field(min_length=1)],
        base_url: str = OPENAI,
        key_env: str | None = None,
        prompt: str | None = None,
        system: str | None = None,
        retries: Annotated[int, Field(ge=0, le=100)] = 2,
        temperature: Annotated[float, Field(ge=0, le=100)] | None = None,
        top_p: Annotated[float, Field(ge=0, le=1)] | None = None,
        max_tokens: Annotated[int, Field(ge=1)] | None = None,
        seed: int | None = None,
        extra: dict[str, Any] | None = None,
        input_price: Price | None = None,
        output_price: Price | None = None,
        max_requests: Annotated[int, Field(ge=1)] | None = None,
        timeout: Annotated[float, Field(gt=0, le=86_400)] = 600.0,
    ) -> None:
        url = _checked_url(base_url)
        # OpenAI's key goes to no other server unless that is asked for.
        key_env = key_env or ("OPENAI_API_KEY" if url == OPENAI else None)
        if key_env and not re.fullmatch(r"[A-Z_][A-Z_\d]{0,59}|[A-Za-z_]{1,30}\d{0,2}", key_env):
            raise InputError("key_env should name the variable that holds the key, not be the key")
        if clash := {"model", "messages", "stream"}.intersection(extra or ()):
            raise InputError(f'extra: "{min(clash)}" is for Arena to set. Leave it out.')
        is_priced = input_price is not None or output_price is not None
        self.endpoint = Endpoint(url, key_env, max_requests, is_priced)
        sampling = {"temperature": temperature, "top_p": top_p, "max_tokens": max_tokens}
        given = {key: one for key, one in (sampling | {"seed": seed}).items() if one is not None}
        self._fields = {"model": model, **given, **(extra or {})}
        self._prices = input_price or 0.0, output_price or 0.0
        self._template, self._system, self._retries = prompt or prompts.DEFAULT, system, retries
        self._timeout = timeout

    @classmethod
    def read_files(cls, options: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        with located("prompt"):
            return {**options, "prompt": prompts.read_template(options["prompt"], folder)}

    def start(self, game: Game, player: int) -> None:
        self._server = ChatServer(self.endpoint, self._timeout)
        self._prompter = prompts.Prompter(self._template, game, player)

    def limit_requests(self, most: int | None) -> None:
        self._server = ChatServer(replace(self.endpoint, max_requests=most), self._timeout)

    def check_server(self) -> None:
        self._server.check(self._fields)

    def act(self, turn: Turn) -> Decision:
        messages = [{"role": "system", "content": self._system}] if self._system else []
        prompt, state = self._prompter.prompt(turn)
        messages.append({"role": "user", "content": prompt})
        used, said, first = Usage(), list[str](), messages
        while True:
            answer = self._ask(self._fields | {"messages": messages})
            used = used.plus(answer)
            said.append("\n\n".join(filter(None, (answer["reasoning"], answer["text"]))))
            try:
                if answer["problem"]:
                    raise Illegal(answer["problem"])
                action = read_move(answer["text"], turn, state)
            except Illegal as illegal:
                reason, used = str(illegal), used.plus({"illegal_tries": 1})
            else:
                return Decision(action, used._asdict(), "\n\n".join(said))
            said.append(f"[Not accepted: {reason}]")
            if used.illegal_tries > self._retries:
                tries = f"{used.illegal_tries} tries" if self._retries else "its one try"
                fault = Fault("illegal", f"gave no legal move in {tries}: {reason}")
                fault.info = clean_info(used._asdict(), "\n\n".join(said).strip())
                raise fault
            if not answer["input_tokens"] and answer["problem"]:
                messages = first  # The prompt was refused, and a longer one would be too.
                continue
            messages = [
                *messages,
                # Some servers refuse an empty message.
                {"role": "assistant", "content": without_thinking(answer["text"]) or "(nothing)"},
                {"role": "user", "content": self._prompter.ask_again(reason, turn, state)},
            ]

    def _ask(self, request: dict[str, Any]) -> Answer:
        journal = self.journal
        if journal and (kept := journal.recall(json.dumps(request, default=str))):
            return kept
        answer = self._server.complete(request, journal.check if journal else lambda: None)
        tokens = answer["input_tokens"], answer["output_tokens"]
        answer["cost"] = (
            sum(n * price for n, price in zip(tokens, self._prices, strict=True)) / MILLION
        )
        if journal:
            journal.keep(answer)
        return answer


def _checked_url(text: str) -> str:
    try:
        parts = urlsplit(text.strip())
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web = False
    if not is_web or not text.strip().isprintable():
        raise InputError('base_url should be an address such as "http://127.0.0.1:8080/v1"')
    if "@" in parts.netloc or parts.query:
        raise InputError("base_url is stored, so it may hold no password or query. Use key_env.")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")
