"""Builds an int8 ONNX model from a BERT's safetensors, for models that publish no ONNX file. No torch."""

import json
import logging
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from ...schemas.errors import Unavailable

_INPUTS = ("input_ids", "token_type_ids")
_FIRST_POSITION = {"bert": 0, "xlm-roberta": 2}
"""The architectures that can be built. They differ only in where their positions start."""


def is_convertible(config: dict[str, Any]) -> bool:
    return config.get("model_type") in _FIRST_POSITION and config.get("hidden_act") == "gelu"


def convert(folder: Path, target: Path) -> None:
    """The model reads one unpadded text. It gives a classifier's logits, or else the last hidden states."""
    from onnxruntime.quantization import QuantType, quantize_dynamic

    config = json.loads((folder / "config.json").read_text("utf-8"))
    if not is_convertible(config):
        raise Unavailable("it has no ONNX file, and only BERT and XLM-RoBERTa models can be converted")
    weights = {name.removeprefix("bert."): w for name, w in load_file(folder / "model.safetensors").items()}
    model = _Graph(weights, config).model()
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        plain, small = Path(scratch, "plain.onnx"), Path(scratch, "int8.onnx")
        onnx.save(model, plain)
        logging.disable(logging.WARNING)  # The quantizer gives advice through the root logger.
        try:
            quantize_dynamic(
                plain,
                small,
                per_channel=True,
                reduce_range=True,
                weight_type=QuantType.QInt8,
                op_types_to_quantize=["MatMul", "Attention"],
                extra_options={"DefaultTensorType": TensorProto.FLOAT},
            )
        finally:
            logging.disable(logging.NOTSET)
        small.replace(target)


class _Graph:
    def __init__(self, weights: dict[str, np.ndarray], config: dict[str, Any]) -> None:
        self.weights = weights
        self.config = config
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def model(self) -> onnx.ModelProto:
        hidden = self.embeddings()
        for layer in range(self.config["num_hidden_layers"]):
            hidden = self.layer(hidden, f"encoder.layer.{layer}")
        if "classifier.weight" in self.weights:
            first = self.node("Gather", hidden, np.array(0, np.int64), axis=1)
            hidden = self.dense(self.node("Tanh", self.dense(first, "pooler.dense")), "classifier")
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "length"]) for name in _INPUTS]
        outputs = [helper.make_tensor_value_info(hidden, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self.nodes, "bert", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def embeddings(self) -> str:
        def table(name: str) -> np.ndarray:
            return self.weights[f"embeddings.{name}_embeddings.weight"]

        length = self.node("Shape", "input_ids", start=1)
        used = table("position")[_FIRST_POSITION[self.config["model_type"]] :]
        positions = self.node("Slice", used, np.array([0], np.int64), length)
        # A multilingual vocabulary is nine tenths of the model, so its rows are kept in 8 bits too.
        rows = table("word").astype(np.float32)
        scales = np.maximum(rows.max(axis=1, keepdims=True), -rows.min(axis=1, keepdims=True)) / 127 + 1e-12
        rows /= scales
        small = self.node("Gather", np.rint(rows, out=rows).astype(np.int8), "input_ids")
        words = self.node("Cast", small, to=TensorProto.FLOAT)
        words = self.node("Mul", words, self.node("Gather", scales, "input_ids"))
        types = self.node("Gather", table("token_type"), "token_type_ids")
        return self.add_and_normalise(self.node("Add", words, types), positions, "embeddings")

    def layer(self, hidden: str, name: str) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        attended = self.node(
            "Attention",
            hidden,
            np.concatenate([self.weights[f"{part}.weight"].T for part in parts], axis=1),
            np.concatenate([self.weights[f"{part}.bias"] for part in parts]),
            domain="com.microsoft",
            num_heads=self.config["num_attention_heads"],
        )
        projected = self.dense(attended, f"{name}.attention.output.dense")
        hidden = self.add_and_normalise(projected, hidden, f"{name}.attention.output")
        wide = self.node("Gelu", self.dense(hidden, f"{name}.intermediate.dense"), domain="com.microsoft")
        return self.add_and_normalise(self.dense(wide, f"{name}.output.dense"), hidden, f"{name}.output")

    def dense(self, source: str, name: str) -> str:
        product = self.node("MatMul", source, self.weights[f"{name}.weight"].T)
        return self.node("Add", product, self.weights[f"{name}.bias"])

    def add_and_normalise(self, left: str, right: str, name: str) -> str:
        scale, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        total = self.node("Add", left, right)
        return self.node("LayerNormalization", total, scale, bias, epsilon=self.config["layer_norm_eps"])

    def node(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [source if isinstance(source, str) else self.constant(source) for source in inputs]
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return output

    def constant(self, values: np.ndarray) -> str:
        name = f"constant_{len(self.constants)}"
        exact = values if values.dtype.kind == "i" else values.astype(np.float32)
        self.constants.append(numpy_helper.from_array(exact, name))
        return name
