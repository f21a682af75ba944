"""Kokoro's ONNX graph, with its wide convolutions done in frequency bins. As published, they take most of its time."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from ittsdemo.models.fourier import fourier_plan

_CONVOLUTION = Path(__file__).with_name("fourier_conv.onnxtxt")
_BLOCK_BY_TAPS = {7: 24, 11: 32}
_FEWEST_CHANNELS = 128  # With fewer channels, the Fourier transforms cost more than they save.
_LARGE_WEIGHT = 10_000


def open_session(path: Path) -> onnxruntime.InferenceSession:
    model, function = onnx.load(path), onnx.parser.parse_function(_CONVOLUTION.read_text())
    graph = model.graph
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Conv" and (inputs := _fourier_inputs(node, arrays)):
            named = {f"{node.name}/{name}": inputs[name] for name in function.input[1:]}
            arrays |= named
            node.CopyFrom(
                helper.make_node(function.name, [node.input[0], *named], node.output, node.name, domain=function.domain)
            )
    model.functions.append(function)
    model.opset_import.append(helper.make_opsetid(function.domain, 1))

    # Weights are handed over as arrays: writing them back into the graph would take a second.
    used = {name: arrays[name] for node in graph.node for name in node.input if name in arrays}
    large = {name: array for name, array in used.items() if array.size >= _LARGE_WEIGHT}
    del graph.initializer[:]
    graph.initializer.extend(
        _placeholder(name, array) if name in large else numpy_helper.from_array(array, name)
        for name, array in used.items()
    )
    options, values = onnxruntime.SessionOptions(), list(map(onnxruntime.OrtValue.ortvalue_from_numpy, large.values()))
    options.add_external_initializers(list(large), values)
    # Rounding varies with the thread count. So a clip gets one thread, and clips run side by side.
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


def _fourier_inputs(node: onnx.NodeProto, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray] | None:
    """None for a convolution that is better left as it is."""
    given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    (taps,), (dilation,), weight = given["kernel_shape"], given["dilations"], arrays[node.input[1]]
    margin = dilation * (taps - 1) // 2
    keeps_shape = (given["strides"], given["pads"], weight.shape[0]) == ([1], [margin] * 2, weight.shape[1])
    if not (keeps_shape and taps in _BLOCK_BY_TAPS and len(weight) >= _FEWEST_CHANNELS):
        return None
    block = _BLOCK_BY_TAPS[taps]
    plan = fourier_plan(taps, block)
    hop = len(plan.to_outputs) * dilation
    return plan._asdict() | {
        "taps": weight,
        "bias": arrays[node.input[2]],
        # A dilated convolution is `dilation` plain ones, interleaved.
        "reach": np.arange(block * dilation).reshape(block, 1, dilation),
        "hop": np.array(hop),
        "padding": np.array([margin, 0, margin + hop, 0]),
    }


def _placeholder(name: str, array: np.ndarray) -> onnx.TensorProto:
    kind, elsewhere = helper.np_dtype_to_tensor_dtype(array.dtype), onnx.TensorProto.EXTERNAL
    tensor = onnx.TensorProto(name=name, dims=array.shape, data_type=kind, data_location=elsewhere)
    tensor.external_data.add(key="location", value="in memory")
    return tensor
