"""The parts of a brief that are pages: each with only the lines that belong in the brief's scope."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from ...schemas.errors import BadInput, Unavailable
from ..pages.brief_lines import PROJECT_HEADING, BriefLine, page_lines
from ..pages.facts import parse_fact
from ..pages.fragments import Fragments
from ..pages.state_text import cap_of, subject_of
from ..text.tokens import estimate_tokens
from ..vault import Vault
from ..vault.config import FORMAT
from ..vault.layout import project_folder
from ..vault.scope import Scope
from .fitting import Part

_MOST_PROJECTS = 12
_ROOM_FOR_A_RULE = 40


class StateReader:
    def __init__(self, vault: Vault, scope: Scope, budget: int, busiest: Sequence[str]) -> None:
        """`busiest` has the folders of the projects that a brief of all projects takes first."""
        self._vault, self._scope, self._budget, self._busiest = vault, scope, budget, busiest
        self._fragments = Fragments(vault)
        self.warnings: list[str] = []

    def page(self, name: str, path: str, weight: int) -> Part:
        return self._part(name, path, weight, self._lines(name, path))

    def own(self, name: str, weight: int) -> list[Part]:
        """One of the agent's pages, if an agent asks."""
        if not self._scope.agent:
            return []
        lines = self._lines(name, path := self._vault.layout.agent_page(self._scope.agent, name))
        if name == "Board":
            lines = [line for line in lines if not self._is_another_project(_subject(line))]
        return [self._part(name, path, weight, list(self._own_sections(lines)) if name == "Hub" else lines)]

    def state(self, name: str, page: str, weight: int) -> Part:
        """What holds everywhere, then the project's own. With no project, that of each, labelled."""
        layout, project = self._vault.layout, self._scope.project
        found = {(path := layout.state_page(page)): self._lines(name, path)}
        owners = [project] if project else list(dict.fromkeys([*self._busiest, *self._projects]))
        for owner in owners[:_MOST_PROJECTS]:
            lines = self._lines(name, own := layout.state_page(page, owner))
            found[own] = lines if project else [_labelled(line, owner) for line in lines]
        paths = [path for path, lines in found.items() if lines] or [path]
        source = ", ".join(paths) if len(paths) < 3 else f"{layout.state}/, {layout.projects}/"
        return self._part(name, source, weight, [line for lines in found.values() for line in lines])

    def statuses(self, weight: int) -> Part:
        """The status of each project in scope. A line of that page has its project's name as its subject."""
        lines = self._lines("Projects", path := self._vault.layout.state_page("Projects"))
        own = [line for line in lines if not line.after or self._scope.admits(_subject(line))]
        return self._part("Projects", path, weight, own)

    @cached_property
    def _projects(self) -> list[str]:
        return self._vault.projects()

    def _is_another_project(self, name: str) -> bool:
        return not self._scope.admits(name) and project_folder(name) in self._projects

    def _own_sections(self, lines: list[BriefLine]) -> Iterator[BriefLine]:
        admitted = True
        for line in lines:
            if line.before == "### ":
                project = line.words.removeprefix(PROJECT_HEADING).replace("\\", "")
                admitted = not line.words.startswith(PROJECT_HEADING) or self._scope.admits(project)
            if admitted:
                yield line

    def _lines(self, name: str, path: str) -> list[BriefLine]:
        try:
            text = self._vault.text(path) if self._vault.layout.readable_by(self._scope.agent, path) else None
        except (BadInput, Unavailable) as error:
            self.warnings.append(f"{name} is missing from this brief. {error}")
            return []
        if name == "Rules" and text and cap_of(name, text) - estimate_tokens(text) < _ROOM_FOR_A_RULE:
            self.warnings.append(
                f"{path} is full, so no new rule gets there. Remove some, or raise its cap_tokens."
            )
        lines = page_lines(text or "")
        if self._vault.config.format < FORMAT:  # Until the upgrade has archived them.
            return [] if name == "Hub" else [line for line in lines if not self._is_fragment(line)]
        return lines

    def _is_fragment(self, line: BriefLine) -> bool:
        fact = parse_fact(line.before + line.words + line.after)
        return fact is not None and bool(self._fragments.cited_alone(*fact.citations))

    def _part(self, name: str, source: str, weight: int, lines: list[BriefLine]) -> Part:
        return Part(name, source, weight, lines[: self._budget], unread=max(0, len(lines) - self._budget))


def _subject(line: BriefLine) -> str:
    return subject_of(line.words.removeprefix("- ")).replace("\\", "")


def _labelled(line: BriefLine, project: str) -> BriefLine:
    marker = found[0] if not line.before and (found := re.match(r"\s*[-*+] (?:\[.\] )?", line.words)) else ""
    return BriefLine(line.words[len(marker) :], f"{line.before}{marker}({project.strip('()')}) ", line.after)
