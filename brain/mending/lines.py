"""`correct`, `move` and `drop`: what was filed from one capture, or the capture itself if nothing was."""

import re
from collections.abc import Iterator

from ...schemas.capture import Capture
from ...schemas.errors import BadInput, NotFound
from ...schemas.mending import Mend
from ...schemas.plan import NewNote
from ..base.ids import capture_id, note_id, random_id
from ..base.messages import some
from ..markdown import append, render_note, stem
from ..pages import generated, notes, state
from ..pages.cited import CitedLine, as_text, with_lines, with_subject
from ..pages.conversation import plain_words
from ..pages.facts import Fact, block_citations
from ..pages.waking import wake_into
from ..pages.writing import require_linkable, writable_path
from ..routing.checks.change_checks import MOST_LINE_TOKENS
from ..routing.checks.evidence import is_talk, project_of
from ..routing.filing import tidying
from ..routing.filing.commit import editor_on, write_out
from ..routing.filing.dating import as_filed
from ..search import open_index
from ..text.overlap import overlap
from ..text.quotes import stands_in
from ..text.sentences import sentences
from ..text.tokens import clip, estimate_tokens
from ..vault import mended
from ..vault.captures import copies, ledger, stream
from ..vault.captures.capture_file import render_capture
from ..vault.captures.exchange import is_exchange, parse_exchange
from ..vault.captures.intake import make_capture
from ..vault.captures.leaving import copy_to_stream
from ..vault.changes.draft import Draft
from ..vault.layout import is_markdown
from ..vault.questions import open_questions
from ..vault.scope import Scope
from . import typed_words
from .drafted import Drafted
from .whereabouts import corrections_of, current_lines, waiting_among

_EDITABLE = ("note", "memory", "state", "agent")
_OPENING_TOKENS = 40


