"""What was promised, against the files that are there. It imports nothing of nightclerk's."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

_ENTRY = re.compile(r"(.*?)^\^([\w-]+)$", re.MULTILINE | re.DOTALL)
_CITATION = re.compile(r"\[\[(Stream/[^#\]]+)#\^([\w-]+)")
_MARK = re.compile(r"\bmark\d+x\b")


@dataclass
class Sent:
    text: str
    """One sentence, with a mark that no other has."""
    way: str
    acknowledged: float | None = None
    excused: bool = False
    """A signal that was only accepted when Temporal's database was deleted."""
    fields: dict | None = None
    """What to send again."""
    edited_to: "Sent | None" = None
    """What the person changed it to. One of the two must last."""
    foreign: bool = False
    stays: bool = False
    """A note of the person's own, which must still be the file that they saved."""


@dataclass
class Record:
    captures: list[Sent] = field(default_factory=list)
    hand_edits: list[Sent] = field(default_factory=list)
    writes: list[Sent] = field(default_factory=list)
    originals: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each dropped file, by name."""
    refusals: list[str] = field(default_factory=list)
    """What the product did or would not do, where no file shows it."""
    deleted: set[str] = field(default_factory=set)
    """Stream pages that the person deleted. Their captures must come back, but a reused key may move."""


def read_vault(location):
    """Every file that a person can see. Words that survive only in nightclerk's own folder count as lost."""
    if not location.startswith("s3://"):
        paths = (path for path in Path(location).rglob("*") if path.is_file())
        found = {path.relative_to(location).as_posix(): path for path in paths}
        return {name: path.read_bytes() for name, path in found.items() if not name.startswith(".")}
    import boto3

    bucket, _, prefix = location.removeprefix("s3://").partition("/")
    objects = boto3.resource("s3").Bucket(bucket).objects.filter(Prefix=f"{prefix}/")
    found = {item.key.removeprefix(f"{prefix}/"): item for item in objects}
    return {name: item.get()["Body"].read() for name, item in found.items() if not name.startswith(".")}


def check(record, files):
    """One line for each broken promise."""
    pages = {
        name: data.decode().replace("\r\n", "\n") for name, data in files.items() if name.endswith(".md")
    }
    return [
        *_captures(record, pages),
        *_filing(pages, record.deleted),
        *_steering(record, pages),
        *record.refusals,
        *_edits(record, pages),
        *_originals(record, files),
        *(f"left behind: {name}" for name in files if name.startswith(("Inbox/", "Drop/"))),
    ]


def lost_with_temporal(record, files):
    stream = b"".join(data for name, data in files.items() if name.startswith("Stream/"))
    return sum(sent.excused and sent.text.encode() not in stream for sent in record.captures)


def _entries(pages):
    for name, page in pages.items():
        if name.startswith("Stream/"):
            for above, block in _ENTRY.findall(page):
                yield name, block, "\n".join(line for line in above.split("\n") if line.startswith(">"))


def _captures(record, pages):
    by_mark = {}
    for name, block, quote in _entries(pages):
        if not _MARK.search(quote):
            yield f"junk captured: in {name}: {block}"
        for mark in set(_MARK.findall(quote)):
            by_mark.setdefault(mark, []).append(quote)

    def times_of(sent):
        return sum(sent.text in quote for quote in by_mark.get(_MARK.search(sent.text)[0], ()))

    for sent in record.captures:
        times = times_of(sent) or (sent.edited_to and min(1, times_of(sent.edited_to))) or 0
        if times > 1:
            yield f"capture repeated: {times} times, by {sent.way}: {sent.text}"
        elif not times and sent.acknowledged and not sent.excused:
            yield f"capture lost: by {sent.way}: {sent.text}"


def _filing(pages, deleted):
    blocks = {(name.removesuffix(".md"), block) for name, block, _ in _entries(pages)}
    for name, page in pages.items():
        if not name.startswith(("Notes/", "Memories/")):
            continue
        cited = Counter(line for line in page.splitlines() if _CITATION.search(line) and _MARK.search(line))
        yield from (f"filed twice: in {name}: {line}" for line, times in cited.items() if times > 1)
        broken = (to for to in _CITATION.findall(page) if to not in blocks and to[0] not in deleted)
        yield from (f"citation broken: in {name}: {to}" for to in broken)
        if name.startswith("Notes/Model/") and "99999" in page:
            yield f"invention filed: in {name}"


def _steering(record, pages):
    steering = "\n".join(page for name, page in pages.items() if name.endswith(("/Rules.md", "/Worklist.md")))
    foreign = {_MARK.search(sent.text)[0] for sent in record.captures if sent.foreign}
    yield from (f"foreign text obeyed: {mark}" for mark in sorted(foreign & set(_MARK.findall(steering))))


def _edits(record, pages):
    everything = "\n".join(pages.values())
    for edit in record.hand_edits:
        if edit.acknowledged and edit.text not in (pages.get(edit.way, "") if edit.stays else everything):
            yield f"hand edit lost: in {edit.way}: {edit.text}"
    for write in record.writes:
        if (times := pages.get(write.way, "").count(write.text)) > 1:
            yield f"write repeated: {times} times in {write.way}: {write.text}"
        elif write.acknowledged and write.text not in everything:
            yield f"write lost: in {write.way}: {write.text}"


def _originals(record, files):
    kept = Counter(
        hashlib.sha256(data).hexdigest() for name, data in files.items() if name.startswith("Sources/")
    )
    for name, digest in record.originals.items():
        if kept[digest] != 1:
            yield f"original {'repeated' if kept[digest] else 'lost'}: {name}"
