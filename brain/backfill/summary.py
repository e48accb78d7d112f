"""What backfills have added since the last morning report, summed up by project."""

from collections.abc import Sequence
from datetime import date

from pydantic import BaseModel

from ...schemas.capture import Capture
from ..pages.cited import as_text
from ..routing import backlog
from ..vault import Vault
from ..vault.captures.git_commit import is_commit
from ..vault.layout import NO_PROJECT, internal
from ..vault.records import load_record

_FILE = internal("backfill.json")
_PROJECTS_NAMED = 4


class Total(BaseModel):
    conversations: int = 0
    commits: int = 0
    first: date = date.max
    last: date = date.min

    def plus(self, other: "Total") -> "Total":
        return Total(
            conversations=self.conversations + other.conversations,
            commits=self.commits + other.commits,
            first=min(self.first, other.first),
            last=max(self.last, other.last),
        )


class Totals(BaseModel):
    projects: dict[str, Total] = {}
    reported: date | None = None

    def count(self, new: Sequence[Capture]) -> None:
        """Add one commit, or the exchanges of one conversation."""
        days, commits = [capture.occurred.date() for capture in new], int(is_commit(new[0]))
        total = Total(conversations=1 - commits, commits=commits, first=min(days), last=max(days))
        self.add(new[0].project or NO_PROJECT, total)

    def add(self, project: str, total: Total) -> None:
        self.projects[project] = self.projects.get(project, Total()).plus(total)


def add(vault: Vault, more: Totals) -> None:
    if more.projects:
        totals = _unreported(vault)
        for project, total in more.projects.items():
            totals.add(project, total)
        _save(vault, Totals(projects=totals.projects))


def report_lines(vault: Vault) -> list[str]:
    """The lines on backfills for today's report, however often it is written. Tomorrow's lacks them."""
    totals, lines = _unreported(vault), []
    if totals.projects:
        _save(vault, Totals(projects=totals.projects, reported=vault.now().date()))
    largest = sorted(totals.projects.items(), key=lambda pair: -pair[1].conversations - pair[1].commits)
    if len(rest := largest[_PROJECTS_NAMED:]) > 1:
        whole = Total()
        for _, total in rest:
            whole = whole.plus(total)
        largest[_PROJECTS_NAMED:] = [(f"{len(rest):,} other projects", whole)]
    for project, total in largest:
        days = f"{total.first} to {total.last}" if total.first < total.last else f"on {total.first}"
        lines.append(f"{as_text(project)}: {counted(total.conversations, total.commits)}, {days}.")
    if (newest := backlog.newest_day(vault)) is not None:
        lines.append(f"Conversations up to {newest} wait for later nights. Search finds them meanwhile.")
    return lines


def counted(conversations: int, commits: int) -> str:
    counts = ((conversations, "conversation"), (commits, "commit"))
    return " and ".join(f"{count:,} {noun}{'s' * (count > 1)}" for count, noun in counts if count)


def _unreported(vault: Vault) -> Totals:
    totals = load_record(vault, _FILE, Totals)
    return totals if totals and totals.reported in (None, vault.now().date()) else Totals()


def _save(vault: Vault, totals: Totals) -> None:
    vault.store.put(_FILE, totals.model_dump_json().encode())