class LineMender:
    """Drafts one mend. Reasons hold only paths, since a reason outlives `forget`."""

    def __init__(self, draft: Draft, mend: Mend) -> None:
        self.draft, self.mend, self.vault, self.layout = draft, mend, draft.vault, draft.vault.layout
        self.editor, self.index = editor_on(draft), open_index(draft.vault)
        cited = block_citations(mend.target)
        name = cited[0].id if cited else capture_id(mend.target.strip().removeprefix("^"))
        chain = [name, *corrections_of(mended.load(self.vault), name)]
        self.lines = self._lines_citing(chain)
        self.capture = self._take(name if self.lines else chain[-1])
        self.chosen = self._named() if mend.line and mend.line.strip() else self.lines
        for line in self.chosen:
            writable_path(self.vault, line.path, mend.agent)

    def correct(self) -> Drafted:
        if len({line.statement for line in self.chosen}) > 1:
            raise BadInput(f"Several lines cite that capture. Name the one to correct: {self._listing()}.")
        correction = self._correction()
        if self.chosen and all(line.statement == as_text(correction.text) for line in self.chosen):
            return Drafted(self.chosen[0].path, "")
        citation = stream.citation(self.layout, correction)
        self._record(mended.CORRECTED, citation)
        self._correct_journal(correction)
        if not self.chosen:  # It had no place yet, so the night finds one for the right words.
            self.draft.write(path := f"{self.layout.inbox}/{correction.id}.md", render_capture(correction))
            return self._drafted(path, "Correct a capture", capture=correction.id)
        self._put_in_stream(correction)
        for line in reversed(self.chosen):
            on_state = state.is_state(self.layout, line.path)
            over = max(0, -state.room_on(self.editor, line.path)) if on_state else 0
            fact = self._fact(correction, correction.text, line.path)._replace(done=line.fact.done)
            if line.fact.done is not None and not fact.fields:  # A task that is reworded is still due.
                fact = fact._replace(fields=line.fact.fields)
            words = fact.words.removeprefix(with_subject(line.subject, ""))
            self.editor.put(line, fact._replace(words=with_subject(line.subject, words)))
            notes.record_update(self.editor, line.path, correction)
            if on_state and line is next(other for other in self.chosen if other.path == line.path):
                state.hold_cap(self.editor, line.path, allowance=over)
        self._redirect_marks(citation)
        path = self.chosen[0].path
        return self._drafted(path, f"Correct a line of {path}", capture=correction.id, teaches=correction.id)

    def drop(self) -> Drafted:
        self._record(mended.DROPPED)
        self._take_out(self.chosen)
        self._redirect_marks(None)
        self._remove_emptied()
        if not self.chosen:
            return self._drafted(stream.page_of(self.layout, self.capture), "Drop a capture")
        return self._drafted(self.chosen[0].path, f"Drop a line from {self.chosen[0].path}")

    def move(self) -> Drafted:
        to = self._destination()
        leaving = [line for line in self.chosen if line.path != to]
        arriving = [(line.fact, self._heading(line, to)) for line in leaving]
        nested = self._cut_nested(leaving)
        leaving = [now for line in leaving for now in self.editor.lines(line.path) if now.fact == line.fact]
        for line in (line for line in self.chosen if line.path == to and "provisional" in line.fact.marks):
            self.editor.put(line, _confirmed(line.fact))
        if not self.chosen:
            arriving = [(self._fact(self.capture, self._unfiled_words(), to), self._heading(None, to))]
        self._take_out(list(dict.fromkeys(leaving)))
        for fact, heading in arriving:
            if not state.is_state(self.layout, to):
                self.editor.add(to, _confirmed(fact), heading)
            else:
                done = bool(fact.done) if state.is_worklist(self.layout, to) else None
                state.add_line(self.editor, to, _confirmed(fact)._replace(done=done))
        for line in reversed(self.editor.lines(to)):
            if below := nested.pop(line.fact.words, None):
                text = self.editor.text(to) or ""
                self.editor.written[to] = typed_words.with_nested(text, line.number, below)
        if arriving:
            notes.record_update(self.editor, to, self.capture)
            self._record(mended.MOVED)
        self._remove_emptied()
        return self._drafted(to, mended.MOVING + to, teaches=self.capture.id)

    def _take(self, name: str) -> Capture:
        """Find the capture.

        One that waits in the inbox goes to the stream in the same change, so that no night files it.
        """
        if entry := stream.find(self.vault, name):
            return entry.capture
        if (item := waiting_among(self.vault, [name]).get(name)) is None:
            if (copy := copies.find(self.vault, name)) is None:
                raise NotFound(f"There is no capture {self.mend.target[:80]}. Search shows a hit's id.")
            self._put_in_stream(copy)  # Its copy to the stream was undone.
            return copy
        copy_to_stream(self.draft, [item])
        self.draft.file(item)
        return item.capture

    def _put_in_stream(self, capture: Capture) -> None:
        page = stream.page_of(self.layout, capture)
        self.draft.write(page, stream.with_entries(self.draft.text(page), [capture]))
        self.draft.record(capture)

    def _lines_citing(self, ids: list[str]) -> list[CitedLine]:
        """The filed lines that cite one of `ids`, in page order. A sleeping note that holds one is woken."""
        with self.index.catalogue(Scope(self.mend.agent)) as reader:
            paths = {reader.live_note(item.card) or item.path for item in current_lines(reader, ids)}
            if not paths and (page := ledger.look_up(self.vault.store, ids).get(ids[-1])):
                linking = {mention.card.path for mention in reader.mentions(page)}
                paths = {path for path in linking if self._set_typed_words_apart(path, ids)}
        found = []
        for path in sorted(path for path in paths if self.layout.kind_of(path) in _EDITABLE):
            wake_into(self.draft, path)
            if self.layout.kind_of(path) != "agent" or stem(path) != "History":
                lines = (line for line in self.editor.lines(path) if not line.is_struck)
                found += [line for line in lines if not set(ids).isdisjoint(line.cited)]
        return found

    def _set_typed_words_apart(self, path: str, ids: list[str]) -> bool:
        """Whether a page of ours had a line that cites one of `ids`, with words typed after the citation."""
        before = self.editor.text(path) or ""
        is_ours = self.editor.is_ours(path) or state.is_state(self.layout, path)
        if not is_ours or (text := typed_words.set_apart(before, ids)) == before:
            return False
        self.editor.written[path] = text
        return True

    def _named(self) -> list[CitedLine]:
        words = " ".join((self.mend.line or "").split())
        exact = [line for line in self.lines if words in (line.fact.words, line.statement)]
        found = exact or [line for line in self.lines if words.casefold() in line.fact.words.casefold()]
        if len({line.statement for line in found}) > 1:
            raise BadInput(f"Several lines have those words. Give more of the one: {self._listing()}.")
        if not found and not stands_in(words, self.capture.text if not self.lines else ""):
            raise NotFound(f"No line of that capture has those words now. It has: {self._listing()}.")
        return found

    def _listing(self) -> str:
        return some([f"“{clip(line.statement, 20)}” in {line.path}" for line in self.lines], 8) or "no line"

    def _correction(self) -> Capture:
        """The new words as a capture in the old one's scope. It `replaces` that only if nothing else of it holds."""
        old = self.capture
        fields = {"text": self.mend.to, "agent": self.mend.agent, "key": random_id(), "tags": old.tags}
        fields |= {"project": project_of(old), "type": old.type}
        fields |= {"replaces": None if self._quotes(old) or is_talk(old) else old.id}
        return make_capture(fields, self.vault.now())

    def _fact(self, capture: Capture, text: str, path: str) -> Fact:
        """The line for some words. Words that do not fit on a line are embedded after their opening."""
        citation = stream.citation(self.layout, capture)
        if estimate_tokens(text) <= MOST_LINE_TOKENS and "```" not in text:
            words, due = as_filed(text, capture, self.layout, path)
            return Fact(words, (citation,), fields=due.fields if due else "")
        opening = as_text(clip(text.strip().partition("\n")[0], _OPENING_TOKENS))
        return Fact(f"{opening} !{citation.partition('|')[0]}]]", (citation,))

    def _unfiled_words(self) -> str:
        if self.mend.line and self.mend.line.strip():
            return self.mend.line
        if not is_exchange(self.capture):
            return self.capture.text
        exchange = parse_exchange(self.capture.text)
        return "\n".join(exchange.said_by("person") or exchange.said_by("agent")) or self.capture.text

    def _destination(self) -> str:
        """The page to move to, which is started if need be. A bare name means a note of that name, wherever it is."""
        given, project = self.mend.to.strip(), project_of(self.capture)
        if not given:
            raise BadInput("Name the note to move it to.")
        if (known := self.index.resolver().resolve(given)) and is_markdown(known):
            given = known
        elif "/" not in given and not is_markdown(given):
            given = f"{self.layout.notes}/{given}"
        path = writable_path(self.vault, given, self.mend.agent)
        if state.is_state(self.layout, path):
            if not state.is_open_to(self.layout, path, project):
                raise BadInput(f"That was said in {project}, so it cannot go to another project's {path}.")
            return path
        if self.layout.kind_of(path) not in ("note", "memory"):
            raise BadInput(f"{path} is not a page that lines are filed on. Choose a note.")
        wake_into(self.draft, path)
        if not self.editor.text(path):
            require_linkable(path)
            capture = self.capture._replace(project=project)
            if notes.domain_of(self.layout, path):
                new = NewNote(path=path, type="knowledge", open_when=f"Your work touches {stem(path)}.")
                notes.start_note(self.editor, new, capture)
            else:
                properties = {"id": note_id(path, capture.id), "type": "knowledge", "project": project}
                self.editor.written[path] = render_note(properties, f"# {stem(path)}")
        return path

    def _heading(self, line: CitedLine | None, to: str) -> str | None:
        if not self.editor.is_ours(to):
            return None
        above = line and self.editor.is_ours(line.path) and notes.heading_above(self.editor, line)
        return above or notes.heading_for(self.editor, to)

    def _cut_nested(self, lines: list[CitedLine]) -> dict[str, list[str]]:
        """Take out what is indented under each line, and return it by the line's words."""
        nested = {}
        for line in reversed(lines):
            text = self.editor.text(line.path) or ""
            self.editor.written[line.path], nested[line.fact.words] = typed_words.cut_nested(
                text, line.number
            )
        return nested

    def _take_out(self, lines: list[CitedLine]) -> None:
        for path in {line.path for line in lines}:
            own = [line for line in lines if line.path == path]
            if self.editor.is_ours(path):
                tidying.remove_lines(self.editor, own)
                continue
            for line in reversed(own):
                self.editor.put(line)
            if state.is_worklist(self.layout, path) and "/More/" not in path:
                state.refill(self.editor, path)

    def _remove_emptied(self) -> None:
        def backlinks(path: str) -> list[str]:
            return [link.path for link in self.index.links_of(path).backlinks]

        for path in {line.path for line in self.chosen}:
            tidying.remove_if_empty(self.editor, path, None, backlinks)

    def _redirect_marks(self, citation: str | None) -> None:
        """A line that the wrong words had replaced holds again, or is replaced by the right ones."""
        for path in {line.path for line in self.chosen}:
            wrong = {name for line in self.chosen for name in line.fact.citations}
            wrong -= {name for line in self.editor.lines(path) for name in line.fact.citations}
            for line in self.editor.lines(path):
                if line.fact.replaced_by in wrong and (citation or line.fact.likely):
                    self.editor.put(line, line.fact._replace(replaced_by=citation))

    def _correct_journal(self, correction: Capture) -> None:
        """Correct the run's journal line, which repeats the words, so that search does not give them."""
        old = self.capture
        page = self.layout.agent_page(old.agent, f"Journal/{old.occurred:%Y-%m}")
        if self.layout.readable_by(self.mend.agent, page) and self.editor.text(page):
            cited = re.escape(stream.citation(self.layout, old))
            point = rf"(?m)(^- \S+ · .*? · (?:.*\]\]\); )?).*? \({cited}\)"
            words = as_text(clip(correction.text, _OPENING_TOKENS)).rstrip(".")
            new = f"{words} ({stream.citation(self.layout, correction)})"
            quotes = self._quotes(old)

            def corrected(at: re.Match[str]) -> str:
                said = at[0].removeprefix(at[1])
                is_meant = not quotes or any(quote[:30].rstrip(".") in said for quote in quotes)
                return at[1] + new if is_meant else at[0]

            self.editor.written[page] = re.sub(point, corrected, self.editor.text(page) or "")

    def _cited(self) -> Iterator[Capture]:
        """The captures that the chosen lines rest on. A line may cite several that say the same."""
        if not self.chosen:
            yield self.capture
        for name in dict.fromkeys(name for line in self.chosen for name in line.cited):
            if entry := stream.find(self.vault, name):
                yield entry.capture

    def _quotes(self, capture: Capture) -> list[str]:
        """The capture's sentences that the mend is about, or none if it is about all of it."""
        if not self.chosen:
            return [as_text(self.mend.line)] if self.mend.line and self.mend.line.strip() else []
        others = any(capture.id in line.cited for line in self.lines if line not in self.chosen)
        own = (line for line in self.chosen if capture.id in line.cited and (others or is_exchange(capture)))
        return list(dict.fromkeys(_as_said(capture, line.statement) for line in own))

    def _record(self, how: str, correction: str | None = None) -> None:
        """Add the mend to the page of mends."""
        path = mended.page_of(self.layout)
        text = self.editor.text(path) or "# Mended\n"
        for capture in self._cited():
            for old in reversed(list(mended.parse(text))) if how == mended.MOVED and not self.chosen else ():
                if (old.how, old.capture) == (mended.DROPPED, capture.id):  # Filing it takes that back.
                    text = with_lines(text, old.line, [])
            for quote in self._quotes(capture) or ["", *(_openings(capture) if how != mended.MOVED else ())]:
                line = mended.render(quote, stream.citation(self.layout, capture), correction)
                if f"## {how}" not in text:
                    text = append(text, f"## {how}\n\n{line}")
                elif (how, capture.id, quote) not in (old[:3] for old in mended.parse(text)) or correction:
                    text = append(text, line, how)
        self.editor.written[path] = text

    def _drafted(
        self, path: str, reason: str, *, capture: str | None = None, teaches: str | None = None
    ) -> Drafted:
        """Write the edits into the draft, and remove the questions that were about this capture alone."""
        for page, question in open_questions(self.vault).items():
            if question.captures == (self.capture.id,):
                generated.rescue(self.vault, page)
                self.draft.remove(page)
        write_out(self.draft, self.editor.written)
        return Drafted(path, reason, capture, teaches)


def _as_said(capture: Capture, words: str) -> str:
    """A filed line's words, or where they were reworded, the sentence of the capture that is most like them."""
    if stands_in(words, capture.text):
        return words
    said = (sentence for turn in parse_exchange(capture.text).turns for sentence in sentences(turn.text))
    best = max(said, key=lambda one: overlap(one, words) * min(len(one), len(words)), default="")
    return as_text(clip(best, MOST_LINE_TOKENS))


def _openings(capture: Capture) -> list[str]:
    """How a prompt and its last reply open. The brief quotes them without their id, so it needs their words."""
    exchange = parse_exchange(capture.text if is_exchange(capture) else "")
    prompts = [plain_words(turn, pastes=True) for turn in exchange.said_by("person")[:1]]
    replies = [words for turn in exchange.said_by("agent") if (words := plain_words(turn))][-1:]
    return [quote for words in (*prompts, *replies) if (quote := mended.opening(words))]


def _confirmed(fact: Fact) -> Fact:
    return fact._replace(marks=tuple(mark for mark in fact.marks if mark != "provisional"))
