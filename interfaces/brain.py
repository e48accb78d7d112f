"""The Python interface, and the code behind every other one."""

from .verbs.agents import AgentVerbs
from .verbs.capture import CaptureVerbs
from .verbs.documents import DocumentVerbs
from .verbs.lint import LintVerbs
from .verbs.notes import NoteVerbs
from .verbs.routing import RoutingVerbs
from .verbs.search import SearchVerbs
from .verbs.sleep import SleepVerbs
from .verbs.upkeep import UpkeepVerbs


class Brain(
    CaptureVerbs,
    AgentVerbs,
    SearchVerbs,
    NoteVerbs,
    RoutingVerbs,
    DocumentVerbs,
    SleepVerbs,
    LintVerbs,
    UpkeepVerbs,
):
    """A vault, as one agent or a person uses it.

    >>> brain = Brain("~/brain", agent="scout")
    >>> brain.capture("The billing API allows 40 requests a minute.")
    >>> print(brain.context().text)

    A refusal or fault raises a `nightclerk.schemas.errors.NightclerkError` that says what to do next.
    """
