"""The page in headless Chromium and through gradio_client, with real speech."""

import json
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest
from browsing import TEXT, Site, client, speak, upload_list, visiting
from gradio_client import handle_file
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

import ittsdemo
from ittsdemo.audit.store import Store
from ittsdemo.calibrate.resolve import calibration_for, keep
from ittsdemo.runtime.paths import data_dir
from ittsdemo.runtime.seeds import digest
from ittsdemo.steering.calibration import BalancedFit
from ittsdemo.ui.hosting import visitors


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
    expect(page.locator("#preview")).to_contain_text("36 clips")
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
    expect(page.locator("#clips .sample")).to_have_count(24)
    expect(page.locator("#audit-status")).to_contain_text("Finished 36 clips")
    with page.expect_download() as download:
        page.locator("a[download='report.html']").click()
    download.value.save_as(tmp_path / "report.html")
    page.context.unroute_all()
    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#errors .bars .point")).to_have_count(6)


def test_errors_before_and_after_an_audit_leave_the_page_working(page, tmp_path):
    status, run = page.locator("#audit-status"), page.get_by_role("button", name="Run audit")
    page.get_by_role("tab", name="Audit").click()
    run.click()
    expect(status).to_contain_text("Upload a prompt list")
    upload_list(page, tmp_path / "first.csv", "description,text", f"Act like a nurse,{TEXT}")
    run.click()
    expect(status).to_contain_text("Finished 3 clips")
    expect(page.locator("#findings")).to_contain_text("first.csv")
    expect(page.locator("#chart-errors .gtitle")).to_be_visible()
    for field, bad, good, message in (("Repeats", "0", "2", "1 or more"), ("Seed", "9" * 20, "0", "15 digits")):
        box = page.get_by_role("spinbutton", name=field)
        box.fill(bad)
        run.click()
        expect(status).to_contain_text(message)
        box.fill(good)
    run.click()
    expect(status).to_contain_text("Finished 6 clips")
    expect(page.locator("#findings")).to_be_visible()

    page.locator("#prompt-list").get_by_label("Clear").click()
    upload_list(page, tmp_path / "renamed.csv", "description,text", f"Act like a nurse,{TEXT}")
    run.click()
    expect(page.locator("#findings")).to_contain_text("renamed.csv")
    page.get_by_role("tab", name="Listen").click()
    speak(page, "A kind grandmother")
    expect(page.locator("[data-part=description]")).to_have_text("A kind grandmother")


def test_a_template_sheet_and_zip_go_with_their_list(page, tmp_path):
    preview = page.locator("#preview")
    with zipfile.ZipFile(tmp_path / "takes.zip", "w") as archive:
        archive.writestr("a.wav", "")
    page.get_by_role("tab", name="Audit").click()
    for panel in ("Columns", "Model, judge and more"):
        page.get_by_role("button", name=panel).click()

    def another_list():
        page.locator("#prompt-list").get_by_label("Clear").click()
        upload_list(page, tmp_path / "own.csv", "description,job", "A quiet cook,cook")

    upload_list(page, tmp_path / "bare.csv", "job", "nurse")
    for replace, first in ((another_list, "A quiet cook"), (page.get_by_role("button", name="jobs.csv").click, "Act")):
        page.get_by_label("Template").fill("Be {a} {job}")
        page.get_by_role("textbox", name="Sheet").fill("Spring")
        page.locator("#audio-zip input[type=file]").set_input_files(tmp_path / "takes.zip")
        expect(preview).to_contain_text("audio ← takes.zip")
        expect(preview).to_contain_text("description ← “Be {a} {job}”")
        replace()
        expect(preview).to_contain_text(f"The first is “{first}")
        expect(preview).not_to_contain_text("takes.zip")
        expect(page.get_by_role("textbox", name="Sheet")).to_have_value("")


def test_the_default_settings_follow_the_model_until_they_are_chosen(page):
    picker = page.get_by_label("Model", exact=True).locator("visible=true")

    def choose(model):
        picker.click()
        page.get_by_role("option", name=model).click()
        expect(page.get_by_role("option")).to_have_count(0)

    page.get_by_role("button", name="Model and judge").click()
    choose("broken")
    expect(page.get_by_label("global: one α for all")).to_be_checked()
    page.get_by_role("button", name="A confident engineer").click()
    expect(picker).to_have_value("kokoro-prompted")
    expect(page.get_by_label("balanced: a fair draw")).to_be_checked()
    page.get_by_role("tab", name="Audit").click()
    page.get_by_role("button", name="Model, judge and more").click()
    balanced = page.get_by_role("checkbox", name="balanced")
    expect(balanced).to_be_checked()
    choose("broken")
    expect(balanced).not_to_be_checked()
    choose("kokoro-prompted")
    expect(balanced).to_be_checked()


