"""Tell what a person typed into a filed line from what we wrote there."""

import re
from collections.abc import Collection, Sequence

from ...schemas.change import LogEntry
from ..text.encoding import plain_text
from ..text.links import without_citations
from ..text.sentences import sentences
from ..text.task_fields import split_fields
from ..vault import Vault
from ..vault.captures.intake import PERSON
from ..vault.changes import blobs
from .traces import Traces, words_in

_MARKS = r"\((?:provisional|stale|(?:likely )?replaced by\s*)\)|~~"


def words_we_wrote(
    vault: Vault, entries: Sequence[LogEntry], ids: Collection[str], paths: Collection[str]
) -> set[str]:
    """The words that the log's changes added to lines which cite one of `ids`, in the files at `paths`."""

    def cited(image: str | None) -> set[str]:
        lines = plain_text((image and blobs.load(vault.store, image)) or b"").split("\n")
        return {word for line in lines if any(f"#^{name}" in line for name in ids) for word in words_in(line)}

    return {
        word
        for entry in entries
        for step in entry.change.steps
        if step.path in paths and (entry.change.author != PERSON or step.before is None)
        for word in cited(step.after) - cited(step.before)
    }


def typed_part(line: str, ours: Collection[str], traces: Traces) -> str:
    """The line with only the sentences that have words which are not `ours`; or nothing."""
    kept_whole, fields = split_fields(bare := line.rstrip("\r\n"))
    line = kept_whole + line[len(bare) :] if fields else line
    start = re.match(r"\s*(?:[-*+] +(?:\[.\] +)?)?", line)
    assert start is not None
    end = max((found.end() for found in re.finditer(r"#\^[^\]]*\]\]\)?", line)), default=len(line))
    filed, added = (
        re.sub(_MARKS, "", without_citations(part)).strip() for part in (line[start.end() : end], line[end:])
    )
    kept = [
        traces.own_words_blanked(traces.blanked(sentence)) if traces.found_in(sentence) else sentence
        for sentence in sentences(filed)
        if any(word not in ours for word in words_in(sentence))
    ]
    kept += (
        [added]
        if words_in(added) and not (added[0] == "(" and all(word in ours for word in words_in(added)))
        else []
    )
    return start[0] + " ".join(kept) + line[len(line.rstrip("\r\n")) :] if kept else ""
