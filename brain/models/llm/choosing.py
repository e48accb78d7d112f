"""The model that the settings choose, for the night and for everything else."""

import shlex
from typing import get_args

from ....schemas.errors import BadInput
from ....schemas.routing import Planner
from ...vault import Vault
from .api import Api
from .clients import CLIENTS
from .model import Model
from .program import Program

_LOCAL_CONTEXT = 32_768
_LARGE_CONTEXT = 200_000


def planner_for(vault: Vault, asked: Planner | None = None) -> Planner:
    """Who plans a night: the one `asked` for, else the one in the settings. Raises `BadInput` if it cannot."""
    settings = vault.settings
    if (asked or settings.routing.planner) != "offline" and (advice := vault.awaits_agreement("model")):
        raise BadInput(advice)
    planner = asked or settings.routing.planner or ("claude" if settings.claude.enabled else "offline")
    if planner not in get_args(Planner):
        raise BadInput(f"There is no planner {planner!r}. Use one of {', '.join(get_args(Planner))}.")
    if planner == "claude" and not settings.claude.enabled:
        raise BadInput(
            "Claude is not turned on. Set `enabled = true` under [claude] in nightclerk.toml, and ANTHROPIC_API_KEY."
        )
    if planner == "command":
        _command(vault)
    return planner


def choose(vault: Vault, asked: Planner | None = None) -> Model | None:
    """The model that the settings name.

    None unless the user has chosen a model, and agreed to it here. A key in the environment is not choosing.
    """
    settings = vault.settings
    kind = planner_for(vault, asked) if asked else settings.routing.planner
    if kind in (None, "offline", "claude"):
        kind = "claude" if settings.claude.enabled and asked != "offline" else None
    if kind is None or vault.awaits_agreement("model"):
        return None
    if kind in ("claude", "local"):
        backend = Api(settings.claude, local=kind == "local")
    else:
        command = _command(vault) if kind == "command" else [CLIENTS[kind].program]
        backend = Program(command, settings.routing.command_timeout_seconds, vault.state)
    usual = _LOCAL_CONTEXT if kind == "local" else _LARGE_CONTEXT
    return Model(vault, kind, backend, settings.claude.context_tokens or usual)


def _command(vault: Vault) -> list[str]:
    given = vault.settings.routing.command
    try:
        command = shlex.split(given) if isinstance(given, str) else given
    except ValueError as error:
        raise BadInput(f"routing.command cannot be read: {error}. Correct it in nightclerk.toml.") from error
    if not command:
        raise BadInput(
            'The command planner needs a program. Set `command = "…"` under [routing] in nightclerk.toml.'
        )
    return command
