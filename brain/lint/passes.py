"""The deep pass over every note, the quick one over a night's, and the repairs."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from ...schemas.errors import BadInput, Conflict
from ...schemas.lint import RULES, Finding, LintReport, TokenCount
from ..base.collector import without_collection
from ..base.globs import matches_any
from ..base.progress import beat
from ..pages.sleeping_note import sleeper_of
from ..vault import Vault
from ..vault.changes.commit import Commit
from ..vault.changes.draft import Draft
from ..vault.changes.history import find_change
from ..vault.layout import is_markdown
from ..vault.scope import Scope
from . import records
from .note_set import Found, NoteSet
from .rules import backlog, budgets, contradictions, files, links, orphans, provenance, stale_facts

Check = Callable[[NoteSet], Iterator[Found]]

REPAIR = "Repair what lint found"
_MOST_IN_A_QUICK_PASS = 500
_SEVERITY_ORDER = {"error": 0, "warning": 1, "notice": 2}
# Each check, with the rules that it reports. The quick ones need no note but the one that they look at.
_QUICK: dict[Check, str] = {
    links.check_links: "broken-link broken-anchor source-moved missing-page",
    files.check_frontmatter: "bad-frontmatter",
    files.check_conflicts: "sync-conflict",
    files.check_dates: "future-date",
    budgets.check_caps: "over-cap",
    budgets.check_briefs: "brief-over-budget",
    budgets.check_boards: "board-as-log",
    budgets.check_worklist: "finished-task",
    stale_facts.check_derived: "source-moved",
    stale_facts.check_attributions: "unsourced-claim",
    backlog.check_inbox: "inbox-age",
    backlog.check_review: "review-backlog",
    backlog.check_runs: "failed-run missed-run",
    files.check_readable: "unreadable",
}
_DEEP: dict[Check, str] = {
    orphans.check_orphans: "orphan",
    orphans.check_index: "unindexed",
    orphans.check_mentions: "missing-link",
    orphans.check_maps: "stale-map",
    files.check_ids: "duplicate-id",
    budgets.check_board_growth: "board-as-log",
    stale_facts.check_duplicate_facts: "duplicate-fact",
    stale_facts.check_duplicate_notes: "duplicate-note",
    stale_facts.check_superseded: "superseded",
    contradictions.check_contradictions: "contradiction",
    provenance.check_stream: "stream-rewritten",
    provenance.check_captures: "uncited-capture",
    backlog.check_gaps: "gap",
} | _QUICK


def deep_pass(
    vault: Vault,
    *,
    rules: Collection[str] = (),
    skip: Collection[str] = (),
    agent: str | None = None,
    fix: tuple[str, Commit] | None = None,
) -> LintReport:
    """Check every note, by `rules` or by all that are on. `fix` is the author of the repairs, and how to commit."""
    if unknown := [name for name in (*rules, *skip) if name not in RULES]:
        raise BadInput(f"There is no rule {unknown[0]!r}. The rules are {', '.join(RULES)}.")
    wanted = (set(rules) or RULES.keys() - vault.settings.lint.disabled) - set(skip)

    @without_collection()
    def look() -> tuple[NoteSet, list[Found]]:
        entries = list(vault.store.walk(skipped=(skipped := dict[str, str]())))
        note_set = NoteSet(vault, (entry.path for entry in entries), entries, skipped)
        return note_set, [
            item for item in _run(note_set, _DEEP, wanted) if _may_see(vault, agent, item.finding)
        ]

    note_set, results = look()
    change = _repair(vault, results, *fix) if fix else None
    before = results
    if change:
        note_set, results = look()
    report = _report(vault, [item.finding for item in results], len(note_set.notes))
    remaining = set(map(_key, report.findings))
    repaired = (item.finding for item in before if item.repair)
    report.fixed = [item for item in repaired if _key(item) not in remaining]
    report.change, report.notice = change, note_set.notice
    if not (rules or skip or agent):
        records.store_findings(vault, report)
    return report


def after_undo(vault: Vault, change_id: str) -> None:
    """Check again if the change was a repair, since undoing one outdates the stored findings."""
    if find_change(vault, change_id).change.reason.endswith(REPAIR):
        deep_pass(vault)


def quick_pass(vault: Vault, paths: Iterable[str] = ()) -> LintReport:
    """Check `paths`, the state pages and the backlog, and record the vault's size. Other notes are not read.

    The result and the stored findings also hold what the last deep pass found elsewhere.
    """
    from ..search import open_index

    index, layout, earlier = open_index(vault), vault.layout, records.latest_findings(vault)
    present = set(index.files())
    standing = [entry.path for entry in vault.store.walk(layout.state)]
    standing += [
        layout.agent_page(agent, page)
        for agent in vault.store.children(layout.agents)
        for page in ("Role", "Board")
    ]
    flagged = [finding.path for finding in earlier.findings] if earlier else []
    chosen = [path for path in dict.fromkeys((*standing, *paths, *flagged)) if path in present][
        :_MOST_IN_A_QUICK_PASS
    ]
    note_set = NoteSet(vault, present, filter(None, map(vault.store.stat, chosen)))
    wanted = RULES.keys() - vault.settings.lint.disabled
    # How often a page is missed can be told only from every note.
    covered = {rule for names in _QUICK.values() for rule in names.split()} - {"missing-page"}
    # Finding a repair takes every note's aliases, so one that the deep pass found is kept.
    repairs = {_key(old): old for old in (earlier.findings if earlier else ()) if old.fixable}
    findings = [
        old.model_copy(update={"line": new.line})
        if not new.fixable and (old := repairs.get(_key(new)))
        else new
        for new, _ in _run(note_set, _QUICK, wanted & covered)
    ]
    findings += [
        old
        for old in (earlier.findings if earlier else ())
        if old.rule in wanted - {"stale-map", "unindexed"} and old.path in present
        if old.rule not in covered or old.path not in note_set.entries
    ]
    report = _report(vault, list(dict.fromkeys(findings)), len(note_set.notes))
    if earlier and not earlier.unchecked:
        stored = Counter(old.severity for old in earlier.findings)  # The rest were only counted.
        report.errors += earlier.errors - stored["error"]
        report.warnings += earlier.warnings - stored["warning"]
        report.notices += earlier.notices - stored["notice"]
        report.checked = max(report.checked, earlier.checked)
    else:
        others = (path for path in present - note_set.entries.keys() if is_markdown(path))
        report.unchecked = sum(layout.kind_of(path) in ("note", "memory", "source") for path in others)
    records.store_findings(vault, report)
    records.store_token_count(vault, _count_tokens(vault))
    return report


def _key(finding: Finding) -> tuple[str, str, str | None]:
    return finding.rule, finding.path, finding.target


def _run(note_set: NoteSet, checks: dict[Check, str], wanted: Collection[str]) -> list[Found]:
    excluded, results = note_set.vault.settings.lint.exclude, dict[Finding, Found]()
    for check, names in checks.items():
        for item in check(note_set) if any(name in wanted for name in names.split()) else ():
            finding, note = item.finding, note_set.notes.get(item.finding.path)
            ignored = note is not None and finding.rule in note.values("lint_ignore")
            if finding.rule in wanted and not ignored and not matches_any(finding.path, excluded):
                results.setdefault(finding, item)
        beat()
    return list(results.values())


def _may_see(vault: Vault, agent: str | None, finding: Finding) -> bool:
    return all(vault.layout.readable_by(agent, path) for path in (finding.path, finding.target or ""))


def _repair(vault: Vault, results: Sequence[Found], author: str, commit: Commit) -> str | None:
    draft = Draft(vault)
    for repair in (item.repair for item in results if item.repair):
        with suppress(BadInput):  # Properties that cannot be edited stay a finding.
            repair(draft)
    if not draft.steps:
        return None
    outcome = draft.commit(author=author, reason=REPAIR, through=commit)
    if outcome.status != "done":
        raise Conflict(
            f"{outcome.conflict} was edited during the repairs, and is kept as it is. Run this again."
        )
    return outcome.id


def _report(vault: Vault, findings: list[Finding], checked: int) -> LintReport:
    counts = Counter(finding.severity for finding in findings)
    return LintReport(
        at=vault.now(),
        errors=counts["error"],
        warnings=counts["warning"],
        notices=counts["notice"],
        checked=checked,
        findings=sorted(
            findings, key=lambda item: (_SEVERITY_ORDER[item.severity], item.path, item.line, item.rule)
        ),
    )


def _count_tokens(vault: Vault) -> TokenCount:
    from ..search import open_index

    index = open_index(vault)
    live = index.notes(Scope(kinds=("note", "memory", "source", "state")))
    sleepers = [(card, sleeper.original) for card in live if (sleeper := sleeper_of(card))]
    originals = {card.path: card for card in index.notes(paths=[path for _, path in sleepers])}
    asleep = [(card, originals.get(path)) for card, path in sleepers]
    return TokenCount(
        day=vault.now().date(),
        tokens=sum(card.tokens for card in live),
        saved=sum(original.tokens - card.tokens for card, original in asleep if original),
        notes=len(live),
        asleep=len(asleep),
    )
