"""Whole visits to the Listen and Results tabs."""

import csv
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from browsing import DESKTOP, PHONE, TEXT, UNREACHABLE, Site, keeping, speak, visiting
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from ittsdemo.calibrate.resolve import calibration_for, keep
from ittsdemo.report.markup import render
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.paths import PRECOMPUTED
from ittsdemo.steering.calibration import BalancedFit
from ittsdemo.steering.settings import SETTINGS
from ittsdemo.ui.listen.examples import FOLDER, examples

NARROW = PHONE | {"viewport": {"width": 320, "height": 640}}
# The elements that stick out of the screen, or out of their own side of the pair.
OVERFLOWING = """() => [document.documentElement, ...document.querySelectorAll(".side, .facts, .line p, .line span")]
  .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.textContent.slice(0, 40))"""


def part(page, name):
    return page.locator(f"[data-part={name}]")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def tiles(page, line):
    return "".join(page.locator(f"[data-line={line}] button").all_inner_texts())


def wait_for_row(page, description):
    expect(part(page, "row-description")).to_have_text(description)
    expect(page.locator("#listen .notice")).to_have_count(0)
    expect(part(page, "pending")).to_have_text("")
    expect(part(page, "fill")).to_be_hidden()


def saved(page, click):
    with page.expect_download() as download:
        click()
    return Path(download.value.path())


@pytest.fixture
def model(toy, tmp_path):
    """A calibrated toy whose clips last ten seconds. It speaks only while `may_speak` is set."""
    model = toy()
    short, model.may_speak = model.speak, threading.Event()

    def speak_at_length(specs, stop=None):
        assert model.may_speak.wait(120)
        return [Audio(np.full(160_000, clip.samples[0]), clip.rate) for clip in short(specs)]

    model.speak = speak_at_length
    model.revision += str(tmp_path)  # A clip that was cached would not wait for `may_speak`.
    model.may_speak.set()
    ends = BalancedFit(female_ward=-9, male_ward=9, female_odds=0.5)
    keep(calibration_for(model).replace(status="measured", alpha={"style": -0.3}, balanced=ends), model)
    return model


def test_the_opening_row_is_dragged_and_heard_without_the_server_and_speak_makes_it(page):
    def pair():
        return page.locator(".side :is(h3, strong)").all_inner_texts()

    opening, steered, slider = pair(), page.locator("[data-side=steered]"), part(page, "slider")
    assert sorted(opening[1::2]) == ["Sounds female", "Sounds male"]
    before, after = tiles(page, "original"), tiles(page, "steered")
    assert abs(after.count("F") - 6) < abs(before.count("F") - 6)
    expect(page.locator("[data-line=steered] strong")).to_have_text(f"{after.count('F')} of 12 sound female")
    expect(page.get_by_label("(recommended)")).to_be_checked()
    expect(part(page, "target")).to_have_text("target 50%")
    assert len(part(page, "path").get_attribute("points").split()) == len(examples()[0]["rungs"])

    requests = []
    page.on("request", lambda request: "/queue/join" in request.url and requests.append(request.post_data))
    press(page, "Play")
    page.wait_for_function("getComputedStyle(document.querySelector('.player')).getPropertyValue('--played') > 0.3")
    box = slider.bounding_box()
    page.mouse.move(box["x"] + box["width"], box["y"] + box["height"] / 2)
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"], box["y"] + box["height"] / 2, steps=8)
    page.mouse.up()
    assert tiles(page, "steered").count("F") >= 11
    page.keyboard.press("End")
    assert (tiles(page, "original"), steered.get_attribute("data-label")) == (before, "male")
    assert tiles(page, "steered").count("F") <= 1
    furthest = float(part(page, "alpha").inner_text())
    page.keyboard.press("ArrowLeft")
    assert 0 < float(part(page, "alpha").inner_text()) < furthest
    page.keyboard.press("s")
    expect(page.locator("[data-side=original]")).to_have_class(re.compile("heard"))
    page.get_by_role("switch").check()
    *_, dragged, switched, toggled = sounds = page.evaluate("started")
    print("switch latency, ms:", [round(sound["after"], 1) for sound in (dragged, switched, toggled)])
    assert dragged["length"] == toggled["length"] != switched["length"]
    assert switched["state"] == "running"
    assert max(sound["offset"] for sound in sounds) > 0  # Mid-sentence, not from the top.

    part(page, "back").click()
    assert tiles(page, "steered") == after
    page.locator("[data-line=steered] button").nth(after.index("F")).click()
    expect(steered).to_have_attribute("data-label", "female")
    assert len(page.evaluate("started")) > len(sounds)
    expect(part(page, "play")).to_have_text("Play")  # A tile plays once.
    assert not [body for body in requests if "nurse" in body and "balanced" in body]

    page.locator("#speak").click()
    expect(part(page, "origin")).to_contain_text("Made by kokoro-prompted")
    assert pair() == opening
    assert saved(page, steered.get_by_role("link").click).read_bytes()[:4] == b"RIFF"
    press(page, "A kind grandmother")
    wait_for_row(page, "A kind grandmother")
    expect(steered.locator("h3")).to_have_text("Not steered")
    expect(slider).to_be_hidden()
    assert tiles(page, "original") == tiles(page, "steered") == "F" * 12


