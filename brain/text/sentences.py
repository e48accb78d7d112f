"""Running text to sentences."""

import re

_END = re.compile(r"""(?<=[.!?])["'”’)*_]*\s+(?=[^\sa-z])|(?<=[。！？])\s*|\n+""")
_ABBREVIATION = re.compile(
    r"(?:\b[A-Z]|\b(?:e\.g|i\.e|vs|al|cf|Mr|Mrs|Ms|Dr|St|Jr|No|[Ff]igs?|Eq|approx))\s?\.$"
)
_INLINE = re.compile(r"\[\[[^\[\]\n]*\]\]|\[[^\[\]\n]*\]\([^()\n]*\)|`[^`\n]+`")


def sentences(text: str) -> list[str]:
    """Each as it was written. A line break ends one; a full stop inside a link or code does not."""
    masked = _INLINE.sub(lambda span: span[0][0] + "x" * (len(span[0]) - 1), text)
    found, start = [], 0
    for end in _END.finditer(masked):
        if "\n" in end[0] or not _ABBREVIATION.search(masked, max(0, end.start() - 9), end.start()):
            found.append(text[start : end.end()].strip())
            start = end.end()
    return [sentence for sentence in (*found, text[start:].strip()) if sentence]
