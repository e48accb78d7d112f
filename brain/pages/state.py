"""State pages say what is true now. Lines are replaced, and what no longer fits or holds moves out."""

import re

from ...schemas.plan import StatePage
from ..markdown import bare_lines, render_note, stem, wikilink
from ..text.tokens import estimate_tokens
from ..vault.layout import Layout, project_folder
from .cited import CitedLine, with_lines
from .editor import PageEditor, Refusal
from .facts import Fact
from .state_text import CAPS, cap_of

MOST_WORDS = 60
TICKED = "worklist"
"""The source of a capture that reports a box ticked by hand."""
_NAMES = {"project": "Projects", "profile": "Profile", "goals": "Goals", "rules": "Rules"}
_STANDING = ("Profile", "Goals", "Rules")


def page_path(layout: Layout, page: StatePage, agent: str, project: str | None) -> str:
    return layout.agent_page(agent, "Board") if page == "board" else layout.state_page(_NAMES[page], project)


def is_state(layout: Layout, path: str) -> bool:
    return layout.kind_of(path) in ("state", "agent") and stem(path) in CAPS


def is_standing(layout: Layout, path: str) -> bool:
    """Whether the page steers every run."""
    return layout.kind_of(path) == "state" and stem(path) in _STANDING


def is_worklist(layout: Layout, path: str) -> bool:
    return layout.kind_of(path) == "state" and stem(path) == "Worklist"


def is_open_to(layout: Layout, path: str, project: str | None) -> bool:
    """Whether what was said in `project` may change the page: never one of another project's."""
    return not project or layout.project_folder_of(path) in (None, project_folder(project))


def overflow_path(path: str) -> str:
    """Where the lines go that do not fit on the page at `path`."""
    folder, _, name = _main_page(path).rpartition("/")
    return f"{folder}/More/{name}"


def task_pages(editor: PageEditor, project: str | None = None) -> list[str]:
    """The worklists that apply in a project, each with its overflow. With no project, all of them."""
    owners = [project, None] if project else [None, *editor.projects()]
    worklists = (editor.layout.state_page("Worklist", owner) for owner in owners)
    return [page for worklist in worklists for page in (worklist, overflow_path(worklist))]


def room_on(editor: PageEditor, path: str) -> int:
    text = editor.text(path) or _new_page(path)
    return cap_of(stem(path), text) - estimate_tokens(text)


def add_line(editor: PageEditor, path: str, fact: Fact) -> None:
    editor.add(path, fact, start=_new_page(path))
    hold_cap(editor, path)


def replace_line(editor: PageEditor, old: CitedLine, new: Fact) -> None:
    """Put `new` in place of a line, and archive the old one.

    The new line of a board or of the projects goes last, so that the stalest is the first to move out.
    """
    retire(editor, old, new.citations[0])
    home = _main_page(old.path)
    if is_standing(editor.layout, old.path):
        room = min(0, room_on(editor, home))
        editor.put(old, new)
        hold_cap(editor, home, allowance=-room)
    else:
        editor.put(old)
        add_line(editor, home, new)


def retire(editor: PageEditor, old: CitedLine, replaced_by: str) -> None:
    """Keep an old line, struck out, where search can tell that it was replaced."""
    _keep(
        editor, _past_path(editor.layout, old.path), old.fact._replace(replaced_by=replaced_by, likely=False)
    )


def close_task(editor: PageEditor, task: CitedLine, citation: str) -> str:
    """Move a task to the month's closed ones, and return that page. One that recurs gets its next date."""
    path = f"{_archive_of(editor.layout, task.path)}/Done {editor.today:%Y-%m}.md"
    due = task.fact.due
    again = due and due.next_after(max(due.day, editor.today))
    # Obsidian Tasks writes the next one itself.
    is_listed = any(x.fact[:2] == task.fact[:2] and x.number != task.number for x in editor.lines(task.path))
    editor.put(
        task, *([task.fact._replace(done=False, fields=again.fields)] if again and not is_listed else [])
    )
    fields = f"{due._replace(every=None).fields} ✅ {editor.today}" if due else ""
    citations = (*task.fact.citations, citation)
    _keep(editor, path, Fact(task.fact.words, citations, done=True, about=task.fact.about, fields=fields))
    refill(editor, _main_page(task.path))
    return path


def hold_cap(editor: PageEditor, path: str, allowance: int = 0) -> None:
    """Move the oldest filed lines out until the page fits. What a person typed is never moved."""
    if is_standing(editor.layout, path):
        if room_on(editor, path) + allowance < 0:
            cap = cap_of(stem(path), editor.text(path) or "")
            raise Refusal(f"{path} would pass its cap of {cap} tokens. Replace a line instead.")
        return
    while room_on(editor, path) < 0 and (
        movable := [line for line in editor.lines(path) if not line.fact.done]
    ):
        editor.put(movable[0])
        if editor.layout.kind_of(path) == "agent":
            _keep(editor, _past_path(editor.layout, path), movable[0].fact)
        else:
            _keep(editor, overflow_path(path), movable[0].fact)
            _point_to_overflow(editor, path, wanted=True)


def refill(editor: PageEditor, worklist: str) -> None:
    """Bring tasks back from the overflow, as far as there is room."""
    overflow = overflow_path(worklist)
    if editor.text(overflow) is None:
        return
    for line in reversed(editor.lines(overflow)):
        if (
            room_on(editor, worklist)
            < estimate_tokens(" ".join([line.fact.words, *line.fact.citations])) + 10
        ):
            return
        editor.put(line)
        editor.add(worklist, line.fact, start=_new_page(worklist))
    _point_to_overflow(editor, worklist, wanted=False)


def _point_to_overflow(editor: PageEditor, path: str, *, wanted: bool) -> None:
    pointer = f"Older lines that did not fit: {wikilink(overflow_path(path), 'more')}"
    text = editor.text(path) or ""
    lines = bare_lines(text)
    if pointer in lines and not wanted:
        editor.written[path] = with_lines(text, lines.index(pointer) + 1, [])
    elif wanted and pointer not in lines:
        title = next((number for number, line in enumerate(lines, 1) if line.startswith("# ")), len(lines))
        editor.written[path] = with_lines(text, title, [lines[title - 1], pointer])


def _main_page(path: str) -> str:
    return re.sub(r"/More/(?=[^/]+$)", "/", path)


def _archive_of(layout: Layout, path: str) -> str:
    folder = layout.project_folder_of(path)
    return f"{layout.archive}/Projects/{folder}" if folder else f"{layout.archive}/State"


def _past_path(layout: Layout, path: str) -> str:
    if layout.kind_of(path) == "agent":
        return f"{path.rpartition('/')[0]}/History.md"
    return f"{_archive_of(layout, path)}/Past {stem(path).lower()}.md"


def _keep(editor: PageEditor, path: str, fact: Fact) -> None:
    editor.add(path, fact, start=f"# {stem(path)}\n")


def _new_page(path: str) -> str:
    return render_note({"type": "state", "cap_tokens": str(CAPS[stem(path)])}, f"# {stem(path)}")
