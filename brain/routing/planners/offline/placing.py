"""Which domain a capture belongs to, and which note in it."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .....schemas.capture import Capture
from .....schemas.plan import NewNote, NoteType
from ....markdown import link_key, safe_name, stem
from ....pages.notes import CAP_TOKENS, RELATED, domain_of, note_path
from ....text.key_words import is_english, key_words, opens_with_word_of
from ....text.terms import content_words
from ....text.tokens import clip, estimate_tokens
from ....text.when import without_dates
from ...inputs.planner_input import PlannerInput, Precedent
from ...inputs.subjects import REMARKS
from .nearest import Nearest
from .titles import capitalised, phrases_of, subject_of, title_for

GENERAL = "General"
_UNRELATED = 0.2
_OUTWEIGHS_PROJECT = 0.35
_PERSUASIVE = 0.8
_LIKE_CASE = 0.5
_JOINS: dict[str, float] = {"knowledge": 0.38, "decision": 0.5, "recipe": 0.7}
_JOINS_TITLED = 0.8
_NAMED_IN_TITLE = 0.2
_FULL = CAP_TOKENS * 0.6
"""The rest is kept for facts that replace those in the note."""
_LINE_OVERHEAD = 15


class Choice(NamedTuple):
    """Where a capture should go. No domain means stream only."""

    domain: str | None
    confidence: float


@dataclass(eq=False)
class Destination:
    """A note that is being filed into. A new one is named once all its lines are known."""

    domain: str | None
    type: str
    path: str = ""
    title: str | None = None
    subject: str = ""
    tokens: int = 0
    texts: list[str] = field(default_factory=list)
    project: str | None = None

    def takes(self, project: str | None) -> bool:
        """A project's lines go in its own notes, or in a shared one whose name and hint are already settled."""
        if not project or (self.path and not self.project):
            return True
        return project.casefold() == (self.project or "").casefold()


def taught_note(day: PlannerInput, capture: Capture) -> str | None:
    """The note of ours in which a person put a like capture, while it has room."""
    note = day.known_as(case.note) if (case := _like_case(day, capture)) and case.note else None
    is_open = note and note.ours and note.tokens < _FULL and day.layout.kind_of(note.path) == "note"
    return note.path if note and is_open else None


def _like_case(day: PlannerInput, capture: Capture) -> Precedent | None:
    """Of equally close ones, the latest."""
    if not day.precedents:
        return None
    alike = day.likeness(np.array([case.vector for case in day.precedents]) @ day.around[capture.id].vector)
    return day.precedents[len(alike) - 1 - int(alike[::-1].argmax())] if alike.max() >= _LIKE_CASE else None


def choose_domain(day: PlannerInput, capture: Capture) -> Choice:
    around = day.around[capture.id]
    if (case := _like_case(day, capture)) and (case.note is None or domain_of(day.layout, case.note)):
        return Choice(case.note and domain_of(day.layout, case.note), 0.95)
    known = {_key(name): name for name in day.domains}
    labels = [tag.partition("/")[0] for tag in capture.tags]
    if tagged := next((known[_key(label)] for label in labels if _key(label) in known), None):
        return Choice(tagged, 0.95)
    placed = [(domain_of(day.layout, near.path), near.similarity) for near in around.neighbours]
    closest = max((similarity for domain, similarity in placed if domain), default=0.0)
    best, chance = around.domains[0] if around.domains else (None, 0.0)
    if capture.project:
        # A project is often only the repository that an agent stood in, so a person's own filing can outweigh it.
        own, theirs = known.get(_key(capture.project)), bool(best and day.domains[best])
        outweighed = theirs and closest >= (_UNRELATED if chance >= _PERSUASIVE else _OUTWEIGHS_PROJECT)
        if own and (day.domains[own] or not outweighed or chance < _PERSUASIVE):
            return Choice(own, 0.95)
        if not outweighed:
            return Choice(project_domain(capture), 0.6 if theirs and closest >= _UNRELATED else 0.95)
    elif labels and (closest < _OUTWEIGHS_PROJECT or best == GENERAL):
        return Choice(_folder(labels[0]), 0.9)
    if best is None or closest < _UNRELATED / (2 if any(day.domains.values()) else 1):
        return Choice(known.get(_key(GENERAL), GENERAL), 0.9)
    if not any(day.domains.values()) and (best == GENERAL or closest < _OUTWEIGHS_PROJECT):
        return Choice(known.get(_key(GENERAL), GENERAL), 0.9)
    return Choice(best, chance * min(1.0, closest / _UNRELATED))


