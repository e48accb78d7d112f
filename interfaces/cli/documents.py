"""`nightclerk ingest`."""

from typing import TYPE_CHECKING, Annotated

import typer

from .session import Session, command

if TYPE_CHECKING:
    from ...schemas.documents import Document, Ingested

app = typer.Typer()


@command(app, example="nightclerk ingest ~/papers https://arxiv.org/abs/1802.03426")
def ingest(
    session: Session,
    sources: Annotated[list[str], typer.Argument(metavar="FILE|FOLDER|URL...", help="What to read.")],
    again: Annotated[
        bool, typer.Option("--again", help="Extract a source anew. Name its file, or its note.")
    ] = False,
) -> None:
    """Turn documents into notes, with their figures. It reads PDFs, scans, images, Word files and web pages."""
    with session.progress("Starting") as progress:
        result = session.brain.ingest(sources, again=again, progress=progress)
    session.show(result, _as_text)
    if any(document.error for document in result.documents):
        raise typer.Exit(1)


def _as_text(result: "Ingested") -> str:
    return "\n".join(line for document in result.documents for line in _lines(document))


def _lines(document: "Document") -> list[str]:
    if document.error:
        return [document.error]
    counts = ((document.pages or 0, "page"), (len(document.figures), "figure"))
    size = ", ".join(f"{count} {noun}{'s' * (count != 1)}" for count, noun in counts if count)
    first = f"Already have {document.note}" if document.duplicate else f"Ingested {document.note}"
    return [first + (f" ({size})" if size else ""), *(f"  {warning}" for warning in document.warnings)]
