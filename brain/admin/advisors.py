"""Advisors: agents with a role, and pages of their own."""

from importlib.resources import files

from ...schemas.agents import Advisor, Advisors, NewAdvisor
from ...schemas.errors import BadInput, Conflict
from ..pages.brief_lines import page_lines
from ..pages.generated import FIRST_HUB
from ..text.tokens import clip
from ..vault import Vault
from ..vault.changes.commit import Commit
from ..vault.changes.draft import Draft

_ROLES = files("nightclerk.brain.admin") / "roles"
_OUTLINE = "blank"
_FILLED_IN_ALREADY = "What to write down"
"""The one heading of the outline that comes with words under it."""
_LONGEST_NAME = 60
_PAGES = {
    "Board": "---\ntype: board\ncap_tokens: 400\n---\n# Board\n\n"
    "<!-- What is true now in this advisor's field, one line a subject. Replace a line; never log here. -->\n",
    "Hub": FIRST_HUB,
    "History": "---\ntype: history\n---\n# History\n\n"
    "<!-- Lines that have left the board. No brief loads this page; search and read find it. -->\n",
}


def starter_roles() -> list[str]:
    return sorted({item.name.removesuffix(".md") for item in _ROLES.iterdir()} - {_OUTLINE})


def agent_name(vault: Vault, given: str) -> str:
    """The name as its folder spells it."""
    if not any(map(str.isalnum, given)) or len(given) > _LONGEST_NAME or "/" in given or "\\" in given:
        raise BadInput(
            f"{given[:_LONGEST_NAME]!r} cannot name an agent. Use up to {_LONGEST_NAME} letters, digits and dashes."
        )
    return vault.layout.agent_folder(given).rpartition("/")[2]


def create_advisor(
    vault: Vault,
    given: str,
    role: str | None,
    *,
    author: str,
    commit: Commit,
) -> NewAdvisor:
    name, roles = agent_name(vault, given), starter_roles()
    if role and role.lower() not in roles:
        raise BadInput(f"There is no starter role {role!r}. Choose from {', '.join(roles)}, or leave it out.")
    starter = role.lower() if role else name if name in roles else _OUTLINE
    body = _ROLES.joinpath(f"{starter}.md").read_text(encoding="utf-8")
    draft = Draft(vault)
    for page, text in {
        "Role": f"---\ntype: role\ncap_tokens: 500\n---\n# {name}\n\n{body}",
        **_PAGES,
    }.items():
        if draft.read(path := vault.layout.agent_page(name, page)) is None:
            draft.write(path, text)
    if draft.steps:
        outcome = draft.commit(author=author, reason=f"Add the advisor {name}", through=commit)
        if outcome.status != "done":
            raise Conflict(
                f"{outcome.conflict} appeared just now, and was kept. Run this again for the rest."
            )
    return NewAdvisor(
        name=name, folder=vault.layout.agent_folder(name), created=[s.path for s in draft.steps]
    )


def list_advisors(vault: Vault) -> Advisors:
    found = []
    for name in vault.store.children(vault.layout.agents):
        folder = f"{vault.layout.agents}/{name}"
        if not name.startswith(".") and next(vault.store.walk(folder), None):
            lines = [line.words for line in page_lines(vault.text(f"{folder}/Role.md") or "")]
            first = next((words for words in lines if words != "Role"), _FILLED_IN_ALREADY)
            role = None if first == _FILLED_IN_ALREADY else clip(first, 30)
            found.append(Advisor(name=name, folder=folder, role=role))
    return Advisors(agents=found, starter_roles=starter_roles())
