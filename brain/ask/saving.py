"""What a question leaves in the vault: a line in the log, and the answer as a note if that was asked for."""

import re

from ...schemas.answers import Answer
from ...schemas.errors import Conflict
from ..base.ids import note_id
from ..markdown import render_note, safe_name
from ..pages.cited import as_text
from ..pages.facts import Fact, render_fact
from ..pages.logbook import log_line
from ..text.links import without_citations
from ..text.secrets import mask_secrets
from ..text.tokens import clip
from ..vault.changes.draft import Draft

_LINE_TOKENS = 120


def add_record(draft: Draft, answer: Answer, *, author: str, save: bool) -> str | None:
    """Returns the note's path, if there is one."""
    vault, question = draft.vault, " ".join(mask_secrets(answer.question).split())
    log_line(
        draft, "question", f"{as_text(clip(question, 60))} ({'answered' if answer.known else 'not known'})"
    )
    if not (save and answer.known):
        return None
    base, today = f"{vault.layout.notes}/answers/{safe_name(question)}", vault.now().date().isoformat()
    body = "\n".join([f"# {as_text(question)}", "", "## Facts", "", *map(render_fact, _facts(answer))])
    for path in (f"{base}.md", f"{base} {today}.md"):
        if (existing := draft.text(path)) is None:
            properties = {
                "id": note_id(path),
                "type": "knowledge",
                "domain": ["answers"],
                "status": "active",
                "owner": author,
            }
            properties |= {"open_when": f"Asking: {clip(question, 40)}", "created": today, "updated": today}
            draft.write(path, render_note(properties, body))
        if existing is None or body in existing:
            return path
    raise Conflict(
        f"{base}.md already holds another answer. Edit that note, or word the question differently."
    )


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
