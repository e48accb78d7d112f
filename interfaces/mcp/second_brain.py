"""The tools of second-brain-mcp 0.1.0, under their own names and arguments, for prompts that were written for it."""

import re

from ...brain.base.ids import digest
from ...brain.text.tokens import clip
from ...brain.vault import Vault, para
from ...brain.vault.scope import Scope
from ...schemas.errors import BadInput, NotFound
from . import replies
from .toolbox import Illustrated, Toolbox, tool
from .tools import find, with_figures

_FOLDERS = {
    **dict.fromkeys(("decision", "adr"), (para.DECISIONS, "decision")),
    "project": (para.PROJECTS, "project"),
    **dict.fromkeys(("research", "paper", "finding"), (f"{para.AREAS}/research", "research-note")),
    **dict.fromkeys(("coding", "tool"), (f"{para.AREAS}/coding", "note")),
    **dict.fromkeys(("resource", "reference"), (para.RESOURCES, "note")),
}
"""For each type of note, its folder and its template."""
_PAGE = re.compile(r"(.+)#page=(\d{1,6})")


class NoteTools(Toolbox):
    name = "second-brain"
    instructions = (
        f"Call get_context first. Every change can be undone with `nightclerk undo`. {replies.RECORD}"
    )

    def prepare(self) -> None:
        """That server needed no `init`, so neither does a folder that it made."""
        if not self.vault.initialised and para.is_second_brain(self.vault.store.children()):
            self.brain.init()

    @property
    def vault(self) -> Vault:
        return self.brain._readable_vault

    @tool("reads")
    def get_context(self) -> str:
        """Goals, rules, open work, the latest captures and the notes that matter most."""
        from ...brain.brief.ranking import store_ranking

        if self.vault.initialised:
            store_ranking(self.vault)  # Someone who moved in may not run the nights.
        return self.brain.context(project=self.project).text

    @tool("adds")
    def new_note(self, note_type: str, title: str, content: str = "") -> str:
        """Create a note; an existing one is never replaced. note_type: decision, project, research, coding,
        resource or note."""
        from ...brain.markdown import safe_name, set_property

        kind, title, today = note_type.strip().lower(), " ".join(title.split()), str(self.vault.now().date())
        if not title:
            raise BadInput("A note needs a title. Give one.")
        folder, template = _FOLDERS.get(kind, (para.INBOX, "note"))
        name = safe_name("-".join(re.findall(r"\w+", title.lower().replace("_", " "))) or title)
        if self.vault.store.stat(path := f"{folder}/{name}.md"):
            return f"Note already exists: {path}"
        text = self.vault.text(f"{self.vault.layout.templates}/{template}-template.md")
        text = (
            text
            or f"---\ntype: {kind if kind in _FOLDERS else 'note'}\nstatus: active\n---\n# {{{{title}}}}\n"
        )
        text = set_property(set_property(text.replace("{{date}}", today), "title", title), "date", today)
        text = f"{text.replace('{{title}}', title).rstrip()}\n\n{content}"
        return self._written("Created", path, text.rstrip())

    @tool("reads")
    def search_notes(self, query: str) -> str:
        """Search whole notes by words and by meaning."""
        hits = find(self.brain, query, limit=30).hits
        best = list({hit.path: hit for hit in reversed(hits)}.values())
        best = sorted(best, key=hits.index)[:10]
        lines = [
            f"- [{hit.title}]({hit.path}) (score: {hit.score:.2f})"
            f"{f' REPLACED by {hit.replaced_by}' if hit.replaced_by else ''}\n"
            f"  > {clip(' '.join(hit.text.split()), 80)}"
            for hit in best
        ]
        found = "\n".join([f"Found {len(best)} note(s):", *lines])
        return replies.first_page(found, "Narrow the query.") if best else "No notes found. Try other words."

    @tool("reads")
    def get_decisions(self, project: str = "") -> str:
        """List decision records, newest first: all, or those that mention project."""
        from ...brain.search import open_index

        vault = self.vault
        cards = [
            card
            for card in open_index(vault).notes(Scope(kinds=("note",)))
            if (card.type in ("decision", "adr") or card.path.startswith(f"{para.DECISIONS}/"))
            and (not project or project.casefold() in f"{card.path}\n{vault.text(card.path)}".casefold())
        ]
        cards.sort(key=lambda card: (str(card.day or ""), card.path), reverse=True)
        lines = [
            f"- [{card.title}]({card.path}) ({card.value('status') or 'active'}, {card.day or 'undated'})"
            for card in cards
        ]
        found = "\n".join([f"Found {len(cards)} decision(s):", *lines])
        return (
            replies.first_page(found, "Name a project.") if cards else "No decisions found. Try search_notes."
        )

    @tool("changes")
    def update_goals(self, new_content: str) -> str:
        """Replace the goals page. The old text can be brought back."""
        old = self.vault.store.read(path := self._page(para.GOALS, "Goals"))
        return self._written("Updated", path, new_content, expect=None if old is None else digest(old))

    @tool("reads")
    def read_note(self, path: str) -> str:
        """Read a note by its path in the vault. A long one comes in pages: path#page=2 is the next."""
        name, page = numbered.groups() if (numbered := _PAGE.fullmatch(path)) else (path, "1")
        try:
            text = self.brain.read(name, links=False).text
        except NotFound as error:
            return f"Note not found: {name}\n{error}"
        return replies.paged(text, int(page), asking=f"{name}#page")

    @tool("adds")
    def sync_index(self) -> str:
        """Bring the search index up to date. No note is changed."""
        report = self.brain.index()
        lines = [f"Synced {report.notes} note(s): {report.changed} read anew, {report.removed} removed."]
        return replies.first_page("\n".join([*lines, report.notice or "", *report.warnings]).strip(), "")

    @tool("reads")
    def index_stats(self) -> str:
        """How many notes are indexed, by type."""
        from ...brain.search import open_index

        types, tokens = open_index(self.vault).totals()
        total = f"Total notes: {types.total()} ({tokens:,} tokens)"
        return "\n".join([total, *(f"- {clip(kind, 15)}: {count}" for kind, count in types.most_common(30))])

    @tool("adds", fetches=True)
    def save_article(self, source: str, title: str = "", tags: str = "") -> str:
        """Save a web page, PDF or DOCX as a note, with its figures. source: a URL or a file. tags: with commas."""
        saved = []
        for document in self.brain.ingest(self.document(source)).documents:
            if document.note is None:
                raise BadInput(" ".join([*saved, str(document.error)]))
            names = [tag.strip() for tag in tags.split(",") if tag.strip()]
            if properties := {key: value for key, value in (("title", title), ("tags", names)) if value}:
                self.brain.write(document.note, properties=properties)
            saved.append(f"Saved: {document.note} ({len(document.figures)} figure(s))")
        return replies.first_page("\n".join(saved), "search_notes finds the rest.")

    @tool("adds")
    def extract_figures_for(self, note_path: str) -> str:
        """List a note's figures, reading any local pictures that have not been read yet."""
        from ...brain.documents.sources import document_of
        from ...schemas.documents import IngestOutcome

        note = self.brain.read(note_path, links=False)
        document = document_of(self.vault, note.path, IngestOutcome(note=note.path))
        lines = list(replies.figure_lines(document))
        if not lines and (pictures := self._pictures_in(note.path, note.text)):
            for picture in self.brain.ingest(pictures).documents:
                lines += [f"- {picture.error}"] if picture.error else replies.figure_lines(picture)
        if not lines:
            return f"No figures found in {note.path}. save_article keeps those of a page or a PDF."
        return replies.first_page("\n".join([f"Figures of {note.path}:", *lines]), "Try search_figures.")

    @tool("reads")
    def search_figures(self, query: str) -> Illustrated:
        """Search figures by their captions and the words inside them, and show the best."""
        result = find(self.brain, query, figures=True, limit=5, budget=1000)
        if not result.hits:
            return Illustrated("No figures found. Try other words, or search_notes.", [])
        text = "\n\n".join([f"Found {len(result.hits)} figure(s):", *map(replies.hit_text, result.hits)])
        return with_figures(self.brain, replies.first_page(text, "Narrow the query."), result, 1)

    def _page(self, theirs: str, ours: str) -> str:
        """Whichever of the two pages the brief shows."""
        from ...brain.vault.agent_options import agent_options

        return theirs if theirs in agent_options(self.vault).pinned else self.vault.layout.state_page(ours)

    def _written(self, verb: str, path: str, text: str, expect: str | None = None) -> str:
        written = self.brain.write(path, text, expect=expect)
        if written.outcome == "captured":
            return f"This machine cannot edit {path}, so the words were captured as {written.capture}."
        return f"{verb}: {written.path}"

    def _pictures_in(self, path: str, text: str) -> list[str]:
        """The files behind a note's embedded pictures, where the vault is a folder and holds them."""
        from ...brain.markdown import parse_text
        from ...brain.search import open_index

        resolver, root = open_index(self.vault).resolver(), self.vault.store.root
        targets = (resolver.resolve(link.target, path) for link in parse_text(path, text).links if link.embed)
        return [
            f"{root}/{target}"
            for target in dict.fromkeys(targets)
            if root and target and target.lower().endswith(replies.PICTURES)
            if self.vault.layout.readable_by(self.brain.agent, target)
        ]
