"""Each moderator's follow-up lasts until it is done."""

from datetime import timedelta

import pytest

from monitor import CaseError
from monitor.team import accounts
from tests.support.browsing import tab
from tests.support.fake_telegram import MODERATORS, user
from tests.support.harness import live, query, until
from tests.support.telegram_steps import paired, tap

ENGINE = {"detectors": ["number"], "policy": "threshold"}
DAY = timedelta(days=1)


def reminded(service):
    return [a.to and a.to.name for a in service.inbox.alerts if a.reason == "follow_up"]


async def claimed(service):
    mia, noah = await service.moderator("mia"), await service.moderator("noah")
    await service.say("0.99 low")
    await service.act(mia, "claim")
    await service.act(mia, "follow_up", after=DAY)
    return mia, noah


async def test_two_moderators_each_keep_their_own(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        mia, noah = await claimed(service)
        await service.act(noah, "follow_up", after=3 * DAY)
        await service.act(mia, "resolve", verdict="reached_out")
        await service.after(days=2)
        assert reminded(service) == ["mia"]
        await service.after(days=4)
        assert reminded(service) == ["mia", "noah"]
        for _ in range(2):
            assert (await service.act(noah, "follow_up")).status == "follow_up"
        assert (await service.act(mia, "follow_up")).status == "resolved"


async def test_one_that_is_due_shows_on_a_claimed_case_and_survives_closing_and_undo(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        mia, _ = await claimed(service)
        await service.after(days=2)
        async with tab(service, mia) as browser:
            for button in ("reached_out", "reopen", "follow_up"):
                page = await browser.get("/cases/1")
                assert "follow-up is due" in page.words
                assert "follow-up is due" in (await browser.get("/")).words
                await browser.submit(page, button)
            assert "follow-up is due" not in (await browser.get("/cases/1")).words


async def test_a_hand_over_takes_it_along(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        mia, noah = await claimed(service)
        await service.act(mia, "hand_over", moderator=noah.id)
        await service.act(noah, "claim")
        await service.after(days=2)
    assert reminded(service) == ["noah"]


async def test_an_unsent_reminder_survives_a_verdict(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        await claimed(service)
        service.inbox.error = ConnectionError()
        service.travel(days=2)
        await service.service.meet_deadlines()
        await until(lambda: service.service.health.problems)
        await service.verdict(1)
        service.inbox.error = None
        await service.after(days=2, minutes=2)
    assert reminded(service) == ["mia"]


async def test_a_removed_moderators_follow_up_goes_to_the_team(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        mia, noah = await claimed(service)
        await service.act(mia, "resolve", verdict="reached_out")
        await service.after(days=2)
        await service.service.store.run(accounts.remove, mia.id)
        await service.after(days=2)
        assert reminded(service) == ["mia", None]
        assert (await service.act(noah, "follow_up")).status == "resolved"


async def test_pairing_keeps_the_claim_and_follow_up_made_in_the_chat(tmp_path, telegram):
    table, mia = telegram.table(club={"moderator_chat": MODERATORS}), user(801, "M")
    async with live(tmp_path, plugins=table, engine=ENGINE) as service:
        await service.say("0.99 low")
        (card,) = telegram.sent_to(MODERATORS)
        for label in ("Reached out", "tomorrow", "Undo verdict"):
            await tap(telegram, mia, card, label)
        await paired(service, telegram, mia, "mia")
        await service.after(days=2)
        (reminder,) = telegram.sent_to(801, "time to follow up")
        assert "Claimed by mia. A follow-up is due." in reminder["text"]
        await tap(telegram, mia, reminder, "Followed up")
        await until(lambda: "follow-up is due" not in card["text"])


async def test_finishing_an_inherited_follow_up_keeps_ones_own_planned_one(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        mia, noah = await claimed(service)
        await service.act(noah, "follow_up", after=7 * DAY)
        await service.act(mia, "hand_over", moderator=noah.id)
        await service.act(noah, "resolve", verdict="reached_out")
        await service.after(days=2)
        assert (await service.act(noah, "follow_up")).status == "resolved"
        await service.after(days=8)
    assert reminded(service) == ["noah", "noah"]


async def test_a_reminder_does_not_stand_for_a_crisis_that_was_held_back(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        mia = await service.moderator("mia")
        await service.say("1 now!")
        await service.act(mia, "claim")
        await service.act(mia, "follow_up", after=timedelta(seconds=30))
        await service.say("1 again!", link="https://example.org/crisis")
        await service.after(seconds=31)
        (reminder,) = [alert for alert in service.inbox.alerts if alert.reason == "follow_up"]
        with pytest.raises(CaseError, match="stale_news"):
            await service.act(mia, "resolve", verdict="no_action", revision=reminder.revision)
        crisis = [alert for alert in service.inbox.alerts if alert.reason == "raised"][-1]
        assert crisis.link == "https://example.org/crisis"
        await service.act(mia, "resolve", verdict="no_action", revision=crisis.revision)


async def kept_after(service, folder, days):
    service.travel(days=days)
    await service.service.expire()
    await service.service.expire_by_terms()
    return len(await service.cases()), query(folder, "SELECT count(text) FROM message")[0][0]


@pytest.mark.parametrize("planned_days", [1, 400])
@pytest.mark.parametrize("keep_hours", [None, 48])
async def test_retention_spares_a_followed_up_case_for_a_while(tmp_path, planned_days, keep_hours):
    async with live(tmp_path, engine=ENGINE) as service:
        mia = await service.moderator("mia")
        await service.say("1 now!", **({"keep_hours": keep_hours} if keep_hours else {}))
        await service.act(mia, "resolve", verdict="reached_out")
        await service.act(mia, "follow_up", after=planned_days * DAY)
        await service.after(days=2)
        for days in (31, 181, 269):
            assert await kept_after(service, tmp_path, days) == (1, 0)
        assert await kept_after(service, tmp_path, 271) == (0, 0)


async def test_retention_resumes_when_the_follow_up_is_done(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        mia, _ = await claimed(service)
        await service.act(mia, "resolve", verdict="reached_out")
        await service.after(days=2)
        assert await kept_after(service, tmp_path, 181) == (1, 0)
        await service.act(mia, "follow_up")
        assert await kept_after(service, tmp_path, 181) == (0, 0)
