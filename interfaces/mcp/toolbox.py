"""Methods as tools. A signature gives the schema, trimmed because every conversation pays for each character."""

import inspect
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

from mcp.types import Tool, ToolAnnotations
from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from ...schemas.errors import BadInput
from ..brain import Brain

Effect = Literal["reads", "adds", "changes"]
Method = TypeVar("Method", bound=Callable[..., Any])


class Illustrated(NamedTuple):
    text: str
    images: list[bytes]


class Toolbox:
    """The tools of one agent. `remote` means that it is not on this machine, and may not name its files."""

    name: ClassVar[str]
    instructions: ClassVar[str]

    def __init__(self, brain: Brain, *, remote: bool) -> None:
        self.brain, self.remote, self.started = brain, remote, datetime.now(UTC)
        self.project = "" if remote else None
        """None stands for the repository around the server, which says nothing about a remote caller."""

    def prepare(self) -> None:
        """Called before each tool."""

    def document(self, source: str) -> str:
        """`source`, if this caller may have it ingested."""
        if self.remote and not source.lower().startswith(("http://", "https://")):
            raise BadInput(
                "Over HTTP, only an http or https URL can be ingested, never a file on the server. "
                f"Put the file in the vault's {self.brain._vault.layout.drop} folder."
            )
        return source


class Definition(NamedTuple):
    tool: Tool
    arguments: type[BaseModel]

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Models often send null for what they mean to leave out."""
        try:
            return dict(self.arguments(**{name: value for name, value in given.items() if value is not None}))
        except ValidationError as error:
            faults = "; ".join(f"{fault['loc'][0]}: {fault['msg'].lower()}" for fault in error.errors()[:5])
            known = ", ".join(self.arguments.model_fields) or "no arguments"
            raise BadInput(f"The arguments are wrong ({faults}). {self.tool.name} takes {known}.") from error


def tool(effect: Effect, *, repeatable: bool = True, fetches: bool = False) -> Callable[[Method], Method]:
    """Offer a method of a `Toolbox`. Its docstring is what the model reads."""

    def mark(method: Method) -> Method:
        vars(method)["hints"] = ToolAnnotations(
            read_only_hint=effect == "reads",
            destructive_hint=None if effect == "reads" else effect == "changes",
            idempotent_hint=None if effect == "reads" else repeatable,
            open_world_hint=fetches,
        )
        return method

    return mark


def definitions(toolbox: type[Toolbox]) -> dict[str, Definition]:
    members = (item for owner in reversed(toolbox.__mro__) for item in vars(owner).items())
    return {name: _define(name, method) for name, method in members if hasattr(method, "hints")}


def _define(name: str, method: Any) -> Definition:
    fields: dict[str, Any] = {
        parameter.name: (
            parameter.annotation,
            ... if parameter.default is parameter.empty else parameter.default,
        )
        for parameter in list(inspect.signature(method).parameters.values())[1:]
    }
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    arguments = create_model(name, __config__=config, **fields)
    full = arguments.model_json_schema()
    schema = {
        "type": "object",
        "properties": {key: _trim(value) for key, value in full["properties"].items()},
    }
    schema |= {"required": full["required"]} if "required" in full else {}
    description = " ".join(method.__doc__.split())
    return Definition(
        Tool(name=name, description=description, input_schema=schema, annotations=method.hints), arguments
    )


def _trim(schema: dict[str, Any]) -> dict[str, Any]:
    """Of several accepted types, only the first is advertised: some clients refuse `anyOf`."""
    merged = {**schema.get("anyOf", [{}])[0], **schema}
    dropped = ("anyOf", "title", "additionalProperties")
    return {key: value for key, value in merged.items() if key not in dropped and value is not None}
