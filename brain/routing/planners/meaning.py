"""The check of meaning: a model that sees only the lines and their sources says which hold."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from ....schemas import plan
from ....schemas.capture import Capture
from ....schemas.errors import BadInput
from ...models.llm import support
from ...models.llm.json_text import first_fault
from ...text.fences import split_fenced
from ...text.quotes import comparable, stands_in
from ...text.sentences import split_sentences
from ...text.terms import content_words
from ...text.tokens import clip, estimate_tokens
from ...vault.captures.exchange import is_exchange, parse_exchange
from ..checks.check_plan import refusal_of
from ..checks.evidence import LookUp, is_talk
from ..checks.grounding import persons_words
from ..records import Proposal, Proposed, Refused
from .packet import Prompt, instructions
from .shown import CUT, both_ends

_PROMPT_TOKENS = 150
_PASSAGE_TOKENS = 150
_UNWORDED = (plan.Ask, plan.Drop, plan.Move, plan.Rename, plan.Link)
_PAGES = {
    "rules": "a standing rule that the person laid down",
    "profile": "something true of the person",
    "goals": "a goal of the person's",
    "project": "the project's status",
    "board": "the agent's status",
}
_VERBS = {
    "open_task": "work that is still open",
    "close_task": "the old task is finished or pointless",
    "withdraw": "the person took the old line back",
    "merge": "the old line was said again",
    "supersede": "it replaces the old line",
    "correct": "it corrects the old line",
    "rewrite": "a rewriting of the old lines",
}


def claims(proposal: Proposal, look_up: LookUp) -> list[Proposed]:
    """The changes whose meaning could be wrong. A capture that is filed in its own words needs no check."""

    def needs_check(item: Proposed) -> bool:
        change, captures = item.change, list(filter(None, map(look_up, item.captures)))
        if isinstance(change, _UNWORDED):
            return False
        if len(captures) != 1 or is_talk(captures[0]):
            return True
        words = comparable(change.words) if isinstance(change, plan.Wording) else ""
        if item.in_entry:
            return bool(words) and words != comparable(change.sources[0].quote)
        return not isinstance(change, plan.Add) or words != comparable(captures[0].text)

    return [] if proposal.judged else list(filter(needs_check, proposal.changes))


def meaning_prompt(name: str, proposal: Proposal, look_up: LookUp) -> Prompt:
    lines = [
        json.dumps(_claim(number, item, look_up), ensure_ascii=False, separators=(",", ":"))
        for number, item in enumerate(claims(proposal, look_up), 1)
    ]
    return Prompt(instructions("meaning"), "\n".join([f"# Check {name}", "", *lines]))


def read_verdicts(value: Any) -> plan.Verdicts:
    try:
        return plan.Verdicts.model_validate(value)
    except ValidationError as error:
        raise BadInput(f"The verdicts do not fit the schema {first_fault(error)}.") from error


def with_verdicts(proposal: Proposal, verdicts: plan.Verdicts, look_up: LookUp) -> Proposal:
    """The plan without the changes that were found false, or that got no verdict."""
    checked, refused = claims(proposal, look_up), dict[str, Refused]()
    for number, fault in support.faults(verdicts, len(checked)).items():
        item = checked[number]
        field = "text" if isinstance(item.change, plan.Wording | plan.Rewrite) else "line"
        refused[item.field] = refusal_of(item, [f"{field}: Its sources do not bear it out. {fault}".strip()])
    kept = [item for item in proposal.changes if item.field not in refused]
    return proposal.model_copy(
        update={"changes": kept, "refused": [*proposal.refused, *refused.values()], "judged": True}
    )


def _claim(number: int, item: Proposed, look_up: LookUp) -> dict[str, Any]:
    change = item.change
    role = _VERBS.get(change.do, "a fact")
    words = change.words if isinstance(change, plan.Wording) else getattr(change, "text", "")
    if isinstance(change, plan.SetState):
        role = _PAGES[change.page] + ", for every project" * (change.everywhere and change.page != "profile")
        words = f"{change.subject}: {words}" if change.subject else words
    elif isinstance(change, plan.Add) and change.kind == "decision":
        role = "a decision that the person made or approved"
    elif isinstance(change, plan.Remember) and change.basis == "inferred":
        role = "a guess"
    quotes: dict[str, list[str]] = {}
    for source in change.sources:
        quotes.setdefault(source.id, []).append(source.quote)
    if isinstance(change, plan.Promote):
        words = " ".join(step.words for step in change.steps)
        quotes = {
            step.capture: [s.quote for s in change.steps if s.capture == step.capture]
            for step in change.steps
        }
    captures = sorted(filter(None, map(look_up, quotes)), key=lambda capture: capture.occurred)
    passages = [dict(_passages(capture, quotes[capture.id], words)) for capture in captures]
    claim = {"claim": number, "as": role, "line": words, "old": item.replaces, "passages": passages}
    return {key: value for key, value in claim.items() if value}


def _passages(capture: Capture, quotes: list[str], line: str) -> Iterator[tuple[str, str]]:
    if not is_exchange(capture):
        speaker = "captured" if persons_words(capture).strip() else "not the person"
        yield speaker, _excerpt(capture.text, quotes, line, 2 * _PASSAGE_TOKENS)
        return
    exchange = parse_exchange(capture.text)
    stretches = [stretch for turn in exchange.said_by("person") for stretch in split_fenced(f"{turn}\n")]
    if said := "".join(text for text, is_code in stretches if not is_code).strip():
        yield "person", _excerpt(said, quotes, line, _PROMPT_TOKENS)
    others = {
        "pasted": "".join(text for text, is_code in stretches if is_code),
        "agent": "\n".join(exchange.said_by("agent")),
    }
    for speaker, text in others.items():
        is_quoted = any(stands_in(quote, text) for quote in quotes)
        if text.strip() and (is_quoted or speaker == "agent"):
            yield (
                speaker,
                _excerpt(text, quotes, line, _PASSAGE_TOKENS if is_quoted else _PASSAGE_TOKENS // 3),
            )


def _excerpt(text: str, quotes: list[str], line: str, tokens: int) -> str:
    """The sentences of the quotes and the one before each, then those that cover most of the rest of the line."""
    if estimate_tokens(text) <= tokens:
        return text.strip()
    pieces = [piece for piece in split_sentences(text) if piece.strip()]
    plain, chosen = [comparable(piece).replace(" ", "") for piece in pieces], set[int]()
    for quote in filter(None, (comparable(quote).replace(" ", "") for quote in quotes)):
        if (start := "".join(plain).find(quote)) >= 0:
            end = 0
            for number, piece in enumerate(plain):
                begin, end = end, end + len(piece)
                chosen |= (
                    {max(0, number - 1), number} if begin < start + len(quote) and end > start else set()
                )
    words = [set(content_words(piece)) for piece in pieces]
    wanted = set(content_words(line)).difference(*(words[number] for number in chosen))
    room = max(tokens // 2, tokens - sum(estimate_tokens(pieces[number]) for number in chosen))
    while room > 0 and words[best := max(range(len(pieces)), key=lambda n: len(words[n] & wanted))] & wanted:
        chosen.add(best)
        wanted, room = wanted - words[best], room - estimate_tokens(pieces[best])
    shown = (
        ("" if number - 1 in chosen or not number else CUT)
        + both_ends(pieces[number], max(2 * tokens, *map(estimate_tokens, quotes)))
        for number in sorted(chosen)
    )
    return "".join(shown).replace("**", "").strip() or clip(text, tokens)
