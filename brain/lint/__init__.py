"""Lint: what is broken, over budget, untrue or overdue in a vault. Names load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .passes import deep_pass, quick_pass
    from .records import latest_findings, token_history

__all__ = ["deep_pass", "latest_findings", "quick_pass", "token_history"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".passes" if name.endswith("_pass") else ".records", __name__), name)
