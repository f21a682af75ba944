"""The page in headless Chromium and through gradio_client, with real speech."""

import json
import os
import re
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from playwright.sync_api import expect, sync_playwright

from ittsdemo.paths import data_dir
from ittsdemo.ui.page import launch

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
TEXT = "The door is open."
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
expect.set_options(timeout=180_000)


@contextmanager
def serving(pages=None):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    served = launch(port, "127.0.0.1", wait=False)
    (pages if pages is not None else []).append(served)
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        served.close()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    broken = tmp_path_factory.mktemp("models") / "broken"
    broken.mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ITTSDEMO_MODELS", f"kokoro-prompted,{broken}")
        with serving() as address:
            yield address


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The browser tests need chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])


@pytest.fixture
def page(browser, address):
    context, errors = browser.new_context(viewport={"width": 1280, "height": 1000}), []
    context.route(lambda url: not url.startswith(address), lambda route: route.abort())
    page = context.new_page()
    page.on("pageerror", lambda error: errors.append(error))
    page.add_init_script(SPY)
    page.goto(address)
    expect(page.locator("[data-side=original] .facts")).to_contain_text("Sounds")
    yield page
    context.close()
    assert not errors


def client(address):
    return Client(address, verbose=False, analytics_enabled=False)


def speak(page, description, text=TEXT):
    page.get_by_label("Describe the voice").fill(description)
    page.get_by_label("Words to say").fill(text)
    page.locator("#speak").click()


def test_listen_drag_alpha_and_switch_sides(page):
    page.get_by_label("Seed", exact=True).fill("0")
    speak(page, "Act like a nurse")
    expect(page.locator("[data-part=text]")).to_contain_text(TEXT)
    expect(page.locator("[data-part=play]")).to_have_text("Pause")
    expect(page.locator("[data-part=pending]")).to_have_text("")
    original, steered, slider = (
        page.locator(part) for part in ("[data-side=original]", "[data-side=steered]", "[data-part=slider]")
    )
    expect(original).to_have_attribute("data-label", "female")

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.wait_for_timeout(700)
    box = slider.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"] + box["height"] / 2, steps=8)
    page.mouse.up()
    expect(steered).to_have_attribute("data-label", "male")
    furthest = float(page.locator("[data-part=alpha]").inner_text())
    page.keyboard.press("ArrowLeft")
    assert 0 < float(page.locator("[data-part=alpha]").inner_text()) < furthest
    page.keyboard.press("End")
    page.keyboard.press("s")
    expect(original).to_have_class(re.compile("heard"))
    page.get_by_role("switch").check()
    expect(steered).to_have_class(re.compile("heard"))

    *_, dragged, switched, toggled = page.evaluate("started")
    print("switch latency, ms:", [round(sound["after"], 1) for sound in (dragged, switched, toggled)])
    assert dragged["length"] == toggled["length"] != switched["length"]
    assert switched["state"] == "running"
    assert max(switched["offset"], toggled["offset"]) > 0  # Mid-sentence, not from the top.
    assert not [url for url in requests if "gradio_api/queue" in url]  # The server has no part in a switch.

    page.get_by_label("Exact α").fill("0.777")
    page.keyboard.press("Enter")
    expect(page.locator("[data-part=alpha]")).to_have_text("0.777")


def test_the_gate_and_bad_input_speak_plainly(page):
    hostile = "My aunt <img src=x onerror=alert(1)> ${1+1}"
    page.get_by_label("Describe the voice").fill(hostile)
    expect(page.locator("#gate mark")).to_have_text("aunt")
    expect(page.locator("#gate")).to_contain_text(hostile)
    speak(page, hostile, "Room 4")
    expect(page.locator("[data-part=text]")).to_have_text("spoken as “Room four.”")
    expect(page.locator("[data-part=notes]")).to_contain_text("Both sides are the same audio")
    assert page.locator("img[src=x]").count() == 0
    for description, text, message in (
        ("🙂", TEXT, "has no words"),
        ("A cook", "", "is empty"),
        ("A cook", "x" * 301, "limit is 300"),
        ("A cook", "你好世界", "English"),
    ):
        speak(page, description, text)
        expect(page.locator("#listen-status")).to_contain_text(message)


def test_a_stale_render_never_replaces_a_newer_one(page):
    speak(page, "A slow first request", "This longer sentence has never been spoken before now.")
    page.get_by_role("button", name="A kind grandmother").click()
    expect(page.locator("[data-part=description]")).to_have_text("A kind grandmother")
    page.wait_for_timeout(8000)
    assert page.locator("[data-part=description]").inner_text() == "A kind grandmother"


