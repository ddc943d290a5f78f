"""From a BERT checkpoint to an 8-bit ONNX graph, without torch.

The graph is written with onnxruntime's fused operators, so that loading it needs no optimising pass, and its
weights are a file apart, which is mapped rather than read.
"""

import json
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper

from limpet.memory.recall.catalogue import LocalModel
from limpet.net.hub import writing_to
from limpet.paths import write_private

_FUSED = "com.microsoft"
_ALIGNMENT = 4096
# Seven bits: on processors without VNNI, the sum of two products of full bytes overflows.
_LARGEST_WEIGHT = 63


def convert(model: LocalModel) -> None:
    config = json.loads((model.folder / "config.json").read_bytes())
    weights_file = model.graph.with_suffix(".weights")
    checkpoint = model.folder / "model.safetensors"
    graph = _Graph(safetensors.numpy.load_file(checkpoint), config, weights_file.name)
    hidden = graph.embeddings()
    for layer in range(config["num_hidden_layers"]):
        hidden = graph.layer(hidden, f"encoder.layer.{layer}")
    with writing_to(model.folder):
        write_private(weights_file, bytes(graph.weights))
        write_private(model.graph, graph.serialized(hidden))
        checkpoint.unlink()


def _quantized(matrix: NDArray[Any], axis: int, largest: int) -> tuple[NDArray[Any], NDArray[Any]]:
    scale = np.maximum(np.abs(matrix).max(axis, keepdims=True), 1e-9) / largest
    return np.rint(matrix / scale).astype(np.int8), scale.astype(np.float32)


class _Graph:
    """Each method adds nodes and returns the name of their output. It takes one text at a time, unpadded."""

    def __init__(
        self, checkpoint: dict[str, NDArray[Any]], config: dict[str, Any], weights_file: str
    ) -> None:
        self.weights = bytearray()
        self._checkpoint = checkpoint
        self._config = config
        self._weights_file = weights_file
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def embeddings(self) -> str:
        words, places, types = (
            self._checkpoint[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        table, scales = _quantized(words, 1, 127)
        rows = self._node("Cast", self._node("Gather", table, "tokens"), to=TensorProto.FLOAT)
        scaled = self._node("Mul", rows, self._node("Gather", scales, "tokens"))
        return self._add_and_norm(scaled, self._node("Gather", places + types[0], "places"), "embeddings")

    def layer(self, hidden: str, name: str) -> str:
        heads = [self._linear(hidden, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = self._node(
            "MultiHeadAttention", *heads, domain=_FUSED, num_heads=self._config["num_attention_heads"]
        )
        mixed = self._linear(attended, f"{name}.attention.output.dense")
        hidden = self._add_and_norm(mixed, hidden, f"{name}.attention.output")
        wide = self._node("Gelu", self._linear(hidden, f"{name}.intermediate.dense"), domain=_FUSED)
        return self._add_and_norm(self._linear(wide, f"{name}.output.dense"), hidden, f"{name}.output")

    def serialized(self, output: str) -> bytes:
        inputs = [
            helper.make_tensor_value_info(n, TensorProto.INT64, [1, "length"]) for n in ("tokens", "places")
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString())

    def _linear(self, source: str, name: str) -> str:
        matrix, scales = _quantized(self._checkpoint[f"{name}.weight"].T, 0, _LARGEST_WEIGHT)
        bias = self._checkpoint[f"{name}.bias"]
        return self._node("DynamicQuantizeMatMul", source, matrix, scales[0], "", bias, domain=_FUSED)

    def _add_and_norm(self, source: str, skip: str, name: str) -> str:
        gain, bias = (self._checkpoint[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        epsilon = self._config["layer_norm_eps"]
        return self._node("SkipLayerNormalization", source, skip, gain, bias, domain=_FUSED, epsilon=epsilon)

    def _node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        self.weights += bytes(-len(self.weights) % _ALIGNMENT)
        tensor = TensorProto(
            name=f"constant{len(self._constants)}",
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
        )
        place = {"location": self._weights_file, "offset": len(self.weights), "length": array.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self.weights += array.tobytes()
        self._constants.append(tensor)
        return tensor.name
