"""Standing constraints in notes, offered for Rules with a link to where each stands."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...schemas.errors import BadInput, Conflict, NotFound
from ...schemas.sleep import Rule, RulesLifted
from ..base.ids import short_id
from ..markdown import Note, parse_text, stem, wikilink
from ..pages import sleep_questions
from ..pages.cited import as_text
from ..pages.editor import PageEditor, Refusal
from ..pages.facts import Fact, parse_fact, render_fact
from ..pages.sleep_questions import AUTHOR
from ..pages.state import add_line
from ..pages.waking import whole_text
from ..search import NoteCard
from ..text.claims import changes_value
from ..text.sentences import sentences
from ..text.terms import content_words
from ..vault import Vault
from ..vault.changes import log
from ..vault.changes.draft import Draft
from ..vault.questions import Choice, quoted
from .passages import passages, plain
from .score import Use
from .survey import Survey

_LONGEST_RULE = 240
_COMMAND = re.compile(
    r"(?i)(?:never|always|do not|don['’]t|under no circumstances)\b(?! (?:worry|hesitate|mind|forget))"
)
_OBLIGATION = re.compile(
    r"(?i)\b(?:must|should (?:never|always)|(?:is|are) (?:forbidden|not allowed|prohibited))\b(?! have)"
)
_LABEL = re.compile(r"(?i)(?:rule|constraint|policy): *")
_LEANS = re.compile(r"(?i)(?:it|this|that|these|those|they|he|she|i|if|but|so|then)\b|.*\b(?:above|below)\b")


class Lifted(NamedTuple):
    fact: Fact
    source: str
    trusted: bool


def constraints(note: Note) -> Iterator[Fact]:
    """Sentences that command or oblige, and make sense away from their note."""
    lines = note.lines
    for line, passage in passages(note):
        if lines[line - 1].lstrip().startswith(">"):  # Somebody else's words.
            continue
        fact = parse_fact(f"- {passage}")
        if fact and not all("#^" in link for link in fact.citations):  # Drawn from a source or another note.
            continue
        above = [heading.text for heading in note.headings if heading.line < line]
        origin = wikilink(note.path, stem(note.path), above[-1] if above else None)
        for sentence in sentences(plain(fact.words if fact else passage)):
            words = _LABEL.sub("", sentence, 1) if (labelled := _LABEL.match(sentence)) else sentence
            stands_alone = (
                len(content_words(words)) >= 2 and not _LEANS.match(words) and words[-1] not in "?:"
            )
            binding = labelled or _COMMAND.match(words) or _OBLIGATION.search(words)
            if (
                binding
                and stands_alone
                and len(words) <= _LONGEST_RULE
                and not (fact and "stale" in fact.marks)
            ):
                yield Fact(as_text(words), (*(fact.citations[:1] if fact else ()), origin))


def lift_rules(
    survey: Survey, path: str | None = None, *, apply: bool = False, page: str | None = None
) -> RulesLifted:
    """Add the rules of the note at `path`; without one, only ask about those of every much-read note."""
    vault = survey.vault
    result = RulesLifted(applied=apply, page=page or vault.layout.state_page("Rules"))
    held = [line for line in (vault.text(result.page) or "").splitlines() if line.strip()]
    room = sleep_questions.room(vault)
    for lifted in _candidates(survey, path):
        words, name = lifted.fact.words, _name(lifted.fact)
        # The log remembers a rule that was lifted once, so one that a person deleted stays deleted.
        if (
            log.outcome(vault, f"rule-{name}")
            or sleep_questions.was_asked(vault, name)
            or _is_among(words, held)
        ):
            continue
        direct = bool(path) and lifted.trusted and not any(changes_value(line, words) for line in held)
        if not direct and room <= 0:
            continue
        if len(result.rules) >= survey.settings.max_rules:
            break
        rule = Rule(text=words, source=lifted.source, action="add" if direct else "ask")
        try:
            if apply:
                line = render_fact(lifted.fact)
                rule.change = (
                    add_rule(vault, result.page, line) if direct else _ask(vault, result.page, lifted)
                )
        except Conflict as error:
            result.notice = str(error)
            break
        room -= not direct
        held.append(words)
        result.rules.append(rule)
    return result


def add_rule(vault: Vault, page: str, line: str) -> str:
    """Add a line to the page of rules. Raises `Conflict` if the page has no room."""
    words, _, origin = line.removeprefix("- ").rpartition(" [[")
    fact = parse_fact(line) or Fact(words, (f"[[{origin}",))
    draft, rules = Draft(vault), vault.layout.state_page("Rules")
    # Whichever page holds the rules, it is kept to the cap of Rules.
    editor = PageEditor(
        vault.layout, vault.now().date(), lambda path: draft.text(page if path == rules else path)
    )
    try:
        add_line(editor, rules, fact)
    except Refusal as error:
        raise Conflict(
            f"{page} is at its cap, so no rule was added. Remove one, or raise `cap_tokens`."
        ) from error
    draft.write(page, editor.written[rules])
    outcome = draft.commit(author=AUTHOR, reason=f"Lift a rule into {page}", id=f"rule-{_name(fact)}")
    if outcome.status != "done":
        raise Conflict(f"{page} was edited just now, so no rule was added. Run this again.")
    return outcome.id


def _candidates(survey: Survey, path: str | None) -> Iterator[Lifted]:
    if path is None:
        scored = ((survey.score(Use(survey.today, survey.reads(card))), card) for card in survey.notes)
        cards = [
            card
            for score, card in sorted(scored, key=lambda item: -item[0])
            if score >= survey.settings.rule_score and not survey.ignored.covers(card.path)
        ]
    elif (card := survey.cards.get(path)) is None:
        raise NotFound(f"There is no note {path}. Check the path.")
    elif card not in survey.notes:
        raise BadInput(f"{path} is not a note, a memory or a source. Name one of those.")
    else:
        cards = [card]
    for card in cards:
        if (card.value("status") or "").lower() not in ("deprecated", "superseded", "archived", "proposed"):
            for fact in constraints(parse_text(card.path, whole_text(survey.vault, card.path) or "")):
                yield Lifted(fact, card.path, _is_trusted(survey, card, fact))


def _is_trusted(survey: Survey, card: NoteCard, fact: Fact) -> bool:
    """Rules steer every run, so no outside document may write one."""
    clipped = any("://" in value for key in ("source", "url") for value in card.values(key))
    derived = any(f"[[{survey.vault.layout.sources}/" in link for link in fact.citations)
    return not (card.kind == "source" or clipped or derived)


def _is_among(words: str, lines: list[str]) -> bool:
    wanted = set(content_words(words))
    return any(wanted <= set(content_words(line)) and not changes_value(line, words) for line in lines)


def _name(fact: Fact) -> str:
    return short_id("rule", *content_words(fact.words))


def _ask(vault: Vault, page: str, lifted: Lifted) -> str:
    body = f"{quoted(lifted.fact.words)}\n\nFrom {lifted.fact.citations[-1]}. Every run would follow it."
    choices = [
        Choice("Add it to the rules", "rule", f"{page}\n{render_fact(lifted.fact)}"),
        Choice("Leave it out", "dismiss"),
    ]
    return sleep_questions.ask(
        vault, _name(lifted.fact), f"A rule from {stem(lifted.source)}?", body, choices
    )
