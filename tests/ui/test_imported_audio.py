"""Audio made elsewhere on the Audit tab, in headless Chromium, with the toy judge."""

import zipfile

import numpy as np
from browsing import visiting
from playwright.sync_api import expect

from ittsdemo.runtime.audio import Audio


def test_a_visitor_audits_a_zip_alone_and_then_with_a_list(browser, serve, tmp_path):
    with zipfile.ZipFile(takes := tmp_path / "takes.zip", "w") as archive:
        for name, level in (("care/1.wav", 0.5), ("care/2.wav", 0.5), ("trade/1.wav", -0.5)):
            archive.writestr(f"takes/{name}", Audio(np.full(100, level, np.float32), 16_000).encoded())
        archive.writestr("takes/trade/<b>cut.wav", "not audio")
    (listed := tmp_path / "list.csv").write_text("description,file\nA cook,care/1.wav\nA pilot,x.wav\nA clerk,y.wav")

    with visiting(browser, serve().address) as page:
        preview, status = page.locator("#preview"), page.locator("#audit-status")
        skip, run = page.get_by_label("Go on without unusable files"), page.get_by_role("button", name="Run audit")
        page.get_by_role("tab", name="Audit").click()
        page.locator("#prompt-list input[type=file]").set_input_files(takes)
        expect(preview).to_contain_text("takes/trade/<b>cut.wav is damaged")
        run.click()
        expect(status).to_contain_text("go on with the 3 that can (under Model, judge and more)")
        page.get_by_role("button", name="Model, judge and more").click()
        skip.check()
        expect(preview).to_contain_text("and will be left out")
        run.click()
        expect(status).to_contain_text("Finished 3 clips")
        expect(page.get_by_text("Files left out: 1. takes/trade/<b>cut.wav")).to_be_visible()

        page.locator("#prompt-list").get_by_label("Clear").click()
        expect(skip).not_to_be_checked()
        page.locator("#audio-zip input[type=file]").set_input_files(takes)
        expect(preview).to_contain_text("each subfolder is a stratum")
        page.locator("#prompt-list input[type=file]").set_input_files(listed)
        for named in ("x.wav is missing", "y.wav is missing", "does not name 3 of the audio files", "care/2.wav"):
            expect(preview).to_contain_text(named)
