from contextlib import ExitStack

import pytest
from browsing import Site, visiting
from playwright.sync_api import expect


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
