"""State pages say what is true now. Lines are replaced, and what no longer fits or holds moves out."""

import re

from ...schemas.plan import StatePage
from ..markdown import bare_lines, render_note, stem, wikilink
from ..text.tokens import estimate_tokens
from ..vault.layout import Layout, project_folder
from .cited import Line, with_lines
from .editor import Desk, Refusal
from .facts import Fact

MOST_WORDS = 60
TICKED = "worklist"
"""The source of a capture that reports a box ticked by hand."""
_CAPS = {"Profile": 400, "Goals": 300, "Rules": 600, "Worklist": 800, "Projects": 800, "Board": 400}
_NAMES = {"project": "Projects", "profile": "Profile", "goals": "Goals", "rules": "Rules"}
_STANDING = ("Profile", "Goals", "Rules")


def page_path(layout: Layout, page: StatePage, agent: str, project: str | None) -> str:
    return layout.agent_page(agent, "Board") if page == "board" else layout.state_page(_NAMES[page], project)


def is_state(layout: Layout, path: str) -> bool:
    return layout.kind_of(path) in ("state", "agent") and stem(path) in _CAPS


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


def task_pages(desk: Desk, project: str | None = None) -> list[str]:
    """The worklists that apply in a project, each with its overflow. With no project, all of them."""
    owners = [project, None] if project else [None, *desk.projects()]
    worklists = (desk.layout.state_page("Worklist", owner) for owner in owners)
    return [page for worklist in worklists for page in (worklist, overflow_path(worklist))]


def cap_of(desk: Desk, path: str) -> int:
    written = desk.value(path, "cap_tokens") or ""
    return int(written) if re.fullmatch(r"[0-9]{1,9}", written) else _CAPS[stem(path)]


def room_on(desk: Desk, path: str) -> int:
    return cap_of(desk, path) - estimate_tokens(desk.text(path) or _new_page(path))


def add_line(desk: Desk, path: str, fact: Fact) -> None:
    desk.add(path, fact, start=_new_page(path))
    hold_cap(desk, path)


def replace_line(desk: Desk, old: Line, new: Fact) -> None:
    """The new line of a board or of the projects goes last, so that the stalest is the first to move out."""
    retire(desk, old, new.citations[0])
    home = _main_page(old.path)
    if is_standing(desk.layout, old.path):
        room = min(0, room_on(desk, home))
        desk.put(old, new)
        hold_cap(desk, home, allowance=-room)
    else:
        desk.put(old)
        add_line(desk, home, new)


def retire(desk: Desk, old: Line, replaced_by: str) -> None:
    """Keep an old line, struck out, where search can tell that it was replaced."""
    _keep(desk, _past_path(desk.layout, old.path), old.fact._replace(replaced_by=replaced_by, likely=False))


def close_task(desk: Desk, task: Line, citation: str) -> str:
    """Move a task to the month's closed ones, and return that page."""
    path = f"{_archive_of(desk.layout, task.path)}/Done {desk.today:%Y-%m}.md"
    desk.put(task)
    _keep(desk, path, Fact(task.fact.words, (*task.fact.citations, citation), done=True))
    refill(desk, _main_page(task.path))
    return path


def hold_cap(desk: Desk, path: str, allowance: int = 0) -> None:
    """Move the oldest filed lines out until the page fits. What a person typed is never moved."""
    if is_standing(desk.layout, path):
        if room_on(desk, path) + allowance < 0:
            raise Refusal(
                f"{path} would pass its cap of {cap_of(desk, path)} tokens. Replace a line instead."
            )
        return
    while room_on(desk, path) < 0 and (movable := [line for line in desk.lines(path) if not line.fact.done]):
        desk.put(movable[0])
        if desk.layout.kind_of(path) == "agent":
            _keep(desk, _past_path(desk.layout, path), movable[0].fact)
        else:
            _keep(desk, overflow_path(path), movable[0].fact)
            _point_to_overflow(desk, path, wanted=True)


def refill(desk: Desk, worklist: str) -> None:
    """Bring tasks back from the overflow, as far as there is room."""
    overflow = overflow_path(worklist)
    if desk.text(overflow) is None:
        return
    for line in reversed(desk.lines(overflow)):
        if room_on(desk, worklist) < estimate_tokens(" ".join([line.fact.words, *line.fact.citations])) + 10:
            return
        desk.put(line)
        desk.add(worklist, line.fact, start=_new_page(worklist))
    _point_to_overflow(desk, worklist, wanted=False)


def _point_to_overflow(desk: Desk, path: str, *, wanted: bool) -> None:
    pointer = f"Older lines that did not fit: {wikilink(overflow_path(path), 'more')}"
    text = desk.text(path) or ""
    lines = bare_lines(text)
    if pointer in lines and not wanted:
        desk.written[path] = with_lines(text, lines.index(pointer) + 1, [])
    elif wanted and pointer not in lines:
        title = next((number for number, line in enumerate(lines, 1) if line.startswith("# ")), len(lines))
        desk.written[path] = with_lines(text, title, [lines[title - 1], pointer])


def _main_page(path: str) -> str:
    return re.sub(r"/More/(?=[^/]+$)", "/", path)


def _archive_of(layout: Layout, path: str) -> str:
    folder = layout.project_folder_of(path)
    return f"{layout.archive}/Projects/{folder}" if folder else f"{layout.archive}/State"


def _past_path(layout: Layout, path: str) -> str:
    if layout.kind_of(path) == "agent":
        return f"{path.rpartition('/')[0]}/History.md"
    return f"{_archive_of(layout, path)}/Past {stem(path).lower()}.md"


def _keep(desk: Desk, path: str, fact: Fact) -> None:
    desk.add(path, fact, start=f"# {stem(path)}\n")


def _new_page(path: str) -> str:
    return render_note({"type": "state", "cap_tokens": str(_CAPS[stem(path)])}, f"# {stem(path)}")
