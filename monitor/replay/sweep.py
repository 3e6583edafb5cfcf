"""Evaluates many policy settings in a single pass of readings and assessments."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from monitor.engine.child import checked_decision
from monitor.engine.core import Engine, Step
from monitor.engine.tracebacks import note_traceback
from monitor.plugin_api.detection import Policy
from monitor.plugin_api.errors import InputError, describe, fail_on
from monitor.plugin_api.readers import Histories
from monitor.plugin_api.results import Window
from monitor.replay.cache import Cache
from monitor.replay.run import Concern, Outcome, Progress, Run
from monitor.replay.systems import System

Outcomes = dict[str, Outcome]


@dataclass
class _PolicyGroup:
    """Systems that compute the same risk, and differ only in their threshold."""

    system: System  # the one with the lowest threshold, whose policy is run
    policy: Policy
    lookback: int
    # By system. It is None for a policy that does not simply apply a threshold.
    thresholds: dict[str, float | None]
    risks: dict[str, "array[float]"] = field(default_factory=dict)  # by user
    # For each user, the concerns with a higher risk than any before. A threshold's first is here.
    concerns: dict[str, list[Concern]] = field(default_factory=dict)

    def decide(self, step: Step, outcome: Outcome) -> None:
        """Run the policy on one step, which `outcome` already includes."""
        lookback, community = self.lookback, self.system.community
        own = {name: some[-lookback:] for name, some in step.assessments.items() if lookback}
        window = Window(step.window, own, {}, community.kind, community.threshold)
        decision = checked_decision(self.policy.decide(window), window)
        user = outcome.user
        (self.risks.get(user) or self.risks.setdefault(user, array("d"))).append(decision.score)
        if decision.level:
            earlier = self.concerns.setdefault(user, [])
            if not earlier or decision.score > earlier[-1].decision.score:
                earlier.append(Concern(outcome.read, decision, dict(outcome.views)))

    def first_concern(self, user: str, threshold: float | None) -> Concern | None:
        concerns = self.concerns.get(user, ())
        return next((one for one in concerns if one.decision.score >= (threshold or 0)), None)


def sweep(
    engine: Engine,
    systems: Sequence[System],
    users: Histories,
    cache: Cache | None,
    progress: Progress,
) -> dict[str, Outcomes]:
    """Return what replay would return for each system. All must use the engine's detectors."""
    found: dict[str, Outcomes] = {}
    # The policy determines when a review is made, so each system needs its own pass.
    if engine.reviewers:
        for system in systems:
            engine.use_policy(system.config, system.registry)
            run = Run(engine, system.community, cache, system.weights).feed_all(users, progress)
            fail_on(run.failures)
            found[system.name] = run.by_user
        return found
    groups = _policy_groups(systems)
    for group in groups:
        engine.require_use_of_followers(f"policy {group.policy.name}", group.lookback)
    engine.least_lookback = max(engine.least_lookback, *(group.lookback for group in groups))
    run = Run(engine, systems[0].community, cache)
    run.on_step = lambda user, step: _decide(groups, step, run.by_user[user])
    engine.applies_policy = False  # `_decide` runs every policy, including the engine's own
    try:
        fail_on(run.feed_all(users, progress).failures)
    finally:
        engine.applies_policy = True
    for group in groups:
        own = {user: _with_risks(base, group) for user, base in run.by_user.items()}
        for name, threshold in group.thresholds.items():
            found[name] = {
                user: outcome.with_concern(group.first_concern(user, threshold))
                for user, outcome in own.items()
            }
    return {system.name: found[system.name] for system in systems}


def _policy_groups(systems: Sequence[System]) -> list[_PolicyGroup]:
    alike: dict[object, list[tuple[float | None, System]]] = {}
    for system in systems:
        cls = system.registry.policies[system.config.engine.policy]
        settings, threshold = system.config.settings_for(cls), None
        if cls.cuts_risk:
            threshold = system.community.threshold or dict(settings).get("threshold")
        rest = settings.model_dump_json(exclude={"threshold"} if cls.cuts_risk else None)
        key = (
            cls.name,
            rest,
            *system.weights.items(),
            threshold is None and system.community.threshold,
        )
        alike.setdefault(key, []).append((threshold, system))
    groups = []
    for pairs in alike.values():
        _, lowest = min(pairs, key=lambda pair: pair[0] or 0)
        cls = lowest.registry.policies[lowest.config.engine.policy]
        policy = cls(lowest.config.settings_for(cls))
        thresholds = {system.name: threshold for threshold, system in pairs}
        groups.append(_PolicyGroup(lowest, policy, policy.lookback, thresholds))
    return groups


def _decide(groups: Sequence[_PolicyGroup], step: Step, outcome: Outcome) -> None:
    for group in groups:
        try:
            group.decide(step, outcome)
        except Exception as error:
            note_traceback(error)
            raise InputError(f"policy {group.policy.name}: {describe(error)}") from None


def _with_risks(base: Outcome, group: _PolicyGroup) -> Outcome:
    """Combine a policy's risks with `base`, which holds the readings and the urgent messages."""
    risks = group.risks[base.user]
    scores = risks[:]
    for number, score in base.urgent.items():
        scores[number - 1] = max(score, risks[number - 1])
    raised = {at: replace(urgent, score=scores[at - 1]) for at, urgent in base.raised.items()}
    return replace(base, risks=risks, scores=scores, raised=raised, weights=group.system.weights)