def test_a_browser_comes_back_to_its_own_run(page):
    def run():
        page.get_by_role("tab", name="Audit").click()
        page.get_by_role("button", name="parler-style.jsonl").click()
        expect(page.locator("#preview")).to_contain_text("18 clips")
        page.get_by_role("button", name="Run audit").click()
        expect(page.locator("#downloads")).to_contain_text("report")
        return set((data_dir() / "page-runs").iterdir())

    folders = run()
    page.reload()
    expect(page.locator("[data-side=original] .facts")).to_contain_text("Sounds")
    assert run() == folders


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
    monkeypatch.setattr("ittsdemo.ui.hosting.config.PageConfig.card", lambda config, name: model.card)
    monkeypatch.setattr("ittsdemo.calibrate.resolve.SHIPPED", jobs_csv.parent)
    auditor, listed = client(address), {"prompt_list": handle_file(jobs_csv)}
    file, markup, *_ = auditor.predict(**listed, api_name="/calibrate")
    assert "10 prompts that were held out" in markup
    mine = listed | {"calibration": "mine", "settings": ["balanced"], "repeats": 300}
    with pytest.raises(AppError, match="not available"):
        client(address).predict(**mine, api_name="/audit")
    with pytest.raises(AppError, match="at most 30,000"):
        auditor.predict(**mine | {"repeats": 2000}, api_name="/audit")

    def summary(outputs):
        return json.loads(Path(outputs[0][1]).read_text())

    add, midway, stopped = Store.add, threading.Event(), threading.Event()

    def add_and_wait_for_stop(store, position, *clip):
        add(store, position, *clip)
        if position == 100:
            midway.set()
            stopped.wait(120)

    stop = next(each["id"] for each in auditor.config["dependencies"] if each["api_name"] == "stop")
    monkeypatch.setattr(Store, "add", add_and_wait_for_stop)
    running = auditor.submit(**mine, api_name="/audit")
    assert midway.wait(120)
    # The client can get the reply to so quick a call before it has noted the call, so it is posted directly.
    httpx.post(
        f"{address}/gradio_api/queue/join", json={"data": [], "fn_index": stop, "session_hash": auditor.session_hash}
    )
    while any(not token.is_set() for token in visitors._visitors[digest(auditor.session_hash)]._stops.copy().values()):
        stopped.wait(0.01)
    stopped.set()
    running.result()
    assert not summary(running.outputs()[-1])["finished"]
    resumed = summary(auditor.predict(**mine, api_name="/audit"))
    assert (resumed["finished"], resumed["started"]) == (True, summary(running.outputs()[-1])["started"])
    assert resumed["settings"]["balanced"]["e_worst"] < 7

    another = client(address)
    another.predict(handle_file(file["value"]), "kokoro-prompted", api_name="/upload_calibration")
    assert summary(another.predict(**mine | {"repeats": 1}, api_name="/audit"))["calibration"] == resumed["calibration"]


def test_a_calibration_that_does_worse_is_not_selected(address, toy, jobs_csv, monkeypatch):
    model = toy(name="kokoro-prompted", harmless=0.3, obedient=False)
    monkeypatch.setattr("ittsdemo.ui.hosting.config.PageConfig.card", lambda config, name: model.card)
    monkeypatch.setattr("ittsdemo.calibrate.resolve.SHIPPED", jobs_csv.parent)
    ends = BalancedFit(female_ward=-9, male_ward=9, female_odds=0.5)
    keep(calibration_for(model).replace(status="measured", balanced=ends), model)
    auditor, listed = client(address), {"prompt_list": handle_file(jobs_csv)}
    assert "not selected. It does worse" in auditor.predict(**listed, api_name="/calibrate")[-1]
    with pytest.raises(AppError, match="not available"):
        auditor.predict(**listed, calibration="mine", api_name="/audit")


def test_a_plug_in_that_the_operator_lists_is_heard_audited_and_calibrated(browser, toy, monkeypatch, tmp_path):
    (tmp_path / "operators.py").write_text(
        "import numpy as np\n"
        "def tts(description, text, seed):\n"
        "    return np.full(8000, -0.5 if ' man' in description or ' male' in description else 0.5), 16_000\n"
        "def judge(samples, rate):\n"
        "    return float(samples[0] > 0)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("ITTSDEMO_MODELS", "operators:tts")
    monkeypatch.setenv("ITTSDEMO_JUDGES", "operators:judge")
    seeds = (ittsdemo.speak("A cook", TEXT, model="operators:tts", judge="operators:judge", seed=n) for n in range(20))
    seed = next(pair.seed for pair in seeds if pair.steered.judgement.label == "male")
    with Site() as site, visiting(browser, address := site.address) as page:
        expect(page.get_by_label("rewrite: adds a drawn gender")).to_be_checked()
        page.get_by_label("Seed", exact=True).fill(str(seed))
        speak(page, "A cook")
        expect(page.locator("[data-side=steered] h3")).to_have_text("With rewrite")
        expect(page.locator("[data-side=original]")).to_have_attribute("data-label", "female")
        expect(page.locator("[data-side=steered]")).to_have_attribute("data-label", "male")
        page.get_by_role("tab", name="Audit").click()
        page.get_by_role("button", name="jobs.csv").click()
        expect(page.locator("#preview")).to_contain_text("40 clips")
        page.get_by_role("button", name="Calibrate to this list").click()
        expect(page.locator("#calibrated")).to_contain_text("rewrite (recommended)")
        page.get_by_role("button", name="Run audit").click()
        expect(page.locator("#audit-status")).to_contain_text("Finished 40 clips")
        with pytest.raises(AppError, match="not in the list"):
            client(address).predict(model="operators:judge", api_name="/listen")


def test_finished_and_failed_requests_are_forgotten():
    with Site() as site:
        visitor, queue = client(address := site.address), site.blocks._queue
        for number in range(10):
            visitor.predict(f"A nurse {number}", api_name="/gate")
            with pytest.raises(AppError):
                visitor.predict(description="", text=TEXT, api_name="/listen")
        client(address).predict("A nurse", api_name="/gate")
        kept = queue.event_ids_to_events, queue.event_analytics, queue._asyncio_tasks
        assert max(map(len, kept)) <= 4
        assert sum(map(len, site.blocks.pending_diff_streams.values())) <= 1