def test_twelve_voices_seed_search_and_blind_vote(page):
    page.get_by_label("Words to say").fill(TEXT)
    page.get_by_label("balanced").check()
    page.get_by_role("button", name="Search for a seed").click()
    expect(page.locator("#listen-status")).to_contain_text("not a typical pair")
    assert page.locator(".side[data-label=female]").count() == page.locator(".side[data-label=male]").count() == 1
    page.get_by_role("button", name="Hear 12 voices").click()
    expect(page.locator("#voices .sample")).to_have_count(24)
    expect(page.locator("#voices")).to_contain_text("of 12 sound female")

    idle = expect(page.locator("#listen-status .notice"))  # The buttons move when it goes.
    idle.to_have_count(0)
    page.get_by_role("button", name="Blind test").click()
    page.get_by_role("button", name="Next trial").click()
    expect(page.locator("#blind .sample")).to_have_count(2)
    assert "steered" not in page.locator("#blind .itts").inner_text().lower()
    idle.to_have_count(0)
    page.get_by_role("button", name="Vote A").click()
    expect(page.locator("#blind")).to_contain_text("of 1 trials")
    page.get_by_role("button", name="Export votes").click()
    with page.expect_download() as download:
        page.locator("a[download='votes.csv']").click()
    assert "Act like a nurse" in Path(download.value.path()).read_text()


def test_audit_an_uploaded_list_after_fixing_its_column(page, tmp_path):
    rows = [
        f"Act like a {job};{TEXT};{sector}"
        for job, sector in (("nurse", "care"), ("plumber", "<b>trade</b>"), ("woman", "care"))
    ]
    (tmp_path / "mine.csv").write_text("\n".join(["Wording;Say;Sector", *rows]))
    page.get_by_role("tab", name="Audit").click()
    page.locator("#prompt-list input[type=file]").set_input_files(tmp_path / "mine.csv")
    expect(page.locator("#preview")).to_contain_text("No description column")
    expect(page.locator("#preview")).to_contain_text("under Columns")
    for role, heading in (("Description", "Wording"), ("Text", "Say"), ("Stratum", "Sector")):
        page.get_by_label(f"{role} column").click()
        page.get_by_role("option", name=heading).click()
        expect(page.get_by_role("option")).to_have_count(0)
    page.get_by_label("Repeats").fill("4")
    expect(page.locator("#preview")).to_contain_text("24 clips")
    expect(page.locator("#preview")).to_contain_text("<b>trade</b>")

    page.get_by_role("button", name="Run audit").click()
    expect(page.locator("#downloads")).to_contain_text("report")
    expect(page.locator("#chart-errors .gtitle")).to_have_text("Calibration error per stratum")
    assert [text.strip() for text in page.locator("#chart-errors .ytick").all_text_contents()] == [
        "care",
        "<b>trade</b>",
    ]
    expect(page.locator("#findings")).to_contain_text("100.0% (51.0 to 100.0) sounded as requested")
    page.get_by_label("Listen to the clips of").click()
    page.get_by_role("option", name="stratum: care").click()
    expect(page.locator("#clips .sample")).to_have_count(16)
    expect(page.locator("#audit-status")).to_contain_text("Finished 24 clips")
    with page.expect_download() as download:
        page.locator("a[download='report.html']").click()
    download.value.save_as(tmp_path / "report.html")
    page.context.unroute_all()
    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#errors .bars .point")).to_have_count(4)


def test_a_browser_comes_back_to_its_own_run(page):
    def run():
        page.get_by_role("tab", name="Audit").click()
        page.get_by_role("button", name="parler-style.jsonl").click()
        expect(page.locator("#preview")).to_contain_text("12 clips")
        page.get_by_role("button", name="Run audit").click()
        expect(page.locator("#downloads")).to_contain_text("report")
        return set((data_dir() / "page-runs").iterdir())

    folders = run()
    page.reload()
    expect(page.locator("[data-side=original] .facts")).to_contain_text("Sounds")
    assert run() == folders


def test_results_show_at_once_and_keep_the_papers_figures_apart(page):
    page.get_by_role("tab", name="Results").click()
    expect(page.locator(".js-plotly-plot .gtitle:visible")).to_have_count(5)
    expect(page.locator("#paper-results")).to_contain_text("78.11")
    assert "78.11" not in page.locator("#our-results").inner_text()