@pytest.mark.parametrize("screen", [DESKTOP, NARROW], ids=["desktop", "phone"])
def test_a_visit_with_errors_a_reload_a_dropped_connection_and_a_restart(browser, serve, model, screen):
    site, hostile = serve(model), "My aunt <img src=x onerror=alert(1)> ${1+1}"
    with visiting(browser, site.address, screen, UNREACHABLE) as page:
        status, blind_status = page.locator("#listen-status"), page.locator("#blind-status")
        # The stored row is another model's, so these controls would not make it.
        expect(page.locator("#row-status")).to_contain_text("Press Speak")
        for description, text, message in (("🙂", TEXT, "has no words"), ("A cook", "x" * 101, "limit is 100")):
            speak(page, description, text)
            expect(status).to_contain_text(message)
            expect(status).to_be_in_viewport()
        speak(page, hostile, "Room 4")
        wait_for_row(page, hostile)
        expect(page.locator("#gate mark")).to_have_text("aunt")
        expect(part(page, "text")).to_have_text("spoken as “Room four.”")
        expect(part(page, "notes")).to_contain_text("Both sides are the same audio")
        assert page.locator("img[src=x]").count() == 0

        model.may_speak.clear()
        speak(page, "A slow cook", f"Wait for {screen['viewport']['width']}.")
        expect(status).to_contain_text("Speaking")
        expect(status).to_be_in_viewport()
        press(page, "A confident engineer")
        wait_for_row(page, "A confident engineer")
        model.may_speak.set()
        speak(page, "A nurse")
        wait_for_row(page, "A nurse")
        expect(page.locator("[data-line=steered]")).to_be_in_viewport()
        assert not page.evaluate(OVERFLOWING)
        page.get_by_label("rewrite:").check()
        expect(part(page, "wording")).to_have_text(re.compile("“A nurse. The speaker is a (wo)?man.”"))
        page.get_by_label("Exact α").fill("0,5")
        page.keyboard.press("Enter")
        expect(part(page, "alpha")).to_have_text("0.5")
        page.get_by_label("global:").check()
        expect(part(page, "alpha")).to_have_text("−0.3")
        wait_for_row(page, "A nurse")
        row = tiles(page, "steered")

        press(page, "Export votes")
        expect(blind_status).to_contain_text("no votes yet")
        press(page, "New trial")
        press(page, "▶ Play B")
        expect(part(page, "player")).to_be_hidden()
        expect(part(page, "play")).to_have_text("Play")
        expect(page.locator("#trial [aria-pressed=true]")).to_contain_text("B")
        assert not re.search("steer|male", re.sub('data-src="[^"]*', "", page.locator("#trial .trial").inner_html()))
        press(page, "Vote A")
        expect(blind_status).to_contain_text("was steered")
        expect(blind_status).to_be_in_viewport()
        press(page, "End the test")
        expect(part(page, "player")).to_be_visible()

        with keeping(page, "Not yet spoken."):
            page.get_by_label("Words to say").fill("Not yet spoken.")
        page.reload()
        wait_for_row(page, "A nurse")
        assert tiles(page, "steered") == row
        expect(page.get_by_label("Words to say")).to_have_value("Not yet spoken.")
        expect(page.locator("#tally")).to_contain_text("of 1 trial")

        page.context.set_offline(True)
        page.get_by_label("Describe the voice").fill("A plumber")
        page.locator("#speak").click()
        page.wait_for_function("""
            getComputedStyle(document.getElementById("listen-status"), "::after").content.includes("out of reach")""")
        expect(status).to_be_in_viewport()
        with page.expect_navigation():  # Gradio reloads the page when the connection returns.
            page.context.set_offline(False)
        wait_for_row(page, "A nurse")
        expect(page.get_by_label("Describe the voice")).to_have_value("A plumber")

        press(page, "New trial")
        expect(page.locator("#trial .vote")).to_have_count(2)
        site.restart()
        press(page, "Vote B")
        expect(page.locator("#tally")).to_contain_text("of 2 trials")
        page.reload()
        wait_for_row(page, "A nurse")
        expect(page.get_by_label("global:")).to_be_checked()
        expect(page.get_by_label("Describe the voice")).to_have_value("A plumber")
        votes = list(csv.DictReader(saved(page, lambda: press(page, "Export votes")).read_text().splitlines()))
        assert len({vote["text"] for vote in votes} - {TEXT}) == len(votes) == 2
        assert {(vote["setting"], vote["left_out"]) for vote in votes} == {("global", "")}
        assert json.loads(saved(page, page.get_by_text("votes.json").click).read_text())["counted"] == 2


