"""Exchanges, and the changes that a model would plan from them."""

import json
from datetime import UTC, datetime, timedelta

from nightclerk.brain.vault.captures import inbox
from nightclerk.brain.vault.captures.exchange import Exchange, Turn, render_exchange
from nightclerk.schemas.capture import Capture
from tests.support.claude import text_of
from tests.support.nights import run_night


def say(vault, key, person, agent="", *, project="shop", talk="talk", days_ago=0, **more):
    """Store one exchange, a minute after the last."""
    start = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=days_ago)
    at = start + timedelta(minutes=len(inbox.entries(vault)))
    text = render_exchange(Exchange((Turn("person", person), Turn("agent", agent))))
    labels = {"run": start.isoformat(), "project": project, "type": "exchange", "source": "claude-code"}
    inbox.store_captures(
        vault, [Capture(key, text, "claude-code", at, vault.now(), conversation=talk, **labels, **more)]
    )


def change(do, *cited, **fields):
    """`cited` are pairs of an id and a quote."""
    return {"do": do, **fields, **({"sources": [{"id": i, "quote": q} for i, q in cited]} if cited else {})}


def note(path, open_when="You work on it."):
    return {"path": path, "type": "knowledge", "open_when": open_when}


def rows_of(text, first):
    return [json.loads(line) for line in text.split("\n") if line.startswith(f'{{"{first}":')]


def verdicts(text, false=()):
    """Every claim holds, but those whose line has one of the words in `false`."""
    claims = (
        (row["claim"], any(word in row.get("line", "") for word in false)) for row in rows_of(text, "claim")
    )
    return {
        "verdicts": [
            {"claim": n, "fault": "It is swapped." * wrong, "holds": not wrong} for n, wrong in claims
        ]
    }


def planning(plan_for, false=()):
    """A script for the model, which plans with `plan_for(items shown)` and checks meaning with `verdicts`."""

    def answer(request):
        text = text_of(request)
        return verdicts(text, false) if rows_of(text, "claim") else plan_for(rows_of(text, "id"))

    return answer


def hand_in(brain, *changes, notes=(), false=(), **more):
    """Answer the next packet, and the check of meaning if one follows."""
    plan = {"packet": brain.route_brief().id, "notes": list(notes), "changes": list(changes), **more}
    routed = run_night(brain._vault, plan)
    return routed if routed.report else run_night(brain._vault, verdicts(brain.route_brief().text, false))
