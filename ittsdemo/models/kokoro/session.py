"""ONNX Runtime sessions whose weights stay in the published file, which the runtime maps into memory."""

from importlib import import_module
from pathlib import Path

import onnxruntime
from joblib import cpu_count

from ittsdemo.runtime.cache import open_cache
from ittsdemo.runtime.seeds import digest

CORES = min(cpu_count(), 8)  # joblib's count respects a container's quota.
_HERE = Path(__file__).parent


def open_session(builder: str, weights: Path) -> onnxruntime.InferenceSession:
    """`builder` is a module here, whose `build(weights)` gives the graph. That is kept, as `onnx` is slow to import."""
    weights = weights.resolve()  # The runtime follows no link out of the folder that it is given.
    sources = [*sorted(_HERE.glob("*_graph.*")), _HERE / "weight_files.py", _HERE.parent / "fourier.py"]
    key = digest(builder, str(weights), weights.stat().st_size, *(source.read_bytes() for source in sources))
    if (graph := open_cache("states").get(key)) is None:
        graph = import_module(f"{__package__}.{builder}").build(weights).SerializeToString()
        open_cache("states").put(key, graph)
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(weights.parent))
    # Rounding varies with the thread count. So a run gets one thread, and runs go side by side.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # It would take a second block of memory for inputs of a size seen before.
    # Folding would keep Kokoro's weights in frequency bins too, which takes 0.2 GB and saves no time.
    return onnxruntime.InferenceSession(
        graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=["ConstantFolding"]
    )
