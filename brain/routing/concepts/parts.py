"""A source as numbered passages, and which of them the night has still to read."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from ....schemas.concepts import SourcePart
from ....schemas.errors import BadInput
from ...base.ids import short_id
from ...markdown import parse_text
from ...pages.source_links import source_link, source_name
from ...pages.source_note import outline, unescaped
from ...pages.waking import whole_text
from ...search import open_index
from ...text.comments import without_comments
from ...text.secrets import mask_secrets
from ...text.sentences import split_sentences
from ...text.tokens import estimate_tokens
from ...vault import Vault
from ...vault.layout import internal
from ...vault.records import load_table, save_table
from ...vault.scope import Scope

_READ = internal("routing", "sources.json")
"""For each source, `_WHOLE`, or a list that holds the number of the last passage read."""
_WHOLE = 1
_PASSAGE_TOKENS = 300
_LABEL_TOKENS = 12
_SMALLEST_PART = 1500


class Passage(NamedTuple):
    number: int
    heading: str
    page: int | None
    text: str

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text) + _LABEL_TOKENS


class Source(NamedTuple):
    path: str
    title: str
    name: str
    """As citations label it."""
    passages: list[Passage]

    def within(self, part: SourcePart) -> list[Passage]:
        return self.passages[part.first - 1 : part.last]

    def link(self, passage: Passage) -> str:
        return source_link(self.path, self.name, passage.heading, passage.page)


def load_source(vault: Vault, path: str) -> Source:
    """All of its own words. Of a figure, that is the caption."""
    note = parse_text(path, whole_text(vault, path) or "")
    pages, lines = outline(path, note.text), note.lines
    for figure in pages.figures:
        first, last = figure.lines
        lines[first - 1 : last] = [figure.caption, *[""] * (last - first)]
    headings, heading = {item.line: item.text for item in note.headings}, ""
    passages: list[Passage] = []
    for block in note.blocks:
        heading, page = headings.get(block.line, heading), pages.page_at(block.line)
        words = mask_secrets(
            unescaped(without_comments("\n".join(lines[block.line - 1 : block.end])))
        ).strip()
        for piece in _pieces(words):
            last = passages[-1] if passages else None
            if (
                last
                and last[1:3] == (heading, page)
                and last.tokens + estimate_tokens(piece) <= _PASSAGE_TOKENS
            ):
                passages[-1] = last._replace(text=f"{last.text}\n{piece}")
            else:
                passages.append(Passage(len(passages) + 1, heading, page, piece))
    return Source(path, note.title, source_name(note.title, note.values), passages)


def _pieces(text: str) -> Iterator[str]:
    """An overlong block is cut between sentences where it has any, so that a part can be of any size."""
    most, piece = 2 * _PASSAGE_TOKENS, ""
    for sentence in split_sentences(text):
        for start in range(0, len(sentence), most):
            if estimate_tokens(piece + (more := sentence[start : start + most])) > most:
                yield piece.strip()
                piece = ""
            piece += more
    yield from filter(None, [piece.strip()])


def unread_sources(vault: Vault) -> list[tuple[str, int]]:
    """Each with the number of its passages that have been read. One that is begun comes first, then the latest."""
    read, unread = load_table(vault, _READ), []
    for card in open_index(vault).notes(Scope(kinds=("source",)), having={"extraction": "complete"}):
        if (mark := read.get(short_id(card.path))) != _WHOLE:
            unread.append((mark[0] if isinstance(mark, list) else 0, card.modified, card.path))
    return [(path, done) for done, _, path in sorted(unread, reverse=True)]


def owed_parts(vault: Vault, tokens: int) -> Iterator[SourcePart]:
    """What is unread, in parts of at most about `tokens`. A source with no words has none."""
    for path, done in unread_sources(vault):
        yield from _divided(path, load_source(vault, path).passages[done:], tokens)


def halves(vault: Vault, part: SourcePart) -> list[SourcePart]:
    """The part split in two. Empty for one so small that its size is not what is wrong."""
    passages = load_source(vault, part.path).within(part)
    if len(passages) < 2 or sum(passage.tokens for passage in passages) < _SMALLEST_PART:
        return []
    middle = passages[len(passages) // 2].number
    return [part.model_copy(update={"last": middle - 1}), part.model_copy(update={"first": middle})]


def _divided(path: str, passages: Sequence[Passage], tokens: int) -> Iterator[SourcePart]:
    """Into parts of even size, so that the last is not a scrap."""
    while passages:
        sums = list(accumulate(passage.tokens for passage in passages))
        even = sums[-1] / -(-sums[-1] // tokens)
        count = max(1, sum(total <= min(tokens, even + _PASSAGE_TOKENS) for total in sums))
        yield SourcePart(path=path, first=passages[0].number, last=passages[count - 1].number)
        passages = passages[count:]


def is_next(vault: Vault, part: SourcePart) -> bool:
    """Whether it holds the first passage that is unread."""
    mark = load_table(vault, _READ).get(short_id(part.path))
    return mark != _WHOLE and part.first <= (mark[0] if isinstance(mark, list) else 0) + 1 <= part.last


def mark_read(vault: Vault, part: SourcePart) -> None:
    """Record that the part has been read. Only the next one moves the mark, so none is ever skipped."""
    if is_next(vault, part):
        mark = _WHOLE if part.last >= len(load_source(vault, part.path).passages) else [part.last]
        save_table(vault, _READ, load_table(vault, _READ) | {short_id(part.path): mark})


def part_id(part: SourcePart) -> str:
    return f"{short_id(part.path)}-{part.first}-{part.last}"


def find_part(vault: Vault, name: object) -> SourcePart:
    """The part that a handed-in plan names."""
    key, *numbers = str(name).split("-")
    if len(numbers) == 2 and all(
        number.isdecimal() and 0 < len(number) < 9 and int(number) for number in numbers
    ):
        for card in open_index(vault).notes(Scope(kinds=("source",))):
            if short_id(card.path) == key:
                return SourcePart(path=card.path, first=int(numbers[0]), last=int(numbers[1]))
    raise BadInput(f"No source has a part {str(name)[:40]!r}. Copy `source` from `nightclerk route --brief`.")
