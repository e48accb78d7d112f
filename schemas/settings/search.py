"""The [search] table."""

from pydantic import Field, HttpUrl, field_validator

from .base import Section


class SearchSettings(Section, frozen=True):
    embedder: str = "ibm-granite/granite-embedding-107m-multilingual"
    """A Hugging Face model name, a model's folder, the address of an OpenAI-style endpoint, or "none"."""
    embedder_model: str = "default"
    """The model to ask an endpoint for. Its key, if it needs one, goes in NIGHTCLERK_EMBEDDER_KEY."""
    query_prefix: str = ""
    """Put before each query, for models that expect it, such as "query: " for E5."""
    passage_prefix: str = ""
    """Put before each passage, such as "passage: " for E5."""
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    """The cross-encoder behind `search --rerank`: a Hugging Face model name or a model's folder."""

    exclude: list[str] = Field(default=[])
    """Folders, or patterns such as "Drafts/*.md", to keep out of search and lint, beside Obsidian's excluded files."""

    @field_validator("embedder")
    @classmethod
    def _a_usable_address(cls, embedder: str) -> str:
        if embedder.startswith(("http://", "https://")):
            HttpUrl(embedder)
        return embedder

    @property
    def embedding_identity(self) -> str:
        """Vectors made under different identities are never compared."""
        return "\n".join((self.embedder, self.embedder_model, self.query_prefix, self.passage_prefix))
