"""`nightclerk ingest` and `nightclerk cite`."""

from typing import TYPE_CHECKING, Annotated

import typer

from .session import Session, command

if TYPE_CHECKING:
    from ...schemas.documents import Document, Ingested

app = typer.Typer()


@command(app, example="nightclerk ingest ~/papers https://arxiv.org/abs/1802.03426")
def ingest(
    session: Session,
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE|FOLDER|URL|ID...", help="What to read. An ID is a DOI, arXiv:…, PMID:… or PMC…."
        ),
    ],
    again: Annotated[
        bool, typer.Option("--again", help="Extract a source anew. Name its file, or its note.")
    ] = False,
) -> None:
    """Turn documents into notes, with their figures. It reads PDFs, scans, Office files, books, mail and web pages."""
    with session.progress("Starting") as progress:
        result = session.brain.ingest(sources, again=again, progress=progress)
    session.show(result, _as_text)
    if any(document.error for document in result.documents):
        raise typer.Exit(1)


@command(app, example='nightclerk cite "Latent Dirichlet Allocation" >> references.bib')
def cite(
    session: Session,
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Source notes, by path or name.")],
) -> None:
    """Print BibTeX for sources, from the properties of their notes."""
    session.show(
        session.brain.cite(paths), lambda cited: "\n\n".join(entry.bibtex for entry in cited.entries)
    )


def _as_text(result: "Ingested") -> str:
    return "\n".join(line for document in result.documents for line in _lines(document))


def _lines(document: "Document") -> list[str]:
    if document.error:
        return [document.error]
    counts = ((document.pages or 0, "page"), (len(document.figures), "figure"))
    size = ", ".join(f"{count} {noun}{'s' * (count != 1)}" for count, noun in counts if count)
    first = f"Already have {document.note}" if document.duplicate else f"Ingested {document.note}"
    return [first + (f" ({size})" if size else ""), *(f"  {warning}" for warning in document.warnings)]
