"""The commands of routing."""

import typer

app = typer.Typer()
