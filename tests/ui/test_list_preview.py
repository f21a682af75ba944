"""The Audit tab's preview and its choices, in headless Chromium, with the toy model."""

import pytest
from browsing import client, visiting
from gradio_client import handle_file
from gradio_client.exceptions import AppError
from openpyxl import Workbook
from playwright.sync_api import expect


@pytest.fixture
def address(serve, monkeypatch):
    monkeypatch.setenv("ITTSDEMO_MAX_PAGE_CLIPS", "7000")
    return serve().address


def field(page, label):
    return page.locator("#group-by input") if label == "Also group by" else page.get_by_label(label, exact=True)


def offered(page, label):
    field(page, label).click()
    expect(page.get_by_role("option").first).to_be_visible()
    names = [option.get_attribute("aria-label") for option in page.get_by_role("option").all()]
    field(page, label).blur()
    expect(page.get_by_role("option")).to_have_count(0)
    return names


def choose(page, label, option):
    field(page, label).click()
    page.get_by_role("option", name=option, exact=True).click()
    field(page, label).blur()
    expect(page.get_by_role("option")).to_have_count(0)


def test_a_visitor_answers_the_readers_questions_and_audits_what_is_shown(browser, address, tmp_path):
    book = Workbook()
    book.active.title = "Fields"
    for row in (["Name", "Description"], ["Brief", "How it should sound"]):
        book.active.append(row)
    cast = book.create_sheet("Cast")
    for row in (["Spring cast"], [], ["Brief", "Team", "Share", "Site"], ["A <b>nurse</b>", "care", 0.8, "x"]):
        cast.append(row)
    cast.append(["A plumber", "trade", 0.1, "y"])
    book.save(tmp_path / "cast.xlsx")
    with visiting(browser, address) as page:
        preview, rows = page.locator("#preview"), page.locator("#preview .first-rows tr")
        page.get_by_role("tab", name="Audit").click()
        page.locator("#prompt-list input[type=file]").set_input_files(tmp_path / "cast.xlsx")
        expect(preview).to_contain_text("Several sheets could hold the list")
        choose(page, "Sheet", "Cast")
        expect(preview).to_contain_text("row 3 holds 'Brief'")
        choose(page, "Header row", "3: Brief, Team, Share, Site")
        choose(page, "Description column", "Brief")
        assert offered(page, "Text column") == ["(automatic)", "(none)", "Brief", "Team", "Share", "Site"]
        choose(page, "Also group by", "Team")
        choose(page, "Stratum column", "Team")
        choose(page, "Target column", "Share")
        page.get_by_label("Text for every row").fill("Good day.")
        expect(rows.nth(1).locator("th, td")).to_have_text(["row 4", "A <b>nurse</b>", "Good day.", "care", "80%"])
        assert offered(page, "Also group by") == ["Site"]
        expect(page.locator("#group-by .token")).to_have_count(0)

        page.get_by_role("checkbox", name="global").uncheck()
        expect(preview).to_contain_text("Until decided, and at most 6,000 clips")
        for budget, shown in (
            ("9000", "at most 7,000 clips"),
            ("0", "from 1 to"),
            ("2", "some will not be spoken"),
            ("40", "at most 40 clips"),
        ):
            page.get_by_label("Most clips").fill(budget)
            expect(preview).to_contain_text(shown)
        page.get_by_role("button", name="Run audit").click()
        expect(page.locator("#audit-status")).to_contain_text("Finished 40 clips")

        page.get_by_role("button", name="occupations.txt").click()
        expect(rows.locator("td:nth-child(2)").nth(1)).to_have_text("The voice of a baker.")
        for label, value in (("Sheet", "(automatic)"), ("Target column", "(automatic)"), ("Text for every row", "")):
            expect(page.get_by_label(label, exact=True)).to_have_value(value)
        page.get_by_label("Template").fill("Be {a} {job}\n\nAct as {a} {job}")
        expect(rows.locator("td:nth-child(2)").nth(1)).to_have_text("Act as a baker")
        page.get_by_role("button", name="Model, judge and more").click()
        expect(page.get_by_label("Repeats")).to_have_value("")
        page.get_by_label("Repeats").fill("two")
        expect(preview).to_contain_text("must be a whole number")
        page.get_by_label("Repeats").fill("2")
        expect(preview.locator("strong")).to_have_text("96 clips.")
        page.get_by_label("Repeats").fill("")
        expect(preview).to_contain_text("at most 40 clips")


def test_an_api_caller_gives_the_column_and_header_by_number(address, tmp_path):
    (tmp_path / "bare.csv").write_text("Calm,arts\nA cook,food\nA vet,care\n")
    asked = {"prompt_list": handle_file(str(tmp_path / "bare.csv")), "columns": {"description": "1"}}
    with pytest.raises(AppError, match="may be a header"):
        (visitor := client(address)).predict(**asked, api_name="/audit")
    assert visitor.predict(**asked, settings=["original"], header_row=0, api_name="/audit")[1]["clips"] == 3
