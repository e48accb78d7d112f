"""What a page, a path or a record looks like without one capture. Pure, so the past gets the same as the present."""

import posixpath
import re
from collections.abc import Collection
from contextlib import suppress

from ...schemas.capture import Capture
from ...schemas.change import Step
from ...schemas.errors import BadInput
from ..base.ids import is_our_note, short_id
from ..markdown import parse_text, set_property, split_lines, stem
from ..pages.facts import block_citations, parse_fact
from ..text.encoding import decode
from ..vault.captures import stream
from ..vault.captures.capture_file import parse_capture
from ..vault.layout import is_markdown
from ..vault.questions import parse_question
from ..vault.vault import Vault
from .traces import Traces


class Scrubber:
    """Lines that a person may have typed are never changed: only cited lines, and what we generate."""

    def __init__(self, vault: Vault, capture: Capture, traces: Traces, filing: Collection[Step]) -> None:
        """`filing` are the steps that filed the capture. The pages that they created may be named after it."""
        identity, self._text = capture.id, capture.text
        self._layout, self._now, self._id, self._traces = vault.layout, vault.now(), identity, traces
        self._filed_into = {step.path for step in filing}
        created = (step.path for step in filing if step.before is None)
        self._started = {
            path for path in created if vault.layout.kind_of(path) in ("note", "memory", "review")
        }
        self._link = re.compile(rf" ?!?\[\[[^\[\]#\n]*#\^{re.escape(identity)}(?:\\?\|[^\[\]\n]*)?\]\]")
        self.renamed = {path: new for path in self._started if (new := self._renamed(path)) != path}
        self.emptied: set[str] = set()
        """Notes that held nothing else, by their new paths. Links to them go too."""

    def path(self, path: str) -> str:
        return self.renamed.get(path, path)

    def words(self, text: str) -> str:
        """For text that is ours from end to end."""
        return self._traces.blanked(self._relinked(text))

    def holds_trace(self, data: bytes) -> bool:
        text = decode(data).text
        unescaped = re.sub(r"\\u([0-9a-fA-F]{4})|\\[nrt]", lambda code: chr(int(code[1] or "20", 16)), text)
        return self._traces.found_in(unescaped) or self._relinked(unescaped) != unescaped

    def file(self, path: str, data: bytes) -> bytes | None:
        """The file without the capture, or None if it is about nothing else."""
        kind = self._layout.kind_of(path)
        if kind == "inbox":
            found = parse_capture(path, data, self._now)
            by_hand = (
                found and found.text == self._text and stem(path) != found.id
            )  # Its id depends on its day.
            return None if found and (found.id == self._id or by_hand) else data
        if not is_markdown(path):
            return data
        decoded = decode(data)
        if kind == "review" and (asked := parse_question(decoded.text)) and asked.captures == (self._id,):
            return None
        text = self._page(path, kind, decoded.text)
        return data if text == decoded.text else decoded.encode(text)

    def is_empty_note(self, path: str, data: bytes) -> bool:
        note = parse_text(path, decode(data).text)
        return is_our_note(note.value("id")) and all(block.kind == "heading" for block in note.blocks)

    def _page(self, path: str, kind: str, text: str) -> str:
        if kind == "stream":
            return self._without_entry(path, text)
        ours = is_our_note(next(iter(re.findall(r"(?m)^id: *[\"']?([\w-]+)", text[:2000])), None))
        if f"#^{self._id}" in text:
            managed = ours or kind not in ("note", "template") or path in self._filed_into
            text = "".join(self._line(line, managed) for line in split_lines(text))
        if self._layout.is_generated(path) or (kind == "review" and parse_question(text)):
            return "".join(map(self._listing, split_lines(text)))
        if ours or kind in ("state", "agent"):
            text = self._relinked(text)
        if ours:
            with suppress(
                BadInput
            ):  # Properties that someone has broken are left, and named as out of reach.
                text = self._properties(path, text)
        return text

    def _listing(self, line: str) -> str:
        """Beside its link, a map repeats a note's summary, and that may be single words of the capture."""
        if not any(f"[[{path.removesuffix('.md')}" in line for path in self._started):
            return self.words(line)
        parts = re.split(r"(\[\[.*?\]\])", self.words(line))
        return "".join(
            part if part.startswith("[[") else self._traces.own_words_blanked(part) for part in parts
        )

    def _without_entry(self, path: str, text: str) -> str:
        if f"^{self._id}" not in text:
            return text
        lines = split_lines(text)
        for entry in reversed(stream.parse_page(path, text)):
            if entry.capture.id == self._id:
                first, last = entry.lines
                del lines[first - 2 if first > 1 and not lines[first - 2].strip() else first - 1 : last]
        return "".join(lines)

    def _line(self, line: str, managed: bool) -> str:
        """A filed line that rests on this capture alone goes. One that others support loses the citation."""
        if not (managed and line.lstrip().startswith(("- ", "* ", "+ ", "[[")) and self._link.search(line)):
            return line
        without = re.sub(r" \((likely )?replaced by\)", "", self._link.sub("", line))
        fact = parse_fact(line)
        support = [citation.id for citation in block_citations(" ".join(fact.citations) if fact else line)]
        if self._id not in support:
            return without
        if set(support) == {self._id}:
            return ""
        # A journal line is `- day · run · words (citation); words (citation)`.
        if journal := re.fullmatch(r"(- \S+ · .*? · )(.*\]\]\))(\s*)", line):
            parts = (part for part in re.split(r"(?<=\]\]\)); ", journal[2]) if not self._link.search(part))
            return journal[1] + "; ".join(parts) + journal[3]
        return self._traces.blanked(without)

    def _properties(self, path: str, text: str) -> str:
        gone = [f"[[{note.removesuffix('.md')}|" for note in self.emptied]
        if path not in self._started and not any(link in text for link in gone):
            return text
        note = parse_text(path, text)
        if links := note.values("links"):
            text = set_property(text, "links", [link for link in links if not link.startswith(tuple(gone))])
        if path in self._started:
            title = stem(self.path(path))
            if (hint := note.value("open_when")) and self._traces.without_own_words(hint) != hint:
                text = set_property(text, "open_when", f"Anything about {title}.")
            heading = next((heading.text for heading in note.headings if heading.level == 1), "")
            if self._traces.without_own_words(heading) != heading:
                text = text.replace(f"# {heading}", f"# {title}", 1)
        return text

    def _renamed(self, path: str) -> str:
        kept = self._traces.without_own_words(stem(path))
        if kept == stem(path):
            return path
        return posixpath.join(
            posixpath.dirname(path), f"{kept or 'Untitled'} {short_id(self._id, path)[:4]}.md"
        )

    def _relinked(self, text: str) -> str:
        for old, new in self.renamed.items():
            if stem(old) in text:
                text = text.replace(old.removesuffix(".md"), new.removesuffix(".md"))
                text = text.replace(f"|{stem(old)}]]", f"|{stem(new)}]]")
        return text
