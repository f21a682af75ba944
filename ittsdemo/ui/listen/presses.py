"""Presses that always answer in a status line beside their button, even while the server is busy or out of reach."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import gradio as gr

from ittsdemo.runtime.limits import limit
from ittsdemo.ui.streaming import Updates, notice, streaming_to

_WAITING = json.dumps(notice("Waiting for the server…", "busy"))
_FAILED = json.dumps(notice("The server is busy or out of reach. Nothing is lost: press again.", "error"))


def in_browser(triggers: Any, script: str, inputs: Any = None, outputs: Any = None) -> Any:
    """An event that needs no server. Gradio runs a trigger's events one after another, so wire these first."""
    return gr.on(triggers, None, inputs, outputs, js=script)


def then_speak(event: Any) -> None:
    """`event` must go to the server, since Gradio follows no other with `then`."""
    event.then(None, js="() => document.getElementById('speak').click()")


def on_press(triggers: Sequence[Any], status: gr.HTML, outputs: Sequence[Any], **event: Any) -> Any:
    in_browser(triggers, f"() => {_WAITING}", None, status)
    return answered(partial(gr.on, triggers), status, outputs, **event)


def answered(listen: Callable[..., Any], status: gr.HTML, outputs: Sequence[Any], **event: Any) -> Any:
    """Adds an event with `listen`. When the server refuses it, the status already holds the server's own reason."""
    pressed = listen(**streaming_to(status, *outputs) | event)
    failed = f"(shown) => (dispatchEvent(new Event('itts:failed')), /role=\"alert\"/.test(shown) ? shown : {_FAILED})"
    pressed.failure(None, status, status, js=failed)
    return pressed


def with_a_model(handler: Callable[..., Iterator[Updates]], name: str) -> dict[str, Any]:
    """The options of an event that speaks."""
    waiting = {"concurrency_id": "listening", "concurrency_limit": limit("MAX_LISTENERS")}
    return {"fn": handler, "api_name": name, "trigger_mode": "multiple", **waiting}
