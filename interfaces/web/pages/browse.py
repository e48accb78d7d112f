"""Finding your way without a search word: projects, conversations, folders and sources."""

from starlette.responses import Response

from ..captures import rows
from ..markup.links import Links
from ..markup.markdown import render_note
from ..visit import Visit

_PER_PAGE = 40
_LATEST = 6
_STATE_PAGES = {"Rules": "Rules", "Worklist": "Open work", "Goals": "Goals"}


def show(visit: Visit) -> Response:
    browse, layout = visit.views.browse, visit.views.layout
    return visit.page(
        "browse",
        part=visit.paged(browse.projects(), _PER_PAGE),
        conversations=browse.conversations(),
        everywhere={
            name: layout.state_page(page) for page, name in {**_STATE_PAGES, "Profile": "Profile"}.items()
        },
    )


def show_project(visit: Visit) -> Response:
    views, project = visit.views, visit.named["path"]
    paths = {name: views.layout.state_page(page, project) for page, name in _STATE_PAGES.items()}
    hub = views.note(views.layout.project_hub(project))
    listed = (visit.references.resolve(link.target, hub.path) for link in hub.links)
    return visit.page(
        "project",
        project=project,
        pages=[
            (name, path, render_note(views.note(path), Links(visit.references, path)))
            for name, path in paths.items()
            if views.exists(path)
        ],
        notes=[path for path in listed if path and views.layout.kind_of(path) in ("note", "memory")][
            :_PER_PAGE
        ],
        hub=hub.path if hub.text else None,
        conversations=views.browse.conversations(project)[:_LATEST],
        unfiled=rows(visit, views.browse.unfiled(project)[:_LATEST]),
    )


def show_conversations(visit: Visit) -> Response:
    project = visit.given("project")
    found = visit.views.browse.conversations(project)
    return visit.page("conversations", project=project, part=visit.paged(found, _PER_PAGE))


def show_folder(visit: Visit) -> Response:
    views, path = visit.views, visit.named["path"].strip("/")
    part = visit.paged(views.browse.folder(path), _PER_PAGE)
    waiting = {name: views.waiting_at(name) for name in part.items if path == views.layout.inbox}
    return visit.page(
        "folder",
        path=path,
        part=part,
        entries=[(name, views.browse.is_folder(name)) for name in part.items if not waiting.get(name)],
        rows=rows(visit, [said for said in waiting.values() if said]),
    )


def show_sources(visit: Visit) -> Response:
    return visit.page("sources", part=visit.paged(visit.views.sources(), _PER_PAGE))
