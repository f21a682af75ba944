"""Twenty visitors at a time on loopback during an audit: errors, mixed-up results, memory and disk."""

import argparse
import itertools
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from gradio_client import handle_file

import ittsdemo
from benchmarks.harness import MODEL, UNSEEN, VISITORS, Server, listen, nothing_cached, prompt_list, served

# Few, so that clips soon come from the cache and the server gets as many requests as it can take.
TEXTS = ("The train is late.", "Close the window.")
CACHE_MB, CHECKED = 10, 40


def megabytes(folder: Path) -> int:
    size = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # The cache evicted it meanwhile.
            size += path.stat().st_size
    return size // 10**6


def visit(server: Server, number: int) -> dict[str, Any]:
    client = server.client()
    try:
        for length in (5, 10, 15):  # As while typing.
            client.predict(UNSEEN[number % len(UNSEEN)][:length], api_name="/gate")
        return listen(client, number, TEXTS[number % len(TEXTS)]).result
    finally:
        client.close()


def soak(server: Server, folder: Path, minutes: int) -> dict[str, Any]:
    results, errors, numbers = dict[int, Any](), list[str](), itertools.count()
    auditor = server.client()
    audit = auditor.submit(prompt_list=handle_file(prompt_list(folder, 5000)), with_audio=True, api_name="/audit")
    while not (audit.done() or any(folder.glob("data/page-runs/*/audio/*.flac"))):  # Past its controls.
        time.sleep(1)
    end = time.monotonic() + 60 * minutes

    def keep_visiting() -> None:
        while time.monotonic() < end:
            number = next(numbers)
            try:
                results[number] = visit(server, number)
            except Exception as error:
                errors.append(repr(error))

    by_minute = []
    with ThreadPoolExecutor(VISITORS) as pool:
        for _ in range(VISITORS):
            pool.submit(keep_visiting)
        for _ in range(minutes):
            time.sleep(60)
            disk = {f"{name}_mb": megabytes(folder / name) for name in ("cache", "data", "files")}
            memory = psutil.Process(server.pid).memory_info().rss // 10**6
            by_minute.append({"visits": len(results), "memory_mb": memory, **disk})
    auditing = not audit.done()
    auditor.predict(api_name="/stop")
    audited = audit.result()[1]["clips"]

    os.environ["ITTSDEMO_CACHE"] = str(folder / "apart")  # So that a wrong entry of the server's is not read back.
    sample = sorted(results)[:: max(1, len(results) // CHECKED)]
    alone = [
        ittsdemo.speak(UNSEEN[7 * number % len(UNSEEN)], TEXTS[number % len(TEXTS)], seed=number, model=MODEL).as_json()
        for number in sample
    ]
    differing = sum(results[number] != result for number, result in zip(sample, alone, strict=True))
    checks = {"made_again_alone": len(sample), "of_those_differing": differing, "audit_ran_throughout": auditing}
    return {"visits": len(results), "errors": errors, **checks, "audited_clips": audited, "by_minute": by_minute}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=5)
    minutes = parser.parse_args().minutes
    os.environ["ITTSDEMO_CACHE_MB"] = str(CACHE_MB)
    with nothing_cached() as scratch, served() as running:
        print(json.dumps(soak(running, scratch, minutes)))
