"""Evaluates many policy settings in a single pass of readings and assessments."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from monitor.engine.child import checked_decision
from monitor.engine.core import Engine, Step
from monitor.plugin_api.detection import Policy
from monitor.plugin_api.errors import InputError, describe, fail_on
from monitor.plugin_api.readers import Histories
from monitor.plugin_api.results import Window
from monitor.replay.cache import Cache
from monitor.replay.run import Outcome, Progress, Run
from monitor.replay.systems import System

Outcomes = dict[str, Outcome]


@dataclass
class _PolicyGroup:
    """Systems that compute the same risk, and differ only in their threshold."""

    policy: Policy
    lookback: int
    thresholds: dict[str, float | None] = field(default_factory=dict)  # by system
    risks: dict[str, "array[float]"] = field(default_factory=dict)  # by user
    # Each user's first concern, for a policy that does not simply apply a threshold.
    raised: dict[str, int] = field(default_factory=dict)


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
            run = Run(engine, system.community, cache).feed_all(users, progress)
            fail_on(run.failures)
            found[system.name] = run.by_user
        return found
    groups = _policy_groups(systems)
    for group in groups:
        engine.require_use_of_followers(f"policy {group.policy.name}", group.lookback)
    engine.least_lookback = max(group.lookback for group in groups)
    run = Run(engine, systems[0].community, cache)
    run.on_step = partial(_decide, groups, systems[0])
    engine.applies_policy = False  # `_decide` runs every policy, including the engine's own
    try:
        fail_on(run.feed_all(users, progress).failures)
    finally:
        engine.applies_policy = True
    for group in groups:
        own = {user: _with_risks(base, group.risks[user]) for user, base in run.by_user.items()}
        for name, threshold in group.thresholds.items():
            found[name] = {
                user: o.concern_at(group.raised.get(user))
                if threshold is None
                else o.with_threshold(threshold)
                for user, o in own.items()
            }
    return {system.name: found[system.name] for system in systems}


def _policy_groups(systems: Sequence[System]) -> list[_PolicyGroup]:
    groups: dict[tuple[str, str], _PolicyGroup] = {}
    for system in systems:
        cls = system.registry.policies[system.config.engine.policy]
        settings = system.config.settings_for(cls)
        key = cls.name, settings.model_dump_json(exclude={"threshold"} if cls.cuts_risk else None)
        if key not in groups:
            policy = cls(settings)
            groups[key] = _PolicyGroup(policy, policy.lookback)
        own = system.community.threshold or dict(settings).get("threshold")
        groups[key].thresholds[system.name] = own if cls.cuts_risk else None
    return list(groups.values())


def _decide(groups: Sequence[_PolicyGroup], system: System, user: str, step: Step) -> None:
    """Run every policy on one step, and record its risk and its first concern."""
    windows: dict[int, Window] = {}
    for group in groups:
        if (window := windows.get(group.lookback)) is None:
            own = {
                n: some[-group.lookback :] for n, some in step.assessments.items() if group.lookback
            }
            window = Window(step.window, own, {}, system.community.kind, system.community.threshold)
            windows[group.lookback] = window
        try:
            decision = checked_decision(group.policy.decide(window), window)
        except Exception as error:
            raise InputError(f"policy {group.policy.name}: {describe(error)}") from None
        risks = group.risks.get(user) or group.risks.setdefault(user, array("d"))
        risks.append(decision.score)
        if decision.level:
            group.raised.setdefault(user, len(risks))


def _with_risks(base: Outcome, risks: "array[float]") -> Outcome:
    """Combine a policy's risks with `base`, which holds the readings and the urgent messages."""
    scores = risks[:]
    for number, score in base.urgent.items():
        scores[number - 1] = max(score, risks[number - 1])
    return replace(base, risks=risks, scores=scores)
