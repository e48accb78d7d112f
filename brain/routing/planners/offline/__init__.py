"""The planner that needs no model. It files words as they were said, and never drops one on similarity."""

from .planner import plan_offline

__all__ = ["plan_offline"]
