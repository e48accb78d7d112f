"""The settings in nightclerk.toml. NIGHTCLERK_TABLE__KEY in the environment overrides any of them."""

from typing import Any

from pydantic import ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError

from ..errors import BadInput
from .agents import AgentsSettings
from .claude import ClaudeSettings
from .documents import DocumentsSettings
from .lint import LintSettings
from .routing import RoutingSettings
from .search import SearchSettings
from .service import ScheduleSettings, TemporalSettings, WebSettings
from .sleep import SleepSettings


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="NIGHTCLERK_", env_nested_delimiter="__", frozen=True)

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

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load_settings(tables: dict[str, Any]) -> Settings:
    if unknown := sorted(tables.keys() - Settings.model_fields.keys()):
        known = ", ".join(Settings.model_fields)
        raise BadInput(f"nightclerk.toml has no setting or table {unknown[0]!r}. The tables are {known}.")
    try:
        return Settings(**tables)
    except SettingsError as error:
        raise BadInput(
            f"A NIGHTCLERK_* variable is wrong: {error}. Write a list or table as JSON."
        ) from error
    except ValidationError as error:
        first = error.errors()[0]
        cause = "there is no such setting" if first["type"] == "extra_forbidden" else first["msg"].lower()
        name = ".".join(map(str, first["loc"]))
        raise BadInput(
            f"The setting {name} is wrong: {cause}. Correct it in nightclerk.toml or the environment."
        ) from error
