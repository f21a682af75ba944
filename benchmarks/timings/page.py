"""The page in Chromium, and its API. CPU and memory are the server's."""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

import psutil
from gradio_client import handle_file
from playwright.sync_api import Locator, Page

from benchmarks.browser import browser_at
from benchmarks.cost import Cost, Costs, cost_to, median
from benchmarks.harness import AUDITED, LONG, UNSEEN, VISITORS, job_list, listen, prompt_list, served

_PATIENCE_SECONDS = 300


def _until_shown(element: Locator) -> None:
    """Playwright's own waits look less and less often."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not element.is_visible():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{element} was never shown.")
        element.page.wait_for_timeout(20)


def _press(pid: int, page: Page, button: str, shown: dict[str, Locator]) -> dict[str, Cost]:
    """From the press until each element is shown, in turn."""
    pressed = page.get_by_role("button", name=button, exact=True)
    pressed.hover()
    costs, total = {}, cost_to(pid, pressed.click)
    for name, element in shown.items():
        step = cost_to(pid, _until_shown, element)
        total = Cost(total[0] + step.seconds, total[1] + step.cpu_seconds, max(total.peak_mb, step.peak_mb))
        costs[f"page {name}"] = total
    return costs


def listening(folder: Path) -> Costs:
    with served() as server, browser_at(server.address) as page:
        press, presses = partial(_press, server.pid, page), []

        def naming(description: str) -> Locator:
            return page.locator("[data-part=row-description]", has_text=description)

        yield from press("A confident engineer", {"example": naming("A confident engineer")}).items()
        for number in range(6):
            page.get_by_label("Describe the voice").fill(description := UNSEEN[7 * number])
            page.get_by_label("Words to say").fill(f"Take box {number + 1} today.")
            lines = {"row at its α": "steered", "row before and after": "original"}
            shown = {name: page.locator(f"[data-line={line}]:not(:has(:disabled))") for name, line in lines.items()}
            whole = page.locator(".player:has([data-part=pending]:empty)")
            presses.append(press("Speak", {"pair": naming(description), **shown, "row at every α": whole}))
        # The first press loads the model.
        yield from ((f"{name}, median", median(each[name] for each in presses[1:])) for name in presses[0])
        yield from press("New trial", {"blind trial": page.locator(".trial")}).items()


def auditing(folder: Path) -> Costs:
    """The audits' one transcript is spoken beforehand."""
    with served() as server, browser_at(server.address) as page:
        press, client = partial(_press, server.pid, page), server.client()
        audit = partial(cost_to, server.pid, client.predict, api_name="/audit")
        audit(prompt_list=handle_file(prompt_list(folder, 50, AUDITED, "Warm")), repeats=40)
        for rows in (500, 5000):
            listed = prompt_list(folder, rows, AUDITED, f"A{rows}")
            yield f"API audit, {rows} prompts, new descriptions", audit(prompt_list=handle_file(listed))
        until_decided = audit(prompt_list=handle_file(job_list(folder, 10)), until_decided=True, max_clips=30_000)
        yield "API audit, 10 descriptors until decided", until_decided

        def upload(path: Path) -> None:
            page.locator("#prompt-list input[type=file]").set_input_files(path)
            _until_shown(page.locator("#preview h3", has_text=path.name))

        page.get_by_role("tab", name="Audit").click()
        for rows in (500, 5000):
            listed = prompt_list(folder, rows, AUDITED, f"B{rows}")
            yield f"page preview, {rows} rows", cost_to(server.pid, upload, listed)
            findings = page.locator("#findings", has_text=listed.name)
            finished = page.locator("#audit-status", has_text="Finished").filter(has_text=listed.name)
            yield from press(
                "Run audit", {f"first findings, {rows} rows": findings, f"audit, {rows} rows": finished}
            ).items()
            page.locator("#prompt-list").get_by_label("Clear").click()
        page.get_by_role("button", name="Check the judge by ear").click()
        page.wait_for_timeout(1000)  # Opening the panel draws it again.
        yield from press("Play a clip", {"review, the first clip": page.locator("#review [data-clip]")}).items()
        page.get_by_role("button", name="Which words carry the lean").click()
        page.get_by_label("Description to explain").fill(UNSEEN[2])
        effects = page.locator("#word-effects table")
        yield from press("Leave out each word in turn", {"explain, on a new transcript": effects}).items()
        page.get_by_role("button", name="Your runs").click()
        for run in range(2):
            page.locator("#own-runs label").nth(run).click()
        yield from press("Compare", {"compare, those two audits": page.locator("#chart-changes .ytick").first}).items()


def through_the_api(folder: Path) -> Costs:
    with served() as server:
        cost, clients = partial(cost_to, server.pid), [server.client() for _ in range(VISITORS + 1)]
        first = clients[0]
        process = psutil.Process(server.pid)
        yield "page up", Cost(server.seconds_to_start, sum(process.cpu_times()[:2]), process.memory_info().rss / 10**6)
        yield "API first pair, with loading", cost(listen, first, 30)
        yield "API new pair, median", median(cost(listen, first, number) for number in range(31, 39))
        yield f"API pair, {len(LONG)} characters", cost(listen, first, 39, LONG)
        yield "API gate", cost(first.predict, UNSEEN[3], api_name="/gate")
        audit = clients[-1].submit(prompt_list=handle_file(prompt_list(folder, 2000)), api_name="/audit")
        time.sleep(5)
        with ThreadPoolExecutor(VISITORS) as pool:
            crowd = cost(lambda: list(pool.map(listen, clients, range(VISITORS))))
        yield f"API slowest pair of {VISITORS} visitors during an audit", crowd
        # It ends with an error if it was still at its controls.
        yield "API stopping that audit", cost(lambda: (clients[-1].predict(api_name="/stop"), wait([audit.future])))
