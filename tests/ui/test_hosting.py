import argparse
import os
import re
import shlex
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub.cli.upload import UploadCommand
from huggingface_hub.utils import filter_repo_objects

from ittsdemo.render.priority import Priority, PrioritySemaphore
from ittsdemo.runtime.errors import InputError, LoadError
from ittsdemo.runtime.limits import _DEFAULTS
from ittsdemo.runtime.loading import load_once
from ittsdemo.runtime.progress import StopToken, silent
from ittsdemo.ui.audit.run_folders import run_folder
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.jobs import Job
from ittsdemo.ui.hosting.messages import for_visitor
from ittsdemo.ui.streaming import Channel


def test_pairs_go_before_ladders_and_ladders_before_audits():
    turns, served = PrioritySemaphore(1, clock=lambda: 0), []

    def wait_as(priority):
        with turns.hold(priority):
            served.append(priority)

    waiters = [threading.Thread(target=wait_as, args=[priority]) for priority in reversed(Priority)]
    with turns.hold(Priority.BULK):
        for count, waiter in enumerate(waiters, 1):
            waiter.start()
            while len(turns._waiting) < count:
                time.sleep(0.001)
    for waiter in waiters:
        waiter.join()
    assert served == [Priority.PAIR, Priority.LADDER, Priority.BULK]


def test_a_long_batch_steps_aside_for_a_pair_but_not_for_another_audit():
    turns, served = PrioritySemaphore(1, clock=lambda: 0), []

    def wait_as(priority):
        with turns.hold(priority):
            served.append(priority)

    waiters = [threading.Thread(target=wait_as, args=[priority]) for priority in (Priority.BULK, Priority.PAIR)]
    with turns.hold(Priority.BULK) as pause:
        for count, waiter in enumerate(waiters, 1):
            waiter.start()
            while len(turns._waiting) < count:
                time.sleep(0.001)
            pause()
            served.append("resumed")
    for waiter in waiters:
        waiter.join()
    assert served == ["resumed", Priority.PAIR, "resumed", Priority.BULK]


@pytest.mark.parametrize(("listening", "auditing"), [(1, 1), (1, 7), (5, 0.2)])
def test_an_audit_gets_a_quarter_of_the_time_of_a_model_that_listeners_keep_busy(listening, auditing):
    now, spent, done = [0.0], Counter(), threading.Event()
    turns, kinds = PrioritySemaphore(1, lambda: now[0]), [Priority.PAIR, Priority.LADDER, Priority.BULK] * 2

    def keep_asking(priority, seconds):
        while not done.is_set():
            with turns.hold(priority):
                while len(turns._waiting) < len(kinds) - 1 and not done.wait(0.0002):
                    pass
                if not done.is_set():
                    now[0] += seconds
                    spent[priority] += seconds
                if now[0] > 400:
                    done.set()

    with ThreadPoolExecutor(len(kinds)) as pool:
        list(pool.map(keep_asking, kinds, [auditing if kind == Priority.BULK else listening for kind in kinds]))
    assert spent[Priority.BULK] / spent.total() == pytest.approx(0.25, abs=0.02)


def test_a_long_batch_keeps_the_model_until_it_has_had_what_it_is_owed():
    now, served = [0.0], []
    turns = PrioritySemaphore(1, lambda: now[0])

    def pair():
        with turns.hold(Priority.PAIR):
            served.append(now[0])
            now[0] += 30

    with ThreadPoolExecutor(2) as pool, turns.hold(Priority.BULK) as pause:
        now[0] += 1000  # Time that nobody else wanted is not held against it.
        for count in (1, 2):
            pool.submit(pair)
            while len(turns._waiting) < count:
                time.sleep(0.001)
        while len(served) < 2:
            pause()
            now[0] += 1
    assert served == [1000, 1040]


@pytest.mark.parametrize("name", list(_DEFAULTS))
def test_every_limit_is_checked_when_the_page_starts(name, cli, monkeypatch):
    monkeypatch.setenv(f"ITTSDEMO_{name}", "2GB")
    monkeypatch.setattr("ittsdemo.ui.page.build_page", pytest.fail)
    ran = cli("serve")
    assert (ran.code, f"ITTSDEMO_{name} must be a whole number" in ran.err) == (2, True)


def test_a_visitor_gets_the_cause_and_the_log_gets_the_paths_and_the_advice(tmp_path, caplog):
    folder = tmp_path / "My Models" / "tuned"
    errors = {
        LoadError(f"{folder} is not a checkpoint: set HF_TOKEN."): "tuned is not a checkpoint. Try again later",
        LoadError("Could not download a/b. Check any HF_TOKEN. (It said so.)"): "Could not download a/b. Try again",
        InputError(f"{folder / 'run.sqlite'} is damaged."): "run.sqlite is damaged.",
        InputError(f"That cannot be used with {folder}: it is for {folder}2."): "with tuned: it is for tuned2.",
        InputError("Row 2, “he/she /warm/low/ voice”, is empty."): "“he/she /warm/low/ voice”",
        PermissionError(13, "Permission denied", str(folder)): "could not read or write a file",
        KeyError(str(folder)): "Something went wrong",
    }
    for error, expected in errors.items():
        told = for_visitor(error)
        assert expected in told
        assert not any(secret in told for secret in (tmp_path.name, "My Models", "HF_TOKEN"))
    assert f"{folder} is not a checkpoint: set HF_TOKEN." in caplog.text


