"""Policies from the literature, which act on the detectors' assessments."""

from pydantic import Field

from monitor import Decision, Policy, Settings, Window
from monitor_policies.reasons import decision


class ThresholdSettings(Settings):
    threshold: float = Field(default=0.9, gt=0, le=1)


class HistoricSettings(ThresholdSettings):
    latest: int = Field(default=3, ge=1, le=100)
    min_messages: int = Field(default=3, ge=1)


def _decide(window: Window, latest: int, threshold: float) -> Decision:
    """Take as risk the highest review, or the highest score sustained `latest` times."""
    sustained = [
        min(assessment.score for assessment in assessments[-latest:])
        for assessments in window.assessments.values()
        if len(assessments) >= latest
    ]
    risk = max([*sustained, *(review.score for review in window.reviews.values())], default=0.0)
    return decision(risk, window.threshold or threshold, window.unjudged)


class Threshold(Policy):
    """Concern as soon as any detector's assessment reaches the threshold."""

    name = "threshold"
    cuts_risk = True
    settings_model = ThresholdSettings
    settings: ThresholdSettings

    def decide(self, window: Window) -> Decision:
        return _decide(window, 1, self.settings.threshold)


class Historic(Policy):
    """UNSL's rule: concern once a detector's latest assessments all reach the threshold."""

    name = "historic"
    cuts_risk = True
    settings_model = HistoricSettings
    settings: HistoricSettings

    @property
    def lookback(self) -> int:
        return self.settings.latest

    def decide(self, window: Window) -> Decision:
        if len(window.unjudged) < self.settings.min_messages:
            return decision(0.0, self.settings.threshold, ())
        return _decide(window, self.settings.latest, self.settings.threshold)
