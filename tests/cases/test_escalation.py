"""What happens when nobody answers, and when alerts are held back."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor import Community, InputError, Level, RetryLaterError
from monitor.plugin_api.rota import Step
from tests.support.harness import live, until

ENGINE = {"detectors": ["number"], "policy": "threshold"}
BOTH = {"inbox": {}, "spare": {}}


def hours(start, end):
    """Return a shift whose start and end are given in hours from now."""
    return "-".join(f"{datetime.now(UTC) + timedelta(hours=n):%H:%M}" for n in (start, end))


def taken(inbox):
    alerts, inbox.alerts = inbox.alerts, []
    return sorted(alert.to.name if alert.to else "team" for alert in alerts)


async def test_the_chain_follows_duty_survives_a_restart_and_repeats_until_claimed(tmp_path):
    chain = [
        {"moderator": "Ana", "hours": hours(-1, 2)},
        {"moderator": "asleep", "hours": hours(5, 9)},
        {"moderator": "nobody of that name"},
        {"moderator": "ben"},
        {"notifier": "spare"},
    ]
    tables = {
        "engine": ENGINE,
        "plugins": BOTH,
        "communities": {"club": {"chain": chain, "fallback": ["spare"]}},
    }
    async with live(tmp_path, **tables) as service:
        ana, *_ = [await service.moderator(name) for name in ("ana", "asleep", "ben")]
        await service.say("1 now!")
        await service.after(minutes=4)
        assert taken(service.inbox) == ["team"]
        await service.after(minutes=6)
        assert taken(service.inbox) == ["ana"]
        await service.service.recipients.check_chains()
        assert list(service.service.health.problems) == ["chain of club, step 3"]
    async with live(tmp_path, **tables) as service:
        spare, heard = service.service.notifiers["spare"].plugin, []
        for minutes in (12, 18, 24, 30):
            await service.after(minutes=minutes)
            heard.append((taken(service.inbox), taken(spare)))
        assert heard == [(["ben"], []), ([], ["team"]), (["team"], []), (["ana"], [])]
        await service.act(ana, "claim")
        await service.after(minutes=60)
        assert taken(service.inbox) + taken(spare) == []


@pytest.mark.parametrize(("shift", "first"), [((-1, 1), ["ben", "team"]), ((3, 5), ["team"])])
async def test_it_starts_with_whoever_last_reached_out_if_they_are_on_duty(tmp_path, shift, first):
    club = {"chain": [{"moderator": "ana"}, {"moderator": "ben", "hours": hours(*shift)}]}
    async with live(tmp_path, engine=ENGINE, communities={"club": club}) as service:
        _, ben = await service.moderator("ana"), await service.moderator("ben")
        await service.say("1 now!")
        await service.act(ben, "resolve", verdict="reached_out")
        taken(service.inbox)
        await service.say("1 again!")
        assert taken(service.inbox) == first


async def test_a_further_crisis_alerts_the_holder_and_escalates_again(tmp_path):
    club = {"chain": [{"moderator": "ben"}]}
    async with live(tmp_path, engine=ENGINE, communities={"club": club}) as service:
        ana, ben = await service.moderator("ana"), await service.moderator("ben")
        await service.say("1 now!")
        await service.act(ana, "claim")
        await service.after(minutes=20)
        taken(service.inbox)
        await service.say("1 again!")
        assert taken(service.inbox) == ["ana", "team"]
        await service.after(minutes=26)
        assert taken(service.inbox) == ["ben"]
        assert (await service.act(ben, "claim")).holder == "ben"


async def test_more_urgent_messages_do_not_postpone_escalation(tmp_path):
    club = {"chain": [{"moderator": "ben"}]}
    async with live(tmp_path, engine=ENGINE, communities={"club": club}) as service:
        await service.moderator("ben")
        await service.say("1 now!")
        await service.after(minutes=4)
        await service.say("1 again!")
        await service.after(minutes=5, seconds=30)
        assert "ben" in taken(service.inbox)


@pytest.mark.parametrize("trouble", [ConnectionError(), RetryLaterError(10072)])
async def test_an_urgent_alert_falls_back_and_a_concern_waits(tmp_path, trouble):
    tables = {"engine": ENGINE, "plugins": BOTH, "communities": {"club": {"fallback": ["spare"]}}}
    async with live(tmp_path, **tables) as service:
        spare = service.service.notifiers["spare"].plugin
        await service.say("1 all is well!", user="first")
        service.inbox.error = trouble
        await service.post(service.item("0.99 low", "second"))
        await until(lambda: service.service.health.problems)
        await service.post(service.item("1 now!", "third"))
        await until(lambda: spare.alerts)
        assert [(alert.user, alert.level) for alert in spare.alerts] == [("third", Level.URGENT)]


async def test_concern_comes_in_the_daily_digest_until_it_is_claimed(tmp_path):
    club = {"digest_at": hours(3, 4)[:5]}
    async with live(tmp_path, engine=ENGINE, communities={"club": club}) as service:
        ana, digests = await service.moderator("ana"), []

        async def send_digest(alerts):
            digests.append([alert.user for alert in alerts])

        service.inbox.send_digest = send_digest
        for user in "abcd":
            await service.say("0.99 low", user=user)
        await service.say("1 now!", user="d")
        await service.act(ana, "resolve", 4, verdict="reached_out")
        await service.act(ana, "resolve", 3, verdict="no_action")
        assert ([alert.user for alert in service.inbox.alerts], digests) == (["d"], [])
        await service.after(hours=4)
        await service.act(ana, "claim", 1)
        await service.after(hours=28)
        await service.after(hours=50)
    assert digests == [["a", "b"], ["b"]]


async def test_shadow_mode_holds_concern_back_but_never_urgent(tmp_path):
    club = {"shadow_until": datetime.now(UTC).date() + timedelta(days=7)}
    async with live(tmp_path, engine=ENGINE, communities={"club": club}) as service:
        await service.say("0.99 low", user="a")
        await service.say("0.99 low", user="b")
        await service.after(days=3)
        assert (len(await service.cases()), service.inbox.alerts) == (2, [])
        await service.say("1 now!", user="b")
        await service.verdict(2)
        await service.after(days=8)
        await service.say("0.99 still low", user="a")
    assert [(alert.case, alert.level) for alert in service.inbox.alerts] == [
        (2, Level.URGENT),
        (1, Level.CONCERN),
    ]


@pytest.mark.parametrize(
    ("club", "cause"),
    [
        ({"fallback": ["pager"]}, "no notifier 'pager' is set up"),
        ({"chain": [{"notifier": "spare"}]}, "no notifier 'spare' is set up"),
        ({"chain": [{}]}, "either a moderator or a notifier"),
        ({"hours": "9am-5pm"}, "24-hour clock"),
        ({"timezone": "Mars/Olympus"}, "timezone"),
    ],
)
async def test_a_chain_that_cannot_work_is_refused_at_start(tmp_path, club, cause):
    with pytest.raises(InputError, match=cause):
        async with live(tmp_path, communities={"club": club}):
            pass


def test_a_night_shift_belongs_to_the_day_on_which_it_starts():
    step = Step(moderator="ana", hours="22 - 6.30", days=["Friday"])
    friday = datetime(2027, 1, 1, tzinfo=UTC)
    on = [hour for hour in range(-24, 72) if step.on_duty(friday + timedelta(hours=hour))]
    assert on == list(range(22, 31))


@given(st.datetimes(datetime(2026, 1, 1), datetime(2027, 1, 1), timezones=st.just(UTC)))  # noqa: DTZ001
def test_the_digest_keeps_its_local_hour_all_year(now):
    community = Community(timezone="Europe/Madrid", digest_at="9:00")
    due = community.next_digest(now)
    assert timedelta() <= due - now <= timedelta(hours=25)
    assert due.astimezone(community.timezone).hour == 9
