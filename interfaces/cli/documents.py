"""The commands of documents."""

import typer

app = typer.Typer()
