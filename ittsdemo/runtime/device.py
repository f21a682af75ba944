"""Whether there is a GPU, and who may use it and the CPU's cores."""

import ctypes
import os
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path

_OMP_PAUSE_SOFT = 1


def on_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def best_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def scoring_device() -> str:
    """ZeroGPU lends its GPU only inside wrapped calls, and scorers run outside them."""
    return best_device() if has_gpu() and not on_zero_gpu() else "cpu"


def release_torch_threads() -> None:
    """Ends the OpenMP workers that torch has started for this thread. It starts them again when it needs them.

    Each thread has its own. While there are more than cores, Linux's all sleep between operations, and a decode step
    takes half as long again.
    """
    if sys.platform == "linux" and (pause := getattr(ctypes.CDLL(None), "omp_pause_resource_all", None)):
        pause(_OMP_PAUSE_SOFT)


def has_gpu() -> bool:
    """Whether torch will find one. This asks the driver, because importing torch takes seconds."""
    if on_zero_gpu():
        return True
    torch = find_spec("torch")
    build = runpy.run_path(str(Path(torch.origin).with_name("version.py"))) if torch and torch.origin else {}
    if not build.get("cuda"):
        return bool(build.get("hip")) and Path("/dev/kfd").exists()
    try:
        driver, version = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1"), ctypes.c_int()
    except OSError:
        return False
    # Starting fails when no device is visible. A version of 13000 means CUDA 13.0.
    started = driver.cuInit(0) == 0 and driver.cuDriverGetVersion(ctypes.byref(version)) == 0
    return started and version.value // 1000 >= int(build["cuda"].partition(".")[0])
