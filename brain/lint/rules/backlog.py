"""Work that is waiting, and things worth looking into."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta

from ...markdown import stem
from ...sleep.passages import passages
from ...text.links import WIKILINK
from ...text.stop_words import STOP_WORDS
from ...vault import health
from ...vault.captures import inbox
from ...vault.layout import SETTINGS_FILE
from ...vault.questions import open_questions
from ..note_set import Found, NoteSet, found, line_of_property

_REVIEW_DAYS = 3
_MISSED_AFTER = timedelta(hours=50)
_SETTLED_DAYS = 30
_DOUBTFUL = 0.7
_OFTEN, _MOST_GAPS = 5, 5
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)+")


def check_inbox(note_set: NoteSet) -> Iterator[Found]:
    if note_set.vault.initialised and health.night_is_owed(note_set.vault):
        waiting = inbox.entries(note_set.vault)
        message = f"{len(waiting):,} in the inbox, and this one for over a day. Run `nightclerk route`."
        yield found("inbox-age", waiting[0].path, 1, message)


def check_review(note_set: NoteSet) -> Iterator[Found]:
    questions = open_questions(note_set.vault)
    waiting = {path: question for path, question in questions.items() if question.answer is None}
    oldest = next(iter(waiting), None)
    if oldest and (days := (note_set.today - waiting[oldest].asked).days) >= _REVIEW_DAYS:
        kinds = ", ".join(
            f"{count} on {kind}" for kind, count in Counter(q.kind for q in waiting.values()).items()
        )
        message = (
            f"Questions wait for an answer ({kinds}), this one for {days} days. Run `nightclerk review`."
        )
        yield found("review-backlog", oldest, 1, message)
    for entry in note_set.vault.store.walk(note_set.layout.review):
        if entry.path not in questions:
            message = (
                "This was set aside so that no edit is lost. Move what you want into its note, and delete it."
            )
            yield found("review-backlog", entry.path, 1, message)


def check_runs(note_set: NoteSet) -> Iterator[Found]:
    vault = note_set.vault
    if not vault.initialised:
        return
    front = vault.layout.home if vault.layout.home in note_set.files else SETTINGS_FILE
    for problem in health.overdue(vault, unfiled=[]):
        yield found("failed-run", _named_in(note_set, problem) or front, 1, problem)
    advice = "Keep `nightclerk up` running."
    if (night := health.last_success(vault, "night")) and vault.now() - night > _MISSED_AFTER:
        yield found(
            "missed-run",
            front,
            1,
            f"No night has ended well since {night:%Y-%m-%d}. {advice}",
            "night",
        )
    if vault.settings.sleep.enabled and health.weekly_pass_is_owed(vault, "sleep"):
        since = f"{health.last_success(vault, 'sleep'):%Y-%m-%d}"
        yield found("missed-run", front, 1, f"Sleep has not run since {since}. {advice}", "sleep")


def _named_in(note_set: NoteSet, problem: str) -> str | None:
    """The file that a failure is about: by its path, or for a document that was refused, by its name."""
    named = (
        path
        for path in note_set.files
        if path in problem
        or (note_set.kind(path) in ("source", "drop") and f" {path.rpartition('/')[2]}" in f" {problem}")
    )
    return max(named, key=lambda path: (path in problem, len(path)), default=None)


def check_gaps(note_set: NoteSet) -> Iterator[Found]:
    """Guesses that nothing has borne out, and names that keep coming up without a page."""
    mentions: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for note in filter(note_set.is_ours, note_set.current()):
        age = (note_set.today - note.dates.get("updated", note.dates.get("created", note_set.today))).days
        confidence = note.value("confidence") or ""
        weak = (
            note.value("basis") == "inferred"
            and re.fullmatch(r"0(\.\d+)?", confidence)
            and float(confidence) < _DOUBTFUL
        )
        if weak and age >= _SETTLED_DAYS:
            message = f"This is a guess that nothing has supported for {age} days. Check it, and capture what you find."
            yield found("gap", note.path, line_of_property(note, "confidence"), message)
        for line, passage in passages(note) if age >= _SETTLED_DAYS else ():
            for name in _NAME.findall(WIKILINK.sub("", passage)):
                mentions[name].setdefault(note.path, line)
    often = [
        name
        for name, places in mentions.items()
        if len(places) >= _OFTEN and name.split()[0].lower() not in STOP_WORDS
    ]
    titles = "\n".join(
        name for note in note_set.notes.values() for name in (stem(note.path), *note.aliases)
    ).casefold()
    ranked = sorted(often, key=lambda name: (-len(mentions[name]), name))[: 10 * _MOST_GAPS]
    for name in [name for name in ranked if name.casefold() not in titles][:_MOST_GAPS]:
        path, line = next(iter(mentions[name].items()))
        yield found(
            "gap",
            path,
            line,
            f"{len(mentions[name])} notes mention {name}, and none is about it. Consider writing one.",
            name,
        )
