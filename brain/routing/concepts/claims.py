"""Check the claims that a model drew from a source, and write them into concept notes."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any

from pydantic import ValidationError

from ....schemas.concepts import Claim, ClaimKind, Claims, Concept, Placed, RefusedClaim, SourcePart
from ....schemas.errors import BadInput
from ....schemas.plan import Verdicts
from ...base.ids import note_id
from ...markdown import line_ending, parse_text, render_note, split_lines, stem
from ...markdown.names import link_key
from ...models.llm import support
from ...pages import notes
from ...pages.cited import CitedLine, as_text
from ...pages.editor import PageEditor, Refusal
from ...pages.facts import Fact
from ...search import open_index
from ...text.links import links_as_words
from ...text.numbers import numbers
from ...text.quotes import is_evidence
from ...text.tokens import clip, estimate_tokens
from ...vault import Vault
from ...vault.changes.draft import Draft
from ...vault.scope import Scope
from ..filing.commit import commit_edit, editor_on, wake_named
from ..inputs.load_input import reading_editor
from ..records import AUTHOR
from .packet import takes_claims
from .parts import Passage, Source, load_source

HEADINGS: dict[ClaimKind, str] = {
    "definition": "What it is",
    "method": "How it works",
    "finding": "Findings",
    "limit": "Limits",
    "comparison": "How approaches compare",
    "disagreement": "Where sources disagree",
}
"""In the order that they have in a note."""
_MOST_CLAIM_TOKENS = 160
_MOST_CLAIMS = 120


def concepts_in(plan: Any) -> list[Any]:
    if not isinstance(plan, dict) or not isinstance(plan.get("concepts"), list):
        raise BadInput(
            "A source's plan is an object with a list of `concepts`. See `nightclerk route --brief`."
        )
    return plan["concepts"]


def check_claims(vault: Vault, part: SourcePart, plan: Any) -> Claims:
    """Sort a plan's claims into the accepted and the refused. A bad one refuses only itself."""
    writer, checked = _Writer(vault, reading_editor(vault), load_source(vault, part.path), part), Claims()
    for number, item in enumerate(_claims_in(concepts_in(plan))):
        if number == _MOST_CLAIMS:
            checked.refused.append(
                RefusedClaim(reason=f"concepts: only the first {_MOST_CLAIMS} claims are read.")
            )
            break
        if isinstance(item, RefusedClaim):
            checked.refused.append(item)
            continue
        try:
            checked.accepted.append(item.model_copy(update={"evidence": writer.write(item)}))
        except Refusal as refusal:
            checked.refused.append(_refused(item, str(refusal)))
    return checked


def meaning_prompt(name: str, checked: Claims) -> tuple[str, str]:
    evidence = {key: text for placed in checked.accepted for key, text in placed.evidence.items()}
    return support.prompt([(one.claim.text, list(one.evidence)) for one in checked.accepted], evidence, name)


def with_verdicts(checked: Claims, verdicts: Verdicts) -> Claims:
    faults = support.faults(verdicts, len(checked.accepted))
    doubted = [
        _refused(checked.accepted[n], f"Its passages do not bear it out. {why}") for n, why in faults.items()
    ]
    kept = [placed for n, placed in enumerate(checked.accepted) if n not in faults]
    return Claims(accepted=kept, refused=[*checked.refused, *doubted], judged=True)


def _refused(placed: Placed, fault: str) -> RefusedClaim:
    return RefusedClaim(
        reason=f"{placed.field}: {fault}", given=placed.model_dump_json(include={"path", "claim"})
    )


