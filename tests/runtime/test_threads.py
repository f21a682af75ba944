import sys

import psutil
import pytest
import torch

from ittsdemo.runtime.device import release_torch_threads


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux's OpenMP needs it.")
def test_torchs_workers_are_released_and_come_back():
    def own_threads():
        return {thread.id for thread in psutil.Process().threads()}

    usual = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        release_torch_threads()
        for _ in range(2):
            before = own_threads()
            assert torch.ones(10**6).exp().sum() > 0
            # A worker that was left from the last turn would be used again, and none would start.
            assert own_threads() - before
            release_torch_threads()
    finally:
        torch.set_num_threads(usual)
