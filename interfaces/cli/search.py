"""The commands of search."""

import typer

app = typer.Typer()
