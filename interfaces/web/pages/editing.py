"""Writing on the page: a note's text, and a task's box."""

import re
from difflib import unified_diff

from starlette.responses import Response

from ....brain.markdown import parse_text, split_lines
from ....brain.text.encoding import unix_lines
from ....schemas.errors import BadInput, Conflict, NotFound
from ....schemas.notes import Written
from ..markup.diffs import parse_diff
from ..visit import Visit
from .changes import what_became_of


def show(visit: Visit) -> Response:
    try:
        note = visit.brain.read(visit.named["path"], links=False)
    except NotFound as error:
        return what_became_of(visit, visit.named["path"], error)
    if not visit.views.is_editable(note.path):
        raise BadInput(f"{note.path} is written by nightclerk. Mend the lines or captures that it shows.")
    line = visit.number("line")
    return visit.page("edit", path=note.path, text=note.text, expect=note.hash, line=line, conflict=None)


def save(visit: Visit) -> Response:
    path, text = visit.named["path"], unix_lines(visit.field("text"))
    try:
        written = visit.brain.write(path, text, expect=visit.field("expect") or None)
    except (Conflict, NotFound):
        return _conflict(visit, path, text)
    return after_writing(visit, written, "saved")


def tick(visit: Visit) -> Response:
    """Tick a task, or open it again.

    The task is known by its line's text, so a tab that is out of date cannot tick another.
    """
    page, shown = visit.brain.read(visit.named["path"], links=False), visit.field("task")
    lines, near = split_lines(page.text), visit.number("line")
    same = (
        task
        for task in parse_text(page.path, page.text).tasks
        if lines[task.line - 1].rstrip() == shown.rstrip()
    )
    if (task := min(same, key=lambda task: abs(task.line - near), default=None)) is None:
        raise Conflict(
            f"That task has been ticked, closed or reworded since you opened {page.path}. Reload the page."
        )
    lines[task.line - 1] = re.sub(r"\[.\]", "[ ]" if task.done else "[x]", lines[task.line - 1], count=1)
    reason = "Open a task again" if task.done else "Tick a task"
    written = visit.brain.write(page.path, "".join(lines), expect=page.hash, reason=reason)
    return after_writing(visit, written, "unticked" if task.done else "ticked")


def after_writing(visit: Visit, written: Written, done: str) -> Response:
    """Back where the form came from, saying what was done and offering to undo it."""
    done = {"unchanged": "unchanged", "captured": "relayed"}.get(written.outcome, done)
    return visit.go_back(f"/note/{written.path}", done=done, change=written.change)


def _conflict(visit: Visit, path: str, text: str) -> Response:
    """Both versions, and a form that now saves over the one that is shown."""
    now = visit.brain.read(path, links=False) if visit.views.exists(path) else None
    theirs = unix_lines(now.text).splitlines() if now else text.splitlines()
    files = parse_diff("\n".join(unified_diff(theirs, text.splitlines(), path, path, lineterm="", n=1)))
    lines = [line for file in files for line in (*file.properties, *file.lines)]
    return visit.page(
        "edit", 409, path=path, text=text, expect=now.hash if now else "", line=1, conflict=lines
    )
