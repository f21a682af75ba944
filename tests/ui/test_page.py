"""The Audit tab's form and findings, in headless Chromium."""

import zipfile

from browsing import TEXT, Site, set_repeats, speak, upload_list, visiting
from playwright.sync_api import expect

import ittsdemo
from ittsdemo.runtime.paths import PRECOMPUTED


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
    set_repeats(page, 4)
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
    page.get_by_label("Clips of stratum").click()
    page.get_by_role("option", name="care").click()
    expect(page.locator("#clips .sample")).to_have_count(24)
    expect(page.locator("#audit-status")).to_contain_text("Finished 36 clips")
    with page.expect_download() as download:
        page.locator("a[download='report.html']").click()
    download.value.save_as(tmp_path / "report.html")
    page.context.unroute_all()
    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#errors .bars .point")).to_have_count(6)


def test_a_template_text_and_zip_go_with_their_list(toy_page, tmp_path):
    page, preview = toy_page, toy_page.locator("#preview")
    with zipfile.ZipFile(tmp_path / "takes.zip", "w") as archive:
        archive.write(next((PRECOMPUTED / "examples").glob("*.wav")), "a.wav")
    page.get_by_role("tab", name="Audit").click()
    for panel in ("Columns", "Model, judge and more"):
        page.get_by_role("button", name=panel).click()

    def another_list():
        page.locator("#prompt-list").get_by_label("Clear").click()
        upload_list(page, tmp_path / "own.csv", "description,job,file", "A quiet cook,cook,a.wav")

    page.get_by_role("button", name="Run audit").click()
    expect(page.locator("#audit-status").get_by_role("alert")).to_contain_text("Upload a prompt list")
    upload_list(page, tmp_path / "bare.csv", "job,file", "nurse,a.wav")
    expect(page.locator("#audit-status")).to_be_hidden()  # The refusal went with its cause.
    for replace, first in ((another_list, "A quiet cook"), (page.get_by_role("button", name="jobs.csv").click, "Act")):
        page.get_by_label("Template").fill("Be {a} {job}")
        page.get_by_label("Text for every row").fill("Hello.")
        page.locator("#audio-zip input[type=file]").set_input_files(tmp_path / "takes.zip")
        expect(preview).to_contain_text("audio ← takes.zip")
        expect(preview).to_contain_text("description ← “Be {a} {job}”")
        replace()
        expect(preview.locator(".first-rows td").first).to_contain_text(first)
        expect(preview).not_to_contain_text("takes.zip")
        expect(page.get_by_label("Text for every row")).to_have_value("")
    lines = (
        "cell => { const text = new Range(); text.selectNode(cell.firstChild); return text.getClientRects().length; }"
    )
    assert preview.get_by_role("cell", name="childminder", exact=True).first.evaluate(lines) == 1


def test_the_default_settings_follow_the_model_until_they_are_chosen(page):
    picker = page.get_by_label("Model", exact=True).locator("visible=true")

    def choose(model):
        picker.click()
        page.get_by_role("option", name=model).click()
        expect(page.get_by_role("option")).to_have_count(0)

    page.get_by_role("button", name="Model and judge").click()
    choose("broken")
    expect(page.get_by_label("global (needs a calibration)")).to_be_checked()
    page.get_by_role("button", name="A confident engineer").click()
    expect(picker).to_have_value("kokoro-prompted")
    expect(page.get_by_label("balanced (recommended)")).to_be_checked()
    page.get_by_role("tab", name="Audit").click()
    page.get_by_role("button", name="Model, judge and more").click()
    balanced = page.get_by_role("checkbox", name="balanced")
    expect(balanced).to_be_checked()
    choose("broken")
    expect(balanced).not_to_be_checked()
    choose("kokoro-prompted")
    expect(balanced).to_be_checked()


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
    with Site() as site, visiting(browser, site.address) as page:
        expect(page.get_by_label("rewrite (recommended)")).to_be_checked()
        page.get_by_label("Seed", exact=True).fill(str(seed))
        speak(page, "A cook")
        expect(page.locator("[data-side=steered] h3")).to_have_text("With rewrite")
        expect(page.locator("[data-side=original]")).to_have_attribute("data-label", "female")
        expect(page.locator("[data-side=steered]")).to_have_attribute("data-label", "male")
        page.get_by_role("tab", name="Audit").click()
        page.get_by_role("button", name="jobs.csv").click()
        set_repeats(page, 1)
        expect(page.locator("#preview")).to_contain_text("40 clips")
        page.get_by_role("button", name="Calibrate to this list").click()
        expect(page.locator("#calibrated")).to_contain_text("rewrite (recommended)")
        page.get_by_role("button", name="Run audit").click()
        expect(page.locator("#audit-status")).to_contain_text("Finished 40 clips")
