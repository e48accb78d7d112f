"""The brief that a run starts from. It reads a fixed number of small files, with the standard library alone."""

from ...schemas.context import DEFAULT_BUDGET, MAX_BUDGET, Brief
from ...schemas.errors import BadInput
from ..vault import Vault
from ..vault.scope import Scope
from .fitting import fit
from .gathering import gather

__all__ = ["make_brief"]


def make_brief(
    vault: Vault, *, agent: str | None = None, project: str | None = None, budget: int = DEFAULT_BUDGET
) -> Brief:
    """The brief for one project, or with none for all of them. A budget over `MAX_BUDGET` counts as that."""
    if budget < 1:
        raise BadInput(f"A budget of {budget} tokens holds nothing. Give one from 1 to {MAX_BUDGET}.")
    budget = min(budget, MAX_BUDGET)
    return fit(gather(vault, Scope(agent, project or None), budget), budget)
