"""Bring Home, the maps, the hubs and the pages of conversations up to date."""

from collections.abc import Sequence

from ..brief.agenda import store_agenda
from ..index.note_metadata import NoteCard
from ..markdown import stem, wikilink
from ..pages import generated, state
from ..pages.cited import as_text
from ..routing.filing import journal
from ..routing.filing.commit import commit_edit
from ..search import open_index
from ..text.tokens import clip, estimate_tokens
from ..vault import Vault
from ..vault.captures import inbox
from ..vault.ignored import ignored_by_git
from ..vault.layout import STATE_PAGES
from ..vault.questions import open_questions
from ..vault.scope import Scope
from . import hubs, maps
from .agenda import filed_items
from .conversations import Catalog, load_catalog, refresh_conversations
from .reports import latest_report

HOME_CAP = 1500
_RECENT_RUNS = 10
_RUN_TOKENS = 30


def rewrite_projections(vault: Vault, *, only_home: bool = False) -> None:
    """Write the generated pages that differ from what the vault now holds."""
    layout = vault.layout
    catalog = load_catalog(vault) if only_home else refresh_conversations(vault)
    cards = open_index(vault).notes(Scope(kinds=("note", "memory", "source", "state", "agent", "map")))
    ignored = ignored_by_git(vault, layout.home)
    cards = [card for card in cards if card.kind == "map" or not ignored.covers(card.path)]
    written = [card.path for card in cards if card.kind == "map" and card.value("generated")]
    pages: dict[str, str | None] = {}
    if not only_home:
        store_agenda(vault, filed_items(vault))
        rendered = maps.render_maps(layout, cards)
        pages = {**dict.fromkeys(written), **rendered, **hubs.render_hubs(layout, cards, catalog)}
        written = sorted(rendered)
    pages[layout.home] = render_home(vault, cards, written, catalog)
    reason = "Rewrite Home" if only_home else "Rewrite Home, the maps and the hubs"
    commit_edit(vault, reason, lambda draft: generated.write_pages(draft, pages))


def render_home(vault: Vault, cards: Sequence[NoteCard], map_pages: Sequence[str], catalog: Catalog) -> str:
    layout, present = vault.layout, {card.path for card in cards}
    report = latest_report(vault)
    tasks = sum(
        (vault.text(page) or "").count("- [ ] ") for page in present if state.is_worklist(layout, page)
    )
    lines = [f"Last night: {wikilink(report, stem(report))}", ""] if report else []
    lines += [
        f"Inbox: {len(inbox.entries(vault))} · Review: {len(open_questions(vault))} · Open tasks: {tasks}"
    ]
    states = (name for name in STATE_PAGES if layout.state_page(name) in present)
    lines += ["", "## State", "", " · ".join(wikilink(layout.state_page(name), name) for name in states)]
    firsts = (path for path in map_pages if path.startswith(f"{layout.maps}/") and not path.endswith(").md"))
    general = [
        wikilink(path, _map_name(path)) for path in firsts if not path.startswith(maps.domain_map(layout, ""))
    ]
    lines += ["", "## Maps", "", _within(general, 200)]
    folders = dict.fromkeys([*catalog.by_project(), *sorted(catalog.projects)])
    if names := [catalog.projects.get(folder, folder) for folder in folders]:
        lines += [
            "",
            "## Projects",
            "",
            _within([wikilink(layout.project_hub(name), name) for name in names], 200),
        ]
    domains = sorted(maps.by_domain(layout, (c for c in cards if c.kind in ("note", "memory"))).items())
    largest = sorted(domains, key=lambda pair: -len(pair[1]))
    if links := [
        f"{wikilink(maps.domain_map(layout, name), name)} ({len(notes)})" for name, notes in largest
    ]:
        lines += ["", "## Domains", "", _within(links, 480)]
    if agents := maps.agents_in(layout, cards):
        lines += [
            "",
            "## Agents",
            "",
            _within([wikilink(layout.agent_page(a, "Hub"), a) for a in agents], 120),
        ]
    if runs := journal.latest(vault, agents, _RECENT_RUNS):
        lines += ["", "## Recent runs", ""]
        for run in runs:
            uncut = "".join(journal.plain(run).partition("…")[:2])
            words = as_text(clip(uncut, _RUN_TOKENS).replace("`", "").replace("[[", ""))
            lines.append(f"- {run.date} {wikilink(run.path, run.agent)}: {words}")
    while estimate_tokens(text := generated.page("Home", lines, type="home", cap=HOME_CAP)) > HOME_CAP:
        lines.pop()
    return text


def _map_name(path: str) -> str:
    if path.split("/")[-2] == "Types":
        return f"Type: {stem(path).lower()}"
    return "Decisions by project" if stem(path) == "Decisions" else stem(path)


def _within(links: Sequence[str], tokens: int) -> str:
    shown = []
    for link in links:
        if (tokens := tokens - estimate_tokens(link) - 1) < 0:
            return " · ".join([*shown, f"and {len(links) - len(shown):,} more"])
        shown.append(link)
    return " · ".join(shown)
