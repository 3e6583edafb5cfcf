"""Many policies over one pass of readings and assessments."""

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
class _Pass:
    """Systems that differ in nothing but a threshold on the same risk."""

    policy: Policy
    lookback: int
    thresholds: dict[str, float | None] = field(default_factory=dict)  # by system
    risks: dict[str, "array[float]"] = field(default_factory=dict)  # by user
    raised: dict[str, int] = field(default_factory=dict)  # by user, where there is no threshold


def sweep(
    engine: Engine,
    systems: Sequence[System],
    users: Histories,
    cache: Cache | None,
    progress: Progress,
) -> dict[str, Outcomes]:
    """What replay would give for each system. They all have the engine's detectors."""
    found: dict[str, Outcomes] = {}
    if engine.reviewers:  # when a review is made depends on the policy
        for system in systems:
            engine.use_policy(system.config, system.registry)
            run = Run(engine, system.community, cache).feed_all(users, progress)
            fail_on(run.failures)
            found[system.name] = run.by_user
        return found
    passes = _passes(systems)
    for one in passes:
        engine.require_use_of_followers(f"policy {one.policy.name}", one.lookback)
    engine.least_lookback = max(one.lookback for one in passes)
    run = Run(engine, systems[0].community, cache)
    run.on_step = partial(_decide, passes, systems[0])
    engine.applies_policy = False  # `_decide` runs every policy, including the engine's own
    try:
        fail_on(run.feed_all(users, progress).failures)
    finally:
        engine.applies_policy = True
    for one in passes:
        own = {user: _with_risks(base, one.risks[user]) for user, base in run.by_user.items()}
        for name, threshold in one.thresholds.items():
            found[name] = {
                user: o.concern_at(one.raised.get(user)) if threshold is None else o.cut(threshold)
                for user, o in own.items()
            }
    return {system.name: found[system.name] for system in systems}


def _passes(systems: Sequence[System]) -> list[_Pass]:
    passes: dict[tuple[str, str], _Pass] = {}
    for system in systems:
        cls = system.registry.policies[system.config.engine.policy]
        settings = system.config.settings_for(cls)
        key = cls.name, settings.model_dump_json(exclude={"threshold"} if cls.cuts_risk else None)
        if key not in passes:
            policy = cls(settings)
            passes[key] = _Pass(policy, policy.lookback)
        own = system.community.threshold or dict(settings).get("threshold")
        passes[key].thresholds[system.name] = own if cls.cuts_risk else None
    return list(passes.values())


def _decide(passes: Sequence[_Pass], system: System, user: str, step: Step) -> None:
    windows: dict[int, Window] = {}
    for one in passes:
        if (window := windows.get(one.lookback)) is None:
            own = {n: some[-one.lookback :] for n, some in step.assessments.items() if one.lookback}
            window = Window(step.window, own, {}, system.community.kind, system.community.threshold)
            windows[one.lookback] = window
        try:
            decision = checked_decision(one.policy.decide(window), window)
        except Exception as error:
            raise InputError(f"policy {one.policy.name}: {describe(error)}") from None
        risks = one.risks.get(user) or one.risks.setdefault(user, array("d"))
        risks.append(decision.score)
        if decision.level:
            one.raised.setdefault(user, len(risks))


def _with_risks(base: Outcome, risks: "array[float]") -> Outcome:
    """`base` has what no policy changes: the readings, and the urgent messages."""
    scores = risks[:]
    for number, score in base.urgent.items():
        scores[number - 1] = max(score, risks[number - 1])
    return replace(base, risks=risks, scores=scores)
