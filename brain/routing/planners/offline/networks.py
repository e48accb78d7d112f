"""Two small networks that weigh the signs on a pair of texts. `python -m bench.routing_fit` writes them."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Literal

import numpy as np

NETWORKS = files(__package__ or "") / "networks.jsonl"


def chance(question: Literal["replaces", "ends"], signs: Mapping[str, float]) -> float:
    names, (inner, inner_bias, outer, outer_bias) = _networks()[question]
    hidden = np.maximum(np.array([signs[name] for name in names], float) @ inner + inner_bias, 0)
    return float(1 / (1 + np.exp(-(hidden @ outer + outer_bias))))


@cache
def _networks() -> dict[str, tuple[list[str], list[np.ndarray]]]:
    networks = map(json.loads, NETWORKS.read_text(encoding="utf-8").splitlines())
    return {item["question"]: (item["signs"], list(map(np.array, item["weights"]))) for item in networks}
