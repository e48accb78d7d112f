"""A box ticked by hand closes its task, and whatever the person wrote after it is routed as the outcome."""

import re
from typing import NamedTuple

from ...base.ids import short_id
from ...markdown import bare_lines
from ...pages import state
from ...pages.cited import CitedLine, with_lines
from ...pages.editor import PageEditor
from ...pages.facts import Fact, parse_fact
from ...text.links import CITATION
from ...text.task_fields import split_fields
from ...vault import Vault
from ...vault.captures import inbox, stream
from ...vault.captures.intake import make_capture
from ...vault.changes.draft import Draft
from .commit import commit_edit, editor_on

_TICKED = re.compile(r"(\s*)[-*+] +\[[xX]\] +(\S.*)")


class Ticked(NamedTuple):
    task: CitedLine
    outcome: str
    below: int
    """How many lines under the task belong to it."""


def first_ticked(path: str, text: str) -> Ticked | None:
    lines = bare_lines(text)
    for number, line in enumerate(lines, 1):
        if not (item := _TICKED.match(line)):
            continue
        written, fields = split_fields(item[2].rstrip())
        words, *rest = CITATION.split(written)[::3]
        citations = tuple(found[0] for found in CITATION.finditer(written))
        filed = parse_fact(f"- {words}{' '.join(citations)}") or Fact(words.strip(), citations)
        after = re.sub(
            r"\(provisional\)|\(stale\)", "", " ".join(part.removesuffix(" ") for part in rest)
        ).strip(" -–—:")
        notes = []
        for under in lines[number:]:
            if len(under) - len(under.lstrip()) <= len(item[1]) or re.match(r"\s*[-*+] +\[.\]", under):
                break
            notes.append(under.strip().lstrip("-*+ "))
        outcome = " ".join(filter(None, [after, *notes]))
        return Ticked(CitedLine(path, number, filed._replace(fields=fields)), outcome, len(notes))
    return None


def close_ticked(vault: Vault) -> int:
    """Close the ticked tasks, and count them. Each outcome is captured first, so a crash loses nothing."""
    closed = 0

    def edit(draft: Draft) -> PageEditor:
        nonlocal closed
        editor, closed = editor_on(draft), 0
        pages = state.task_pages(editor)
        while ticked := next(
            filter(None, (first_ticked(page, editor.text(page) or "") for page in pages)), None
        ):
            task = ticked.task
            fields = {
                "text": f"Done: {task.fact.words} {ticked.outcome}",
                "key": short_id(
                    "ticked", task.fact.words, ticked.outcome, *task.fact.citations, str(editor.today)
                ),
                "type": "fact" if ticked.outcome else "stream",
                "source": state.TICKED,
            }
            capture = make_capture(fields, vault.now())
            inbox.store_captures(vault, [capture])
            page = stream.page_of(vault.layout, capture)
            editor.written[page] = stream.with_entries(editor.text(page), [capture])
            for _ in range(ticked.below):
                editor.written[task.path] = with_lines(editor.text(task.path) or "", task.number + 1, [])
            state.close_task(editor, task, stream.citation(vault.layout, capture))
            closed += 1
        return editor

    return closed if commit_edit(vault, "Close the tasks that were ticked", edit) else 0
