"""What an agent sees: its brief, and the recall for a prompt, each line with its source."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from starlette.responses import Response

from ....brain.text.links import WIKILINK, link_parts
from ....brain.text.tokens import estimate_tokens
from ....schemas.capture import Capture
from ....schemas.context import DEFAULT_BUDGET
from ..urls import back, mend_url, note_url, url
from ..visit import Visit

_CLIENTS = ("claude-code", "codex", "gemini", "cursor")


class _Line(NamedTuple):
    text: str
    source: str | None = None
    mend: str | None = None
    edit: str | None = None


def show(visit: Visit) -> Response:
    views, projects = visit.views, visit.views.browse.projects()
    project = visit.query.get("project", next(iter(projects), ""))
    agent, prompt = visit.given("agent") or _CLIENTS[0], visit.given("prompt")
    brief = views.brief(agent, project or None)
    recalled = views.recall(prompt, agent, project or None).text if prompt.strip() else ""
    return visit.page(
        "brief",
        project=project,
        projects=projects,
        agent=agent,
        agents=list(
            dict.fromkeys([*_CLIENTS, *(known.name for known in visit.brain.agents().agents), agent])
        ),
        prompt=prompt,
        brief=list(_lines(visit, brief)),
        tokens=estimate_tokens(brief),
        budget=DEFAULT_BUDGET,
        recalled=list(_lines(visit, recalled)) if recalled else [],
    )


def _lines(visit: Visit, text: str) -> Iterator[_Line]:
    """A line's source is what it cites or names; else what the line that it hangs from, or its heading, does."""
    folders = "|".join(map(re.escape, visit.views.layout))
    named = re.compile(rf"(?<![\w/])(?:{folders})/[^“”]+?\.md(?=$|[),;])")
    headed, above, page = list[str](), _Line(""), ""
    for line in text.split("\n"):
        if line.startswith("## "):
            headed, above = named.findall(line), _Line("")
        if not line.strip() or line.startswith(("#", ">", "(End of", "Left out")):
            yield _Line(line)
            continue
        links = [link_parts(found[2]) for found in WIKILINK.finditer(line)]
        target, part, _ = links[-1] if links else (next(iter(named.findall(line)), ""), "", "")
        path = visit.references.resolve(target, "") if target else None
        if path is None and line.startswith(" ") and above.source:
            yield _Line(line, above.source, _exchange_url(visit, page, line))
        else:
            page = path or ""
            yield (above := _sourced(visit, line, path, part, headed))


def _sourced(visit: Visit, text: str, path: str | None, part: str, headed: list[str]) -> _Line:
    views, references = visit.views, visit.references
    if path and (said := references.capture(path, part) or _waiting(visit, path)):
        notes = filter(None, map(references.note, headed))
        citing = [
            line for note in notes for line in views.filed_lines(note).values() if said.id in line.cited
        ]
        own = next((line for line in citing if line.statement[:60] in text), None)
        return _Line(text, note_url(path, at=part), mend_url(said.id, own.handle if own else None))
    if path:
        return _Line(text, note_url(path, at=part), edit=_edit_url(visit, path, 1))
    words = re.sub(r"^\W*(?:\([^()]*\) )?", "", text).rstrip("…")[:60]
    for note in filter(None, map(references.note, headed)):
        if number := next((at for at, line in enumerate(note.lines, 1) if words and words in line), None):
            return _Line(
                text, note_url(note.path, lines=(number, number)), edit=_edit_url(visit, note.path, number)
            )
    return _Line(text)


def _exchange_url(visit: Visit, page: str, line: str) -> str | None:
    """Where to mend the exchange that a line quotes from the conversation at `page`."""
    browse, waiting = visit.views.browse, _waiting(visit, page)
    conversation = browse.conversation(waiting.conversation or "" if waiting else page)
    opening = r"\W+".join(re.findall(r"\w+", line.partition("“")[2])[:4])
    said = reversed(browse.exchanges(conversation.id)) if conversation and opening else ()
    return next((mend_url(one.id) for one in said if re.search(opening, one.text)), None)


def _waiting(visit: Visit, path: str) -> Capture | None:
    return visit.views.waiting_at(path) if visit.views.layout.kind_of(path) == "inbox" else None


def _edit_url(visit: Visit, path: str, line: int) -> str | None:
    return url(f"/edit/{path}", line=line, back=back.get()) if visit.views.is_editable(path) else None
