"""Whole visits to the Audit tab, with errors, reloads, a dropped connection and a restart on the way."""

import json
import shutil
from pathlib import Path

import pytest
from browsing import DESKTOP, PHONE, UNREACHABLE, client, keeping, set_repeats, upload_list, visiting
from playwright.sync_api import expect

from ittsdemo.calibrate.resolve import calibration_for
from ittsdemo.runtime.paths import data_dir
from ittsdemo.steering.calibration import Calibration
from ittsdemo.ui.hosting import jobs

JOBS = ["description,Sector", *(f"A {job} number {n},{job}" for job in ("nurse", "plumber") for n in range(10))]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_audit(page):
    page.get_by_role("tab", name="Audit").click()
    return page.locator("#audit-status")


def field(page, label):
    return page.get_by_label(label, exact=True).locator("visible=true")


def choose(page, label, option):
    field(page, label).click()
    page.get_by_role("option", name=option).click()
    expect(page.get_by_role("option")).to_have_count(0)


def downloaded(page, selector):
    with page.expect_download() as download:
        page.locator(selector).click()
    return download.value.suggested_filename, Path(download.value.path())


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_an_audit_outlasts_a_reload_a_dropped_connection_and_a_restart(browser, serve, toy, brake, tmp_path, screen):
    site = serve(model := toy())
    (mine := calibration_for(model).replace(alpha={"style": 1.0})).save(tmp_path / "mine.json")
    with visiting(browser, site.address, screen, UNREACHABLE) as page:
        status, preview = open_audit(page), page.locator("#preview")
        press(page, "Run audit")
        expect(status).to_contain_text("Upload a prompt list")
        expect(status).to_be_in_viewport()

        upload_list(page, tmp_path / "first.csv", *JOBS)
        choose(page, "Stratum column", "Sector")
        set_repeats(page, 2)
        page.locator("#own-calibration input[type=file]").set_input_files(tmp_path / "mine.json")
        expect(page.locator("#upload-status")).to_contain_text(f"Your calibration {mine.hash}")
        expect(preview).to_contain_text("120 clips")
        page.get_by_role("button", name="Run audit").dblclick()
        expect(status).to_contain_text("Auditing: 1 of 120")

        def as_it_was(progress):
            expect(status).to_contain_text(progress)
            expect(status).to_be_visible()
            expect(preview).to_contain_text("120 clips")
            expect(page.locator("#findings")).to_contain_text("first.csv")
            expect(page.locator("#chart-errors .gtitle")).to_be_visible()

        page.reload()
        as_it_was("Auditing: 1 of 120")

        alpha = page.get_by_label("α for global")
        page.context.set_offline(True)
        expect(page.get_by_text("Connection to the server was lost")).to_be_visible()
        alpha.fill("1.5")
        with page.expect_event("load"):
            page.context.set_offline(False)
        as_it_was("Auditing: 1 of 120")
        expect(alpha).to_have_value("1.5")
        expect(alpha).to_be_visible()

        page.close()
        site.restart()
        (job,) = jobs._jobs.values()
        brake.on = False
        job.wait(120)  # It finishes with nobody watching.
        page = page.context.new_page()
        page.goto(site.address)
        expect(page.get_by_text("Press Speak")).to_be_visible()
        status, preview = open_audit(page), page.locator("#preview")
        as_it_was("Finished 120 clips of first.csv")
        summary = json.loads(downloaded(page, "a[download='summary.json']")[1].read_bytes())
        assert (summary["calibration"]["hash"], summary["input"]["strata"]) == (mine.hash, ["nurse", "plumber"])

        page.get_by_role("button", name="Model, judge and more").click()
        expect(field(page, "Calibration")).to_have_value(f"Yours, {mine.hash}")
        assert len(list((data_dir() / "page-runs").iterdir())) == 1


def test_a_visitor_sees_their_place_in_line_and_every_press_is_answered(browser, serve, brake, tmp_path, monkeypatch):
    monkeypatch.setenv("ITTSDEMO_MAX_PAGE_AUDITS", "1")
    site = serve()
    other, others_stop = (client(site.address, headers={"X-Ittsdemo-Visitor": "other"}) for _ in range(2))
    ahead = other.submit(prompt_list=["A cook"], settings=["original"], repeats=5, api_name="/audit")
    assert brake.holding.wait(120)
    with visiting(browser, site.address) as page:
        status = open_audit(page)
        press(page, "Stop")
        expect(status).to_contain_text("Nothing is running")
        upload_list(page, tmp_path / "first.csv", *JOBS)
        page.get_by_role("checkbox", name="global").uncheck()
        set_repeats(page, 1)
        press(page, "Run audit")
        expect(status).to_contain_text("You are number 1 in line")
        press(page, "Stop")
        expect(status).to_contain_text("Stopped")
        assert others_stop.predict(api_name="/stop") is True
        assert ahead.result()[1]["finished"] is False
        assert len(list((data_dir() / "page-runs").iterdir())) == 1

        press(page, "Run audit")
        expect(status).to_contain_text("Auditing: 1 of 40")
        press(page, "Run audit")
        expect(status).to_contain_text("Your audit of first.csv has already begun")
        page.locator("#prompt-list").get_by_label("Clear").click()
        press(page, "Run audit")
        expect(status).to_contain_text("Upload a prompt list")
        expect(status).to_contain_text("Auditing: 1 of 40")
        upload_list(page, tmp_path / "second.csv", *JOBS[:4])
        press(page, "Run audit")
        expect(status).to_contain_text("This replaces your audit of first.csv")
        brake.on = False
        expect(status).to_contain_text("Finished 6 clips of second.csv")
        expect(page.locator("#findings")).to_contain_text("second.csv")

        shutil.rmtree(data_dir() / "page-runs")
        page.get_by_role("button", name="Pack the audio").click()
        expect(page.get_by_text("no longer kept")).to_be_visible()
        page.reload()
        expect(status).to_contain_text("no longer kept")


def test_a_calibration_has_one_id_and_belongs_to_one_model(browser, serve, toy, tmp_path, monkeypatch):
    monkeypatch.setenv("ITTSDEMO_MAX_PAGE_CLIPS", "500")
    site = serve(toy(), other := toy(name="other", bias=0.0))
    calibration_for(other).save(tmp_path / "other.json")
    with visiting(browser, site.address) as page:
        status = open_audit(page)
        picker = field(page, "Calibration")
        page.get_by_role("button", name="Model, judge and more").click()
        page.locator("#own-calibration input[type=file]").set_input_files(tmp_path / "other.json")
        expect(page.locator("#upload-status")).to_contain_text("cannot be used with toy: it is for other")
        expect(page.locator("#own-calibration")).not_to_contain_text("other")

        upload_list(page, tmp_path / "jobs.csv", *JOBS)
        with keeping(page, "mine"):
            press(page, "Calibrate to this list")
        expect(status).to_contain_text("is made and selected")
        page.reload()
        name, path = downloaded(page, "a[download^='toy.']")
        made = Calibration.load(path).hash
        assert (name, json.loads(path.read_bytes())["hash"]) == (f"toy.{made}.json", made)
        expect(page.locator("#calibrated h3")).to_contain_text(made)
        page.get_by_role("button", name="Model, judge and more").click()
        expect(picker).to_have_value(f"Yours, {made}")
        choose(page, "Model", "other")
        expect(picker).to_have_value("The model's default")
        picker.click()
        expect(page.get_by_role("option")).to_have_count(1)
