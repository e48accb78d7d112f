"""The settings in nightclerk.toml. NIGHTCLERK_TABLE__KEY in the environment overrides any of them."""

from typing import Any

from pydantic import BaseModel, ValidationError

from ..environment import overrides
from ..errors import BadInput
from .agents import AgentsSettings
from .claude import ClaudeSettings
from .documents import DocumentsSettings
from .lint import LintSettings
from .routing import RoutingSettings
from .search import SearchSettings
from .service import ScheduleSettings, TemporalSettings, WebSettings
from .sleep import SleepSettings


class Settings(BaseModel, frozen=True):
    routing: RoutingSettings = RoutingSettings()
    claude: ClaudeSettings = ClaudeSettings()
    search: SearchSettings = SearchSettings()
    documents: DocumentsSettings = DocumentsSettings()
    agents: AgentsSettings = AgentsSettings()
    sleep: SleepSettings = SleepSettings()
    lint: LintSettings = LintSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    temporal: TemporalSettings = TemporalSettings()
    web: WebSettings = WebSettings()


def load_settings(tables: dict[str, Any]) -> Settings:
    """Validate the tables of nightclerk.toml, with the environment laid over them."""
    if unknown := sorted(tables.keys() - Settings.model_fields.keys()):
        known = ", ".join(Settings.model_fields)
        raise BadInput(f"nightclerk.toml has no setting or table {unknown[0]!r}. The tables are {known}.")
    given = {name: tables.get(name, {}) for name in Settings.model_fields}
    try:
        return Settings.model_validate(
            {
                name: table | overrides(name) if isinstance(table, dict) else table
                for name, table in given.items()
            }
        )
    except ValidationError as error:
        first = error.errors()[0]
        cause = "there is no such setting" if first["type"] == "extra_forbidden" else first["msg"].lower()
        name = ".".join(map(str, first["loc"]))
        raise BadInput(
            f"The setting {name} is wrong: {cause}. "
            "Correct it in nightclerk.toml or the environment, where a list is written as JSON."
        ) from error
