"""One request to a speech server, which can be stopped and carries nothing of the user's OpenAI account."""

import asyncio
from typing import Any

import openai

from ittsdemo.runtime.progress import POLL_SECONDS, StopToken

_TIMEOUT_SECONDS = 120
# The library adds headers from several OPENAI_* variables, whatever the server. Only these may leave.
_SENT_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "authorization", "user-agent"}


async def _drop_other_headers(request: Any) -> None:
    for name in set(request.headers) - _SENT_HEADERS:
        del request.headers[name]


class Client:
    def __init__(self, url: str, key: str) -> None:
        self._url, self._key = url, key or "none"

    def speech(self, body: dict[str, Any], stop: StopToken) -> bytes:
        """The reply's bytes. The library retries what is worth retrying."""
        return asyncio.run(self._stoppable(body, stop))

    async def _stoppable(self, body: dict[str, Any], stop: StopToken) -> bytes:
        # Leaving `asyncio.run` cancels the task, and that closes its connection.
        request = asyncio.create_task(self._post(body))
        while not request.done():
            stop.check()
            await asyncio.wait([request], timeout=POLL_SECONDS)
        return request.result()

    async def _post(self, body: dict[str, Any]) -> bytes:
        async with openai.AsyncOpenAI(
            base_url=self._url,
            api_key=self._key,
            timeout=_TIMEOUT_SECONDS,
            # Given here, these win over any of the same name in OPENAI_CUSTOM_HEADERS.
            default_headers={"Authorization": f"Bearer {self._key}", "User-Agent": "ittsdemo", "Accept": "*/*"},
            http_client=openai.DefaultAsyncHttpxClient(event_hooks={"request": [_drop_other_headers]}),
        ) as client:
            return await client.post("/audio/speech", body=body, cast_to=bytes)
