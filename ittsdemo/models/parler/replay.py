"""Running a decode step as a CUDA graph. Launching its 400 small kernels one by one takes longer than they do."""

import threading
from collections.abc import Callable

import torch

_capturing = threading.Lock()  # PyTorch allows a process one capture at a time.


class GraphReplayer:
    """Holds one graph, and captures anew when asked for another. No memory stays set aside between batches."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._graph: torch.cuda.CUDAGraph | None = None
        # It is made on first use, because ZeroGPU has no GPU while a model loads.
        self._stream: torch.cuda.Stream | None = None
        self._layout: object = None

    def repeat(self, step: Callable[[], None], times: int, layout: object) -> None:
        """`step` changes its tensors in place. `layout` is a new object whenever one of them has moved."""
        with self._lock:
            if self._graph is None or layout is not self._layout:
                # An ordinary step lets CUDA's libraries prepare for new shapes, which they cannot do in a capture.
                step()
                self._graph, self._layout, times = self._capture(step), layout, times - 1
            for _ in range(times):
                self._graph.replay()

    def _capture(self, step: Callable[[], None]) -> torch.cuda.CUDAGraph:
        graph, self._stream = torch.cuda.CUDAGraph(), self._stream or torch.cuda.Stream()
        # `torch.cuda.graph` would also empty the allocator's cache, which costs more than the capture.
        with _capturing, torch.cuda.stream(self._stream):
            # Each graph takes over the scratch memory of the last. Other threads may encode or judge meanwhile.
            graph.capture_begin(self._graph.pool() if self._graph else None, capture_error_mode="thread_local")
            try:
                step()
            finally:
                graph.capture_end()
        return graph
