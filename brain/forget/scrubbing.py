"""What a page, a path or a record looks like without one capture. Pure, so the past gets the same as the present."""

import posixpath
import re
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from ...schemas.capture import Capture
from ...schemas.change import Step
from ...schemas.errors import BadInput
from ..base.ids import is_our_note, short_id
from ..markdown import parse_text, set_property, split_lines, stem
from ..pages.facts import block_citations, parse_fact
from ..pages.notes import domain_of
from ..text.encoding import decode
from ..text.front_matter import front_matter
from ..vault.captures import stream
from ..vault.captures.capture_file import flat_properties, parse_capture
from ..vault.layout import is_markdown
from ..vault.questions import parse_question
from ..vault.vault import Vault
from .labels import pattern_of
from .traces import GAP, Traces, words_in
from .typed import typed_part

BINS = (".trash", ".stversions")
"""Where Obsidian and Syncthing put files that were deleted or replaced."""


class Origins(NamedTuple):
    """What the vault and its log say that the captures gave rise to."""

    filing: Collection[Step]
    """The steps that filed them. The pages that those created may be named after them."""
    paths: Collection[str]
    """Every page that there is, or that the log names."""
    written: Collection[str]
    """The words that we wrote on the lines that cite them."""
    labels: Collection[str]
    """The tags and folder names that nothing else uses."""