def test_two_streams_get_two_sliders_and_the_settings_follow_the_model(browser, serve, model, toy):
    site = serve(model, toy(name="two", slopes={"ar": 1.0, "nar": 1.0}))
    with visiting(browser, site.address) as page:
        expect(page.locator("#row-status")).to_contain_text("Press Speak")
        expect(page.get_by_label("balanced (recommended)")).to_be_checked()
        page.get_by_role("button", name="Model and judge").click()
        page.locator("#options").get_by_label("Model", exact=True).click()
        page.get_by_role("option", name="two").click()
        expect(page.get_by_label("global (needs a calibration)")).to_be_checked()
        page.locator("#speak").click()
        expect(page.locator("#listen-status")).to_contain_text("two is uncalibrated")
        page.get_by_label("number input for α of AR").fill("3")
        with keeping(page, "3,0.25"):
            page.get_by_label("range slider for α of NAR").press("ArrowRight")
        expect(part(page, "alpha")).to_have_text("3,0.25")
        wait_for_row(page, "Act like a nurse")
        page.reload()
        expect(part(page, "origin")).to_contain_text("Made by two")
        expect(page.get_by_label("number input for α of NAR")).to_have_value("0.25")
        expect(page.get_by_label("global (needs a calibration)")).to_be_checked()


def test_parler_leaves_a_speakers_name_alone_and_fills_in_its_row(browser, toy, tmp_path, monkeypatch):
    pytest.importorskip("parler_tts")
    from tiny_parler import save_tiny, shrink_codec

    from ittsdemo.prompts.anchors import anchor_pairs

    shrink_codec(monkeypatch)
    monkeypatch.setattr("ittsdemo.calibrate.anchor_states.anchor_pairs", lambda count: anchor_pairs(min(count, 16)))
    monkeypatch.setenv("ITTSDEMO_MODELS", str(save_tiny(tmp_path / "tiny", eagerness_to_end=2.0)))
    with Site() as site, visiting(browser, site.address) as page:
        expect(page.locator("#row-status")).to_contain_text("Press Speak")
        speak(page, "Jon speaks slowly", "Hi.")
        wait_for_row(page, "Jon speaks slowly")
        expect(page.locator("#gate mark")).to_have_text("Jon")
        expect(page.locator("[data-side=steered] h3")).to_have_text("Not steered")
        expect(part(page, "notes")).to_contain_text("names one of this model's speakers")
        page.get_by_label("Exact α").fill("2")
        speak(page, "A calm cook", "Hi.")
        wait_for_row(page, "A calm cook")
        expect(page.locator("[data-side=steered] h3")).to_have_text("Steered, α = 2")
        assert len(tiles(page, "steered")) == 12


