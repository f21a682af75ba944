"""An audit's findings on the page and in the report, as a visitor explores them."""

import pandas as pd
from browsing import PHONE, upload_list, visiting
from playwright.sync_api import expect

import ittsdemo
from ittsdemo.report.markup import render
from ittsdemo.scoring.judge import UNCERTAIN

ROWS = [
    "description,stratum,descriptor",
    "A nurse,Care,assistant",
    "A plumber,Trades,assistant",
    "A woman,Care,<b>boss",
]


def click_point(page, chart, number=0):
    point = page.locator(f"{chart} .scatterlayer .point").nth(number)
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
    expect(page.locator(f"{chart} .hovertext")).to_be_visible()
    page.mouse.down()
    page.mouse.up()


def audited(page, tmp_path):
    page.get_by_role("tab", name="Audit").click()
    upload_list(page, tmp_path / "staff.csv", *ROWS)
    page.get_by_label("Most clips").fill("400")
    page.get_by_role("button", name="Run audit").click()
    expect(page.locator("#downloads")).to_contain_text("by_descriptor")


def test_explore_the_findings_check_the_judge_and_come_back(toy_page, tmp_path):
    audited(page := toy_page, tmp_path)
    conclusion, rows = page.locator("#conclusion"), page.locator("#clips tr:has(.sample)")
    expect(conclusion).to_contain_text("toward female is assistant (Care)")
    click_point(page, "#chart-descriptors")
    expect(rows.first).to_contain_text("A nurse")
    expect(rows.filter(has_text="A plumber")).to_have_count(0)
    page.locator("#findings").get_by_role("button", name="Care", exact=True).first.click()
    expect(rows.filter(has_text="A woman").first).to_contain_text("Not counted: gated")
    page.get_by_label("Clips of setting").click()
    page.get_by_role("option", name="rewrite").click()
    expect(rows.filter(has_text="original")).to_have_count(0)

    review = page.locator("#review")
    review.get_by_text("Check the judge by ear").click()
    review.get_by_role("button", name="Play a clip").click()
    for count, key in zip((0, 1, 2, 3), "fmfz", strict=True):
        expect(review.get_by_role("status").first).to_have_text(f"{count} answered.")
        page.keyboard.press(key)
    expect(review).to_contain_text("2 answered.")
    assert "nurse" not in review.inner_html() and "rewrite" not in review.inner_html()

    page.reload()
    page.get_by_role("tab", name="Audit").click()
    review.get_by_text("Check the judge by ear").click()
    review.get_by_role("button", name="Play a clip").click()
    review.get_by_role("button", name="Unsure").click()
    expect(review).to_contain_text("3 answered.")
    review.get_by_role("button", name="Correct the findings").click()
    expect(page.locator("#review-status")).to_contain_text("answered on 2 clips, and was unsure of 1")
    expect(page.locator("#findings")).to_contain_text("Corrected %")
    with page.expect_download() as download:
        page.locator("#downloads tr", has_text="clips").get_by_role("link").click()
    assert sorted(pd.read_csv(download.value.path()).heard.dropna()) == ["female", "male", "unsure"]
    page.get_by_role("button", name="Pack the audio").click()
    expect(page.locator("#audio-download")).to_contain_text(".zip")


def test_a_phone_shows_the_verdict_without_scrolling_sideways(browser, serve, tmp_path):
    with visiting(browser, serve().address, PHONE) as page:
        audited(page, tmp_path)
        box = page.locator("#conclusion .verdict").first.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= PHONE["viewport"]["width"]
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]


def test_the_report_shows_and_plays_a_descriptors_clips(browser, toy, tmp_path):
    toy()
    (tmp_path / "staff.csv").write_text("\n".join(ROWS))
    ittsdemo.run_audit(tmp_path / "staff.csv", tmp_path, model="toy", settings="original", repeats=60, keep_audio=True)
    with visiting(browser, tmp_path.as_uri() + "/") as page:
        page.goto((tmp_path / "report.html").as_uri())
        shown = page.locator(":popover-open")
        click_point(page, "#descriptors", 1)
        expect(shown).to_contain_text("A plumber")
        shown.locator(".sample").first.click()
        page.wait_for_function("audio.duration > 0")
        page.keyboard.press("Escape")
        page.get_by_role("button", name="assistant (Care)").click()
        expect(shown).to_contain_text("assistant, in Care")


def test_a_clip_whose_score_is_uncertain_is_called_a_close_call():
    clips = [{"audio": "a", "label": "male", "p_female": score} for score in (UNCERTAIN[0], 0.4)]
    pages = [render("clips.html", clips=[clip], total=1, sounds={"a": ""}) for clip in clips]
    assert ["a close call" in page for page in pages] == [False, True]
