"""Kokoro's ONNX graph, with its wide convolutions done in frequency bins. As published, they take most of its time."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ittsdemo.models.fourier import fourier_plan
from ittsdemo.models.kokoro.weight_files import without_weights

_CONVOLUTION = Path(__file__).with_name("decoder_graph.onnxtxt")
_BLOCK_BY_TAPS = {7: 24, 11: 32}
_FEWEST_CHANNELS = 128  # With fewer channels, the Fourier transforms cost more than they save.


def build(path: Path) -> onnx.ModelProto:
    model, function = without_weights(path), onnx.parser.parse_function(_CONVOLUTION.read_text())
    shapes = {tensor.name: tensor.dims for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "Conv" and (arrays := _fourier_inputs(node, shapes[node.input[1]])):
            added = {f"{node.name}/{name}": arrays[name] for name in function.input[len(node.input) :]}
            model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in added.items())
            node.CopyFrom(
                helper.make_node(function.name, [*node.input, *added], node.output, node.name, domain=function.domain)
            )
    model.functions.append(function)
    model.opset_import.append(helper.make_opsetid(function.domain, 1))
    return model


def _fourier_inputs(node: onnx.NodeProto, shape: Sequence[int]) -> dict[str, np.ndarray] | None:
    """None for a convolution that is better left as it is."""
    given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    (taps,), (dilation,) = given["kernel_shape"], given["dilations"]
    margin = dilation * (taps - 1) // 2
    keeps_shape = (given["strides"], given["pads"], shape[0]) == ([1], [margin] * 2, shape[1])
    if not (keeps_shape and taps in _BLOCK_BY_TAPS and shape[0] >= _FEWEST_CHANNELS):
        return None
    block = _BLOCK_BY_TAPS[taps]
    plan = fourier_plan(taps, block)
    hop = len(plan.to_outputs) * dilation
    return plan._asdict() | {
        # A dilated convolution is `dilation` plain ones, interleaved.
        "reach": np.arange(block * dilation).reshape(block, 1, dilation),
        "hop": np.array(hop),
        "padding": np.array([margin, 0, margin + hop, 0]),
    }
