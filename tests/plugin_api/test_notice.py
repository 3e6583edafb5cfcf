"""Members of every platform are told the same things."""

import re
from datetime import datetime

import pytest

from monitor import Community, PlatformTerms, Retention
from monitor.cases import statistics
from monitor.plugin_api.wording.notice import consent_notice
from monitor.plugin_api.wording.requests import likely_answer, request_notice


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


def test_the_notice_states_its_limits_what_leaving_does_and_the_ledger():
    terms = PlatformTerms("the forum", "your name", "Press a button.")
    notice = consent_notice(Community(), Retention(12, 180), "en", terms)
    for words in (
        "does not look for abuse, eating disorders or danger to others",
        "a moderator may call for help",
        "If you leave the forum or are removed, what you had already written is still read",
        "for at most 48 hours",
        "For 12 days after an erasure, a coded fingerprint",
        "transcribed only if you give a separate consent",
    ):
        assert words in notice


@pytest.mark.parametrize(
    ("language", "words"), [("en", "statistics .* two years"), ("es", "dos años.* estadísticas")]
)
def test_members_are_told_of_the_statistics_before_they_opt_in_or_ask_to_talk(language, words):
    terms, retention = PlatformTerms("the forum", "a name", "A button."), Retention(30, 180)
    assert statistics.KEPT.days == 2 * 365
    assert re.search(words, consent_notice(Community(), retention, language, terms))
    assert re.search(words, request_notice(retention, language, "the forum", "self"))


@pytest.mark.parametrize(
    ("hours", "now", "expected"),
    [
        (None, "2027-01-05 12:00", "minutes or many hours"),
        ("0-24", "2027-01-05 12:00", "at any hour"),
        ("9-22", "2027-01-05 08:00", "around now, until 22:00 (Europe/Madrid)"),
        ("9-22", "2027-01-05 07:20", "about 40 minutes"),
        ("9-22", "2027-01-05 21:00", "about 11 hours, when they are back at 09:00"),
        ("9-22", "2027-03-27 21:00", "about 10 hours"),  # The clocks go forward that night.
        ("20-2", "2027-01-05 00:30", "around now, until 02:00"),
        ("20-2", "2027-01-05 01:00", "about 18 hours"),
    ],
)
def test_a_member_is_told_when_an_answer_is_likely(hours, now, expected):
    community = Community(hours=hours, timezone="Europe/Madrid")
    assert expected in likely_answer(community, "en", datetime.fromisoformat(f"{now}Z"))
