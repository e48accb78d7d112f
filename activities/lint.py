"""The steps of `Lint`."""

from dataclasses import dataclass

from temporalio import activity

from ..brain.pages.logbook import log_pass
from ..brain.vault import Vault, health
from ..schemas.lint import LintEnding, LintSummary


@dataclass(frozen=True)
class LintActivities:
    vault: Vault

    @activity.defn
    def lint_vault(self) -> LintSummary:
        """Check every note and store the findings. The model's verdicts are stored, so a repeat only reads again."""
        from ..brain.lint.passes import deep_pass

        health.clear(self.vault, "lint")
        report = deep_pass(self.vault)
        if report.notice:
            health.report(self.vault, "lint", report.notice)
        return LintSummary(**report.model_dump(include=set(LintSummary.model_fields)))

    @activity.defn
    def end_lint(self, ending: LintEnding) -> None:
        """Record how the run ended, under the run's own id."""
        if ending.summary is None:
            health.report(
                self.vault, "lint", f"The weekly lint did not finish: {ending.failure} Run `nightclerk lint`."
            )
        else:
            log_pass(self.vault, "lint", ending.summary.headline, ending.run)
            health.record_success(self.vault, "lint")
