"""The Python interface, and the code behind every other one."""

import os
from typing import TYPE_CHECKING

from ..brain.base import telemetry
from ..brain.vault import Vault
from .verbs.admin import AdminVerbs
from .verbs.agenda import AgendaVerbs
from .verbs.agents import AgentVerbs
from .verbs.ask import AskVerbs
from .verbs.backfill import BackfillVerbs
from .verbs.capture import CaptureVerbs
from .verbs.documents import DocumentVerbs
from .verbs.lint import LintVerbs
from .verbs.mending import MendingVerbs
from .verbs.notes import NoteVerbs
from .verbs.routing import RoutingVerbs
from .verbs.search import SearchVerbs
from .verbs.sleep import SleepVerbs

if TYPE_CHECKING:
    from .views import Views


class Brain(
    CaptureVerbs,
    AgentVerbs,
    AgendaVerbs,
    SearchVerbs,
    NoteVerbs,
    MendingVerbs,
    AskVerbs,
    RoutingVerbs,
    DocumentVerbs,
    BackfillVerbs,
    SleepVerbs,
    LintVerbs,
    AdminVerbs,
):
    """A vault, as one agent or a person uses it.

    >>> brain = Brain("~/brain", agent="scout")
    >>> brain.capture("The billing API allows 40 requests a minute.")
    >>> print(brain.context().text)

    A refusal or fault raises a `nightclerk.schemas.errors.NightclerkError` that says what to do next.
    """

    def __init__(
        self, vault: str | os.PathLike[str] | Vault | None = None, *, agent: str | None = None
    ) -> None:
        """`vault` defaults to NIGHTCLERK_VAULT, and `agent` to NIGHTCLERK_AGENT. With no agent, a person is calling."""
        super().__init__(vault, agent=agent)
        if telemetry.requested():
            from ..workers.telemetry import turn_on

            turn_on()

    @property
    def views(self) -> "Views":
        """What the web page shows. It is not part of the public interface."""
        from .views import Views

        return Views(self._vault)
