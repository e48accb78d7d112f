"""`connect` offers the agent that the person is signed in to as the vault's model."""

import shutil
from collections.abc import Callable

import tomlkit

from ...brain.admin.agreement import agree_to
from ...brain.base.ids import digest
from ...brain.models.llm import choose
from ...brain.models.llm.clients import CLIENTS
from ...brain.text.encoding import decode
from ...brain.vault import Vault
from ...brain.vault.layout import SETTINGS_FILE
from ...schemas.errors import Conflict, NotFound


def offer_model(vault: Vault, client: str, *, agreed: bool, ask: Callable[[str], bool] | None) -> list[str]:
    """What to tell the person. Nothing is chosen unless they have `agreed`, or agree when they are asked.

    `ask` is None where there is nobody to ask. A vault whose model is settled is left alone, unless they have agreed.
    """
    installed = (name for name in CLIENTS if shutil.which(CLIENTS[name].program))
    planner = client if client in CLIENTS else next(installed, None)
    if not agreed:
        if advice := vault.awaits_agreement("model"):
            return [advice]
        if planner is None or vault.settings.routing.planner or vault.settings.claude.enabled:
            return []
    if planner is None:
        raise NotFound(
            f"{client} is connected, but only claude, codex or gemini can be the model. Install one."
        )
    terms, step = _terms(vault, planner), f"nightclerk connect {client} --model"
    if not agreed and ask is None:
        return [f"{terms}\nNothing is sent until you agree: {step}"]
    if not agreed and ask and not ask(terms):
        return [f"No model was chosen, so nothing is sent. To choose it later: {step}"]
    _set_planner(vault, planner)
    agree_to(vault, ["routing.planner"])
    model = choose(Vault.open(vault.location))
    if model is None or model.kind != planner:
        obstacle = vault.awaits_agreement("model") or "NIGHTCLERK_ROUTING__PLANNER overrides it. Unset that."
    else:
        obstacle = model.backend.lacks()
    state = "is chosen as the model, but cannot be used yet" if obstacle else "is now the model"
    done = f'{planner} {state}. To stop, set `planner = "offline"` under [routing] in {SETTINGS_FILE}.'
    return [*([terms] if agreed else []), done, *filter(None, [obstacle])]


def _terms(vault: Vault, planner: str) -> str:
    client = CLIENTS[planner]
    return (
        f"With a model, the night turns your conversations into notes. Your own `{client.program}` can be that model.\n"
        f"It would send to {client.maker}, or to whichever provider it is set up for, under your account:\n"
        "  each night: new conversations, captures and documents from every project and client, and related notes;\n"
        "  each week: notes to summarise or compare; and the figures of what you ingest;\n"
        "  when you run ask or research: your question, and the passages found.\n"
        "It runs with no tools, hooks or MCP servers, "
        f"and stops at {vault.settings.claude.token_budget:,} tokens a day (claude.token_budget)."
    )


def _set_planner(vault: Vault, planner: str) -> None:
    """The file's comments and other settings stay as they are."""
    data = vault.store.read(SETTINGS_FILE) or b""
    settings = tomlkit.parse((old := decode(data)).text)
    settings.setdefault("routing", tomlkit.table())["planner"] = planner
    if not vault.store.replace(SETTINGS_FILE, old.encode(tomlkit.dumps(settings)), expected=digest(data)):
        raise Conflict(f"{SETTINGS_FILE} changed just now, so no model was chosen. Run this again.")
