"""Check a plan capture by capture, and settle each one: file it, ask about it, or let it wait."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from ...schemas import plan
from ...schemas.capture import Capture
from ...schemas.routing import Filed
from ..markdown import link_key, stem
from ..pages.editor import Desk, Outdated, Refusal
from ..pages.notes import RELATED, domain_of
from ..vault.questions import question_path, render_question
from .apply import Clerk
from .asking import filing_question
from .grounding import require_no_invention
from .planner_input import Day
from .planners.offline import plan_offline
from .records import Filing, Settled

LEFT_OUT = "The plan left this capture out."
_WORTH_READING = 0.35


@dataclass(frozen=True)
class Policy:
    threshold: float
    questions: int
    """How many may still be asked tonight."""
    look_up: Callable[[str], Capture | None]
    may_edit: Callable[[str], bool] = lambda _: False
    offline: bool = False
    """The plan is our own code's, so a change that does not fit is no reason to trouble a person."""
    provisional: bool = False
    waits: Callable[[str, Refusal], bool] = lambda _, refusal: isinstance(refusal, Outdated)
    """Whether a capture whose changes were refused is to be planned again."""


def problems_in(day: Day, proposal: plan.Plan, desk: Desk, policy: Policy) -> dict[str, str]:
    """Why each capture's changes would be refused."""
    settled = settle(day, proposal, desk, replace(policy, threshold=0, waits=lambda *_: True))
    return {
        item.result.id: item.result.reason or ""
        for item in settled.filings
        if item.result.outcome == "waiting"
    }


def settle(day: Day, proposal: plan.Plan, desk: Desk, policy: Policy) -> Settled:
    """Reads through `desk`, and leaves on it the vault as it will be."""
    entries: dict[str, plan.Entry] = {}
    for entry in proposal.captures:
        earlier = entries[entry.id].changes if entry.id in entries else ()
        entries[entry.id] = entry.model_copy(update={"changes": (*earlier, *entry.changes)})
    doubts = {
        c.id: _certainty(entries[c.id]) for c in day.captures if c.id in entries and c.id not in day.sections
    }
    doubtful = sorted((name for name in doubts if doubts[name] < policy.threshold), key=doubts.__getitem__)
    judge = _Judge(
        day, desk, policy, {note.path: note for note in proposal.notes}, set(doubtful[: policy.questions])
    )
    filings = [judge.settle(capture, entries) for capture in day.captures]
    used = {path for filing in filings for path in notes_named(filing.changes)}
    kept = (filing.result.id for filing in filings if filing.result.outcome != "stream")
    near = sorted(
        (item for name in kept for item in day.around[name].neighbours), key=lambda item: -item.similarity
    )
    sources = (
        n.path for n in near if n.similarity >= _WORTH_READING and day.layout.kind_of(n.path) == "source"
    )
    return Settled(
        filings=filings,
        notes=[note for path, note in judge.notes.items() if path in used],
        reading=[] if day.sections else list(dict.fromkeys(sources))[:3],
    )


def notes_named(changes: Collection[plan.Action]) -> list[str]:
    """The pages that the changes write lines into."""
    kinds = (plan.Add, plan.Correct, plan.Supersede, plan.Merge, plan.Promote)
    return [change.note for change in changes if isinstance(change, kinds)]


def _certainty(entry: plan.Entry) -> float:
    return -1 if any(isinstance(change, plan.Ask) for change in entry.changes) else entry.confidence


