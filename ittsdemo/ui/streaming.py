"""Long work behind a Gradio event: its progress, partial results and errors, as they come."""

import contextvars
import html
import inspect
import math
import queue
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import gradio as gr

from ittsdemo.report.markup import render
from ittsdemo.runtime.progress import Progress, StopToken, duration
from ittsdemo.ui.hosting.messages import for_visitor

Updates = dict[Any, Any]  # New values by component.
_TICK = 0.25


def notice(text: str, kind: str = "note", share: float | None = None) -> str:
    return render("notice.html", text=text, kind=kind, share=share)


class Channel:
    """What work running in its own thread uses to reach the page."""

    def __init__(self, stop: StopToken) -> None:
        self.progress = Progress(self._note, stop)
        self.updates: queue.SimpleQueue[Updates | None] = queue.SimpleQueue()
        # Where clips repeat, the first are slow and the rest come from the cache, so their pace misleads.
        self.longest_wait = math.inf
        self._began = self._latest = ("", 0, 0, 0.0)

    def send(self, updates: Updates) -> None:
        self.updates.put(updates)

    def _note(self, stage: str, done: int, total: int) -> None:
        self._latest = (stage, done, total, time.monotonic())
        if stage != self._began[0] or done < self._began[1]:
            self._began = self._latest

    def status(self) -> str:
        (stage, done, total, now), (_, first, _, began) = self._latest, self._began
        if not total:
            return notice(f"{stage}: {done:,}" if done else f"{stage}…", "busy") if stage else ""
        left = ""
        if done > first and now - began > 2:
            by_pace, at_most = (total - done) * (now - began) / (done - first), self.longest_wait - (now - began)
            left = f", about {duration(min(by_pace, at_most) if at_most > 0 else by_pace)} left"
        return notice(f"{stage}: {done:,} of {total:,}{left}", "busy", done / total)


def streaming_to(status: gr.HTML, *outputs: Any) -> dict[str, Any]:
    """The options of an event whose handler is `streamed`.

    Gradio 6.17 marks every output of a failed event, and marking a column kills the page. So only `status` is marked.
    """
    return {"outputs": [*outputs, status], "show_progress": "hidden", "show_progress_on": status}


def streamed(work: Callable[[Channel], None], stop: StopToken, status: Any) -> Iterator[Updates]:
    """Nothing is shown after `stop`, so a stale result cannot replace a newer one."""
    channel, pool, shown, own_status = Channel(stop), ThreadPoolExecutor(1), "", False
    task = pool.submit(contextvars.copy_context().run, work, channel)
    task.add_done_callback(lambda _: channel.updates.put(None))
    pool.shutdown(wait=False)
    last: Updates = {}
    try:
        while True:
            try:
                updates = channel.updates.get(timeout=_TICK)
            except queue.Empty:
                updates = {}
            if stop.is_set():
                yield {status: gr.skip()}
                return
            if updates is None:
                break
            last, own_status = last | updates, status in updates or own_status
            if not own_status and (now := channel.status()) != shown:
                updates[status] = shown = now
            if updates:
                yield updates
        task.result()
        # An API client gets only the last message, so it holds everything.
        yield {status: ""} | last
    except Exception as error:
        yield {status: notice(message := for_visitor(error), "error")}
        raise gr.Error(html.escape(message), visible=False, print_exception=False) from None
    finally:
        stop.set()


def with_form(form: type, handler: Callable[..., Any]) -> Callable[..., Any]:
    """`handler(form, request)` as a function of the form's fields, whose names the API then shows."""

    def streaming(request: gr.Request, *values: Any) -> Iterator[Any]:
        yield from handler(form(*values), request)

    def plain(request: gr.Request, *values: Any) -> Any:
        return handler(form(*values), request)

    wrapper: Any = streaming if inspect.isgeneratorfunction(handler) else plain
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    fields = [inspect.Parameter(name, kind, default=None) for name in form._fields]  # type: ignore[attr-defined]
    wrapper.__signature__ = inspect.Signature([inspect.Parameter("request", kind, annotation=gr.Request), *fields])
    return wrapper
