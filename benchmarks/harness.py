"""Driving the product from outside, as the timings and the soak both do."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from gradio_client import Client

MODEL, VISITORS = "kokoro-prompted", 20
AUDITED = "Good day."
SHORT = "Mind the very last step."
LONG = (
    "When the rain had stopped, we carried the boxes down to the harbour and waited for the ferry. It came an hour "
    "late, full of cyclists and crates of apples, and by the time we reached the island the only shop had closed."
)
UNSEEN = list(pd.read_csv(Path(__file__).parent / "data" / "unstated.csv").description)


@contextmanager
def nothing_cached() -> Iterator[Path]:
    """A scratch folder, which also takes all that the product writes."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(
            ITTSDEMO_CACHE=f"{scratch}/cache",
            ITTSDEMO_DATA=f"{scratch}/data",
            GRADIO_TEMP_DIR=f"{scratch}/files",
            ITTSDEMO_MODELS=MODEL,
        )
        yield Path(scratch)


def prompt_list(folder: Path, rows: int, text: str | Sequence[str] | None = None, word: str = "Take") -> Path:
    """No two rows have the same description, and neither do lists with another `word`."""
    descriptions = [f"{UNSEEN[row % len(UNSEEN)]} {word} {row}." for row in range(rows)]
    table = pd.DataFrame({"description": descriptions, "stratum": np.arange(rows) % 8})
    (table if text is None else table.assign(text=text)).to_csv(path := folder / f"{word}-{rows}.csv", index=False)
    return path


def job_list(folder: Path, jobs: int) -> Path:
    """A list with descriptors, for an audit that runs until each is decided."""
    table = pd.DataFrame({"description": UNSEEN[:jobs], "descriptor": range(jobs), "text": AUDITED})
    table.to_csv(path := folder / f"jobs-{jobs}.csv", index=False)
    return path


def new_words(number: int) -> str:
    return f"{('Take', 'Find', 'Bring', 'Check')[number % 4]} box {number + 1} today."


class Server(NamedTuple):
    address: str
    pid: int
    seconds_to_start: float

    def client(self) -> Client:
        return Client(self.address, verbose=False, analytics_enabled=False, download_files=False)


@contextmanager
def served() -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    began, line = time.perf_counter(), [sys.executable, "-m", "ittsdemo", "serve", "--port", str(port)]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL) as server:
        try:
            for _ in range(1200):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield Server(f"http://127.0.0.1:{port}", server.pid, round(time.perf_counter() - began, 2))
        finally:
            server.terminate()


class Heard(NamedTuple):
    pair_seconds: float
    result: dict[str, Any]


def listen(client: Client, number: int, text: str = "") -> Heard:
    """Each number has its own description and seed and, unless `text` is given, words never spoken before."""
    description = UNSEEN[7 * number % len(UNSEEN)]
    text = text or new_words(number)
    began = time.perf_counter()
    pair, _ = client.predict(description=description, text=text, seed=number, api_name="/listen")
    if (pair["description"], pair["result"]["seed"]) != (description, number):
        raise RuntimeError("A visitor got another's pair.")
    return Heard(round(time.perf_counter() - began, 2), pair["result"])
