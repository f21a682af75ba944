"""The page in headless Chromium."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import Page, sync_playwright


@contextmanager
def browser_at(address: str, **screen: Any) -> Iterator[Page]:
    """The Listen tab, once its opening example is shown."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(**screen)
        page.goto(address)
        page.locator("[data-part=row]").wait_for()
        yield page