def project_domain(capture: Capture) -> str | None:
    return _folder(capture.project) if capture.project else None


def _is_on_one_subject(said: str, near: str) -> bool:
    """Whether two texts that the embedder finds alike have more in common than their language or their form."""
    if opens_with_word_of(said, near) or opens_with_word_of(near, said):
        return True
    # "The plumber comes" says of another subject just what "The tuner comes" does.
    own = key_words(subject_of(said))
    rest = key_words(said) - own
    return is_english(said) and not (
        own and rest and rest <= key_words(near) and own.isdisjoint(key_words(near))
    )


class Destinations:
    def __init__(self, day: PlannerInput) -> None:
        self._day = day
        self._existing: dict[str, Destination] = {}
        self._new: list[Destination] = []
        self._domains: dict[str, str] = {}
        self._members = Nearest[Destination](day)

    def at(self, path: str) -> Destination:
        if path not in self._existing:
            known = self._day.known_as(path)
            kind, tokens = (known.type or "knowledge", known.tokens) if known else ("knowledge", 0)
            self._existing[path] = Destination(
                domain_of(self._day.layout, path), kind, path, tokens=tokens, project=known and known.project
            )
        return self._existing[path]

    def choose(self, capture: Capture, domain: str, kind: NoteType, title: str | None) -> Destination:
        """The note of ours that the capture resembles, else a new one. A person's own note gets no twin."""
        domain = self._domains.setdefault(_key(domain), domain)
        words = set(content_words(capture.text[:2000]))
        size = min(estimate_tokens(capture.text), CAP_TOKENS // 4)

        def fit(note: Destination, similarity: float) -> float:
            is_remarks = REMARKS in (note.title, stem(note.path).partition(" (")[0])
            is_full = note.tokens + size > _FULL
            if (
                (note.domain, note.type) != (domain, kind)
                or is_full
                or is_remarks
                or not note.takes(capture.project)
            ):
                return -1
            named = set(content_words(stem(note.path) if note.path else note.subject))
            return similarity + _NAMED_IN_TITLE * (bool(named) and named <= words)

        scored = [(fit(note, similarity), note) for note, similarity in self._near(capture)]
        score, best = max(scored, key=lambda pair: pair[0], default=(-1, None))
        if best is None or score < (_JOINS_TITLED if title or best.title else _JOINS[kind]):
            is_remark = (
                not title
                and kind == "knowledge"
                and self._day.subjects.named_in(capture.text[:200], exactly=bool(capture.project))
            )
            best = self.named(capture, domain, kind, REMARKS if is_remark else title)
        return best

    def named(self, capture: Capture, domain: str, kind: NoteType, title: str | None) -> Destination:
        """A new note, which will join any of ours that has this title and room."""
        domain = self._domains.setdefault(_key(domain), domain)
        note = Destination(
            domain, kind, title=title, subject=subject_of(capture.text), project=capture.project
        )
        self._new.append(note)
        return note

    def _near(self, capture: Capture) -> list[tuple[Destination, float]]:
        """Our notes, old and new, that resemble the capture."""
        around, layout = self._day.around[capture.id], self._day.layout
        ours = (near for near in around.neighbours if near.ours and layout.kind_of(near.path) == "note")
        found = [(self.at(near.path), near.similarity, near.text) for near in ours]
        found += [(note, alike, " ".join(note.texts[-3:])) for note, alike in self._members.to(capture.id)]
        return [(note, alike) for note, alike, text in found if _is_on_one_subject(capture.text, text)]

    def related(self, capture: Capture, note: Destination) -> list[Destination]:
        """The notes to link from the one that takes the capture: three if that is new, else one."""
        near = [
            (self.at(item.path), item.similarity)
            for item in self._day.around[capture.id].neighbours
            if item.path.endswith(".md")
            and item.similarity >= RELATED
            and _is_on_one_subject(capture.text, item.text)
        ]
        near += [pair for pair in self._near(capture) if not pair[0].path and pair[0].domain == note.domain][
            :2
        ]
        others = dict.fromkeys(other for other, alike in near if alike >= RELATED and other is not note)
        return list(others)[: 1 if note.texts or note.path else 3]

    def put(self, note: Destination, capture: Capture, words: str) -> None:
        note.texts.append(words)
        note.tokens += estimate_tokens(words) + _LINE_OVERHEAD
        self._members.add(note, self._day.around[capture.id].vector)

    def name_new(self) -> list[NewNote]:
        """Give each new note a path. One whose name is taken by a note of ours with room joins that."""
        taken: dict[str, Destination] = {}
        notes = []
        for note in (note for note in self._new if note.texts):
            title = _title(note)
            if self._day.subjects.note_called(title):
                title, note.type = REMARKS, "knowledge"
            for number in range(1, 100_000):
                name = title if number == 1 else f"{safe_name(title)[:100]} ({number})"
                path = note_path(self._day.layout, note.domain or GENERAL, name)
                known = self._day.known_as(path)
                holder = taken.get(link_key(path)) or (self.at(known.path) if known else None)
                if holder is None:
                    note.path, taken[link_key(path)] = path, note
                    notes.append(
                        NewNote.model_validate(
                            {"path": path, "type": note.type, "open_when": _open_when(note, title)}
                        )
                    )
                    break
                if (
                    (not known or known.ours)
                    and holder.type == note.type
                    and holder.takes(note.project)
                    and holder.tokens + note.tokens <= _FULL
                ):
                    note.path, holder.tokens = holder.path, holder.tokens + note.tokens
                    break
        return notes


def _title(note: Destination) -> str:
    if note.title:
        return note.title
    if note.type == "recipe" and (aim := _aim(note.texts[0])):
        return f"How to {aim}"
    subject = title_for(note.texts, decision=note.type == "decision")
    if len(subject) < 2 or _key(subject) == _key(note.domain or ""):
        return f"{capitalised(note.domain or GENERAL)} {'decisions' if note.type == 'decision' else 'notes'}"
    return f"{subject} decision" if note.type == "decision" else subject


def _aim(recipe: str) -> str:
    opening = recipe.split(":")[0].split(",")[0].split(". ")[0].split()
    start = next((at + 1 for at, word in enumerate(opening[:3]) if word.lower() == "to"), None)
    return " ".join(opening[start:][:8]) if start else ""


def _open_when(note: Destination, title: str) -> str:
    if title == REMARKS:
        return "You want what was said about the subjects of the person's own notes. Each line links to its subject."
    if note.type == "recipe" and title.startswith("How to "):
        return clip(f"You need to {title.removeprefix('How to ')}.", 60)
    # Subjects and compound nouns outlast the values, which single words and numbers tend to be.
    texts = [without_dates(text) for text in note.texts[:6]]
    compounds = (phrase for text in texts[:3] for phrase in phrases_of(text)[:4] if " " in phrase)
    phrases = [p for p in (*map(subject_of, texts), *compounds) if p and not re.search(r"\d", p)]
    topics = list({phrase.casefold(): phrase for phrase in phrases if len(phrase) < 50}.values())[:4] or [
        title
    ]
    listed = topics[0] if len(topics) == 1 else f"{', '.join(topics[:-1])} or {topics[-1]}"
    start = "You are about to revisit a choice about" if note.type == "decision" else "Your work touches"
    return clip(f"{start} {listed}.", 60)


def _folder(label: str) -> str:
    return safe_name(label)[:60].strip(". ") or GENERAL


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    return "".join(filter(str.isalnum, link_key(safe_name(name))))
