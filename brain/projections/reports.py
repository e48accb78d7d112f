"""The morning report and the log."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import starmap

from ..markdown import stem, wikilink
from ..pages import generated
from ..pages.cited import as_text
from ..routing.records import Done
from ..text.links import CITATION
from ..text.tokens import estimate_tokens
from ..vault import Vault
from ..vault.layout import PROJECT_PAGES
from ..vault.questions import Question

REPORT_CAP = 2000
_LISTED = 15
_OWNED = ("Board", *PROJECT_PAGES)
_OUTCOMES = {
    "filed": "filed",
    "provisional": "filed as provisional",
    "stream": "left in the stream",
    "review": "sent to Review",
    "waiting": "still waiting",
}
_EVENTS = {
    "supersede": "Facts replaced",
    "likely": "Facts marked as likely replaced",
    "correct": "Facts corrected",
    "merge": "Repeats merged",
    "withdraw": "Lines withdrawn",
    "rewrite": "Lines rewritten",
    "drop": "Notes cleared of lines",
    "move": "Notes split or merged",
    "rename": "Notes renamed",
    "close_task": "Tasks closed",
    "answered": "Answers applied",
    "lapsed": "Questions that lapsed",
    "updated": "Derived lines that hold again",
    "stale": "Derived lines marked stale",
    "claim": "Claims drawn from sources",
}


def report_path(vault: Vault, day: date) -> str:
    return generated.path_for(vault, f"{vault.layout.reports}/{day}.md")


def latest_report(vault: Vault) -> str | None:
    """A report that is dated in the future, by a clock that ran ahead, is passed over."""
    today = f"{vault.now():%Y-%m-%d}"
    for name in sorted(vault.store.children(vault.layout.reports), reverse=True):
        if (day := re.fullmatch(r"(\d{4}-\d\d-\d\d)\.md", name)) and day[1] <= today:
            if vault.store.stat(path := generated.path_for(vault, f"{vault.layout.reports}/{name}")):
                return path
    return None


def outcomes(steps: Sequence[Done]) -> dict[str, int]:
    """A capture that several steps handled counts as the last one left it."""
    counts = Counter({result.id: result.outcome for done in steps for result in done.captures}.values())
    return {name: counts[name] for name in _OUTCOMES if counts[name]}


def headline(steps: Sequence[Done]) -> str:
    counts = outcomes(steps)
    total = sum(counts.values())
    parts = ", ".join(f"{count:,} {_OUTCOMES[name]}" for name, count in counts.items())
    return f"{total:,} capture{'s' * (total > 1)}: {parts}." if counts else "No captures were filed."


def render_report(
    day: date,
    steps: Sequence[Done],
    attention: Sequence[str],
    questions: Mapping[str, Question],
    named: Mapping[str, Sequence[str]],
    agenda: Sequence[str] = (),
) -> str:
    """The text of the morning report.

    `steps` are those of all the day's passes, so a pass with nothing to do leaves the report as it is. `named`
    has the sections that `highlights` gives.
    """
    results = list({result.id: result for done in steps for result in done.captures}.values())
    created = list(dict.fromkeys(path for done in steps for path in done.created))
    lines = [headline(steps)]
    if tokens := sum(done.tokens for done in steps):
        lines.append(f"The planner spent {tokens:,} tokens.")
    lines += _section("Overdue or due soon", agenda)
    lines += _section("Needs you", [*map(as_text, attention), *starmap(_question_line, questions.items())])
    lines += _section("Notices", list(dict.fromkeys(as_text(done.notice) for done in steps if done.notice)))
    held = Counter(result.reason for result in results if result.outcome == "waiting" and result.reason)
    lines += _section("Waiting", [f"{count:,}: {as_text(reason)}" for reason, count in held.most_common(5)])
    filed = Counter(path for result in results if result.outcome != "review" for path in result.notes)
    doubted = Counter(path for result in results if result.outcome == "provisional" for path in result.notes)

    def entry(path: str) -> str:
        doubt = f", {doubted[path]:,} provisional" if doubted[path] else ""
        return (
            f"{_link(path)} ({filed[path]:,} capture{'s' * (filed[path] > 1)}{doubt})"
            if filed[path]
            else _link(path)
        )

    lines += [line for title, items in named.items() for line in _section(title, items)]
    lines += _section("New notes", [entry(path) for path in sorted(created, key=lambda path: -filed[path])])
    new = set(created)
    updated = dict.fromkeys([*dict(filed.most_common()), *(path for done in steps for path in done.updated)])
    lines += _section("Updated", [entry(path) for path in updated if path not in new])
    events = Counter(event for done in steps for event in done.events)
    lines += _section(
        "Changes", [f"{label}: {events[name]:,}" for name, label in _EVENTS.items() if events[name]]
    )
    refused = sum(len(done.refused) for done in steps)
    lines += ["", f"Reasons given for refusing a planner's changes: {refused:,}."] if refused else []
    reading = list(dict.fromkeys(path for done in steps for path in done.reading))[:3]
    lines += _section("Worth reading for this work", [_link(path) for path in reading])
    lines += _section("Lint", [done.lint for done in steps if done.lint][-1:])
    while (
        estimate_tokens(text := generated.page(f"Morning report {day}", lines, type="report", cap=REPORT_CAP))
        > REPORT_CAP
    ):
        lines.pop()
    return text


def _section(title: str, items: Sequence[str]) -> list[str]:
    more = [f"- and {len(items) - _LISTED:,} more"] if len(items) > _LISTED else []
    return ["", f"## {title}", "", *(f"- {item}" for item in items[:_LISTED]), *more] if items else []


def _question_line(path: str, question: Question) -> str:
    """With the cited line that it opens by quoting, since many questions share a title."""
    first = question.body.partition("\n")[0]
    about = first.removeprefix(">") if first.startswith("> ") and CITATION.search(first) else ""
    return f"{wikilink(path, question.title)}{about}"


def _link(path: str) -> str:
    name = stem(path)
    return wikilink(
        path, f"{name} of {path.split('/')[-2]}" if name in _OWNED and path.count("/") > 1 else name
    )
