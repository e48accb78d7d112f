"""Commands that plug agents in."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from .backfill import as_text as backfilled
from .backfill import read_history
from .session import Session, command

if TYPE_CHECKING:
    from ...schemas.agents import Advisors, Connection, NewAdvisor

app = typer.Typer()
advisors = typer.Typer(no_args_is_help=True, help="Make and list advisors, and give agents their tokens.")
app.add_typer(advisors, name="agent")


@command(app, example="nightclerk connect claude-code")
def connect(
    session: Session,
    client: Annotated[
        Literal["claude-code", "codex", "gemini", "cursor", "claude-desktop"],
        typer.Argument(metavar="CLIENT", help="claude-code, codex, gemini, cursor or claude-desktop."),
    ],
    scope: Annotated[
        Literal["user", "project"], typer.Option(help="Change your own settings, or this folder's.")
    ] = "user",
    remove: Annotated[bool, typer.Option("--remove", help="Take out what connect added.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the change, and write nothing.")] = False,
    model: Annotated[
        bool | None,
        typer.Option(help="Agree that your own agent is the vault's model, or skip the offer. Default: ask."),
    ] = None,
    backfill: Annotated[
        bool | None,
        typer.Option(
            help="Read the client's and this repository's history, or skip the offer. Default: ask."
        ),
    ] = None,
) -> None:
    """Add the MCP server and the hooks to an agent's client. Its other settings are kept."""
    from ..connect import Target, connect
    from ..connect.history_offer import find_history
    from ..connect.model_offer import offer_model

    target = None if remove else Target(session.brain._vault.location, session.brain.agent)
    result = connect(client, target, project=Path.cwd() if scope == "project" else None, dry_run=dry_run)
    can_ask = sys.stdin.isatty() and sys.stderr.isatty() and not (session.json or dry_run)
    if target and model is not False:
        ask = (lambda terms: _confirm(f"{terms}\nUse it?")) if can_ask else None
        result.notices += offer_model(
            session.brain._vault, client, agreed=bool(model) and not dry_run, ask=ask
        )
    history = find_history(session.brain._vault, client) if target and backfill is not False else None
    if history and not (backfill and not dry_run) and not can_ask:
        result.notices.append(f"{history.description} {history.next_step}")
    elif history and session.json:
        result.notices.append(backfilled(read_history(session, history.sources)))
    session.show(result, lambda result: _connected(result, remove))
    if history and not (session.json or dry_run) and (backfill or can_ask):
        agreed = backfill or _confirm(f"\n{history.description}\n{history.terms}\nRead that now?")
        print(backfilled(read_history(session, history.sources)) if agreed else history.next_step)


def _confirm(question: str) -> bool:
    try:
        return typer.confirm(question, default=False, err=True)
    except typer.Abort:  # The client is connected by now, and that must still be said.
        return False


@command(app, example="nightclerk mcp --agent scout")
def mcp(
    session: Session,
    tools: Annotated[
        Literal["nightclerk", "second-brain"],
        typer.Option(help="second-brain offers that project's 19 tools, and honours SECOND_BRAIN_PATH."),
    ] = "nightclerk",
    default_agent: Annotated[
        str,
        typer.Option(metavar="NAME", help="Who is calling, if neither --agent nor NIGHTCLERK_AGENT says."),
    ] = "agent",
    http: Annotated[
        bool, typer.Option("--http", help="Serve streamable HTTP, with a bearer token for each agent.")
    ] = False,
    host: Annotated[str, typer.Option(help="With --http, the address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="With --http. 0 takes any free port.")] = 8765,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="With --http, another name that callers use. Can be repeated."),
    ] = None,
) -> None:
    """Serve the vault as MCP tools. Over stdio, unless --http is given."""
    from ..brain import Brain
    from ..mcp.server import serve_stdio
    from ..mcp.tools import Tools

    kind, location = Tools, session.vault
    if tools == "second-brain":
        from ..mcp.second_brain_sleep import SecondBrainTools

        named = location or os.environ.get("SECOND_BRAIN_PATH") or os.environ.get("NIGHTCLERK_VAULT")
        kind, location = SecondBrainTools, named or "~/second-brain"
    brain = Brain(location, agent=session.brain.agent or default_agent)
    if not http:
        return serve_stdio(kind(brain, remote=False))
    from ..mcp.http import serve_http

    def announce(address: str) -> None:
        session.show({"mcp": address}, lambda _: f"Serving MCP at {address}. Ctrl-C stops it.")

    serve_http(brain._vault, kind, host, port, allow_host or [], announce)


@command(advisors, "new", example="nightclerk agent new cfo --role finance")
def new_advisor(
    session: Session,
    name: Annotated[str, typer.Argument(help="What it will give as --agent.")],
    role: Annotated[
        str | None, typer.Option(help="A starter role from `agent list`. Default: NAME's, or an outline.")
    ] = None,
) -> None:
    """Give an advisor a role, a board, a hub and a history. It only adds pages."""
    session.show(session.brain.new_agent(name, role=role), _created)


@command(advisors, "list", example="nightclerk agent list")
def list_advisors(session: Session) -> None:
    """List the vault's agents, and the starter roles."""
    session.show(session.brain.agents(), _listed)


@command(advisors, example="nightclerk agent token scout")
def token(
    session: Session,
    name: Annotated[str, typer.Argument(help="The agent that the token stands for.")],
    revoke: Annotated[bool, typer.Option("--revoke", help="End its token, and make no new one.")] = False,
) -> None:
    """Print a new bearer token for `mcp --http` on this machine. The agent's earlier one stops working."""
    from ...brain.admin.access_tokens import issue_token, revoke_token
    from ...schemas.agents import Token

    made = (revoke_token if revoke else issue_token)(session.brain._vault, name)
    session.show(Token(agent=name, token=made), lambda _: made or f"The token of {name} no longer works.")


def _connected(result: "Connection", removed: bool) -> str:
    lines = [f"{file.path}\n{file.diff}\n" for file in result.files]
    if not result.files:
        lines.append(f"{result.client} is {'not' if removed else 'already'} connected; nothing was changed.")
    elif result.written:
        lines.append(f"{result.client} is {'dis' * removed}connected. Restart it for that to take effect.")
    else:
        lines.append("That is what would change. Nothing was written.")
    return "\n".join([*lines, *result.notices])


def _created(result: "NewAdvisor") -> str:
    if not result.created:
        return f"{result.name} already has its pages in {result.folder}; nothing was changed."
    return "\n".join(
        [
            *(f"Added {path}" for path in result.created),
            f"\nEdit {result.folder}/Role.md, then see its brief: nightclerk context --agent {result.name}",
            f"To talk to it, start a connected client with NIGHTCLERK_AGENT={result.name}.",
        ]
    )


def _listed(result: "Advisors") -> str:
    width = max((len(agent.name) for agent in result.agents), default=0)
    lines = [f"{agent.name:{width}}  {agent.role or '(no role yet)'}" for agent in result.agents]
    lines = lines or ["There are no agents yet. `nightclerk agent new NAME` makes one."]
    return "\n".join([*lines, f"\nStarter roles: {', '.join(result.starter_roles)}"])