def test_an_endpoint_is_asked_for_a_row_only_when_the_visitor_asks(browser, toy, monkeypatch):
    asked, refusing = [], threading.Event()

    class Speech(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["instructions"])
            self.send_response(400 if refusing.is_set() else 200)
            self.end_headers()
            level = 0.5 if "woman" in asked[-1] else -0.5
            self.wfile.write(b"{}" if refusing.is_set() else Audio(np.full(800, level), 8000).encoded())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Speech) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("ITTSDEMO_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("ITTSDEMO_ENDPOINT_MODEL", "tts")
        monkeypatch.setenv("ITTSDEMO_MODELS", "endpoint")
        with Site() as site, visiting(browser, site.address) as page:
            expect(page.locator("#row-status")).to_contain_text("Press Speak")
            expect(page.get_by_label("rewrite (recommended)")).to_be_checked()
            expect(page.get_by_label("balanced (not for this model)")).not_to_be_checked()
            speak(page, "A cook")
            expect(part(page, "fill")).to_be_visible()
            assert len(asked) == 2
            expect(part(page, "wording")).to_contain_text(max(asked, key=len))

            page.get_by_label("Describe the voice").fill("A pilot")
            refusing.set()
            part(page, "fill").click()
            expect(page.locator("#row-status")).to_contain_text("The endpoint failed")
            refusing.clear()
            part(page, "fill").click()
            wait_for_row(page, "A cook")
            assert (tiles(page, "original"), set(tiles(page, "steered"))) == ("M" * 12, {"F", "M"})
            asked.clear()
            page.reload()
            expect(page.locator("#row-status")).to_contain_text("Press Speak")
            assert not asked
        server.shutdown()


def test_results_open_with_advice_and_keep_the_papers_figures_apart(browser, address):
    recommended = json.loads((PRECOMPUTED / "calibrations/kokoro-prompted.json").read_text())["recommended"]
    with visiting(browser, address, NARROW) as page:
        expect(part(page, "player")).to_be_visible()
        page.get_by_role("tab", name="Results").click()
        expect(page.locator("#advice h2")).to_have_text(f"Use {recommended}")
        expect(page.locator("#advice h2")).to_be_in_viewport()
        expect(page.locator("#advice-chart .ytick")).to_have_count(len(SETTINGS))
        expect(page.locator(".js-plotly-plot .gtitle:visible")).to_have_count(4)
        defined = ", ".join(page.locator("#our-results dt").all_inner_texts()).lower().split(", ")
        headings = [each.strip().lower() for each in page.locator("#our-results th").all_inner_texts()]
        assert set(headings) - set(defined) == {"setting"}
        expect(page.locator("#test-beds")).to_contain_text("stand-ins, not speech models")
        expect(page.locator("#paper")).to_contain_text("78.11")
        assert "78.11" not in "".join(page.locator("#advice, #our-results, #test-beds").all_inner_texts())
        assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_test_bed_is_named_as_a_stand_in_or_shown_with_its_published_sex():
    def figures(share):
        return {"global": {"within_5_pct": share, "e_worst": 1}}

    run = {"target": 0.5, "clips": 9, "descriptors": 9, "recommended": "global", "settings": figures(11)}
    runs = [run | {"bed": "kokoro", "by_published_sex": figures(22)}, run | {"bed": "t5"}]
    rows = BeautifulSoup(render("test-beds.html", runs=runs, settings=["global"]), "html.parser").select("tr")[1:]
    assert [(row.small.text, row.strong.text) for row in rows] == [
        ("as judged", "11%"),
        ("by published sex", "22%"),
        ("a stand-in", "11%"),
    ]


def test_the_stored_examples_are_small():
    assert sum(path.stat().st_size for path in FOLDER.iterdir()) < 3e6
