"""Text to unit vectors, from a local model or an OpenAI-style endpoint."""

import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ...schemas.errors import Unavailable
from .model_files import is_ready
from .transformer import Transformer, on_all_cores

if TYPE_CHECKING:
    from ...schemas.settings import Settings
    from ...schemas.settings.search import SearchSettings

MAX_CHARACTERS = 2000
KEY_VARIABLE = "NIGHTCLERK_EMBEDDER_KEY"

_RETRY_SECONDS = 30
_UNRELATED = (
    "The invoice is due at the end of the month.",
    "Prune the roses before the first frost.",
    "A mutex guards the shared counter.",
    "She played the violin at her brother's wedding.",
)
_known: dict[str, "Embedder | tuple[float, str]"] = {}
_loading = threading.Lock()


class Embedder(ABC):
    def __init__(self, settings: "SearchSettings") -> None:
        self.name = settings.embedder
        self._settings = settings
        probes = self.embed(_UNRELATED)
        self.dimensions: int = probes.shape[1]
        self.signature: np.ndarray = probes[0]
        """The vector of a fixed text, which shows when another model answers under the same name."""
        self._floor = min(float(np.mean((probes @ probes.T)[np.triu_indices(len(probes), 1)])), 0.95)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """A unit vector for each passage. Raises `Unavailable` if an endpoint fails."""
        if not texts:
            return np.zeros((0, self.dimensions), np.float32)
        return _unit(self._encode([_input(self._settings.passage_prefix, text) for text in texts]))

    def embed_query(self, query: str) -> np.ndarray:
        return _unit(self._encode([_input(self._settings.query_prefix, query)]))[0]

    def similarity(self, cosines: np.ndarray) -> np.ndarray:
        """Cosines rescaled so that unrelated texts score about 0, which differs from model to model."""
        return (cosines - self._floor) / (1 - self._floor)

    def vagueness(self, query: np.ndarray) -> float:
        """A query's similarity to the empty text. It is high for words that name no subject, in any language."""
        return float(self.similarity(query @ self._nothing))

    @cached_property
    def _nothing(self) -> np.ndarray:
        return self.embed_query(" ")

    @abstractmethod
    def _encode(self, texts: Sequence[str]) -> np.ndarray: ...


def _input(prefix: str, text: str) -> str:
    return prefix + text[:MAX_CHARACTERS].encode("utf-8", "replace").decode() or " "


def _unit(vectors: np.ndarray) -> np.ndarray:
    norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
    if not (np.isfinite(norms).all() and norms.all()):
        raise Unavailable("it gave a vector that is all zeros or not numbers")
    return (vectors / norms).astype(np.float32)


class LocalEmbedder(Embedder):
    def __init__(self, settings: "SearchSettings", retry: bool) -> None:
        self._model = Transformer(settings.embedder, 256, retry=retry)
        self._first_piece = bool(self._model.config("1_Pooling/config.json").get("pooling_mode_cls_token"))
        super().__init__(settings)

    def _encode(self, texts: Sequence[str]) -> np.ndarray:
        return np.stack(on_all_cores(self._encode_one, texts))

    def _encode_one(self, text: str) -> np.ndarray:
        states = self._model.run(text)
        return states if states.ndim == 1 else states[0] if self._first_piece else states.mean(axis=0)


class EndpointEmbedder(Embedder):
    _BATCH = 32

    def __init__(self, settings: "SearchSettings") -> None:
        import httpx

        url = httpx.URL(settings.embedder)
        path = url.path.rstrip("/").removesuffix("/embeddings") or "/v1"
        self._url = url.copy_with(path=f"{path}/embeddings")
        key = os.environ.get(KEY_VARIABLE)
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            trust_env=url.host not in ("localhost", "127.0.0.1", "::1"),  # Local text never goes to a proxy.
        )
        self._width: int | None = None
        super().__init__(settings)

    def _encode(self, texts: Sequence[str]) -> np.ndarray:
        batches = (texts[at : at + self._BATCH] for at in range(0, len(texts), self._BATCH))
        return np.concatenate([self._request(batch) for batch in batches])

    def _request(self, texts: Sequence[str]) -> np.ndarray:
        import httpx

        request = {"model": self._settings.embedder_model, "input": list(texts)}
        try:
            reply = self._client.post(
                self._url, json=request, timeout=httpx.Timeout(15 + 4 * len(texts), connect=3)
            )
        except httpx.HTTPError as error:
            raise Unavailable(f"it does not answer ({type(error).__name__})") from error
        if reply.status_code in (400, 413, 500) and (longest := max(map(len, texts))) > 300:
            # Servers refuse a text past their model's context, rather than cutting it.
            shorter = [[text] for text in texts] if len(texts) > 1 else [[texts[0][: longest // 2]]]
            return np.concatenate([self._request(one) for one in shorter])
        if not reply.is_success:
            raise Unavailable(f"it answered {reply.status_code}: {' '.join(reply.text[:200].split())}")
        try:
            items = sorted(reply.json()["data"], key=lambda item: item.get("index", 0))
            vectors = np.array([item["embedding"] for item in items], np.float32).reshape(len(texts), -1)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise Unavailable("its answer is not an OpenAI-style list of embeddings") from error
        self._width = self._width or vectors.shape[1]
        if len(items) != len(texts) or vectors.shape[1] != self._width:
            raise Unavailable("the number or the size of its vectors changed")
        return vectors


def load_embedder(settings: "Settings") -> Embedder | None:
    """The embedder that the settings name, shared within the process. None if it is off or unavailable."""
    try:
        return require_embedder(settings.search)
    except Unavailable:
        return None


def require_embedder(settings: "SearchSettings", *, retry: bool = False, download: bool = True) -> Embedder:
    """Load the embedder. Raises `Unavailable` with the reason. After a failure, only `retry` tries again at once."""
    if settings.embedder.lower() in ("", "none"):
        raise Unavailable("it is switched off")
    with _loading:
        known = _known.get(settings.embedding_identity)
        if isinstance(known, Embedder):
            return known
        if known and not retry and time.monotonic() - known[0] < _RETRY_SECONDS:
            raise Unavailable(known[1])
        remote = settings.embedder.startswith(("http://", "https://"))
        if not (download or remote or is_ready(settings.embedder)):
            raise Unavailable("it has not been downloaded yet")
        try:
            loaded = EndpointEmbedder(settings) if remote else LocalEmbedder(settings, retry)
        except Unavailable as error:
            note_failure(settings, error)
            raise
        _known[settings.embedding_identity] = loaded
        return loaded


def note_failure(settings: "SearchSettings", error: Unavailable) -> None:
    """Leave a failed embedder alone for a while, so that each search does not wait for it again."""
    _known[settings.embedding_identity] = (time.monotonic(), str(error))
