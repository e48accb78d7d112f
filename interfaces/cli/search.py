"""`nightclerk search` and `nightclerk index`."""

import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .quick import read_file, text_argument
from .session import Session, command

if TYPE_CHECKING:
    from ...schemas.search import IndexReport

app = typer.Typer()

_STAGES = {"notes": "Reading notes", "vectors": "Embedding sections"}
_MAX_WARNINGS = 20


def _filter(name: str, description: str) -> Any:
    return typer.Option(f"--{name}", metavar=name.upper(), help=description)


def _date(name: str, description: str) -> Any:
    return typer.Option(f"--{name}", metavar="DATE", help=description)


@command(app, example='nightclerk search "why did we drop the queue?" --budget 800')
def search(
    session: Session,
    query: Annotated[
        list[str] | None, typer.Argument(metavar="QUERY", help="Any text. No character is syntax.")
    ] = None,
    queries: Annotated[
        str | None, typer.Option(metavar="FILE", help="One query a line, or - for standard input.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="The most hits. Default: 10, or all that fit --budget."),
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(metavar="TOKENS", min=1, help="Pack the best passages into this many tokens."),
    ] = None,
    rerank: Annotated[
        bool, typer.Option("--rerank", help="Reorder with a local cross-encoder: better, and slower.")
    ] = False,
    figures: Annotated[
        bool, typer.Option("--figures", help="Only the figures of ingested documents.")
    ] = False,
    kind: Annotated[
        list[str] | None, _filter("kind", "Such as note, memory, stream, inbox, state, source or report.")
    ] = None,
    type: Annotated[list[str] | None, _filter("type", "Such as decision or recipe.")] = None,
    domain: Annotated[
        list[str] | None, _filter("domain", "The domain property, or the note's folder.")
    ] = None,
    tag: Annotated[list[str] | None, _filter("tag", "With this tag, or one nested under it.")] = None,
    by: Annotated[list[str] | None, _filter("by", "The agent that captured it or owns the note.")] = None,
    project: Annotated[list[str] | None, _filter("project", "From this project.")] = None,
    folder: Annotated[list[str] | None, _filter("folder", "In this folder of the vault.")] = None,
    since: Annotated[str | None, _date("since", "Dated this day or later.")] = None,
    until: Annotated[str | None, _date("until", "Dated this day or earlier.")] = None,
    as_of: Annotated[str | None, _date("as-of", "Answer with what was held true on this day.")] = None,
) -> None:
    """Find passages by keyword, meaning and exact identifier. Filters can be repeated."""
    if (queries is None) == (not query):
        raise typer.BadParameter("Give either a QUERY or --queries FILE.")
    if queries is None:
        asked = [text_argument(" ".join(query or ()))]
    else:
        asked = [line.strip() for line in read_file(queries).replace("\r", "\n").split("\n") if line.strip()]
    options = {"limit": limit, "budget": budget, "rerank": rerank, "figures": figures}
    options |= {"kind": kind, "type": type, "domain": domain, "tag": tag, "by": by, "project": project}
    options |= {"folder": folder, "since": since, "until": until, "as_of": as_of}
    for text in asked:
        result = session.call("search", query=text, **options)
        if queries is not None and not session.json:
            print(f"## {text}")
        session.show(result, hits_as_text)


@command(app, example="nightclerk index --vault ~/notes")
def index(
    session: Session,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Start from nothing, vectors too.")] = False,
) -> None:
    """Bring the search index up to date. It changes no note, and can be stopped and run again."""
    with session.progress("Reading notes") as say:
        report = session.brain.index(rebuild=rebuild, progress=_paced(say, 0.1 if sys.stderr.isatty() else 5))
    session.show(report, _report_as_text)


def _paced(say: Callable[[str], None], seconds: float) -> Callable[[str, int, int], None]:
    said_at: dict[str, float] = {}

    def progress(stage: str, done: int, total: int) -> None:
        if stage not in said_at or time.monotonic() - said_at[stage] >= seconds:
            said_at[stage] = time.monotonic()
            say(
                f"{_STAGES[stage]}: {done:,} of {total:,}"
                if total
                else "Waiting for another process's vectors"
            )

    return progress


def hits_as_text(result: dict[str, Any]) -> str:
    parts = [_hit_as_text(number, hit) for number, hit in enumerate(result["hits"], 1)]
    return "\n\n".join(filter(None, [*parts, result["notice"]]))


def _hit_as_text(number: int, hit: dict[str, Any]) -> str:
    first, last = hit["lines"]
    where = f"{hit['path']}:{first}" + (f"-{last}" if last != first else "")
    about = [
        hit["heading"].replace("#", " > "),
        hit["page"] and f"page {hit['page']}",
        hit["date"],
        hit["by"],
        hit["project"] and f"in {hit['project']}",
        hit["id"] and f"id {hit['id']}",
    ]
    lines = [" · ".join(filter(None, [f"{number}. {where}", *about])), *hit["text"].splitlines()]
    for label, field in (("image", "image"), ("replaced by", "replaced_by"), ("live note", "live_note")):
        lines += [f"{label}: {hit[field]}"] if hit[field] else []
    return "\n   ".join([*lines, f"({hit['why']})"])


def _report_as_text(report: "IndexReport") -> str:
    lines = [f"warning: {warning}" for warning in report.warnings[:_MAX_WARNINGS]]
    if len(report.warnings) > _MAX_WARNINGS:
        lines.append(f"…and {len(report.warnings) - _MAX_WARNINGS:,} more warnings; --json lists them all.")
    lines.append(
        f"{report.notes:,} notes in {report.sections:,} sections: "
        f"{report.changed:,} read, {report.removed:,} removed, {report.embedded:,} embedded."
    )
    return "\n".join(filter(None, [*lines, report.notice]))
