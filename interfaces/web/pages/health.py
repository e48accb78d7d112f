"""Health: the backlog, lint's findings, and the vault's size over time."""

from starlette.responses import Response

from ..plot import token_plot
from ..visit import Visit

_PER_PAGE = 15


def show(visit: Visit) -> Response:
    brain, counts = visit.brain, visit.views.token_history()
    report = visit.views.latest_findings()
    return visit.page(
        "health",
        status=brain.status(),
        lint=report,
        findings=visit.paged(report.findings if report else (), _PER_PAGE),
        counts=counts,
        plot=token_plot(counts),
    )


def lint(visit: Visit) -> Response:
    report = visit.brain.lint(fix=bool(visit.field("fix")))
    return visit.redirect(f"/change/{report.change}") if report.change else visit.redirect("/health", "lint")


def dismiss(visit: Visit) -> Response:
    visit.brain.status(dismiss=True)
    return visit.redirect("/health", done="dismissed")
