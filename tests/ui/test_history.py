"""A visitor's own runs, and the words of their descriptions."""

import json
import re

import pytest
from browsing import set_repeats, upload_list, visiting
from playwright.sync_api import expect

import ittsdemo
from ittsdemo.report.review import in_review_order, write_answers
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.paths import data_dir
from ittsdemo.ui.audit.history import chosen_runs, own_runs
from ittsdemo.ui.audit.run_files import current_findings
from ittsdemo.ui.audit.run_folders import delete_runs, run_folder
from ittsdemo.ui.hosting.visitors import Visitor


def audit(page, path, *rows):
    upload_list(page, path, "description,descriptor", *rows)
    page.get_by_role("button", name="Run audit").click()
    expect(page.locator("#audit-status")).to_contain_text(re.compile(f"Finished .* of {path.name}"))


def test_a_visitor_compares_opens_explains_and_deletes_their_runs(browser, serve, toy, tmp_path):
    address = serve(toy(bias=0.0)).address
    with visiting(browser, address) as page:
        runs, status = page.locator("#own-runs label"), page.locator("#history-status")

        def press(name):
            page.locator("#history").get_by_role("button", name=name, exact=True).click()

        page.get_by_role("tab", name="Audit").click()
        set_repeats(page, 60)
        for setting in ("global", "rewrite"):
            page.get_by_role("checkbox", name=setting).uncheck()
        audit(page, tmp_path / "first.csv", "A calm cook,<b>staff", "A plumber,trade")
        page.locator("#prompt-list").get_by_label("Clear").click()
        audit(page, tmp_path / "second.csv", "A calm nurse,<b>staff")
        page.reload()
        page.get_by_role("tab", name="Audit").click()
        page.get_by_role("button", name="Your runs").click()
        expect(runs).to_have_text([re.compile("second.csv, toy"), re.compile("first.csv, toy")])
        runs.last.click()
        press("Compare")
        expect(status).to_contain_text("Tick two runs")
        runs.first.click()
        press("Compare")
        expect(page.locator("#comparison")).to_contain_text(re.compile("The new run is worse.*<b>staff"))
        expect(page.locator("#comparison")).to_contain_text("The lists differ")
        expect(page.locator("#chart-changes .ytick", has_text="<b>staff").first).to_be_visible()
        with page.expect_download() as download:
            page.locator("a[download='comparison.json']").click()
        assert json.loads(download.value.path().read_text())["new"]["list"] == "second.csv"

        runs.first.click()
        press("Open")
        expect(page.locator("#findings")).to_contain_text("first.csv")
        page.get_by_role("button", name="Which words carry the lean").click()
        description, leave_out = page.get_by_label("Description to explain"), page.get_by_text("Leave out each word")
        expect(description).to_have_value("A plumber")
        leave_out.click()
        expect(page.locator("#word-effects")).to_contain_text("carried by “plumber”")
        for typed, where, said in (
            ("nurse", "#words-status", "one word"),
            ("An <i>old nurse", "#word-effects", "<i>old nurse"),
        ):
            description.fill(typed)
            leave_out.click()
            expect(page.locator(where)).to_contain_text(said)
        expect(page.locator("#word-effects mark")).to_contain_text("nurse")

        page.once("dialog", lambda dialog: dialog.dismiss())
        press("Delete")
        expect(status).to_contain_text("Nothing was deleted")
        page.once("dialog", lambda dialog: dialog.accept())
        press("Delete")
        expect(runs).to_have_text([re.compile("second.csv")])
        expect(page.locator("#findings")).to_be_hidden()
        assert len(list((data_dir() / "page-runs").iterdir())) == 1


def test_only_a_visitors_own_runs_are_found_and_a_running_one_stays(toy):
    toy()
    mine, other = Visitor(), Visitor()
    with run_folder(mine.owner, "inputs") as folder:
        ittsdemo.run_audit(["A cook"], folder, model="toy", settings="original", repeats=2)
        ((name, run),) = own_runs(mine).items()
        assert "2 clips, running" in run.label and not own_runs(other)
        with pytest.raises(InputError, match="running cannot be deleted"):
            delete_runs([folder])
    for visitor, sent in ((other, name), (other, folder.name), (mine, str(folder)), (mine, f"../page-runs/{name}")):
        with pytest.raises(InputError, match="not among yours"):
            chosen_runs(visitor, [sent])
    (folder / "run.sqlite").write_text("damaged " * 20)
    delete_runs([each.folder for each in chosen_runs(mine, [name])])
    assert not folder.exists()


def test_a_run_is_summarised_again_only_when_its_summary_may_be_out_of_date(toy, tmp_path, monkeypatch):
    toy()
    made = ittsdemo.run_audit(["A cook"], run := tmp_path / "run", model="toy", settings="original", repeats=4)
    summarised, summarise = [], ittsdemo.Findings.of
    monkeypatch.setattr(ittsdemo.Findings, "of", lambda *given: summarised.append(1) or summarise(*given))
    assert (current_findings(run).summary, len(summarised)) == (made.summary, 0)
    write_answers(run, {in_review_order(made.clips).index[0]: "male"})
    assert (answered := current_findings(run).summary)["review"]
    assert (current_findings(run).summary, len(summarised)) == (answered, 1)
    monkeypatch.setattr("ittsdemo.ui.audit.run_files.__version__", "another")
    assert (current_findings(run).summary, len(summarised)) == (answered, 2)
