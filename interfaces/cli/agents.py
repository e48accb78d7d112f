"""The commands of agents."""

import typer

app = typer.Typer()
