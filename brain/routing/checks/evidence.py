"""Whether a change may rest on the captures that it cites. Every reason is found, and names its field."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ....schemas import plan
from ....schemas.capture import Capture
from ...pages.cited import CitedLine
from ...text.quotes import stands_in
from ...text.terms import content_words
from ...text.tokens import clip
from ...vault.captures.exchange import is_exchange, is_fragment
from ...vault.layout import NO_PROJECT
from .grounding import inventions, persons_words

MOST_SOURCES = 6
LookUp = Callable[[str], Capture | None]


def is_talk(capture: Capture) -> bool:
    """Whether it is part of a conversation, and not something that was captured on purpose."""
    return is_exchange(capture) or is_fragment(capture)


def project_of(capture: Capture) -> str | None:
    """A capture's project. Conversations with none get one of their own, so that they reach no other's brief."""
    return capture.project or (NO_PROJECT if is_exchange(capture) else None)


class Evidence(NamedTuple):
    """The captures that one change cites, each with its quote. A change in an `Entry` may have none."""

    cited: list[tuple[Capture, str]]

    @property
    def captures(self) -> list[Capture]:
        """Oldest first."""
        found = {capture.id: capture for capture, _ in self.cited}
        return sorted(found.values(), key=lambda capture: capture.occurred)

    @property
    def latest(self) -> Capture:
        return self.captures[-1]

    @property
    def project(self) -> str | None:
        return next(filter(None, (project_of(capture) for capture, _ in self.cited)), None)

    @property
    def is_conversation(self) -> bool:
        return any(is_talk(capture) for capture, _ in self.cited)

    @property
    def is_persons(self) -> bool:
        """Whether the person said some of it in their own words."""
        for capture, quote in self.cited:
            own = persons_words(capture)
            if stands_in(quote, own) if quote else own.strip() and not is_exchange(capture):
                return True
        return False

    def lacks(self, field: str, text: str, context: str = "", *, names: bool = True) -> Iterator[str]:
        if invented := inventions(text, self.captures, context, names=names):
            yield f"{field}: What it cites never mentions {clip(', '.join(invented), 40)}."

    def bears_on(self, line: CitedLine) -> bool:
        """Whether it shares a word with the line. For a conversation, perhaps in another language, a model decides."""
        words = set(content_words(line.fact.words))
        return self.is_conversation or any(
            capture.replaces in line.cited or not words.isdisjoint(content_words(capture.text))
            for capture in self.captures
        )


def gather(sources: Sequence[plan.Source], look_up: LookUp) -> tuple[Evidence, list[str]]:
    """The sources that exist, and what is wrong with any of them."""
    cited, reasons = list[tuple[Capture, str]](), list[str]()
    if len(sources) > MOST_SOURCES:
        reasons.append(f"sources: A change has at most {MOST_SOURCES}. Split it.")
    for number, source in enumerate(sources[:MOST_SOURCES]):
        if (capture := look_up(source.id)) is None:
            reasons.append(f"sources[{number}].id: There is no capture {source.id[:70]!r} here.")
            continue
        if source.quote and not stands_in(source.quote, capture.text):
            reasons.append(
                f"sources[{number}].quote: {clip(source.quote, 15)!r} is not in {capture.id}. "
                "Copy one unbroken span exactly."
            )
        cited.append((capture, source.quote))
    evidence = Evidence(cited)
    projects = {project.casefold() for project in map(project_of, evidence.captures) if project}
    if len(projects) > 1:
        reasons.append("sources: They are of different projects. A line draws on one.")
    return evidence, reasons
