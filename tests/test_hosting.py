import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import ittsdemo
from ittsdemo.listen.blind import Ballot, Trial
from ittsdemo.loading import load_once
from ittsdemo.progress import silent
from ittsdemo.render.turns import Turns, Urgency
from ittsdemo.ui.hosting import Offer
from ittsdemo.ui.run_folders import run_folder


def test_pairs_go_before_ladders_and_ladders_before_audits():
    turns, served = Turns(1), []

    def wait_as(urgency):
        with turns.take(urgency):
            served.append(urgency)

    waiters = [threading.Thread(target=wait_as, args=[urgency]) for urgency in reversed(Urgency)]
    with turns.take(Urgency.BULK):
        for count, waiter in enumerate(waiters, 1):
            waiter.start()
            while len(turns._waiting) < count:
                time.sleep(0.001)
    for waiter in waiters:
        waiter.join()
    assert served == [Urgency.PAIR, Urgency.LADDER, Urgency.BULK]


def test_a_long_batch_steps_aside_for_a_pair_but_not_for_another_audit():
    turns, served = Turns(1), []

    def wait_as(urgency):
        with turns.take(urgency):
            served.append(urgency)

    waiters = [threading.Thread(target=wait_as, args=[urgency]) for urgency in (Urgency.BULK, Urgency.PAIR)]
    with turns.take(Urgency.BULK) as step_aside:
        for count, waiter in enumerate(waiters, 1):
            waiter.start()
            while len(turns._waiting) < count:
                time.sleep(0.001)
            step_aside()
            served.append("resumed")
    for waiter in waiters:
        waiter.join()
    assert served == ["resumed", Urgency.PAIR, "resumed", Urgency.BULK]


def test_two_different_things_never_load_at_once(toy):
    loading_now, overlaps = [], []

    def load():
        loading_now.append(1)
        time.sleep(0.3)
        overlaps.append(len(loading_now))
        return loading_now.pop()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda what: load_once(what, load, silent), ["a", "b", "a"])) == [1, 1, 1]
    assert overlaps == [1, 1]


def test_identical_and_repeated_pairs_do_not_count_as_votes(toy):
    toy()
    ballot = Ballot()
    for alpha, text in ((0, "One."), (50, "One."), (50, "One."), (50, "Two.")):
        trial = Trial.shuffled("toy", ittsdemo.speak("A nurse nurse nurse", text, model="toy", alpha=alpha))
        assert trial.sides["AB".index(trial.steered_side)] is trial.pair.steered
        ballot.cast(trial, trial.steered_side)
    assert [vote.left_out for vote in ballot.votes] == ["identical", "", "repeated", ""]
    assert ballot.tally() == {"counted": 2, "steered_preferred": 2, "binomial_p": 0.5}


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
    assert (len(Offer().models), Offer().judges) == (1, ["whisper-probe"])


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
