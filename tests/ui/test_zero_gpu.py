import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or torch.version.cuda is None, reason="`spaces` needs Linux and a CUDA build of torch."
)


def run_space(scenario, home):
    """`spaces` deletes files under the home folder, so it is given one of its own."""
    (home / "cgroup").write_text("0::/stub\n")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ITTSDEMO_")} | {
        "HOME": str(home),
        "ITTSDEMO_CACHE": str(home / "cache"),
        "ITTSDEMO_DATA": str(home / "data"),
        "ZEROGPU_PROC_SELF_CGROUP_PATH": str(home / "cgroup"),
        "HF_HUB_OFFLINE": "1",
        "PYTHONPATH": os.pathsep.join(map(str, Path(__file__).parents[1:3])),
    }
    command = [sys.executable, Path(__file__).with_name("zero_gpu_space.py"), scenario]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True, start_new_session=True) as space:
        try:
            output = space.communicate(timeout=300)[0]
        finally:
            with contextlib.suppress(ProcessLookupError):  # A deadlocked fork would outlive its parent.
                os.killpg(space.pid, signal.SIGKILL)
    assert space.returncode == 0
    return json.loads(output.splitlines()[-1])


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    return run_space("toys", tmp_path_factory.mktemp("space"))


def test_a_space_with_only_a_cpu_model_reports_that_it_has_started(tmp_path):
    assert run_space("kokoro only", tmp_path) == {"startups": 1}


def test_a_pair_that_queues_while_a_ladder_waits_for_the_gpu_blocks_neither(seen):
    assert [label in ("female", "male") for label in seen["pair behind ladder"]] == [True, True]


@pytest.mark.parametrize(
    ("request_name", "leases"),
    [("speak", 1), ("row", 1), ("trial", 1), ("reopen", 0), ("gpu encoder", 2)],
)
def test_a_request_takes_few_short_leases_and_they_are_charged_to_its_visitor(seen, request_name, leases):
    assert [lease["visitor"] for lease in seen[request_name]] == ["e30.e30.first"] * leases
    assert all(lease["seconds"] <= 30 for lease in seen[request_name])


def test_a_longer_transcript_or_the_whole_row_asks_for_a_longer_lease(seen):
    assert min(seen[name][0]["seconds"] for name in ("long speak", "row")) > seen["speak"][0]["seconds"]


def test_a_spent_quota_and_the_models_own_error_reach_the_visitor_in_plain_words(seen):
    assert "You have exceeded your ZeroGPU quota" in seen["over quota"]
    assert "Try again in 1:00:00" in seen["over quota"]
    assert "That description is past the model" in seen["error in the fork"]
    assert "Something went wrong" not in seen["over quota"] + seen["error in the fork"]
