"""Serving the page, and visiting it in a browser or through the API."""

import json
import shutil
import socket
from contextlib import contextmanager

from gradio.utils import get_upload_folder
from gradio_client import Client
from playwright.sync_api import expect

from ittsdemo.ui.hosting import visitors
from ittsdemo.ui.hosting.jobs import interrupt_jobs
from ittsdemo.ui.page import launch

TEXT = "The door is open."
# Gradio's client aborts its own event stream once that is idle, and logs the abort if the last bytes are still to come.
STREAM_CLOSED = "AbortError: signal is aborted without reason"
# Records every sound that the player starts, and when the listener last acted.
SPY = """
window.started = [];
for (const kind of ["input", "keydown"]) addEventListener(kind, () => (window.acted = performance.now()), true);
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, offset) {
  const after = performance.now() - window.acted;
  started.push({ after, offset, length: this.buffer.length, state: this.context.state });
  return start.apply(this, arguments);
};
"""
PATIENCE_MS = 180_000
expect.set_options(timeout=PATIENCE_MS)
DESKTOP = {"viewport": {"width": 1280, "height": 1000}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
# What Chromium and Gradio's client log when the server cannot be reached.
UNREACHABLE = (
    "Failed to load resource: net::ERR_",
    "TypeError: network error",
    "TypeError: Failed to fetch",
    "Unexpected error Connection errored out",
)


class Site:
    """The page, served on loopback until the `with` block ends."""

    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self.blocks = launch(self.port, "127.0.0.1", wait=False)
        return self

    def __exit__(self, *error):
        self.blocks.close(verbose=False)
        interrupt_jobs()
        visitors._visitors.clear()

    def restart(self):
        """Only the data folder is left, as in a new container."""
        self.__exit__()
        shutil.rmtree(get_upload_folder(), ignore_errors=True)
        self.__enter__()


@contextmanager
def visiting(browser, address, screen=DESKTOP, allowed=(), **options):
    """A new browser at the page. A console error fails the test, unless it starts with one of `allowed`."""
    context, errors, leaving = browser.new_context(**screen, **options), [], set()

    def note(message):
        # A page that is being left or reloaded loses its requests, and Gradio's client logs that.
        if message.text == "leaving":
            leaving.add(message.page)
        elif message.type == "error" and not (message.page in leaving and message.text.startswith(UNREACHABLE)):
            errors.append(message.text)

    context.set_default_timeout(PATIENCE_MS)  # Clicks, loads and downloads would give up after 30 s on a busy machine.
    context.route(lambda url: not url.startswith(address), lambda route: route.abort())
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("console", note)
    context.add_init_script(SPY)
    context.add_init_script("addEventListener('beforeunload', () => console.info('leaving'))")
    page = context.new_page()
    page.on("domcontentloaded", lambda _: leaving.clear())
    try:
        page.goto(address)
        yield page
    finally:
        leaving.update(context.pages)
        context.close()
    unexpected = [error for error in errors if not str(error).startswith((STREAM_CLOSED, *allowed))]
    assert not unexpected, unexpected


def client(address, **options):
    return Client(address, verbose=False, analytics_enabled=False, **options)


def keeping(page, text):
    """Waits until the server has kept a field with this text. That is a request of its own, which a reload drops."""
    return page.expect_response(
        lambda reply: "/queue/" not in reply.url and json.dumps(text) in (reply.request.post_data or "")
    )


def speak(page, description, text=TEXT):
    page.get_by_label("Describe the voice").fill(description)
    page.get_by_label("Words to say").fill(text)
    page.locator("#speak").click()


def upload_list(page, path, *lines):
    path.write_text("\n".join(lines))
    page.locator("#prompt-list input[type=file]").set_input_files(path)
    expect(page.locator("#preview h3")).to_contain_text(path.name)


def set_repeats(page, repeats):
    """Without them, an audit runs until decided and makes thousands of clips."""
    if not page.get_by_label("Repeats").is_visible():
        page.get_by_role("button", name="Model, judge and more").click()
    page.get_by_label("Repeats").fill(str(repeats))
