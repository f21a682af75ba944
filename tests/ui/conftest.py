import threading
from contextlib import ExitStack

import pytest
from browsing import Site, visiting
from playwright.sync_api import expect

from ittsdemo.runtime.progress import Progress


@pytest.fixture(scope="module", autouse=True)
def private_uploads(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("uploads")))
        yield


class Brake:
    """While it is on, every audit waits after each clip until it is stopped."""

    def __init__(self):
        self.on, self.holding = True, threading.Event()

    def wait(self, stop):
        while self.on and not stop.is_set():
            self.holding.set()
            stop.wait(0.02)


@pytest.fixture
def brake(monkeypatch):
    brake, report = Brake(), Progress.__call__

    def report_and_wait(progress, stage, done=0, total=0):
        report(progress, stage, done, total)
        if stage == "Auditing" and done:
            brake.wait(progress.stop)

    monkeypatch.setattr(Progress, "__call__", report_and_wait)
    yield brake
    brake.on = False


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """The page with real speech, and with a second model that cannot load."""
    broken = tmp_path_factory.mktemp("models") / "broken"
    broken.mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ITTSDEMO_MODELS", f"kokoro-prompted,{broken}")
        with Site() as site:
            yield site.address


@pytest.fixture
def page(browser, address):
    with visiting(browser, address) as page:
        expect(page.locator("[data-side=original] .facts")).to_contain_text("Sounds")
        yield page


@pytest.fixture
def serve(toy, monkeypatch):
    """`serve(toy(...), ...)` gives a `Site` that offers those toy models, and `serve()` one with the plain toy."""
    with ExitStack() as sites:

        def start(*models):
            monkeypatch.setenv("ITTSDEMO_MODELS", ",".join(model.card.name for model in models or [toy()]))
            return sites.enter_context(Site())

        yield start


@pytest.fixture
def toy_page(browser, serve):
    with visiting(browser, serve().address) as page:
        yield page