def file_claims(
    vault: Vault, part: SourcePart, accepted: Sequence[Placed]
) -> tuple[list[str], list[str]] | None:
    """The notes that were made, and the note of each claim filed; None if the notes kept changing.

    Repeating it adds nothing, because a line that is there is not added again.
    """
    source, made, filed = load_source(vault, part.path), list[str](), list[str]()

    def edit(draft: Draft) -> PageEditor:
        disputed = (line.note for placed in accepted for line in placed.claim.lines)
        wake_named(draft, [*(placed.path for placed in accepted), *disputed])
        editor = editor_on(draft)
        writer = _Writer(vault, editor, source, part)
        made[:], filed[:] = [], []
        for placed in accepted:
            with suppress(Refusal):  # A note was edited since the check.
                writer.write(placed)
                filed.append(placed.path)
        for path, other in combinations(dict.fromkeys(filed), 2):
            notes.link(editor, path, other)
        made.extend(path for path in editor.written if draft.read(path) is None)
        return editor

    reason = f"Work {clip(source.title, 20)} into the notes"
    return (made, filed) if not accepted or commit_edit(vault, reason, edit) else None


def _claims_in(concepts: list[Any]) -> Iterator[Placed | RefusedClaim]:
    """Each claim that can be read, and the problem of each that cannot."""
    for at, given in enumerate(concepts):
        try:
            concept = Concept.model_validate({"open_when": "", **given, "claims": []})
            claims = list(given["claims"])
        except (ValidationError, TypeError, KeyError):
            yield RefusedClaim(reason=f"concepts[{at}]: it needs a `path` and a list of `claims`.")
            continue
        for number, claim in enumerate(claims):
            field = f"concepts[{at}].claims[{number}]"
            try:
                read = Claim.model_validate(
                    {"text": "", "lines": [], **claim} if isinstance(claim, dict) else claim
                )
                yield Placed(field=field, path=concept.path, open_when=concept.open_when, claim=read)
            except ValidationError as error:
                faults = (
                    f"`{'.'.join(map(str, one['loc']))}`: {one['msg'].lower()}" for one in error.errors()[:4]
                )
                yield RefusedClaim(
                    reason=f"{field}: {'; '.join(faults)}.",
                    given=clip(json.dumps(claim, ensure_ascii=False), 300),
                )


