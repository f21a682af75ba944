"""Seconds for each feature through each way in, at a usual size and ten times that."""

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from gradio_client import handle_file
from playwright.sync_api import Locator

import ittsdemo
from benchmarks.browser import browser_at
from benchmarks.harness import MODEL, UNSEEN, VISITORS, command, listen, nothing_cached, prompt_list, served, timed
from ittsdemo.report.findings import Findings

Timings = dict[str, float]
SHORT = "Mind the very last step."
LONG = (
    "When the rain had stopped, we carried the boxes down to the harbour and waited for the ferry. It came an hour "
    "late, full of cyclists and crates of apples, and by the time we reached the island the only shop had closed."
)
AUDITED = "Good day."


def without_a_model(folder: Path) -> Timings:
    timings = {"command --help": command("--help"), "command gate, 1 line": command("gate", "A tired nurse")}
    for rows in (200, 20_000, 200_000):
        path = prompt_list(folder, rows)
        descriptions = list(pd.read_csv(path).description)
        timings[f"command gate, {rows} lines"] = command("gate", given="\n".join(descriptions))
        timings[f"python gate, {rows} lines"] = timed(list, map(ittsdemo.gate, descriptions))
        timings[f"command prompts, {rows} rows"] = command("prompts", path)
        timings[f"python read_prompts, {rows} rows"] = timed(ittsdemo.read_prompts, path)
    for clips in (10_000, 100_000):
        slot, score = np.arange(clips) // 2, np.random.default_rng(0).beta(0.2, 0.2, clips)
        columns = {"description": slot // 4, "seed": slot, "stratum": slot // 4 % 20, "descriptor": slot // 4 % 400}
        table = pd.DataFrame(columns).astype(str).assign(p_female=score, label=np.where(score > 0.5, "female", "male"))
        table["setting"] = ["original", "global"] * (clips // 2)
        table.to_csv(judged := folder / "judged.csv", index=False)
        timings[f"statistics and charts, {clips} clips"] = timed(lambda each: Findings.of(each, {}).charts(), table)
        timings[f"command report, {clips} clips"] = command("report", judged, "--out", folder / f"report-{clips}")
        timings[f"python make_report, {clips} clips"] = timed(ittsdemo.make_report, judged, folder / f"again-{clips}")
    return timings


def speaking(folder: Path) -> Timings:
    timings, clip = {}, folder / "pair" / "original.wav"
    ittsdemo.speak(UNSEEN[0], "Hello.", model=MODEL)
    for text in (LONG, SHORT):
        line = ("--model", MODEL, "--description", UNSEEN[1], "--text", text, "--out", clip.parent)
        timings[f"command speak, {len(text)} characters"] = command("speak", *line)
        timings[f"python speak, {len(text)} characters"] = timed(ittsdemo.speak, UNSEEN[1], f"O, {text}", model=MODEL)
    for files in (1, 20, 200):
        timings[f"command judge, {files} files"] = command("judge", *[clip] * files)
        timings[f"python judge, {files} files"] = timed(list, map(ittsdemo.judge, [clip] * files))
    return timings


def through_the_api(folder: Path) -> Timings:
    with served() as server:
        clients = [server.client() for _ in range(VISITORS + 1)]
        first = clients[0]
        timings = {"page up": server.seconds_to_start, "API first pair, with loading": listen(first, 30).pair_seconds}
        timings["API new pair, median"] = float(np.median([listen(first, n).pair_seconds for n in range(31, 39)]))
        timings[f"API pair, {len(LONG)} characters"] = listen(first, 39, LONG).pair_seconds
        timings["API gate"] = timed(first.predict, UNSEEN[3], api_name="/gate")
        audit = clients[-1].submit(prompt_list=handle_file(prompt_list(folder, 2000)), api_name="/audit")
        time.sleep(5)
        with ThreadPoolExecutor(VISITORS) as pool:
            crowd = [heard.pair_seconds for heard in pool.map(listen, clients, range(VISITORS))]
        timings[f"API slowest pair of {VISITORS} visitors during an audit"] = max(crowd)
        timings["API stopping that audit"] = timed(lambda: (clients[-1].predict(api_name="/stop"), audit.result()))
    return timings


def on_the_page(folder: Path) -> Timings:
    """In Chromium, from each press. The goals, once warm, are the pair in 1.5 s and the row at its α in 10 s."""
    with served() as server, browser_at(server.address) as page:
        process, presses = psutil.Process(server.pid), []

        def waits(button: str, shown: dict[str, Locator]) -> Timings:
            timings, cpu = {}, sum(process.cpu_times()[:2])
            pressed = page.get_by_role("button", name=button, exact=True)
            pressed.hover()
            began = time.perf_counter()
            pressed.click()
            for name, element in shown.items():
                # Playwright's own waits look less and less often.
                while not element.is_visible():
                    page.wait_for_timeout(20)
                timings[f"page {name}"] = round(time.perf_counter() - began, 2)
                timings[f"page {name}, server's CPU"] = round(sum(process.cpu_times()[:2]) - cpu, 2)
            return timings

        def naming(description: str) -> Locator:
            return page.locator("[data-part=row-description]", has_text=description)

        timings = waits("A confident engineer", {"example": naming("A confident engineer")})
        for number in range(6):
            page.get_by_label("Describe the voice").fill(description := UNSEEN[7 * number])
            page.get_by_label("Words to say").fill(f"Take box {number + 1} today.")
            lines = {"row at its α": "steered", "row before and after": "original"}
            shown = {name: page.locator(f"[data-line={line}]:not(:has(:disabled))") for name, line in lines.items()}
            whole = page.locator(".player:has([data-part=pending]:empty)")
            presses.append(waits("Speak", {"pair": naming(description), **shown, "row at every α": whole}))
        # The first press loads the model.
        timings |= {f"{name}, median": float(np.median([each[name] for each in presses[1:]])) for name in presses[0]}
        timings |= waits("New trial", {"blind trial": page.locator(".trial")})
        page.get_by_role("tab", name="Audit").click()
        for rows in (1000, 10_000):
            listed, began = prompt_list(folder, rows), time.perf_counter()
            page.locator("#prompt-list input[type=file]").set_input_files(listed)
            page.locator("#preview h3", has_text=listed.name).wait_for()
            timings[f"page preview, {rows} rows"] = round(time.perf_counter() - began, 2)
            page.locator("#prompt-list").get_by_label("Clear").click()
    return timings


def auditing(folder: Path) -> Timings:
    """One transcript, spoken beforehand, so that this times all of an audit but Kokoro."""
    ittsdemo.run_audit(prompt_list(folder, 50, text=AUDITED), folder / "warm", model=MODEL, repeats=40)
    timings = {}
    with served() as server:
        client = server.client()
        listen(client, 0, AUDITED)
        for rows in (500, 5000):
            path, size = prompt_list(folder, rows, text=AUDITED), f"{rows} prompts"
            timings[f"command audit, {size}"] = command("audit", path, "--model", MODEL, "--out", folder / f"a{rows}")
            timings[f"python run_audit, {size}"] = timed(ittsdemo.run_audit, path, folder / f"b{rows}", model=MODEL)
            timings[f"API audit, {size}"] = timed(client.predict, prompt_list=handle_file(path), api_name="/audit")
    return timings


def cold_audit(folder: Path) -> Timings:
    return {"command audit benchmark": command("audit", "benchmark", "--model", MODEL, "--out", folder / "run")}


def cold_calibration(folder: Path) -> Timings:
    return {"command calibrate": command("calibrate", "--model", MODEL, "--out", folder / "calibration.json")}


USUAL = {"light": without_a_model, "speak": speaking, "page": on_the_page, "api": through_the_api, "audit": auditing}
PARTS = USUAL | {"benchmark": cold_audit, "calibrate": cold_calibration}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(USUAL), help=f"any of {', '.join(PARTS)}")
    results: Timings = {}
    for part in parser.parse_args().parts:
        with nothing_cached() as scratch:
            results |= PARTS[part](scratch)
    print(json.dumps(results, indent=1))
