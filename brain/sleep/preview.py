"""A dry run of sleep. It needs no server and no model, and changes nothing."""

from ...schemas.sleep import SleepReport, SleepRequest
from ..vault import Vault
from .answers import answered
from .consolidation import consolidate
from .planning import plan
from .rules import lift_rules
from .survey import Survey


def preview(vault: Vault, request: SleepRequest) -> SleepReport:
    survey = Survey(vault)
    report = plan(survey, request)
    if not request.paths:
        report.merges = consolidate(survey).merges
        report.rules = lift_rules(survey).rules
        report.answers = len(answered(vault))
    return report
