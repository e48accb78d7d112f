"""`doctor`: is everything that nightclerk needs in place? Each finding says what to do."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from ..brain.base.ids import random_id
from ..brain.vault import Vault, health
from ..brain.vault.captures import inbox
from ..brain.vault.config import FORMAT
from ..brain.vault.home import is_home
from ..brain.vault.layout import internal
from ..schemas.errors import NightclerkError
from ..schemas.vault import Check
from .client import up_address
from .local.gate import NOT_ENCLOSED, can_enclose
from .local.programs import find_program

Finding = tuple[Literal["ok", "note", "problem"], str]
Probe = Callable[[Vault], Finding]


def examine(vault: Vault) -> Iterator[Check]:
    probes: dict[str, Probe] = {
        "vault": _vault,
        "settings": _settings,
        "home": _home,
        "temporal": _temporal,
        "nights": _nights,
        "search": _search,
        "model": _model,
        "work": _work,
    }
    for name, probe in probes.items():
        yield from guarded(name, lambda name=name, probe=probe: [_as_check(name, probe(vault))])


def guarded(name: str, checks: Callable[[], Iterable[Check]]) -> list[Check]:
    """Run some checks. A probe that fails is itself a finding, and the others still run."""
    try:
        return list(checks())
    except NightclerkError as error:
        return [Check(name=name, status="problem", detail=str(error))]


def _as_check(name: str, finding: Finding) -> Check:
    return Check(name=name, status=finding[0], detail=finding[1])


def _vault(vault: Vault) -> Finding:
    store, probe = vault.store, internal(f"probe-{random_id()}")
    try:
        if not store.create(probe, b"1") or store.create(probe, b"2"):
            return (
                "problem",
                "This store does not honour create-only writes, so it is not safe. Use S3 or MinIO.",
            )
    finally:
        store.discard(probe)
    if (is_versioned := getattr(store, "is_versioned", None)) and not is_versioned():
        return (
            "problem",
            "The bucket has no versioning, so a racing edit could be lost. `nightclerk init` turns it on.",
        )
    sent = inbox.empty_outbox(vault)
    return "ok", f"{vault.location} is writable, format {FORMAT}" + (
        f"; sent {sent} from the outbox" if sent else ""
    )


def _settings(vault: Vault) -> Finding:
    from ..brain.models.llm import planner_for

    night = f"{vault.settings.schedule.night} {vault.config.timezone}"
    return "ok", f"the night is at {night}, with the {planner_for(vault)} planner"


def _home(vault: Vault) -> Finding:
    if is_home(vault):
        return "ok", f"this machine; its index and logs are in {vault.state}"
    return "note", "Another machine. If that one is gone for good, run `nightclerk home --take`."


def _temporal(vault: Vault) -> Finding:
    if up_address.cluster_configured():
        from .client.connection import connect
        from .client.runs import run_blocking

        client = run_blocking(connect())
        return "ok", f"{client.service_client.config.target_host}, namespace {client.namespace}"
    if program := find_program("temporal", vault.settings.temporal.program):
        return ("ok", program) if can_enclose() else ("note", f"{program}. {NOT_ENCLOSED}")
    return "note", "The program will be downloaded on first use (about 50 MB)."


def _nights(vault: Vault) -> Finding:
    last = health.last_success(vault, "night")
    ran = f"the last good night was {last:%Y-%m-%d %H:%M}" if last else "no night has run yet"
    if up_address.addresses(vault):
        return "ok", f"`up` is running; {ran}"
    return (
        "note",
        f"`up` is not running here, and {ran}. Run `nightclerk up`, or `nightclerk service install`.",
    )


def _search(vault: Vault) -> Finding:
    from ..brain.search import load_embedder

    if load_embedder(vault.settings):
        return "ok", f"by keyword and by meaning, with {vault.settings.search.embedder}"
    return (
        "note",
        f"By keyword only: the embedder is {vault.settings.search.embedder}. `nightclerk index` says more.",
    )


def _model(vault: Vault) -> Finding:
    from ..brain.models.llm import choose, spent_today

    if advice := vault.awaits_agreement("model"):
        return "note", advice
    if (model := choose(vault)) is None:
        return "ok", "none is chosen, so nothing leaves this machine. `nightclerk connect` offers one."
    if lack := model.backend.lacks():
        return "problem", lack
    budget = vault.settings.claude.token_budget
    return "ok", f"{model.name}; {spent_today(vault):,} of today's {budget:,} tokens spent"


def _work(vault: Vault) -> Finding:
    overdue = health.overdue(vault)
    return ("problem", " ".join(overdue)) if overdue else ("ok", "nothing is overdue or has failed")
