"""Members of every platform are told the same things."""

import pytest

from monitor import Community, PlatformTerms, Retention
from monitor.plugin_api.wording.notice import consent_notice


@pytest.mark.parametrize(
    ("keep_hours", "text_days", "expected"),
    [
        (
            None,
            1,
            "messages for 1 day, and their scores for 180 days. A message behind an alert is",
        ),
        (48, 30, "each of your messages with its scores for 48 hours. An alert"),
        (48, 1, "messages for 1 day, and their scores for 48 hours. A message behind an alert may"),
    ],
)
def test_the_shorter_of_the_two_retention_limits_is_stated(keep_hours, text_days, expected):
    terms = PlatformTerms("the forum", "your name", "Press a button.", keep_hours=keep_hours)
    assert expected in consent_notice(Community(), Retention(text_days, 180), "en", terms)


def test_the_safety_net_is_promised_only_where_it_exists():
    for offered in (True, False):
        terms = PlatformTerms("the forum", "your name", "Press a button.", safety_net=offered)
        notice = consent_notice(Community(), Retention(30, 180), "en", terms)
        assert ("no answer for 15 minutes" in notice) == offered
