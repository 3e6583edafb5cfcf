import random
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor import Assessment, Entry, Level, Reading, Window
from monitor.replay.budget import LOWEST_THRESHOLD
from monitor_policies.assessed import Historic, HistoricSettings, Threshold, ThresholdSettings
from monitor_policies.evidence import Evidence, EvidenceSettings
from tests.support.harness import START

EVIDENCE = Evidence(EvidenceSettings())
SIGN, CALM = 0.99, 0.01


def entries(scores, hours=24):
    return [
        Entry(n, START + timedelta(hours=hours * n), str(n), {"d": Reading(s, {"mood": s})})
        for n, s in enumerate(scores)
    ]


def decide(found, **window):
    return EVIDENCE.decide(Window(tuple(found), **window))


def first_concern(found, **window):
    steps = range(1, len(found) + 1)
    return next((n for n in steps if decide(found[max(n - 200, 0) : n], **window).level), None)


def test_a_decline_is_found_as_fast_after_months_of_small_talk():
    assert first_concern(entries([SIGN] * 5)) == 3
    assert first_concern(entries([CALM] * 300 + [SIGN] * 5)) == 303


def test_a_decision_names_the_messages_and_indicators_behind_it():
    decision = decide(entries([SIGN, *[CALM] * 60, SIGN, CALM, SIGN, SIGN, CALM]))
    assert (decision.level, decision.messages) == (Level.CONCERN, (61, 63, 64))
    assert decision.indicators == ("mood",)


WEIGHED = Evidence(EvidenceSettings(review_weights={"reviewer": 0.5, "reader": 0.5}))


def weighed(signs, review, assessment, hours=24):
    assessments = {"reader": (Assessment(assessment),), "unnamed": (Assessment(1),)}
    reviews = {"reviewer": Assessment(review), "unweighed": Assessment(1)}
    return WEIGHED.decide(Window(tuple(entries([SIGN] * signs, hours)), assessments, reviews))


def test_reviews_bring_a_concern_forward_or_hold_back_a_weak_one_but_not_a_strong_one():
    def signs_needed(score):
        return next(signs for signs in range(1, 9) if weighed(signs, score, score).level)

    assert [signs_needed(score) for score in (1, 0.5, 0)] == [2, 3, 4]


def test_a_review_counts_from_its_midpoint_and_never_for_more_than_its_weight():
    def risk(score):
        return decide(entries([SIGN] * 3), reviews={"longformer": Assessment(score)}).score

    assert risk(0) == risk(0.7) < risk(0.85) < decide(entries([SIGN] * 3)).score < risk(0.95)
    assert risk(0.9) == decide(entries([SIGN] * 3)).score


def test_reviews_never_count_for_one_bad_day():
    assert weighed(4, 1, 1, hours=2).score == weighed(4, 0.5, 0.5, hours=2).score < 0.5


def test_a_decision_says_how_much_each_detector_changed_the_risk():
    both, neutral_review = weighed(3, 0.9, 0.2), weighed(3, 0.5, 0.2)
    assert both.effects.keys() == {"reviewer", "reader", "unweighed"}
    assert both.effects["reviewer"] == pytest.approx(both.score - neutral_review.score, abs=1e-5)
    assert both.effects["reader"] < both.effects["unweighed"] == 0 < both.effects["reviewer"]


def test_an_assessment_counts_only_beside_a_review():
    window = Window(tuple(entries([SIGN] * 3)))
    assessed = replace(window, assessments={"reader": (Assessment(0),)})
    assert WEIGHED.decide(assessed) == WEIGHED.decide(window)


def test_one_bad_day_opens_no_case_unless_it_has_many_signs():
    assert first_concern(entries([SIGN] * 4 + [CALM] * 50, hours=2)) is None
    assert first_concern(entries([SIGN] * 12, hours=0.1)) is not None


def test_evidence_fades_with_time_and_with_ordinary_talk():
    assert first_concern(entries([SIGN] * 6, hours=24 * 60)) is None
    assert first_concern(entries(([SIGN] + [CALM] * 40) * 5, hours=1)) is None


def test_a_pasted_sentence_counts_once():
    pasted = [replace(entry, digest="same") for entry in entries([SIGN] * 10)]
    assert decide(pasted).score <= decide(pasted[:1]).score < LOWEST_THRESHOLD


def test_an_unread_message_does_not_lower_the_risk():
    signs = entries([SIGN] * 3)
    unread = [Entry(9 + n, signs[-1].time, "x", {}) for n in range(50)]
    assert decide(signs + unread) == decide(signs)


def test_a_community_may_have_its_own_threshold():
    assert not decide(entries([SIGN] * 3), threshold=0.9).level


@given(
    st.lists(st.floats(0, 1), max_size=60),
    st.lists(st.floats(0, 0.49), min_size=1, max_size=20),
    st.sampled_from(["general", "support"]),
)
def test_evidence_from_before_a_verdict_never_reopens(before, after, kind):
    found = [replace(e, judged=e.id < len(before)) for e in entries(before + after)]
    assert decide(found, kind=kind).score == 0


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30), st.data())
def test_a_worse_message_never_lowers_the_risk(scores, data):
    place = data.draw(st.integers(0, len(scores) - 1))
    worse = [*scores[:place], data.draw(st.floats(scores[place], 1)), *scores[place + 1 :]]
    assert decide(entries(worse)).score >= decide(entries(scores)).score - 1e-12


def composed(rng, *stretches):
    rates = [rate for rate, length in stretches for _ in range(length)]
    return entries([SIGN if rng.random() < rate else CALM for rate in rates], hours=4)


@pytest.mark.parametrize(("usual", "worse"), [(0.1, 0.5), (0.3, 0.8)])
def test_in_a_support_community_concern_means_getting_worse(usual, worse):
    rng = random.Random(0)
    steady = [composed(rng, (usual, 200)) for _ in range(20)]
    worsening = [composed(rng, (usual, 150), (worse, 50)) for _ in range(20)]
    assert all(first_concern(history) for history in steady)  # in a general community
    assert sum(bool(first_concern(history, kind="support")) for history in steady) <= 1
    assert sum((first_concern(history, kind="support") or 0) > 150 for history in worsening) >= 18


def assessed(*scores, messages=10):
    return Window(tuple(entries([0.6] * messages)), {"d": tuple(map(Assessment, scores))})


def test_threshold_takes_the_present_assessment_of_any_detector():
    policy = Threshold(ThresholdSettings(threshold=0.7))
    assert policy.decide(assessed(0.7)).level is Level.CONCERN
    assert policy.decide(assessed(0.69)).level is Level.NONE
    assert policy.decide(replace(assessed(0.1), reviews={"r": Assessment(0.8)})).score == 0.8


def test_historic_needs_all_of_the_latest_and_enough_messages():
    policy = Historic(HistoricSettings(threshold=0.7, latest=3, min_messages=5))
    assert policy.decide(assessed(0.7, 0.9, 0.8)).level is Level.CONCERN
    for window in (assessed(0.9, 0.6, 0.9), assessed(0.9, 0.9), assessed(1, 1, 1, messages=4)):
        assert policy.decide(window).level is Level.NONE
