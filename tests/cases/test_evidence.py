"""A case keeps showing what raised it, and says who raised it."""

import pytest

from monitor import Level
from tests.support.browsing import tab
from tests.support.fake_telegram import GROUP, MODERATORS, user
from tests.support.harness import live, query, until
from tests.support.telegram_steps import opt_in, tap

ENGINE = {"detectors": ["number"], "policy": "threshold"}


async def page(service, case=1):
    async with tab(service, await service.moderator("mia")) as browser:
        return (await browser.get(f"/cases/{case}")).words


@pytest.mark.parametrize("original", ["0.97 marmalade!", "0.97 marmalade"])
@pytest.mark.parametrize("read_between", [True, False])
async def test_an_edit_keeps_the_first_score_and_never_the_text(tmp_path, original, read_between):
    async with live(tmp_path, engine=ENGINE) as service:
        texts = [original, "nice day", "nice weather today"]
        for batch in [[text] for text in texts] if read_between else [texts]:
            await service.say(*batch, id="m", time="2025-03-01T10:00:00Z")
        words = await page(service)
        assert "edited after it raised this case" in words and "marmalade" not in words
        assert "its score was 0.97. Signs: high" in words and "Highest score: 0.97" in words
        assert "2025-03-01 10:00" in words and "nice weather today" in words
        assert (await service.call("GET", "cases/1"))["edited"] == [
            {
                "message": "m",
                "time": "2025-03-01T10:00:00+00:00",
                "score": 0.97,
                "indicators": ["high"],
            }
        ]
        assert "marmalade" not in str(await service.service.host.export("club", "ana"))
    assert query(tmp_path, "SELECT count(*) FROM message") == [(1,)]


async def test_an_edit_that_raises_the_case_is_the_evidence(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        await service.say("0.95 low", id="m")
        await service.say("1 tonight!", id="m")
        words = await page(service)
    assert "edited after" not in words and "Highest score: 1.00" in words


async def test_a_closed_case_keeps_an_edited_message_without_its_new_text(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        await service.say("0.97 now!", id="m")
        await service.verdict(1)
        await service.say("something private", id="m")
        words = await page(service)
    assert "One message shows signs" in words and "score was 0.97" in words
    assert "something private" not in words


async def test_an_alert_says_that_its_message_was_edited(tmp_path, telegram):
    async with live(tmp_path, plugins=telegram.table()) as service:
        await opt_in(telegram, user(501))
        message = telegram.write(user(501), "I want to die")
        (card,) = await until(lambda: telegram.sent_to(MODERATORS))
        telegram.edit(message, text="nice weather today")
        await until(lambda: not telegram.queue)
        await service.settle()
        assert "was edited after it raised" in card["text"] and "a crisis term" in card["text"]
        assert "Claimed" in await tap(telegram, user(801), card, "Claim")


async def test_later_messages_never_displace_the_urgent_one(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        await service.say("1 tonight!")
        await service.say(*(f"0.95 low {n}" for n in range(205)))
        words = await page(service)
    assert "One message shows signs of thoughts of suicide" in words
    assert words.index("1 tonight!") < words.index("0.95 low") and "Highest score: 1.00" in words


async def test_a_deleted_urgent_message_is_still_the_reason(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        await service.say("0.95 low")
        await service.say("1 tonight!", id="m")
        await service.call("DELETE", "messages?community=club&id=m")
        words = await page(service)
    assert "A message showed signs of thoughts of suicide" in words


@pytest.mark.parametrize("level", [Level.CONCERN, Level.URGENT])
async def test_a_report_is_not_called_an_automated_sign(tmp_path, telegram, level):
    async with live(tmp_path, plugins=telegram.table()) as service:
        await service.service.host.report_message("club", f"{GROUP}:5", "https://t.me/c/1/5", level)
        (card,) = await until(lambda: telegram.sent_to(MODERATORS))
        for label in ("Claim", "Undo claim"):
            await tap(telegram, user(801), card, label)
        await service.settle()
    for text in (card["as_sent"], card["text"]):
        assert "built up" not in text and "automated" not in text
        assert "A member is worried" in text and "another member's report" in text


async def test_rereading_with_a_new_model_keeps_the_score_that_raised_the_case(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        await service.say("0.97 now!", id="m")
    fingerprints = "SELECT fingerprint FROM message"
    before, plugins = query(tmp_path, fingerprints), {"inbox": {}, "number": {"scale": 0.1}}
    async with live(tmp_path, engine=ENGINE, plugins=plugins) as service:
        await until(lambda: query(tmp_path, fingerprints) != before)
        words = await page(service)
        assert "Highest score: 0.97" in words and "edited after" not in words
        (message,) = (await service.service.host.export("club", "ana"))["messages"]
        assert message["as_evidence"]["scores"]["number"]["score"] == 0.97
        await service.say("nice weather today", id="m")
        assert "its score was 0.97" in await page(service)
