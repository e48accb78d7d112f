"""The ways in: the command line, MCP, hooks, the web page, and `Brain` for Python."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .brain import Brain
    from .client import CaptureClient

__all__ = ["Brain", "CaptureClient"]


def __getattr__(name: str) -> object:
    """Loaded on first use, because the command line passes through this package on every agent turn."""
    if name == "Brain":
        from .brain import Brain

        return Brain
    if name == "CaptureClient":
        from .client import CaptureClient

        return CaptureClient
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
