"""What a question leaves in the vault: a line in the log, and the answer as a note if that was asked for."""

import re
from collections.abc import Iterable, Sequence
from itertools import count, groupby

from ...schemas.answers import Answer, Quotation
from ...schemas.errors import Conflict
from ..base.ids import note_id
from ..markdown import render_note, safe_name
from ..pages.cited import as_text
from ..pages.facts import Fact, render_fact
from ..pages.logbook import log_line
from ..pages.writing import is_one_agents
from ..search import open_index
from ..text.links import without_citations
from ..text.quotes import stands_in
from ..text.secrets import mask_secrets
from ..text.tokens import clip
from ..vault import Vault
from ..vault.captures.intake import PERSON
from ..vault.changes.draft import Draft
from ..vault.ignored import ignored_by_git
from .research import Research

_LINE_TOKENS = 120


def add_record(draft: Draft, answer: Answer, *, author: str, save: bool) -> str | None:
    """Log the question, and with `save` write the answer as a note. Returns its path, if there is one."""
    vault, question = draft.vault, " ".join(mask_secrets(answer.question).split())
    outcome = "answered" if answer.known else "not known"
    log_line(draft, "question", f"{as_text(clip(question, 60))} ({outcome})", _advisors_folder(vault, author))
    if not (save and answer.known):
        return None
    cited = [citation.path for citation in answer.citations]
    base = _place(vault, author, cited, f"answers/{safe_name(question)}")
    body = "\n".join([f"# {as_text(question)}", "", "## Facts", "", *map(render_fact, _facts(answer))])
    for path in (f"{base}.md", f"{base} {vault.now().date()}.md"):
        if (existing := draft.text(path)) is None:
            properties = _properties(vault, path, answer, author, "answers", f"Asking: {clip(question, 40)}")
            draft.write(path, render_note(properties, body))
        if existing is None or body in existing:
            return path
    raise Conflict(
        f"{base}.md already holds another answer. Edit that note, or word the question differently."
    )


def _advisors_folder(vault: Vault, author: str) -> str | None:
    """What an agent with a board is asked stays with it."""
    has_board = author != PERSON and vault.store.stat(vault.layout.agent_page(author, "Board"))
    return vault.layout.agent_folder(author) if has_board else None


def _place(vault: Vault, author: str, cited: Sequence[str], name: str) -> str:
    """A note is no more widely read than the pages that it quotes."""
    is_own = any(is_one_agents(vault, path) for path in cited)
    base = f"{vault.layout.agent_folder(author) if is_own else vault.layout.notes}/{name}"
    if path := next(filter(ignored_by_git(vault, f"{base}.md").covers, cited), None):
        raise Conflict(f"It quotes {path}, which git ignores. Write it into a note that git ignores too.")
    return base


def _facts(answer: Answer) -> list[Fact]:
    """Each line names the section that it came from, so the night notices when that section changes."""
    if answer.answer:
        lines = re.split(r" \[\d+\](?: |$)", answer.answer)
    else:
        lines = [without_citations(cited.quote).removeprefix("- ") for cited in answer.citations]
    pairs = zip(lines, answer.citations, strict=False)
    return [
        Fact(as_text(clip(words, _LINE_TOKENS)), (cited.link,))
        for words, cited in pairs
        if not cited.replaced_by
    ]


def add_research(draft: Draft, found: Research, *, author: str) -> str:
    """Write the research as a new note, and return its path. An earlier one may hold a person's words."""
    vault, topic = draft.vault, " ".join(mask_secrets(found.answer.question).split())
    log_line(draft, "question", f"{as_text(clip(topic, 60))} (researched)", _advisors_folder(vault, author))
    cited = [citation.path for citation in found.answer.citations]
    base, today = _place(vault, author, cited, f"research/{safe_name(topic)}"), vault.now().date().isoformat()
    names = (f"{base}{['', f' {today}'][n] if n < 2 else f' {today} {n}'}.md" for n in count())
    path = next(name for name in names if draft.read(name) is None)
    properties = _properties(vault, path, found.answer, author, "research", f"Researching: {clip(topic, 40)}")
    lines = [f"# {as_text(topic)}"]
    for heading, claims in groupby(found.claims, lambda claim: claim.heading):
        lines += ["", f"## {as_text(heading)}", ""]
        for claim in claims:
            links = tuple(dict.fromkeys(cited.link for cited in claim.citations))
            lines.append(render_fact(Fact(as_text(claim.text), links)))
    # Quoted, because these lines are not claims: nothing lifts, compares or briefs them as such.
    open_questions = [f"> - {as_text(question)}" for question in found.unknown]
    searched = "; ".join(as_text(clip(mask_secrets(query), 25)) for query in found.searches[1:])
    lines += ["", "## Not known", "", *(open_questions or ["> The model named no gap."])]
    lines += ["", f"> Searched on {today} for the topic, and for: {searched}"] if searched else []
    draft.write(path, render_note(properties, "\n".join(lines)))
    return path


def _properties(
    vault: Vault, path: str, answer: Answer, author: str, domain: str, open_when: str
) -> dict[str, str | list[str] | None]:
    today = vault.now().date().isoformat()
    return {
        "id": note_id(path),
        "type": "knowledge",
        "domain": [domain],
        "status": "active",
        "project": _project(vault, answer.citations),
        "owner": author,
        "open_when": open_when,
        "created": today,
        "updated": today,
    }


def _project(vault: Vault, citations: Iterable[Quotation]) -> str | None:
    """That of the passages quoted. A note that draws on several belongs to no single one, and is shown in none."""
    found = set[str | None]()
    with open_index(vault).catalogue() as reader:
        for cited in citations:
            sections = reader.sections([cited.path])
            quoted = [one for one in sections if stands_in(cited.quote, one.text) or one.text in cited.quote]
            for section in quoted or sections:
                said = [
                    one.passage.project for name in section.passage.ids for one in reader.captured(name, 1)
                ]
                found.update(
                    section.card.values("project"), said or [vault.layout.project_folder_of(cited.path)]
                )
    return " + ".join(sorted(filter(None, found))) or None
