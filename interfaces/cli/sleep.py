"""The commands of sleep."""

import typer

app = typer.Typer()
