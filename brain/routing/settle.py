"""Settle each capture of a checked plan: file it, ask about it, or let it wait."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from ...schemas import plan
from ...schemas.capture import Capture
from ...schemas.routing import Filed
from ..base.progress import beat
from ..pages.notes import RELATED, domain_of
from ..vault.captures.exchange import is_exchange
from ..vault.questions import question_path, render_question
from .checks.check_plan import LAST_VERBS, notes_named, refusal_of, with_links
from .checks.evidence import is_talk
from .filing.apply import ChangeApplier, Faults
from .inputs.planner_input import PlannerInput
from .planners.offline import plan_offline
from .planners.parse_plan import proposal_of
from .records import Accepted, Filing, Proposal, Proposed, Refused, Settled
from .review import retiring
from .review.asking import filing_question

LEFT_OUT = "The plan left this capture out."
_WORTH_READING = 0.35


@dataclass(frozen=True)
class Policy:
    threshold: float
    questions: int
    """How many may still be asked tonight."""
    offline: bool = False
    """The plan is our own code's, so a change that does not fit is no reason to trouble a person."""
    provisional: bool = False
    refiling: bool = False
    """The captures were filed before, so none needs a place now."""
    waits: Callable[[str], bool] = lambda _: False
    """Whether a capture with a refused change is to be planned again."""
    follow_ups: int = 0
    """How many more open lines may be asked about."""


def settle(day: PlannerInput, proposal: Proposal, applier: ChangeApplier, policy: Policy) -> Settled:
    """Decide each capture's outcome, leaving in the applier's editor the vault as it will be."""
    changes = [item.model_copy(update={"change": with_links(day, item.change)}) for item in proposal.changes]
    return _Settler(day, proposal.model_copy(update={"changes": changes}), applier, policy).settle()


def cautious(changes: Collection[plan.Action]) -> tuple[plan.Action, ...]:
    """The changes that a doubt allows: what adds a line, and what only marks one."""
    kept = (plan.Add, plan.Supersede, plan.Promote, plan.OpenTask, plan.Remember, plan.Link)
    return tuple(
        change.model_copy(update={"likely": True}) if isinstance(change, plan.Supersede) else change
        for change in changes
        if isinstance(change, kept)
    )


