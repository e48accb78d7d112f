"""The migration from format 1, whose hooks filled notes, rules and the worklist with cut sentences.

It is one change. Undoing it brings every line back, and the next night then only raises the format again.
"""

import re
from collections.abc import Iterator
from itertools import count

import tomlkit

from ...schemas.errors import Unavailable
from ..base.ids import is_our_note
from ..base.progress import beat
from ..markdown import bare_lines, parse_text, stem
from ..pages import notes, state
from ..pages.cited import CitedLine, as_text, lines_of, with_lines
from ..pages.editor import PageEditor
from ..pages.facts import render_fact
from ..pages.fragments import Fragments
from ..pages.waking import wake_into, whole_text
from ..text.encoding import plain_text
from ..text.front_matter import split_front_matter
from ..vault import Vault
from ..vault.changes import blobs, log
from ..vault.changes.commit import recover
from ..vault.changes.draft import Draft
from ..vault.changes.retry import commit_afresh
from ..vault.config import ADDED_FOLDERS, FORMAT, parse_config
from ..vault.layout import SETTINGS_FILE, Layout
from . import former_rules

AUTHOR = "upgrade"
_NIGHT = "night"
_MOVES_FRAGMENTS = "Upgrade to format 2, and archive the lines that were cut from conversations"


def upgrade(vault: Vault) -> bool:
    """Bring the vault to the current format, at its home. False if it was there already."""
    vault.reload()
    if vault.config.format == FORMAT:
        return False
    recover(vault)
    earlier = _undone_upgrade(vault)

    def edit(draft: Draft) -> None:
        if earlier is None:
            _Archiver(draft).move_all()
        settings = tomlkit.parse(draft.text(SETTINGS_FILE) or "")
        settings["format"] = FORMAT
        for field in ADDED_FOLDERS:
            settings.setdefault("folders", {})[field] = getattr(earlier or vault.layout, field)
        draft.write(SETTINGS_FILE, tomlkit.dumps(settings))

    if not commit_afresh(
        vault, edit, author=AUTHOR, reason="Upgrade to format 2" if earlier else _MOVES_FRAGMENTS
    ):
        raise Unavailable(
            "The vault kept changing while it was being upgraded. Run `nightclerk route` again."
        )
    vault.reload()
    return True


def upgrade_notice(vault: Vault) -> str:
    """What the morning report says of an upgrade."""
    notice = f"The vault now has format {FORMAT}, so upgrade nightclerk on every machine that uses it."
    if not vault.store.children(archive := f"{vault.layout.archive}/Fragments"):
        return notice
    return (
        f"{notice} The lines that were cut from conversations are in {archive}/, and search still finds them."
    )


def _undone_upgrade(vault: Vault) -> Layout | None:
    """The folders that an upgrade chose, if a person has undone one."""
    changes = [
        entry.change
        for entry in log.newest_first(vault)
        if entry.change.undoes or entry.change.author == AUTHOR
    ]
    undone = {change.undoes for change in changes}
    steps = (
        step for change in changes if change.author == AUTHOR and change.id in undone for step in change.steps
    )
    if (name := next((step.after for step in steps if step.path == SETTINGS_FILE), None)) is None:
        return None
    return parse_config(settings).layout if (settings := blobs.load(vault.store, name)) else vault.layout


