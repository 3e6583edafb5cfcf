"""Chooses what a moderator is shown of the service's health problems."""

from dataclasses import dataclass, field

from monitor.plugin_api.problems import ProblemKind, Severity
from monitor.web.console.pages import RequestContext, say

MAX_DETAILS = 20


@dataclass
class ProblemGroup:
    """The problems of one kind."""

    advice: str
    severity: Severity
    details: list[str] = field(default_factory=list)


def problem_groups(ctx: RequestContext, least: Severity = Severity.WARNING) -> list[ProblemGroup]:
    """Everyone gets the advice. Details can name a community, so only its moderators get those."""
    groups: dict[ProblemKind, ProblemGroup] = {}
    for subject, problem in ctx.service.health.problems.items():
        if problem.severity < least:
            continue
        advice = say.problem(ctx.language, problem.kind)
        group = groups.setdefault(problem.kind, ProblemGroup(advice, problem.severity))
        may_see = ctx.me.communities is None or problem.community in ctx.me.communities
        if may_see and len(group.details) < MAX_DETAILS:
            group.details.append(f"{subject}: {problem.detail}" if problem.detail else subject)
    return list(groups.values())
