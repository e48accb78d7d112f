"""A plan as a model or another program wrote it. What is wrong in one change spoils no other."""

import json
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from ....schemas import plan
from ....schemas.errors import BadInput
from ...models import llm
from ..records import Proposal, Proposed, Refused

MAX_PLAN_BYTES = 20 * 1024 * 1024
_MOST_CHANGES = 20_000
_ADVICE = "`nightclerk route --brief` gives the schema."
_BY_VERB: dict[str, Any] = {
    get_args(kind.model_fields["do"].annotation)[0]: kind for kind in get_args(plan.Action)
}


def as_json(given: "BaseModel | dict[str, Any] | str") -> Any:
    """An answer as JSON. Text may hold it in prose, a code fence or a headless agent's envelope."""
    if isinstance(given, BaseModel):
        return given.model_dump(mode="json")
    text = given if isinstance(given, str) else json.dumps(given, default=str)
    if len(text) > MAX_PLAN_BYTES:
        raise BadInput("The plan is over 20 MB. Answer one brief at a time.")
    try:
        return llm.json_in(text)
    except llm.Malformed as error:
        raise BadInput(f"{error} {_ADVICE}") from error


def read_plan(value: Any) -> Proposal:
    """A plan from its JSON, with the unreadable changes refused. Raises `BadInput` if it is no plan at all."""
    if not isinstance(value, dict) or not any(
        isinstance(value.get(k), list) for k in ("changes", "captures")
    ):
        raise BadInput(f"A plan is an object with a list of `changes`. {_ADVICE}")
    lists = {key: value.get(key) or [] for key in ("notes", "changes", "stream", "captures")}
    if wrong := [key for key, items in lists.items() if not isinstance(items, list)]:
        raise BadInput(f"The plan's `{wrong[0]}` must be a list. {_ADVICE}")
    if len(lists["changes"]) > _MOST_CHANGES:
        raise BadInput(f"A plan has at most {_MOST_CHANGES:,} changes. Answer one brief at a time.")
    proposal = Proposal(packet=str(value.get("packet") or ""), stream={str(n): 1 for n in lists["stream"]})
    for number, note in enumerate(lists["notes"]):
        _read_note(proposal, f"notes[{number}]", note)
    for number, entry in enumerate(lists["captures"]):
        _read_entry(proposal, f"captures[{number}]", entry)
    for number, change in enumerate(lists["changes"]):
        _read_change(proposal, f"changes[{number}]", change)
    return proposal


def proposal_of(made: plan.Plan) -> Proposal:
    return read_plan(as_json(made))


def _read_note(proposal: Proposal, field: str, note: Any) -> None:
    """Its lines are still filed if only the description of a note is wrong."""
    try:
        proposal.notes.append(plan.NewNote.model_validate(note))
    except ValidationError as error:
        proposal.refused.append(Refused(reasons=list(_explain(field, error)), given=_shown(note)))
        if isinstance(note, dict) and isinstance(note.get("path"), str):
            proposal.notes.append(plan.NewNote(path=note["path"], open_when="", type="knowledge"))


def _read_entry(proposal: Proposal, field: str, entry: Any) -> None:
    if not isinstance(entry, dict) or not isinstance(entry.get("id"), str):
        raise BadInput(f"Each of the plan's `captures` is an object with an `id`. {_ADVICE}")
    changes = entry.get("changes")
    try:
        head = plan.Entry.model_validate(entry | {"changes": () if isinstance(changes, list) else changes})
    except ValidationError as error:
        proposal.refused.append(Refused(reasons=list(_explain(field, error)), captures=[entry["id"]]))
        return
    if not changes:
        proposal.stream[head.id] = head.confidence
    for number, change in enumerate(changes or ()):
        if isinstance(change, dict):
            own = {"id": head.id, "quote": change.get("quote") or ""}
            change = change | {"sources": change.get("sources") or [own], "confidence": head.confidence}
        _read_change(proposal, f"{field}.changes[{number}]", change, head.id)


def _read_change(proposal: Proposal, field: str, change: Any, capture: str | None = None) -> None:
    verb = change.get("do") if isinstance(change, dict) else None
    try:
        if isinstance(verb, str) and verb in _BY_VERB:
            proposal.changes.append(Proposed(field=field, change=_BY_VERB[verb].model_validate(change)))
            return
        reasons = [f"{field}.do: It must be one of {', '.join(_BY_VERB)}."]
    except ValidationError as error:
        reasons = list(_explain(field, error))
    sources = change.get("sources") if isinstance(change, dict) else None
    cited = (s.get("id") for s in sources if isinstance(s, dict)) if isinstance(sources, list) else ()
    captures = [name for name in (capture, *cited) if isinstance(name, str)]
    proposal.refused.append(Refused(reasons=reasons, captures=captures, given=_shown(change)))


def _explain(field: str, error: ValidationError) -> Iterator[str]:
    for fault in error.errors()[:10]:
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
        yield f"{field}{place[:80]}: {fault['msg']}."


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)[:4000]
