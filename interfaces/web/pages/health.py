"""Health: the backlog, lint's findings, each agent's brief, and the vault's size over time."""

from starlette.responses import Response

from ....schemas.context import DEFAULT_BUDGET
from ..plot import token_plot
from ..visit import Visit

_MOST_AGENTS = 30


def show(visit: Visit) -> Response:
    brain, counts = visit.brain, visit.views.token_history()
    agents = [agent.name for agent in brain.agents().agents]
    return visit.page(
        "health",
        status=brain.status(),
        lint=visit.views.latest_findings(),
        briefs=[(name, brain.context(agent=name, project="")) for name in (*agents[:_MOST_AGENTS], None)],
        more_agents=len(agents[_MOST_AGENTS:]),
        budget=DEFAULT_BUDGET,
        counts=counts,
        plot=token_plot(counts),
        zone=visit.views.zone,
    )


def lint(visit: Visit) -> Response:
    report = visit.brain.lint(fix=bool(visit.field("fix")))
    return visit.redirect(f"/change/{report.change}") if report.change else visit.redirect("/health", "lint")


def dismiss(visit: Visit) -> Response:
    visit.brain.status(dismiss=True)
    return visit.redirect("/health", done="dismissed")