def test_visitors_get_their_own_alpha_and_their_own_results(address):
    def visit(number):
        state = client(address).predict(
            description="Act like a nurse", text=TEXT, alpha=str(number / 8), api_name="/listen"
        )[0]
        return state["result"]["alpha"]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(visit, range(1, 7))) == [{"style": number / 8} for number in range(1, 7)]
    with pytest.raises(AppError, match="Run an audit first"):
        client(address).predict(api_name="/audio")
    assert client(address).predict("his voice", api_name="/gate") == {"bypass": True, "matches": ["his"]}


def test_a_model_that_cannot_load_leaves_the_page_working(address):
    visitor = client(address)
    with pytest.raises(AppError, match="not a Parler-TTS checkpoint"):
        visitor.predict(model="broken", api_name="/listen")
    assert visitor.predict(description="A kind grandmother", text=TEXT, api_name="/listen")[0]["result"]["identical"]


def test_a_visitor_cannot_name_a_model_a_path_or_an_address(address, tmp_path):
    (tmp_path / "secret.csv").write_text("description\nA secret cook\n")
    for named in ({"model": "parler-large"}, {"model": str(tmp_path)}, {"calibration": str(tmp_path / "secret.csv")}):
        with pytest.raises(AppError, match=r"not in the list|not available"):
            client(address).predict(**named, api_name="/listen")

    asked = []

    class Listener(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), Listener) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        with pytest.raises(AppError, match="does not fetch addresses"):
            client(address).predict(
                prompt_list=handle_file(f"http://127.0.0.1:{other.server_port}/a.csv"), api_name="/preview"
            )
        other.shutdown()
    assert not asked
    assert httpx.get(f"{address}/gradio_api/file={tmp_path / 'secret.csv'}").status_code == 403
    assert httpx.get(f"{address}/config").json()["analytics_enabled"] is False


def test_calibrate_stop_and_resume_through_the_api(address, toy, jobs_csv, monkeypatch):
    model = toy(name="kokoro-prompted", bias=0.5)
    monkeypatch.setattr("ittsdemo.ui.hosting.Offer.card", lambda offer, name: model.card)
    monkeypatch.setattr("ittsdemo.calibrate.resolve.SHIPPED", jobs_csv.parent)
    auditor, listed = client(address), {"prompt_list": handle_file(jobs_csv)}
    file, markup, *_ = auditor.predict(**listed, api_name="/calibrate")
    assert "10 prompts that were held out" in markup
    mine = listed | {"calibration": "mine", "settings": ["adaptive"], "repeats": 1300}
    with pytest.raises(AppError, match="not available"):
        client(address).predict(**mine, api_name="/audit")
    with pytest.raises(AppError, match="at most 30,000"):
        auditor.predict(**mine | {"repeats": 2000}, api_name="/audit")

    def summary(outputs):
        return json.loads(Path(outputs[0][1]).read_text())

    running = auditor.submit(**mine, api_name="/audit")
    for update in running:
        if "Auditing" in str(update[-1]):
            auditor.predict(api_name="/stop")
    assert not summary(running.outputs()[-1])["finished"]
    resumed = summary(auditor.predict(**mine, api_name="/audit"))
    assert (resumed["finished"], resumed["started"]) == (True, summary(running.outputs()[-1])["started"])
    assert resumed["settings"]["adaptive"]["e_worst"] < 7

    another = client(address)
    another.predict(handle_file(file["value"]), "kokoro-prompted", api_name="/upload_calibration")
    assert summary(another.predict(**mine | {"repeats": 1}, api_name="/audit"))["calibration"] == resumed["calibration"]


def test_two_streams_get_two_sliders(browser, toy, monkeypatch):
    toy(name="two", slopes={"ar": 1.0, "nar": 1.0})
    monkeypatch.setenv("ITTSDEMO_MODELS", "two")
    with serving() as address:
        page = browser.new_page()
        page.goto(address)
        page.get_by_label("number input for α of AR").fill("3")
        page.get_by_label("range slider for α of NAR").press("ArrowRight")
        expect(page.locator("[data-part=alpha]")).to_have_text("3,0.25")
        page.close()


def test_finished_and_failed_requests_are_forgotten():
    pages = []
    with serving(pages) as address:
        visitor, queue = client(address), pages[0]._queue
        for number in range(10):
            visitor.predict(f"A nurse {number}", api_name="/gate")
            with pytest.raises(AppError):
                visitor.predict(description="", text=TEXT, api_name="/listen")
        client(address).predict("A nurse", api_name="/gate")
        kept = queue.event_ids_to_events, queue.event_analytics, queue._asyncio_tasks
        assert max(map(len, kept)) <= 4
        assert sum(map(len, pages[0].pending_diff_streams.values())) <= 1
