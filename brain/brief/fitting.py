"""Share a token budget among the parts of a brief, so that no long page can crowd out the others."""

from collections.abc import Sequence
from typing import NamedTuple

from ...schemas.context import Brief, BriefPart
from ..pages.brief_lines import CLOSING, OPENING, BriefLine
from ..text.tokens import clip, estimate_tokens

_EMPTY = (
    "There are no rules, notes or conversations here yet. `nightclerk capture` keeps a fact for later runs."
)
_SHORTEST_CLIP = 30


class Part(NamedTuple):
    name: str
    source: str
    """Where the rest can be found."""
    weight: int
    """Its share of a budget that cannot hold everything."""
    lines: Sequence[BriefLine]
    """Most important first."""
    remark: str = ""
    unread: int = 0
    """Lines that could never have fitted, and so were not loaded."""


def fit(parts: Sequence[Part], budget: int) -> Brief:
    whole = _render(parts, _spell(parts, budget), [len(part.lines) for part in parts], budget)
    if not any(part.lines for part in parts):
        text = clip(f"{OPENING}\n\n{_EMPTY}\n\n{CLOSING}", budget)
        return Brief(text, estimate_tokens(text), [], whole.parts)
    if whole.tokens <= budget:
        return whole
    texts = _spell(parts, max(_SHORTEST_CLIP, budget // 16))
    turns = _turns(parts, texts)
    best, low, high = None, 0, len(turns)
    while low <= high:
        middle = (low + high) // 2
        taken = turns[:middle]
        brief = _render(parts, texts, [taken.count(number) for number in range(len(parts))], budget)
        best, low, high = (brief, middle + 1, high) if brief.tokens <= budget else (best, low, middle - 1)
    if best is None:
        text = clip(f"{OPENING}\nLeft out: everything.", budget)
        return _render(parts, texts, [0] * len(parts), budget)._replace(
            text=text, tokens=estimate_tokens(text)
        )
    return best


def _spell(parts: Sequence[Part], longest: int) -> list[list[str]]:
    return [[line.before + clip(line.words, longest) + line.after for line in part.lines] for part in parts]


def _turns(parts: Sequence[Part], texts: list[list[str]]) -> list[int]:
    """The order in which parts get their next line: always the one that has had least for its weight."""
    queue = []
    for number, part in enumerate(parts):
        spent = estimate_tokens(_heading(part))
        for text in texts[number]:
            spent += estimate_tokens(text) + 1
            queue.append((spent / part.weight, number))
    return [number for _, number in sorted(queue)]


def _render(parts: Sequence[Part], texts: list[list[str]], counts: list[int], budget: int) -> Brief:
    blocks, left_out, names = [OPENING], [], []
    shown: dict[str, list[str]] = {}
    for part, lines, count in zip(parts, texts, counts, strict=True):
        shown.setdefault(part.name.lower().replace(" ", "_"), []).extend(lines[:count])
        if count:
            blocks.append("\n".join([_heading(part), *lines[:count]]))
        missing = len(lines) - count + part.unread
        shortened = sum(
            text != line.before + line.words + line.after
            for text, line in zip(lines[:count], part.lines, strict=False)
        )
        if missing or shortened:
            amounts = [f"{missing} of {len(lines) + part.unread} lines"] if missing else []
            amounts += [f"the end of {shortened} long line{'s' * (shortened > 1)}"] if shortened else []
            left_out.append(f"{part.name}: {' and '.join(amounts)} ({part.source})")
            names.append(part.name)
    if left_out:
        notice = f"Left out for space: {'; '.join(left_out)}."
        if estimate_tokens(notice) > budget // 10:
            notice = clip(f"Left out, in part: {', '.join(names)}.", max(12, budget // 8))
        blocks.append(notice)
    text = "\n\n".join([*blocks, CLOSING])
    listed = [BriefPart(name=name, lines=lines) for name, lines in shown.items()]
    return Brief(text, estimate_tokens(text), left_out, listed)


def _heading(part: Part) -> str:
    return f"## {part.name} ({part.remark or part.source})"
