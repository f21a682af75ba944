"""Presses that always answer in a status line beside their button, even while the server is busy or out of reach."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import gradio as gr

from ittsdemo.runtime.limits import limit
from ittsdemo.ui.streaming import Updates, notice, streaming_to

HIDDEN: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}
# Work that needs no model does not wait in the queue.
QUICK: dict[str, Any] = HIDDEN | {"queue": False}
_WAITING = json.dumps(notice("Waiting for the server…", "busy"))
_FAILED = json.dumps(notice("The server is busy or out of reach. Nothing is lost: press again.", "error"))


def in_browser(triggers: Any, script: str, inputs: Any = None, outputs: Any = None) -> Any:
    """An event that needs no server."""
    return gr.on(triggers, None, inputs, outputs, js=script, trigger_mode="multiple", **HIDDEN)


def then_speak(event: Any) -> None:
    event.then(None, js="() => document.getElementById('speak').click()", **HIDDEN)


def on_press(triggers: Sequence[Any], status: gr.HTML, outputs: Sequence[Any], **event: Any) -> Any:
    in_browser(triggers, f"() => {_WAITING}", None, status)
    return answered(partial(gr.on, triggers), status, outputs, **event)


def answered(listen: Callable[..., Any], status: gr.HTML, outputs: Sequence[Any], **event: Any) -> Any:
    """Adds an event with `listen`. When the server refuses it, the status already holds the server's own reason."""
    pressed = listen(**streaming_to(status, *outputs) | HIDDEN | event)
    failed = f"(shown) => (dispatchEvent(new Event('itts:failed')), /role=\"alert\"/.test(shown) ? shown : {_FAILED})"
    pressed.failure(None, status, status, js=failed, **HIDDEN)
    return pressed


def with_a_model(handler: Callable[..., Iterator[Updates]]) -> dict[str, Any]:
    """The options of an event that speaks."""
    waiting = {"concurrency_id": "listening", "concurrency_limit": limit("MAX_LISTENERS")}
    return {"fn": handler, "trigger_mode": "multiple", **waiting}
