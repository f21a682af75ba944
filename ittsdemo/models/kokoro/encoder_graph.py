"""MiniLM as an ONNX graph over its published safetensors file, so that it needs neither torch nor transformers."""

from pathlib import Path

import onnx
from onnx import helper

from ittsdemo.models.kokoro.weight_files import safetensors_weights

_FUNCTIONS = Path(__file__).with_suffix(".onnxtxt")
_LAYERS = 6
_TABLES = ("word_embeddings.weight", "position_embeddings.weight", "token_type_embeddings.weight")
_PARTS = (
    *("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "output.dense", "output.LayerNorm"),
)


def build(path: Path) -> onnx.ModelProto:
    """From `ids`, [batch, tokens], to the last layer's states."""
    model, weights = onnx.parser.parse_model(_FUNCTIONS.read_text()), safetensors_weights(path)
    steps = [("Embed", [f"embeddings.{name}" for name in (*_TABLES, "LayerNorm.weight", "LayerNorm.bias")])]
    steps += [
        ("Layer", [f"encoder.layer.{layer}.{part}.{kind}" for part in _PARTS for kind in ("weight", "bias")])
        for layer in range(_LAYERS)
    ]
    graph, states = model.graph, "ids"
    for depth, (function, names) in enumerate(steps):
        graph.node.append(helper.make_node(function, [states, *names], [f"states {depth}"], domain="ittsdemo"))
        graph.initializer.extend(weights[name] for name in names)
        states = f"states {depth}"
    graph.input.append(helper.make_tensor_value_info("ids", onnx.TensorProto.INT64, ["batch", "tokens"]))
    graph.output.append(helper.make_tensor_value_info(states, onnx.TensorProto.FLOAT, None))
    return model
