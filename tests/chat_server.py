"""A stand-in for a language model's server, on 127.0.0.1."""

import asyncio
import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from hashlib import sha256

KEY = "sk-stand-in-0123456789"


def legal_move(request):
    """A move from the prompt's list, which depends on the prompt alone."""
    prompt = request["messages"][-1]["content"]
    listed = re.search(r"Legal moves: (.*)", prompt)
    moves = listed[1].split(", ") if listed else ["yes"]
    number = int.from_bytes(sha256((request["model"] + prompt).encode()).digest())
    return f"Thinking it over.\nMove: {moves[number % len(moves)]}"


def completion(content, finish="stop", **message):
    return {
        "choices": [{"message": {"content": content, **message}, "finish_reason": finish}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10},
    }


class ChatServer:
    """`reply` gives a text, a whole answer, (status, headers, answer), or None to hang up."""

    def __init__(self, reply=legal_move, seconds=0.0, key=None, models=("small", "large")):
        self.reply, self.seconds, self.key, self.models = reply, seconds, key, models
        self.requests, self.answered, self.keys, self.times = [], [], set(), []
        self.open = self.most_open = 0

    def spec(self, model="small", **options):
        listed = "".join(f", {key}={json.dumps(value)}" for key, value in options.items())
        return f'llm(model="{model}", base_url="{self.url}"{listed})'

    async def serve(self, ready):
        server = await asyncio.start_server(self._talk, "127.0.0.1", 0, backlog=4096)
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        self.loop, self.stopped = asyncio.get_running_loop(), asyncio.Event()
        ready()
        await self.stopped.wait()
        server.close()

    async def _talk(self, reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().split("\r\n")
                headers = {k.lower(): v for k, _, v in (line.partition(": ") for line in lines)}
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                if (answer := await self._answer(first.split()[1], headers, body)) is None:
                    break
                status, extra, content = answer
                content = json.dumps(content).encode()
                head = "".join(f"{key}: {value}\r\n" for key, value in extra.items())
                head = f"HTTP/1.1 {status} X\r\n{head}Content-Length: {len(content)}\r\n\r\n"
                writer.write(head.encode() + content)
        writer.close()

    async def _answer(self, path, headers, body):
        self.keys.add(key := headers.get("authorization", "").removeprefix("Bearer "))
        if self.key and key != self.key:
            return 401, {}, {"error": {"message": f"Incorrect API key provided: {key}"}}
        if path == "/v1/models":
            return 200, {}, {"data": [{"id": name} for name in self.models]}
        if path != "/v1/chat/completions" or (request := json.loads(body))["model"] == "missing":
            return 404, {}, {"error": {"message": "No such model."}}
        self.requests.append(request)
        self.times.append(time.monotonic())
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        await asyncio.sleep(self.seconds)
        self.open -= 1
        answer = self.reply(request)
        if isinstance(answer, str | dict):
            self.answered.append(request)
            return 200, {}, completion(answer) if isinstance(answer, str) else answer
        return answer


@contextmanager
def chat_server(*arguments, **options):
    server, ready = ChatServer(*arguments, **options), threading.Event()
    thread = threading.Thread(target=asyncio.run, args=[server.serve(ready.set)], daemon=True)
    thread.start()
    ready.wait()
    try:
        yield server
    finally:
        server.loop.call_soon_threadsafe(server.stopped.set)
        thread.join()


def failing(share, rng):
    """A `reply` of which this share are rate limits, server errors or dropped connections."""
    failures = [(429, {"Retry-After": "0"}, {}), (500, {}, {}), (503, {}, {}), None]
    return lambda request: rng.choice(failures) if rng.random() < share else legal_move(request)
