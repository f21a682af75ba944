"""The server neither fetches an address that a visitor gives it, nor sends anyone there."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import gradio as gr
from gradio_client.utils import is_http_url_like
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_REFUSAL = "Upload the file. This page does not fetch addresses."


def refuse_urls(page: gr.Blocks) -> None:
    """Gradio downloads any URL that a client sends in the shape of a file, to any input."""

    async def only_local(move: Callable[[Any], Any], path: Any) -> Any:
        if is_http_url_like(str(path)):
            raise gr.Error(_REFUSAL, print_exception=False)
        return await move(path)

    for block in page.blocks.values():
        block.async_move_resource_to_block_cache = partial(only_local, block.async_move_resource_to_block_cache)  # type: ignore[method-assign]


def refusing_redirects(app: ASGIApp) -> ASGIApp:
    """Gradio before 6.20 answers `/gradio_api/file=URL` with a redirect to that URL."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        asked = re.search(r"/gradio_api/file[=/](.*)", scope.get("path", ""))
        answer = PlainTextResponse(_REFUSAL, 403) if asked and is_http_url_like(asked[1]) else app
        await answer(scope, receive, send)

    return guarded
