"""Read the parts of a brief, in the order in which it shows them."""

from collections.abc import Sequence

from ..pages.brief_lines import BriefLine, quoted
from ..pages.facts import block_citations
from ..vault import Vault, health
from ..vault.agent_options import agent_options
from ..vault.captures import inbox, private
from ..vault.captures.exchange import is_exchange
from ..vault.layout import project_folder
from ..vault.scope import Scope
from .agenda import agenda_lines, item_line, soon
from .endings import stored_endings
from .fitting import Part
from .ranking import top_notes
from .recent import capture_parts, left_off, private_part, unfiled_in
from .state_parts import StateReader

_MOST_PINNED = 20
_MOST_PRIVATE = 30


def gather(vault: Vault, scope: Scope, budget: int) -> list[Part]:
    entries = inbox.entries(vault) if vault.reachable else []
    unfiled, unread = unfiled_in(vault, scope, entries, budget)
    if not vault.reachable:
        warning = f"The vault cannot be reached, so its rules and notes are missing here. {vault.fault}"
        return [
            _warnings([warning]),
            left_off(vault, scope, [], unfiled),
            *capture_parts(vault, scope, unfiled, [], budget, 0),
        ]
    layout = vault.layout
    endings = dict(stored_endings(vault, scope.project and project_folder(scope.project)))
    read = StateReader(vault, scope, budget, busiest=list(endings))
    confided = [
        item
        for item in private.captures_of(vault, scope.agent, _MOST_PRIVATE)
        if scope.admits(item.capture.project)
    ]
    due = soon(vault, scope, [*unfiled, *confided])
    work = read.state("Open work", "Worklist", 10)
    boxes = [item_line(item, scope, "- [ ] ") for item in due if not item.due]
    agenda = agenda_lines(due, scope, vault.now().date())
    pages = [
        Part(
            "Agenda",
            "nightclerk agenda",
            12,
            agenda,
            f"overdue or due soon; today is {vault.now():%a %Y-%m-%d}",
        ),
        *read.own("Role", 14),
        read.page("Profile", layout.state_page("Profile"), 12),
        read.state("Goals", "Goals", 12),
        read.state("Rules", "Rules", 22),
        *(read.page("Pinned", path, 8) for path in agent_options(vault).pinned[:_MOST_PINNED]),
        *read.own("Board", 10),
        private_part(vault, scope, confided, budget),
        *read.own("Hub", 4),
        left_off(vault, scope, [ending for items in endings.values() for ending in items], unfiled),
        work._replace(lines=[*work.lines, *boxes]),
        read.statuses(4),
    ]
    pages = [_without_taken_back(part, unfiled) for part in pages]
    shown = [line for part in pages for line in part.lines]
    hub = "".join(line.words + line.after for part in pages if part.name == "Hub" for line in part.lines)
    notes = [
        quoted(hint, f"- {path}: ") if hint else BriefLine(path, "- ")
        for path, hint in top_notes(vault, scope)
        if f"[[{path.removesuffix('.md')}|" not in hub
    ]
    return [
        _warnings([*health.overdue(vault, entries), *read.warnings]),
        *pages,
        *capture_parts(vault, scope, unfiled, shown, budget, unread),
        Part("Notes", f"{layout.maps}/", 4, notes, "those that matter most; open one with `read`"),
    ]


def _without_taken_back(part: Part, unfiled: Sequence[inbox.Waiting]) -> Part:
    """A line whose exchange was rewound stays on its page until the night."""
    gone = {item.capture.replaces for item in unfiled if is_exchange(item.capture)} - {None}

    def stands(line: BriefLine) -> bool:
        cited = {citation.id for citation in block_citations(line.words + line.after)}
        return not cited or not cited <= gone

    return part._replace(lines=list(filter(stands, part.lines))) if gone else part


def _warnings(warnings: Sequence[str]) -> Part:
    return Part("Warnings", "nightclerk status", 40, [BriefLine(warning, "- ") for warning in warnings])