def test_a_full_line_refuses_at_once_and_a_stopped_waiter_never_runs(monkeypatch):
    monkeypatch.setenv("ITTSDEMO_MAX_PAGE_AUDITS", "1")
    monkeypatch.setenv("ITTSDEMO_MAX_QUEUE", "2")
    ran = []

    def job(name, until):
        def work(channel):
            ran.append(name)
            channel.progress("Working")
            channel.progress.stop.wait()

        return reaching(Job(name, work, StopToken()), until)

    def reaching(job, status):
        while status not in job.channel.status():
            time.sleep(0.001)
        return job

    first, second, third = job("first", "Working"), job("second", "number 1 in"), job("third", "number 2 in")
    assert "line is full" in str(job("fourth", "").outcome.exception())
    second.stop.set()
    reaching(third, "number 1 in")
    first.stop.set()
    reaching(third, "Working").stop.set()
    third.wait()
    assert ran == ["first", "third"]


def test_the_upload_command_sends_the_whole_page_and_nothing_private():
    root = Path(__file__).parents[2]
    (command,) = re.findall(r"^hf (upload .*?)\n```", (root / "docs/hosting.md").read_text(), re.M | re.S)
    parser = argparse.ArgumentParser()
    UploadCommand.register_subcommand(parser.add_subparsers())
    asked = parser.parse_args(shlex.split(command.replace("\\\n", " ")))
    needed = ["app.py", "README.md", "requirements.txt", "LICENSE", "NOTICE"]
    for folder in ("ittsdemo", "assets", "precomputed"):
        files = (path for path in (root / folder).rglob("*") if path.is_file() and path.name[0] != ".")
        needed += [path.relative_to(root).as_posix() for path in files if "__pycache__" not in path.parts]
    private = [".env", ".git/config", ".gradio/certificate.pem", ".venv/lib/ittsdemo/cli.py", "venv/pyvenv.cfg"]
    private += ["customers.csv", "mine.json", "out/audio/a.flac", "runs/a/clips.csv", "dist/a.whl", ".hypothesis/a"]
    private += ["ittsdemo/__pycache__/a.pyc", "ittsdemo/.env", "assets/web/.page.css.swp", "precomputed/.DS_Store"]
    sent = filter_repo_objects([*needed, *private], allow_patterns=asked.include, ignore_patterns=asked.exclude)
    assert list(sent) == needed


def test_two_different_things_never_load_at_once(toy):
    loading_now, overlaps = [], []

    def load():
        loading_now.append(1)
        time.sleep(0.3)
        overlaps.append(len(loading_now))
        return loading_now.pop()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda what: load_once(("test", what), what, load, silent), ["a", "b", "a"])) == [1, 1, 1]
    assert overlaps == [1, 1]


def test_old_page_runs_make_room_but_running_ones_stay(monkeypatch, tmp_path):
    monkeypatch.setenv("ITTSDEMO_DATA", str(tmp_path))
    monkeypatch.setenv("ITTSDEMO_RUNS_MB", "1")
    with run_folder("running") as running:
        with run_folder("old") as old, run_folder("new") as new:
            for age, folder in enumerate((running, old, new)):
                folder.mkdir(parents=True)
                (folder / "clips").write_bytes(bytes(600_000))
                os.utime(folder, (age, age))
        with run_folder("next"):
            assert [folder.exists() for folder in (running, old, new)] == [True, False, True]


def test_a_space_offers_one_model_and_the_commercial_judge_unless_told_otherwise(monkeypatch):
    monkeypatch.setenv("SPACE_ID", "someone/ittsdemo")
    assert (len(PageConfig().models), PageConfig().judges) == (1, ["whisper-probe"])


@pytest.mark.parametrize("arguments", [["gate", "a nurse", "--model", "parler-mini"], ["prompts", "benchmark-dev"]])
def test_light_commands_import_nothing_heavy(arguments):
    code = f"import sys, ittsdemo.cli; ittsdemo.cli.main({arguments})"
    code += "; print({'torch', 'pandas', 'gradio'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.endswith("set()\n")


def test_a_model_that_cannot_be_downloaded_says_what_to_do(tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    line = [
        "speak",
        "--model",
        "kokoro-prompted",
        "--description",
        "A nurse",
        "--text",
        "Hi",
        "--out",
        tmp_path / "out",
    ]
    ran = subprocess.run([sys.executable, "-m", "ittsdemo", *line], env=offline, capture_output=True, text=True)
    assert ran.returncode == 2
    assert re.search(r"Could not download onnx-community/Kokoro.*connection.*\.\)$", ran.stderr.splitlines()[-1])
    assert "HF_TOKEN" not in ran.stderr


@pytest.mark.parametrize(("spent", "left"), [(120, "8 min"), (300, "5 min"), (800, "2.0 h")])
def test_the_time_left_counts_down_from_the_estimate_and_follows_the_pace_past_it(monkeypatch, spent, left):
    channel = Channel(StopToken())
    channel.longest_wait = 600
    monkeypatch.setattr("ittsdemo.ui.streaming.time", SimpleNamespace(monotonic=iter([0, spent]).__next__))
    for done in (0, 100):
        channel.progress("Auditing", done, 1000)
    assert f"about {left} left" in channel.status()
