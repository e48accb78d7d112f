"""From the captures of one packet to a checked plan, by whichever planner. Nothing here changes a note."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel

from ...schemas.capture import Capture
from ...schemas.routing import Filed
from ..vault import Vault
from ..vault.captures import ledger
from ..vault.layout import internal
from ..vault.records import load_record
from . import refiling
from .checks.check_plan import check
from .filing.apply import ChangeApplier
from .filing.commit import make_applier, still_waiting
from .inputs.load_input import load_input, reading_editor
from .inputs.planner_input import PlannerInput
from .planners.offline import plan_offline
from .planners.packet import PACKET_TOKENS, Packet, Prompt
from .planners.parse_plan import proposal_of
from .records import Batch, Filing, Proposal, Refused, Settled
from .review import answers
from .settle import LEFT_OUT, Policy, settle

_REFUSED = internal("routing", "refused.json")


class _Refusals(BaseModel):
    """What was refused once, and whose captures wait for a second try."""

    refused: list[Refused]


@dataclass
class Planning:
    """One packet, as the vault is now."""

    vault: Vault
    batch: Batch

    @cached_property
    def captures(self) -> list[Capture]:
        """Those that are still to be planned, in the packet's order."""
        if self.batch.refiling:
            return refiling.unread(self.vault, self.batch.filed)
        found = {item.path: item.capture for item in still_waiting(self.vault, self.batch.files)}
        filed = ledger.look_up(self.vault.store, (capture.id for capture in found.values()))
        ordered = {found[path].id: found[path] for path in self.batch.files if path in found}
        return [capture for name, capture in ordered.items() if name not in filed]

    @cached_property
    def day(self) -> PlannerInput:
        return load_input(self.vault, self.captures, self.applier().editor)

    @cached_property
    def refused_before(self) -> list[Refused]:
        own = {capture.id for capture in self.captures}
        return [item for item in _refusals(self.vault) if own.intersection(item.captures)]

    def only(self, captures: Sequence[Capture]) -> Batch:
        """The batch, cut down to some of its captures."""
        names = {capture.id for capture in captures}
        paths = {
            item.path for item in still_waiting(self.vault, self.batch.files) if item.capture.id in names
        }
        files = {path: name for path, name in self.batch.files.items() if path in paths}
        return self.batch.model_copy(
            update={"files": files, "filed": [n for n in self.batch.filed if n in names]}
        )

    def applier(self) -> ChangeApplier:
        """An applier whose editor holds no changes yet, apart from those that `refile` has staged."""
        staged = refiling.staged(self.vault).pages if self.batch.refiling else None
        return make_applier(self.vault, reading_editor(self.vault, staged), self.captures)

    def prompt(self, name: str, tokens: int = PACKET_TOKENS, agent: str | None = None) -> Prompt:
        editor, refiling = self.applier().editor, self.batch.refiling
        return Packet(
            self.vault, self.day, editor, name, tokens, agent, self.refused_before, refiling
        ).prompt()

    def check(self, proposal: Proposal) -> Proposal:
        return check(self.day, proposal, self.applier())

    def settle(self, proposal: Proposal, applier: ChangeApplier | None = None, *, asked: int = 0) -> Settled:
        """Decide each capture's outcome. The first time that a change of its is refused, it waits for a repair."""
        again = {name for item in self.refused_before for name in item.captures}
        policy = Policy(
            self.vault.settings.routing.threshold,
            self._questions(asked),
            refiling=self.batch.refiling,
            waits=lambda name: name not in again,
            follow_ups=answers.room_for_follow_ups(self.vault),
        )
        return settle(self.day, proposal, applier or self.applier(), policy)

    def settle_offline(self, *, asked: int = 0) -> Settled:
        """Plan and settle without a model. `asked` counts tonight's questions that are not yet in Review."""
        if not self.captures:
            return Settled()
        policy = Policy(
            self.vault.settings.routing.threshold,
            self._questions(asked),
            offline=True,
            follow_ups=answers.room_for_follow_ups(self.vault),
        )
        return settle(self.day, proposal_of(plan_offline(self.day)), self.applier(), policy)

    def _questions(self, asked: int) -> int:
        return max(
            0, self.vault.settings.routing.questions_per_night - answers.asked_today(self.vault) - asked
        )


def waiting(names: Sequence[str], reason: str = LEFT_OUT) -> list[Filed]:
    return [Filed(id=name, outcome="waiting", reason=reason) for name in names]


def remember_refusals(vault: Vault, filings: Sequence[Filing], refused: Sequence[Refused]) -> None:
    """Keep the reasons for the packet's captures that wait, and let go of those for the others."""
    own = {filing.result.id for filing in filings}
    waits = {filing.result.id for filing in filings if filing.result.outcome == "waiting"}
    before = _refusals(vault)
    kept = [item for item in before if own.isdisjoint(item.captures)]
    # A refusal that names no capture is shown beside the others, if there is a second try at all.
    kept += [
        item.model_copy(
            update={"captures": [name for name in item.captures or sorted(waits) if name in waits]}
        )
        for item in refused
        if waits.intersection(item.captures or waits)
    ]
    if kept:
        vault.store.put(_REFUSED, _Refusals(refused=kept).model_dump_json().encode())
    elif before:
        vault.store.discard(_REFUSED)


def _refusals(vault: Vault) -> list[Refused]:
    return stored.refused if (stored := load_record(vault, _REFUSED, _Refusals)) else []