class _Writer:
    def __init__(self, vault: Vault, editor: PageEditor, source: Source, part: SourcePart) -> None:
        self.editor, self.source = editor, source
        self.passages = {passage.number: passage for passage in source.within(part)}
        cards = open_index(vault).notes(Scope(kinds=("note",)))
        self.named = {link_key(stem(card.path)): card.path for card in cards}

    def write(self, placed: Placed) -> dict[str, str]:
        """Write a claim, and return the evidence that it rests on. Raises a `Refusal` with every reason."""
        claim, faults = placed.claim, list[str]()
        passages, lines = self._quoted(claim, faults), self._lines(claim, faults)
        words = lines[0].fact.words if claim.kind == "repeat" and lines else as_text(claim.text)
        evidence = {
            f"passage {one.number}": f"From {self.source.name}, {self.source.title}:\n{one.text}"
            for one in passages
        }
        if claim.kind != "repeat":
            evidence |= {f"line {line.handle}": self._shown(line) for line in lines}
            if not claim.text.strip() or estimate_tokens(words) > _MOST_CLAIM_TOKENS:
                faults.append("`text` must be one or two sentences.")
        if not faults and (invented := numbers(words) - numbers(" ".join(evidence.values()))):
            faults.append(
                f"Its passages never mention {', '.join(sorted(invented))}. Quote the one that does."
            )
        if faults:
            raise Refusal(" ".join(faults))
        links = [self.source.link(passage) for passage in passages]
        with self.editor.all_or_nothing():
            if claim.kind == "repeat":
                claim.text = words  # The second reading judges the line itself.
                self._cite(lines[0], links)
            else:
                self._add(placed, words, [*links, *(link for line in lines for link in line.fact.citations)])
        return evidence

    def _quoted(self, claim: Claim, faults: list[str]) -> list[Passage]:
        """A quote under the wrong number still says where it is from."""
        found = {}
        for item in claim.evidence:
            likeliest = sorted(self.passages.values(), key=lambda passage: abs(passage.number - item.passage))
            if passage := next((one for one in likeliest if is_evidence(item.quote, one.text)), None):
                found[passage.number] = passage
            else:
                faults.append(
                    f"The quote {clip(item.quote, 12)!r} is in no passage. Copy a span of one exactly."
                )
        faults += [] if claim.evidence else ["`evidence` is empty."]
        return list(found.values())

    def _lines(self, claim: Claim, faults: list[str]) -> list[CitedLine]:
        found = []
        for named in claim.lines:
            try:
                self._require_concept(named.note)
                found.append(self.editor.line(named.note, named.line.strip("[]")))
            except Refusal as refusal:
                faults.append(str(refusal))
        if claim.kind == "disagreement" and not claim.lines:
            faults.append(
                "A disagreement names in `lines` what it disputes. With no such line, it is a comparison."
            )
        if claim.kind == "repeat" and len(claim.lines) != 1:
            faults.append("A repeat names exactly one line in `lines`.")
        return found

    def _require_concept(self, path: str) -> None:
        editor = self.editor
        notes.require_plain_path(editor.layout, path)
        if editor.text(path) is None:
            raise Refusal(f"There is no note {path[:80]!r}.")
        if not takes_claims(
            editor.layout, path, *(editor.value(path, key) for key in ("id", "type", "project"))
        ):
            raise Refusal(f"{path} takes no claims from sources. Use a listed note, or start one.")

    def _add(self, placed: Placed, words: str, links: list[str]) -> None:
        editor, path = self.editor, placed.path
        notes.require_plain_path(editor.layout, path)
        if editor.text(path) is None:
            self._start(path, placed.open_when)
        self._require_concept(path)
        if same := next((line for line in editor.lines(path) if line.fact.words == words), None):
            return self._cite(same, links)
        editor.written[path] = _with_heading(editor.text(path) or "", heading := HEADINGS[placed.claim.kind])
        editor.add(path, Fact(words, tuple(dict.fromkeys(links))), heading)
        editor.set_value(path, "updated", editor.today.isoformat())
        if estimate_tokens(editor.text(path) or "") > notes.CAP_TOKENS:
            raise Refusal(f"{path} is full. Start a narrower note.")

    def _cite(self, line: CitedLine, links: list[str]) -> None:
        self.editor.put(
            line, line.fact._replace(citations=tuple(dict.fromkeys([*line.fact.citations, *links])))
        )

    def _start(self, path: str, open_when: str) -> None:
        editor, today = self.editor, self.editor.today.isoformat()
        notes.require_new_path(editor.layout, path)
        if (twin := self.named.setdefault(link_key(stem(path)), path)) != path and editor.text(
            twin
        ) is not None:
            raise Refusal(
                f"{twin} already has that name. Add to it if it is listed, or choose a narrower name."
            )
        properties = {
            "id": note_id(path),
            "type": "knowledge",
            "domain": [notes.domain_of(editor.layout, path) or ""],
            "status": "active",
            "owner": AUTHOR,
            "open_when": clip(" ".join(open_when.split()), 50) or None,
            "created": today,
            "updated": today,
        }
        editor.written[path] = render_note(properties, f"# {stem(path)}")

    @staticmethod
    def _shown(line: CitedLine) -> str:
        return f"From {'; '.join(map(links_as_words, line.fact.citations))}:\n{line.fact.words}"


def _with_heading(text: str, heading: str) -> str:
    """`text` with that heading in its place, if it must go before one that is there."""
    order, present = list(HEADINGS.values()), parse_text("Note.md", text).headings
    later = [found.line for found in present if found.text in order[order.index(heading) + 1 :]]
    if not later or any(found.text == heading for found in present):
        return text
    lines, at = split_lines(text), min(later) - 1
    ending = line_ending(text)
    return "".join([*lines[:at], f"## {heading}{ending}{ending}", *lines[at:]])
