"""Runs a local ONNX transformer."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from ...schemas.errors import Unavailable
from ..base.machine import usable_cores
from .model_files import model_files

Item = TypeVar("Item")
Result = TypeVar("Result")


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    if len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(pool.map(work, items))


class Transformer:
    """Reads one text at a time on one thread. An int8 model's output would otherwise vary with its batch."""

    def __init__(self, name: str, max_pieces: int, *, retry: bool = False) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        try:
            self.folder, onnx = model_files(name, retry=retry)
            self._session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json")).compile()
        except Unavailable:
            raise
        except Exception as error:  # Neither library has a base class for its errors.
            raise Unavailable(f"its files cannot be read ({str(error)[:300]})") from error
        self._truncation = Truncation(max_pieces)
        self._inputs = [port.name for port in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]

    def config(self, file: str) -> dict[str, Any]:
        try:
            return json.loads((self.folder / file).read_text("utf-8"))
        except (OSError, ValueError):
            return {}

    def run(self, text: str | tuple[str, str]) -> np.ndarray:
        """The model's first output for a text, or for a pair of texts."""
        pieces = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        given = {
            "input_ids": pieces.ids,
            "attention_mask": pieces.attention_mask,
            "token_type_ids": pieces.type_ids,
        }
        feed = {name: np.asarray(given[name], np.int64)[None] for name in self._inputs}
        return np.asarray(self._session.run(self._output, feed)[0])[0]


class Reranker:
    """A cross-encoder: it reads the query and a passage together."""

    def __init__(self, name: str) -> None:
        self._model = Transformer(name, 384)

    def score(self, query: str, passages: Sequence[str]) -> np.ndarray:
        def logit(passage: str) -> float:
            return float(self._model.run((query[:1000], passage[:4000])).flat[-1])

        return np.array(on_all_cores(logit, passages), np.float32)