@dataclass
class _Settler:
    day: PlannerInput
    proposal: Proposal
    applier: ChangeApplier
    policy: Policy
    _accepted: list[Accepted] = field(default_factory=list)
    _decided: dict[str, Filing] = field(default_factory=dict)
    """Captures whose outcome does not follow from the pages that cite them."""

    def __post_init__(self) -> None:
        self._captures = {capture.id: capture for capture in self.day.captures}
        self._notes = {note.path: note for note in self.proposal.notes}
        self._refused = list(self.proposal.refused)
        self.applier.new_notes = self._notes
        self._own: dict[str, list[plan.Action]] = {}
        for item in self.proposal.changes:
            if name := self._owner(item):
                self._own.setdefault(name, []).append(item.change)
        sure = {name: value for name, value in self.proposal.stream.items() if self._is_plain(name)}
        sure |= {name: min(map(_certainty, changes)) for name, changes in self._own.items()}
        self._doubtful = sorted((n for n in sure if sure[n] < self.policy.threshold), key=sure.__getitem__)
        self._to_ask = set(self._doubtful[: self.policy.questions])

    def settle(self) -> Settled:
        together = set(self._own if self.policy.offline else self._doubtful)
        for item in self.proposal.changes:
            beat()
            if (name := self._owner(item)) in together:
                if changes := self._own.pop(name or "", None):
                    self._settle_together(self._captures[name or ""], changes)
            elif item.change.confidence >= self.policy.threshold or isinstance(item.change, LAST_VERBS[3:]):
                self._settle_alone(item)
        for name in self._doubtful:
            if name in self.proposal.stream and name not in self._decided:
                self._settle_together(self._captures[name], [])
        self._take_back()
        named = self.proposal.named
        for capture in self.day.captures:
            if self._is_plain(capture.id) and capture.id not in named:
                self._refused.append(Refused(reasons=[f"stream: {LEFT_OUT}"], captures=[capture.id]))
        self._settle_refused()
        return self._settled()

    def _is_plain(self, name: str) -> bool:
        """Whether it is a capture that was made on purpose, and so is owed a place or a question."""
        return name in self._captures and not is_talk(self._captures[name]) and not self.policy.refiling

    def _owner(self, item: Proposed) -> str | None:
        return next(filter(self._is_plain, reversed(item.captures)), None)

    def _settle_alone(self, item: Proposed) -> None:
        try:
            pages = self.applier.file([item.change], provisional=self.policy.provisional)
        except Faults as error:
            self._refused += [] if self.policy.offline else [refusal_of(item, error.reasons)]
            return
        self._accept([item.change], pages, self.policy.provisional)
        # A new note is linked to its closest neighbours, whether or not a model thought of it.
        around = self.day.around.get(self._owner(item) or "")
        near = dict.fromkeys(n.path for n in (around.neighbours if around else ()) if n.similarity >= RELATED)
        for path in (path for path in notes_named([item.change]) if path in self._notes):
            for other in (other for other in list(near)[:2] if other.endswith(".md")):
                self._try([plan.Link(do="link", note=path, to=other, sources=item.change.sources)])

    def _settle_together(self, capture: Capture, changes: list[plan.Action]) -> None:
        if capture.id not in self._doubtful:
            if self._try(changes, provisional=self.policy.provisional) is None:
                self._as_said(capture, None, provisional=self.policy.provisional)
            return
        asked = next((change for change in changes if isinstance(change, plan.Ask)), None)
        reason = asked.question if asked else "The planner was not sure where this belongs."
        if capture.id in self._to_ask:
            return self._ask(capture, changes, reason)
        # Nothing is overwritten or closed on a doubt.
        if changes and not self._try(cautious(changes), provisional=True):
            self._as_said(capture, asked.options[0] if asked and asked.options else None, provisional=True)
        self._decided[capture.id] = Filing(result=Filed(id=capture.id, outcome="stream", reason=reason))

    def _take_back(self) -> None:
        """A line goes if all that it rests on is an exchange that the person has rewound."""
        for marker in (capture for capture in self.day.captures if is_exchange(capture) and capture.replaces):
            self.applier.covered = {*self.applier.covered, marker.replaces or ""}
            for line in self.day.replaced.get(marker.replaces or "", ()):
                source = plan.Source(id=marker.id, quote="")
                self._try([plan.Drop(do="drop", note=line.path, lines=(line.handle,), sources=(source,))])

    def _settle_refused(self) -> None:
        reasons: dict[str, list[str]] = {}
        for refused in self._refused:
            for name in (name for name in refused.captures if name in self._captures):
                reasons.setdefault(name, []).extend(refused.reasons)
        filed = {name for unit in self._accepted if unit.pages for name in unit.captures}
        for name, own in reasons.items():
            capture, reason = self._captures[name], " ".join(dict.fromkeys(own))
            if name in self._decided and self._decided[name].question:
                continue
            outcome = "waiting" if self.policy.waits(name) else "stream"
            self._decided[name] = Filing(result=Filed(id=name, outcome=outcome, reason=reason))
            if outcome == "waiting" or not self._is_plain(name):
                continue
            if len(self._to_ask) < self.policy.questions:
                self._to_ask.add(name)
                self._ask(capture, None, f"The plan for it was refused. {reason}")
            elif name not in filed:
                self._as_said(capture, None, provisional=True)

    def _as_said(self, capture: Capture, place: str | None, *, provisional: bool) -> None:
        """The capture's own words, in whichever note suits them."""
        alone = replace(self.day, captures=[capture])
        made = proposal_of(plan_offline(alone, places={capture.id: place} if place else None, plain=True))
        for note in made.notes:
            self._notes.setdefault(note.path, note)
        if self._try([item.change for item in made.changes], provisional=provisional) is None and place:
            self._as_said(capture, None, provisional=provisional)

    def _try(self, changes: Sequence[plan.Action], *, provisional: bool = False) -> list[str] | None:
        if (pages := self.applier.attempt(changes, provisional=provisional)) is not None:
            self._accept(changes, pages, provisional)
        return pages

    def _accept(self, changes: Sequence[plan.Action], pages: list[str], provisional: bool) -> None:
        cited = list(dict.fromkeys(source.id for change in changes for source in change.sources))
        self._accepted.append(
            Accepted(changes=tuple(changes), captures=cited, pages=pages, provisional=provisional)
        )

    def _ask(self, capture: Capture, changes: list[plan.Action] | None, reason: str) -> None:
        named = tuple(
            self._notes[path] for path in dict.fromkeys(notes_named(changes or ())) if path in self._notes
        )
        held = plan.Plan(notes=named, captures=(plan.Entry(id=capture.id, changes=tuple(changes or ())),))
        question, domain = filing_question(
            self.day,
            capture,
            held if changes else None,
            reason,
            self.applier.editor.today,
            self.policy.offline,
        )
        path = question_path(self.day.layout, question)
        result = Filed(id=capture.id, outcome="review", domain=domain, notes=[path], reason=reason)
        self._decided[capture.id] = Filing(result=result, question=render_question(question))

    def _settled(self) -> Settled:
        changes = [change for unit in self._accepted for change in unit.changes]
        renamed = {change.note: change.to for change in changes if isinstance(change, plan.Rename)}
        units: dict[str, list[Accepted]] = {}
        for unit in self._accepted:
            for name in unit.captures:
                units.setdefault(name, []).append(unit)
        filings = []
        for name in self._captures:
            filing = self._decided.get(name) or Filing(result=Filed(id=name, outcome="stream"))
            pages = list(
                dict.fromkeys(renamed.get(page, page) for unit in units.get(name, ()) for page in unit.pages)
            )
            if pages and not filing.question:
                filing.result.notes = pages
                filing.result.domain = next(
                    filter(None, (domain_of(self.day.layout, page) for page in pages)), None
                )
                if filing.result.outcome == "stream":
                    filing.result.outcome = (
                        "provisional" if any(u.provisional for u in units[name]) else "filed"
                    )
            filings.append(filing)
        self._follow_up(filings, units)
        kept = (self.day.around.get(f.result.id) for f in filings if f.result.outcome != "stream")
        near = sorted(
            (n for around in kept if around for n in around.neighbours), key=lambda n: -n.similarity
        )
        sources = (
            n.path
            for n in near
            if n.similarity >= _WORTH_READING and self.day.layout.kind_of(n.path) == "source"
        )
        used = set(notes_named(changes))
        return Settled(
            filings=filings,
            accepted=self._accepted,
            notes=[note for path, note in self._notes.items() if path in used],
            refused=self._refused,
            reading=list(dict.fromkeys(sources))[:3],
        )

    def _follow_up(self, filings: list[Filing], units: dict[str, list[Accepted]]) -> None:
        leaving = {
            f.result.id: f for f in filings if self._is_plain(f.result.id) and f.result.outcome != "waiting"
        }
        said = [
            (self._captures[name], [c for unit in units.get(name, ()) for c in unit.changes])
            for name in leaving
        ]
        asked = retiring.questions(self.day, self.applier.editor, self.applier.look_up, said)
        for capture, question in islice(asked, self.policy.follow_ups):
            leaving[capture.id].follow_ups[question_path(self.day.layout, question)] = render_question(
                question
            )


def _certainty(change: plan.Action) -> float:
    return -1 if isinstance(change, plan.Ask) else change.confidence
