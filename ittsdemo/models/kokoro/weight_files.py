"""Where the weights lie in a published file, so that a graph can refer to them and nothing is copied."""

import json
import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import onnx

_LARGE_BYTES = 40_000  # The runtime must read small tensors, such as shapes, while it plans the graph.
_VARINT, _BYTES = 0, 2  # Protobuf's wire types. ONNX's models, graphs and raw tensors use no others.


class _Field(NamedTuple):
    number: int
    whole: slice
    value: slice


def safetensors_weights(path: Path) -> dict[str, onnx.TensorProto]:
    """The float32 tensors. The file is the header's length in 8 bytes, the header in JSON, and then the data."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = file.tell()
    return {
        name: _placed(
            onnx.TensorProto(name=name, dims=entry["shape"], data_type=onnx.TensorProto.FLOAT),
            path,
            slice(*(data + offset for offset in entry["data_offsets"])),
        )
        for name, entry in header.items()
        if entry.get("dtype") == "F32"
    }


def without_weights(path: Path) -> onnx.ModelProto:
    """An ONNX model whose large tensors refer to its file. `onnx.load` would hold two copies of them."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:

        def split(span: slice, number: int) -> tuple[bytes, list[slice]]:
            """A message without one of its fields, and where that field's values lie."""
            fields = list(_fields(data, span))
            rest = b"".join(data[field.whole] for field in fields if field.number != number)
            return rest, [field.value for field in fields if field.number == number]

        def tensor(span: slice) -> onnx.TensorProto:
            if span.stop - span.start < _LARGE_BYTES:
                return onnx.TensorProto.FromString(data[span])
            rest, (values,) = split(span, onnx.TensorProto.RAW_DATA_FIELD_NUMBER)
            return _placed(onnx.TensorProto.FromString(rest), path, values)

        rest, (graph,) = split(slice(0, len(data)), onnx.ModelProto.GRAPH_FIELD_NUMBER)
        model = onnx.ModelProto.FromString(rest)
        rest, tensors = split(graph, onnx.GraphProto.INITIALIZER_FIELD_NUMBER)
        model.graph.ParseFromString(rest)
        model.graph.initializer.extend(map(tensor, tensors))
    return model


def _placed(tensor: onnx.TensorProto, path: Path, span: slice) -> onnx.TensorProto:
    tensor.data_location = onnx.TensorProto.EXTERNAL
    for key, value in {"location": path.name, "offset": span.start, "length": span.stop - span.start}.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor


def _fields(data: mmap.mmap, span: slice) -> Iterator[_Field]:
    at = span.start
    while (start := at) < span.stop:
        tag, at = _varint(data, at)
        value, at = _varint(data, at)
        length = value if tag % 8 == _BYTES else 0
        if tag % 8 not in (_VARINT, _BYTES) or at + length > span.stop:
            raise ValueError("the ONNX file is damaged")
        yield _Field(tag // 8, slice(start, at + length), slice(at, at + length))
        at += length


def _varint(data: mmap.mmap, at: int) -> tuple[int, int]:
    """A number of seven bits a byte, lowest first, and where it ends."""
    value, shift = data[at] & 127, 0
    while data[at] & 128:
        at, shift = at + 1, shift + 7
        value |= (data[at] & 127) << shift
    return value, at + 1
