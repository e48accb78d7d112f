"""The commands of lint."""

import typer

app = typer.Typer()