@dataclass
class _Judge:
    day: Day
    desk: Desk
    policy: Policy
    notes: dict[str, plan.NewNote]
    to_ask: set[str]
    _spellings: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        today = {capture.id: capture for capture in self.day.captures}
        self._clerk = Clerk(
            self.desk,
            self.notes,
            self.day.citation,
            lambda name: today.get(name) or self.policy.look_up(name),
            self.policy.may_edit,
        )

    def settle(self, capture: Capture, entries: Mapping[str, plan.Entry]) -> Filing:
        entry, before = entries.get(capture.id), self.desk.written
        self.desk.written = dict(before)
        try:
            if entry is None and capture.id in self.day.sections:
                return Filing(result=Filed(id=capture.id, outcome="stream"))
            if entry is None:
                raise Refusal(LEFT_OUT)
            self._check_new_notes(capture, entry, entries)
            changes = (*entry.changes, *self._links(capture, entry))
            filing = self._file(capture, changes, provisional=self.policy.provisional)
        except Refusal as refusal:
            return self._refused(capture, refusal)
        if _certainty(entry) >= self.policy.threshold:
            return filing
        self.desk.written = before
        asked = next((change for change in entry.changes if isinstance(change, plan.Ask)), None)
        reason = asked.question if asked else "The planner was not sure where this belongs."
        if capture.id in self.to_ask:
            return self._ask(capture, entry, reason)
        return self._provisional(capture, entry, reason)

    def _links(self, capture: Capture, entry: plan.Entry) -> list[plan.Link]:
        """A new note is linked to its closest neighbours, whether or not a model thought of it."""
        new = (
            [] if self.policy.offline else [path for path in notes_named(entry.changes) if path in self.notes]
        )
        near = dict.fromkeys(
            n.path for n in self.day.around[capture.id].neighbours if n.similarity >= RELATED
        )
        return [
            plan.Link(do="link", note=path, to=other)
            for path in new[:1]
            for other in list(near)[:2]
            if other.endswith(".md")
        ]

    def _refused(self, capture: Capture, refusal: Refusal) -> Filing:
        reason = str(refusal)
        if self.policy.offline:
            return self._as_said(capture, None, provisional=self.policy.provisional)
        if self.policy.waits(capture.id, refusal):
            return Filing(result=Filed(id=capture.id, outcome="waiting", reason=reason))
        if capture.id in self.day.sections:
            return Filing(result=Filed(id=capture.id, outcome="stream", reason=reason))
        if capture.id in self.to_ask or len(self.to_ask) < self.policy.questions:
            self.to_ask.add(capture.id)
            return self._ask(capture, None, f"The plan for it was refused. {reason}")
        return _because(
            self._as_said(capture, None, provisional=True), f"The plan for it was refused. {reason}"
        )

    def _provisional(self, capture: Capture, entry: plan.Entry, reason: str) -> Filing:
        """Nothing is overwritten or closed on a doubt."""
        if capture.id in self.day.sections or not entry.changes:
            return Filing(result=Filed(id=capture.id, outcome="stream"))
        changes = cautious(entry.changes)
        asked = next((change for change in entry.changes if isinstance(change, plan.Ask)), None)
        try:
            if changes and (filing := self._file(capture, changes, provisional=True)).result.notes:
                return _because(filing, reason)
        except Refusal:
            pass
        place = asked.options[0] if asked and asked.options else None
        return _because(self._as_said(capture, place, provisional=True), reason)

    def _as_said(self, capture: Capture, place: str | None, *, provisional: bool) -> Filing:
        """The capture's own words, in whichever note suits them."""
        alone = replace(self.day, captures=[capture])
        proposal = plan_offline(alone, places={capture.id: place} if place else None, plain=True)
        for note in proposal.notes:
            self.notes.setdefault(note.path, note)
        try:
            return self._file(capture, proposal.captures[0].changes, provisional=provisional)
        except Refusal as refusal:
            if place:
                return self._as_said(capture, None, provisional=provisional)
            return Filing(result=Filed(id=capture.id, outcome="stream", reason=str(refusal)))

    def _file(self, capture: Capture, changes: tuple[plan.Action, ...], *, provisional: bool) -> Filing:
        pages = self._clerk.file(capture, changes, provisional=provisional)
        outcome = "stream" if not pages else "provisional" if provisional else "filed"
        domain = next(filter(None, (domain_of(self.day.layout, page) for page in pages)), None)
        return Filing(
            result=Filed(id=capture.id, outcome=outcome, domain=domain, notes=pages), changes=changes
        )

    def _ask(self, capture: Capture, entry: plan.Entry | None, reason: str) -> Filing:
        named = [
            self.notes[path] for path in notes_named(entry.changes if entry else ()) if path in self.notes
        ]
        proposal = plan.Plan(notes=tuple(named), captures=(entry,)) if entry else None
        question, domain = filing_question(
            self.day, capture, proposal, reason, self.desk.today, self.policy.offline
        )
        path = question_path(self.day.layout, question)
        result = Filed(id=capture.id, outcome="review", domain=domain, notes=[path], reason=reason)
        return Filing(result=result, question=render_question(question))

    def _check_new_notes(
        self, capture: Capture, entry: plan.Entry, entries: Mapping[str, plan.Entry]
    ) -> None:
        for path in dict.fromkeys(notes_named(entry.changes)):
            if self.policy.offline or path not in self.notes:
                continue
            known = self.day.known_as(path)
            spelled = known.path if known else self._spellings.setdefault(link_key(path), path)
            domain = domain_of(self.day.layout, path) or ""
            twin = next(
                (d for d in self.day.domains if d != domain and link_key(d) == link_key(domain)), None
            )
            if spelled != path or (twin and domain not in self.day.domains):
                raise Refusal(f"{path} differs only in spelling from {twin or spelled}. Use that.")
            if known is None:
                users = [
                    c
                    for c in self.day.captures
                    if c.id in entries and path in notes_named(entries[c.id].changes)
                ]
                require_no_invention(
                    f"{stem(path)}. {self.notes[path].open_when}", users or [capture], names=False
                )


def cautious(changes: Collection[plan.Action]) -> tuple[plan.Action, ...]:
    """The changes that a doubt allows: what adds a line, and what only marks one."""
    kept = (plan.Add, plan.Supersede, plan.Promote, plan.OpenTask, plan.Remember, plan.Link)
    return tuple(
        change.model_copy(update={"likely": True}) if isinstance(change, plan.Supersede) else change
        for change in changes
        if isinstance(change, kept)
    )


def _because(filing: Filing, reason: str) -> Filing:
    return filing.model_copy(update={"result": filing.result.model_copy(update={"reason": reason})})
