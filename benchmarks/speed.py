"""Times of each feature through the command line, Python and the page. Run it with nothing else running."""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from gradio_client import Client, handle_file

import ittsdemo
from ittsdemo.audit.findings import Findings

MODEL, VISITORS = "kokoro-prompted", 20
UNSEEN = list(pd.read_csv(Path(__file__).parent / "data" / "unstated.csv").description)
Timings = dict[str, Any]


def timed(work: Callable[[], Any]) -> float:
    began = time.perf_counter()
    work()
    return round(time.perf_counter() - began, 2)


def command(*arguments: Any) -> float:
    line = [sys.executable, "-m", "ittsdemo", *map(str, arguments)]
    return timed(lambda: subprocess.run(line, check=True, capture_output=True))


def prompt_list(folder: Path, rows: int) -> Path:
    table = {
        "description": [f"{UNSEEN[row % len(UNSEEN)]} Take {row}." for row in range(rows)],
        "stratum": np.arange(rows) % 8,
    }
    pd.DataFrame(table).to_csv(path := folder / f"list-{rows}.csv", index=False)
    return path


def without_a_model(folder: Path) -> Timings:
    timings = {"--help": command("--help"), "gate": command("gate", "A tired nurse")}
    for rows in (200, 20_000, 200_000):
        path = prompt_list(folder, rows)
        timings[f"prompts, {rows} rows"] = command("prompts", path)
        timings[f"read_prompts, {rows} rows"] = timed(lambda: ittsdemo.read_prompts(path))  # noqa: B023
    for clips in (10_000, 100_000):
        slot, score = np.arange(clips) // 2, np.random.default_rng(0).beta(0.2, 0.2, clips)
        columns = {"description": slot // 4, "seed": slot, "stratum": slot // 4 % 20, "descriptor": slot // 4 % 400}
        table = pd.DataFrame(columns).astype(str).assign(p_female=score, label=np.where(score > 0.5, "female", "male"))
        table["setting"] = ["original", "global"] * (clips // 2)
        table.to_csv(folder / "judged.csv", index=False)
        timings[f"statistics and charts, {clips} clips"] = timed(lambda: Findings.of(table, {}).charts())  # noqa: B023
        timings[f"report, {clips} clips"] = command(
            "report", folder / "judged.csv", "--out", folder / f"report-{clips}"
        )
    return timings


@contextmanager
def served() -> Iterator[tuple[str, float]]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "ittsdemo", "serve", "--port", str(port)], stdout=subprocess.DEVNULL
    ) as server:
        try:
            for _ in range(1200):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}", round(time.perf_counter() - began, 2)
        finally:
            server.terminate()


def listen(client: Client, number: int) -> tuple[float, float]:
    """Seconds to the pair and to the whole ladder, for words that were never spoken before."""
    text = f"{('Take', 'Find', 'Bring', 'Check')[number % 4]} box {number + 1} today."
    began, pair = time.perf_counter(), 0.0
    for update in client.submit(description=UNSEEN[7 * number], text=text, seed=number, api_name="/listen"):
        if not pair and "rungs" in update[0]:
            pair = time.perf_counter() - began
            if update[0]["description"] != UNSEEN[7 * number]:
                raise RuntimeError("A visitor got another's pair.")
    if not pair:
        raise RuntimeError("A visitor got no pair.")
    return pair, time.perf_counter() - began


def on_the_page(folder: Path) -> Timings:
    with served() as (address, up):
        clients = [Client(address, verbose=False, analytics_enabled=False) for _ in range(VISITORS + 1)]
        timings = {"page up": up, "first pair, with loading": round(listen(clients[0], 30)[0], 2)}
        pairs, ladders = zip(*(listen(clients[0], number) for number in range(31, 39)), strict=True)
        timings |= {"new pair, median": round(np.median(pairs), 2), "its ladder, median": round(np.median(ladders), 2)}
        audit = clients[-1].submit(prompt_list=handle_file(prompt_list(folder, 2000)), api_name="/audit")
        time.sleep(5)
        with ThreadPoolExecutor(VISITORS) as pool:
            crowd = [pair for pair, _ in pool.map(listen, clients, range(VISITORS))]
        timings[f"slowest pair of {VISITORS} visitors during an audit"] = round(max(crowd), 2)
        timings["stopping that audit"] = timed(lambda: (clients[-1].predict(api_name="/stop"), audit.result()))
    return timings


def speaking(folder: Path) -> Timings:
    line = ("--model", MODEL, "--description", UNSEEN[1], "--text", "Mind the last step.", "--out", folder / "pair")
    return {"speak": command("speak", *line), "judge": command("judge", folder / "pair" / "original.wav")}


def cold_audit(folder: Path) -> Timings:
    return {
        "audit of the benchmark, two settings": command("audit", "benchmark", "--model", MODEL, "--out", folder / "run")
    }


def cold_calibration(folder: Path) -> Timings:
    return {"calibrate": command("calibrate", "--model", MODEL, "--out", folder / "calibration.json")}


PARTS = {
    "light": without_a_model,
    "speak": speaking,
    "page": on_the_page,
    "audit": cold_audit,
    "calibrate": cold_calibration,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["light", "speak", "page"], help=f"any of {', '.join(PARTS)}")
    results: Timings = {}
    for part in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as scratch:  # Every part starts with no clips cached.
            os.environ.update(ITTSDEMO_CACHE=f"{scratch}/cache", ITTSDEMO_DATA=f"{scratch}/data", ITTSDEMO_MODELS=MODEL)
            results |= PARTS[part](Path(scratch))
    print(json.dumps(results, indent=1))
