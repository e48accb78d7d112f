"""A plan as another program wrote it: perhaps wrapped in prose, perhaps with one entry wrong."""

import json
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from ....schemas import plan
from ....schemas.errors import BadInput

MAX_PLAN_BYTES = 20 * 1024 * 1024
_ADVICE = "`nightclerk route --brief` gives the schema."
_BY_VERB: dict[str, type[BaseModel]] = {
    kind.model_json_schema()["properties"]["do"]["const"]: kind for kind in plan.Action.__args__
}


class Answer(BaseModel):
    plan: plan.Plan
    malformed: dict[str, str] = {}
    """Why the entry for a capture could not be read."""
    tokens: int = 0


def read_answer(given: "plan.Plan | dict[str, Any] | str") -> Answer:
    """Raises `BadInput` only if there is no plan in it at all."""
    if isinstance(given, plan.Plan):
        return Answer(plan=given)
    value = _unwrapped(_json_in(given) if isinstance(given, str) else given)
    if not isinstance(value, dict) or not isinstance(value.get("captures"), list):
        raise BadInput(f"A plan is an object with a list of `captures`. {_ADVICE}")
    try:
        notes = TypeAdapter(tuple[plan.NewNote, ...]).validate_python(value.get("notes") or ())
    except ValidationError as error:
        raise BadInput(f"The plan's `notes` are wrong at {_first(error)}. {_ADVICE}") from error
    entries, malformed = [], {}
    for item in value["captures"]:
        try:
            entries.append(plan.Entry.model_validate(item))
        except ValidationError as error:
            if not isinstance(item, dict) or not isinstance(item.get("id"), str):
                raise BadInput(
                    f"Each of the plan's `captures` is an object with an `id`. {_ADVICE}"
                ) from error
            malformed[item["id"]] = f"Its entry does not fit the schema: {_explain(item, error)}."
    sound = tuple(entry for entry in entries if entry.id not in malformed)
    return Answer(plan=plan.Plan(notes=notes, captures=sound), malformed=malformed)


def _json_in(text: str) -> Any:
    if len(text) > MAX_PLAN_BYTES:
        raise BadInput("The plan is over 20 MB. Answer one brief at a time.")
    starts = [text.find("{", max(0, text.find("```json"))), text.find('{"'), text.find("{\n")]
    problem = "it holds no JSON object"
    for start in (start for start in starts if start >= 0):
        try:
            value = json.JSONDecoder(strict=False).raw_decode(text, start)[0]
            return json.loads(json.dumps(value, ensure_ascii=False).encode("utf-8", "replace"))
        except json.JSONDecodeError as error:
            problem = f"{error.msg}, at line {error.lineno}"
        except (RecursionError, ValueError):
            problem = "it nests too deeply or holds a huge number"
    raise BadInput(f"The plan is not JSON: {problem}. {_ADVICE}")


def _unwrapped(value: Any) -> Any:
    """Headless agents can print their answer inside an envelope."""
    if isinstance(value, dict) and "captures" not in value:
        inner = next(
            (value[key] for key in ("structured_output", "result", "response") if value.get(key)), None
        )
        return _json_in(inner) if isinstance(inner, str) else inner
    return value


def _explain(entry: dict[str, Any], error: ValidationError) -> str:
    changes = entry.get("changes")
    for change in changes if isinstance(changes, list) else ():
        verb = change.get("do") if isinstance(change, dict) else None
        if not isinstance(verb, str) or verb not in _BY_VERB:
            return f"`do` must be one of {', '.join(_BY_VERB)}"
        try:
            _BY_VERB[verb].model_validate(change)
        except ValidationError as own:
            return f"in `{verb}`, {_first(own)}"
    return _first(error)


def _first(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"`{'.'.join(map(str, first['loc']))[:80]}`: {first['msg'].lower()}"
