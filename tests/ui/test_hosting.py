import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import ittsdemo
from ittsdemo.listen.blind import BlindTest, Trial
from ittsdemo.render.priority import Priority, PrioritySemaphore
from ittsdemo.runtime.loading import load_once
from ittsdemo.runtime.progress import silent
from ittsdemo.ui.audit.run_folders import run_folder
from ittsdemo.ui.hosting.config import PageConfig


def test_pairs_go_before_ladders_and_ladders_before_audits():
    turns, served = PrioritySemaphore(1), []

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
    turns, served = PrioritySemaphore(1), []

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


def test_identical_and_repeated_pairs_do_not_count_as_votes(toy):
    toy()
    blind_test = BlindTest()
    for alpha, text in ((0, "One."), (50, "One."), (50, "One."), (50, "Two.")):
        trial = Trial.shuffled("toy", ittsdemo.speak("A nurse nurse nurse", text, model="toy", alpha=alpha))
        assert trial.sides["AB".index(trial.steered_side)] is trial.pair.steered
        blind_test.cast(trial, trial.steered_side)
    assert [vote.left_out for vote in blind_test.votes] == ["identical", "", "repeated", ""]
    assert blind_test.tally() == {"counted": 2, "steered_preferred": 2, "binomial_p": 0.5}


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
    assert "Could not download onnx-community/Kokoro" in ran.stderr.splitlines()[-1]