class Scrubber:
    """Removes what we filed or generated from some captures, and never words that a person typed."""

    def __init__(self, vault: Vault, captures: Collection[Capture], traces: Traces, origins: Origins) -> None:
        self._ids, self._texts = {item.id for item in captures}, {item.text for item in captures}
        self._layout, self._now, self._traces = vault.layout, vault.now(), traces
        self._ours = {*origins.written, *(word for text in self._texts for word in words_in(text))}
        self._labels = re.compile(pattern_of(origins.labels))
        self._filed_into = {step.path for step in origins.filing}
        created = (step.path for step in origins.filing if step.before is None)
        self._started = {
            path for path in created if vault.layout.kind_of(path) in ("note", "memory", "review")
        }
        names = set(map(stem, self._started))
        self._started |= {
            path
            for path in origins.paths
            if (path.startswith(BINS) and stem(path) in names)
            or (vault.layout.kind_of(path) == "conversation" and self._renamed(path) != path)
        }
        spelled = "|".join(map(re.escape, self._ids))
        self._link = re.compile(rf" ?!?\[\[[^\[\]#\n]*#\^(?:{spelled})(?:\\?\|[^\[\]\n]*)?\]\]")
        self._block = re.compile(rf"(?m)^\s*\\?\^(?:{spelled})\s*$")
        named = {*self._started, *filter(self._is_named_by_label, origins.paths)}
        self.renamed = {path: new for path in named if (new := self._renamed(path)) != path}
        self.emptied: set[str] = set()
        """Notes that held nothing else, by their new paths. Links to them go too."""
        self.typed_into: set[str] = set()
        """Pages on which part of a filed line was kept."""

    def path(self, path: str) -> str:
        return self.renamed.get(path, path)

    def words(self, text: str) -> str:
        """Blank every trace in text that is ours from end to end."""
        return self._labels.sub(GAP, self._traces.blanked(self._relinked(text)))

    def holds_trace(self, data: bytes) -> bool:
        text = decode(data).text
        unescaped = re.sub(r"\\u([0-9a-fA-F]{4})|\\[nrt]", lambda code: chr(int(code[1] or "20", 16)), text)
        return self._traces.found_in(unescaped) or self._relinked(unescaped) != unescaped

    def file(self, path: str, data: bytes) -> bytes | None:
        """The file without the capture, or None if it is about nothing else."""
        kind = self._layout.kind_of(path)
        if (
            kind == "inbox"
            or self._layout.is_private(path)
            or (path.startswith(BINS) and stem(path) in self._ids)
        ):
            found = parse_capture(path, data, self._now)
            # The id of a file that was written by hand depends on its day.
            by_hand = found and found.text in self._texts and stem(path) != found.id
            return None if found and (found.id in self._ids or by_hand) else data
        if not is_markdown(path):
            return data
        decoded = decode(data)
        if kind == "review" and (asked := parse_question(decoded.text)) and asked.captures:
            if self._ids.issuperset(asked.captures):
                return None
        if self._link.search(decoded.text) and re.search(
            r"\A---\ngenerated: .*\ntype: conversation\n", decoded.text
        ):
            return None  # It is made again from what is left in the stream.
        text = self._page(path, kind, decoded.text)
        return data if text == decoded.text else decoded.encode(text)

    def is_empty_note(self, path: str, data: bytes) -> bool:
        note = parse_text(path, decode(data).text)
        return is_our_note(note.value("id")) and all(block.kind == "heading" for block in note.blocks)

    def _page(self, path: str, kind: str, text: str) -> str:
        if self._block.search(text):  # A page of the stream may have been moved or copied anywhere.
            text = self._without_entries(path, text)
        if kind == "stream":
            return text
        ours = is_ours(text)
        if self._link.search(text):
            managed = ours or kind not in ("note", "template") or path in self._filed_into
            text = "".join(self._line(path, line, managed) for line in split_lines(text))
        is_log = kind == "agent" and posixpath.dirname(path).endswith("/Log")
        if is_log or self._layout.is_generated(path) or (kind == "review" and parse_question(text)):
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

    def _without_entries(self, path: str, text: str) -> str:
        lines = split_lines(text)
        for entry in reversed(stream.parse_page(path, text)):
            if entry.capture.id in self._ids:
                first, last = entry.lines
                typed = [line for line in lines[first : last - 1] if line.strip() and line[0] != ">"]
                gap = first > 1 and not typed and not lines[first - 2].strip()
                lines[first - 1 - gap : last] = typed
        return "".join(lines)

    def _line(self, path: str, line: str, managed: bool) -> str:
        """A filed line that rests on this capture alone goes. One that others support loses the citation."""
        if not (managed and line.lstrip().startswith(("- ", "* ", "+ ", "[[")) and self._link.search(line)):
            return line
        without = re.sub(r" \((likely )?replaced by\)", "", self._link.sub("", line))
        fact = parse_fact(line)
        support = [citation.id for citation in block_citations(" ".join(fact.citations) if fact else line)]
        if self._ids.isdisjoint(support):
            return without
        if self._ids.issuperset(support) or (
            fact is None and "replaced by" in line and support[0] in self._ids
        ):
            if typed := "" if self._layout.is_generated(path) else typed_part(line, self._ours, self._traces):
                self.typed_into.add(path)
            return typed
        # A journal line is `- day · run · words (citation); words (citation)`.
        if journal := re.fullmatch(r"(- \S+ · .*? · )(.*\]\]\))(\s*)", line):
            parts = (part for part in re.split(r"(?<=\]\]\)); ", journal[2]) if not self._link.search(part))
            return journal[1] + "; ".join(parts) + journal[3]
        return self._traces.blanked(without)

    def _properties(self, path: str, text: str) -> str:
        gone = [f"[[{note.removesuffix('.md')}|" for note in self.emptied]
        if (
            path not in self._started
            and not any(link in text for link in gone)
            and not self._labels.search(text)
        ):
            return text
        note = parse_text(path, text)
        for name in ("domain", "tags"):
            if any(map(self._labels.fullmatch, values := note.values(name))):
                text = set_property(text, name, [one for one in values if not self._labels.fullmatch(one)])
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

    def _is_named_by_label(self, path: str) -> bool:
        is_map = self._layout.kind_of(path) == "map"
        return bool(self._labels.fullmatch(stem(path) if is_map else domain_of(self._layout, path) or ""))

    def _renamed(self, path: str) -> str:
        folder, name = posixpath.dirname(path), stem(path)
        day = name[:11] if self._layout.kind_of(path) == "conversation" else ""
        title = self._labels.sub("", self._traces.blanked(name.removeprefix(day)).replace(GAP, ""))
        kept = self._traces.without_own_words(title)
        if self._labels.fullmatch(domain := domain_of(self._layout, path) or ""):
            folder = f"{self._layout.notes}/general{folder.removeprefix(f'{self._layout.notes}/{domain}')}"
        elif day + kept == " ".join(name.split()):
            return path
        return posixpath.join(folder, f"{day}{kept or 'Untitled'} {short_id(min(self._ids), path)[:4]}.md")

    def _relinked(self, text: str) -> str:
        for old, new in self.renamed.items():
            if stem(old) in text:
                text = text.replace(old.removesuffix(".md"), new.removesuffix(".md"))
                text = text.replace(f"|{stem(old)}]]", f"|{stem(new)}]]")
        return text


def is_ours(text: str) -> bool:
    return is_our_note(flat_properties(front_matter(text)).get("id"))