class _Archiver:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.vault, self.layout = draft, draft.vault, draft.vault.layout
        self.editor = PageEditor(self.layout, self.vault.now().date(), draft.text)
        self.fragments = Fragments(self.vault)
        self.as_filed: dict[str, set[str]] | None = None

    def move_all(self) -> None:
        former = []
        for path in self._affected():
            beat()
            wake_into(self.draft, path)
            self._clear_marks(path)
            moved = [line for line in self.editor.lines(path) if self._is_untouched_fragment(line)]
            if state.is_standing(self.layout, path):
                former += [(line, self.fragments.cited_alone(*line.fact.citations)[0]) for line in moved]
            self._move(path, moved)
        worklist = self.layout.state_page("Worklist")
        state.refill(self.editor, worklist)
        for path, text in self.editor.written.items():
            self.draft.write(path, text)
        former_rules.offer(self.draft, former)

    def _affected(self) -> Iterator[str]:
        """The pages on which a line cites a fragment, or was marked by one."""
        for path in [entry.path for entry in self.vault.store.walk() if entry.path.endswith(".md")]:
            if self.layout.kind_of(path) in ("note", "memory") or state.is_state(self.layout, path):
                beat()
                try:
                    text = self.vault.text(path) or ""
                except Unavailable:  # A cloud placeholder, say. It stays as it is.
                    continue
                lines = lines_of(path, whole_text(self.vault, path) if "sleep_original" in text else text)
                links = (
                    links for line in lines for links in (line.fact.citations, (line.fact.replaced_by or "",))
                )
                if any(self.fragments.cited_alone(*each) for each in links) and self._is_ours(path, text):
                    yield path

    def _is_ours(self, path: str, text: str) -> bool:
        return state.is_state(self.layout, path) or is_our_note(parse_text(path, text).value("id"))

    def _clear_marks(self, path: str) -> None:
        marked = [
            line
            for line in self.editor.lines(path)
            if self.fragments.cited_alone(line.fact.replaced_by or "")
        ]
        struck = [line for line in marked if line.is_struck]
        for line in reversed(marked):
            self.editor.put(
                line, *([] if line.is_struck else [line.fact._replace(replaced_by=None, likely=False)])
            )
        for line in struck:  # Back from under the heading of replaced facts.
            self.editor.add(path, line.fact._replace(replaced_by=None), notes.heading_for(self.editor, path))

    def _is_untouched_fragment(self, line: CitedLine) -> bool:
        if line.fact.done or not (cited := self.fragments.cited_alone(*line.fact.citations)):
            return False
        below = bare_lines(self.editor.text(line.path) or "")[line.number : line.number + 1]
        if below and re.match(r"\s+\S", below[0]):  # Something was typed under it.
            return False
        if self.as_filed is None:
            self.as_filed = _as_filed(self.vault)
        if filed := {words for item in cited for words in self.as_filed.get(item.id, ())}:
            return line.fact.words in filed
        return any(line.statement in as_text(item.text) for item in cited)

    def _move(self, path: str, moved: list[CitedLine]) -> None:
        """A note that holds nothing else goes whole, with its properties."""
        if not moved:
            return
        whole = rest = self.editor.text(path) or ""
        for line in reversed(moved):
            rest = with_lines(rest, line.number, [])
        base = f"{self.layout.archive}/Fragments/{path.removesuffix('.md')}"
        names = (f"{base}.md" if number == 1 else f"{base} ({number}).md" for number in count(1))
        archived = next(name for name in names if self.draft.read(name) is None)
        left = (line for line in bare_lines(split_front_matter(rest)[1]) if line.strip())
        if state.is_state(self.layout, path) or not all(re.match(r"#{1,2} ", line) for line in left):
            self.editor.written[path] = rest
            lines = "".join(f"{render_fact(line.fact)}\n" for line in moved)
            self.draft.write(archived, f"# {stem(path)}\n\n{lines}")
        else:
            self.editor.written.pop(path, None)
            self.draft.write(archived, whole)
            self.draft.remove(path)


def _as_filed(vault: Vault) -> dict[str, set[str]]:
    """For each capture, the words of the lines that nights wrote for it, as far as the log still knows."""

    def lines_in(name: str | None) -> list[CitedLine]:
        return lines_of("", plain_text(blobs.load(vault.store, name) or b"")) if name else []

    filed: dict[str, set[str]] = {}
    for entry in log.newest_first(vault):
        if entry.change.author == _NIGHT:
            beat()
            steps = [
                step
                for step in entry.change.steps
                if vault.layout.kind_of(step.path) in ("note", "memory", "state", "agent")
            ]
            before = {line.fact.words for step in steps for line in lines_in(step.before)}
            for line in (
                line for step in steps for line in lines_in(step.after) if line.fact.words not in before
            ):
                filed.setdefault(next(iter(line.cited), ""), set()).add(line.fact.words)
    return filed
