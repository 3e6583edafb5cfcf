"""An action is refused if the moderator has not seen what happened since."""

import pytest

from monitor import CaseError, Level
from tests.support.browsing import tab
from tests.support.fake_telegram import MODERATORS, buttons, user
from tests.support.harness import live, until
from tests.support.telegram_steps import handled, opt_in, paired, tap

ENGINE = {"detectors": ["number"], "policy": "threshold"}
MARTA, MIA, NOAH = user(501, "Marta"), user(801, "Mia"), user(802, "Noah")


async def statuses(service):
    return [case["status"] for case in await service.cases()]


async def write(service, telegram, text):
    telegram.write(MARTA, text)
    await handled(telegram)
    await service.settle()


@pytest.mark.parametrize("first", ["0.99 low", "1 now!"])
@pytest.mark.parametrize("button", ["no_action", "claim"])
async def test_an_old_page_cannot_answer_a_new_crisis(tmp_path, first, button):
    async with (
        live(tmp_path, engine=ENGINE) as service,
        tab(service, await service.moderator("mia")) as browser,
    ):
        await service.say(first)
        old = await browser.get("/cases/1")
        await service.say("1 tonight!")
        refused = await browser.submit(old, button)
        assert await statuses(service) == ["open"]
        assert refused.status == 409 and "tonight!" in refused.words
        assert refused.html.count('class="new"') == 1
        await service.after(minutes=6)
        assert (await browser.submit(refused, button)).status == 303
        assert await statuses(service) != ["open"]


async def test_a_note_on_an_old_page_shows_the_crisis_and_is_kept(tmp_path):
    async with (
        live(tmp_path, engine=ENGINE) as service,
        tab(service, await service.moderator("mia")) as browser,
    ):
        await service.say("0.99 low")
        old = await browser.get("/cases/1")
        await service.say("1 tonight!")
        refused = await browser.submit(old, "note", text="seems <b>fine</b>")
    assert "New since you opened this page" in refused.words
    assert "seems &lt;b&gt;fine&lt;/b&gt;</textarea>" in refused.html


async def test_notes_reminders_and_more_concern_leave_a_page_valid(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        mia, noah = await service.moderator("mia"), await service.moderator("noah")
        await service.say("1 now!")
        async with tab(service, mia) as browser:
            old = await browser.get("/cases/1")
            await service.act(noah, "note", text="I know her")
            await service.say("0.99 low")
            await service.after(minutes=6)
            for button in ("claim", "reached_out"):
                assert (await browser.submit(old, button)).status == 303
        assert await statuses(service) == ["resolved"]


async def test_an_admin_is_warned_of_a_claim_that_their_page_does_not_show(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        boss, mia = await service.moderator("boss", admin=True), await service.moderator("mia")
        await service.say("1 now!")
        async with tab(service, boss) as browser:
            old = await browser.get("/cases/1")
            await service.act(mia, "claim")
            refused = await browser.submit(old, "false_alarm")
            assert await statuses(service) == ["claimed"]
            assert "mia has taken this case" in refused.words
            assert (await browser.submit(refused, "false_alarm")).status == 303


async def test_a_double_click_saves_a_note_and_a_hand_over_once(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        mia, noah = await service.moderator("mia"), await service.moderator("noah")
        await service.say("1 now!")
        async with tab(service, mia) as browser:
            page = await browser.get("/cases/1")
            for do, typed in (
                ("note", {"text": "rang her"}),
                ("hand_over", {"moderator": noah.id}),
            ):
                for _ in range(2):
                    assert (await browser.submit(page, do, **typed)).status == 303
                    await service.settle()
            words = (await browser.get("/cases/1")).words
    assert (words.count("rang her"), words.count("handed it to noah")) == (1, 1)
    assert [alert.reason for alert in service.inbox.alerts] == ["raised", "handed_over"]


async def test_a_card_that_is_edited_in_place_does_not_cover_a_new_crisis(tmp_path, telegram):
    async with live(tmp_path, plugins=telegram.table(), engine=ENGINE) as service:
        await opt_in(telegram, MARTA)
        await write(service, telegram, "0.99 low")
        await write(service, telegram, "1 tonight!")
        old, new = telegram.sent_to(MODERATORS)
        await until(lambda: "URGENT" in old["text"])
        answer = await tap(telegram, MIA, old, "No action")
        assert await statuses(service) == ["open"] and "Read it first" in answer
        await until(lambda: len(telegram.sent_to(MODERATORS, "URGENT")) == 3)
        await tap(telegram, MIA, new, "Claim")
        for label in ("Hand over", "Back"):  # These replace the old card's buttons.
            await service.settle()
            await tap(telegram, MIA, old, label)
        assert "Read it first" in await tap(telegram, MIA, old, "No action")
        assert "Closed by Mia" in await tap(telegram, MIA, new, "Reached out")


async def test_a_button_from_an_earlier_release_buries_nothing(tmp_path, telegram):
    async with live(tmp_path, plugins=telegram.table(), engine=ENGINE) as service:
        await opt_in(telegram, MARTA)
        await write(service, telegram, "1 tonight!")
        (card,) = telegram.sent_to(MODERATORS)
        for data in ("case:1:false_alarm", "case:1:claim", "case:1:false_alarm:999"):
            press = telegram.press(MIA, card, data)
            await until(lambda: press in telegram.answers)  # noqa: B023
            assert await statuses(service) == ["open"]
        await service.settle()
        assert "Claimed by Mia" in await tap(telegram, MIA, telegram.sent[-1], "Claim")


async def test_a_private_card_is_refused_privately(tmp_path, telegram):
    async with live(tmp_path, plugins=telegram.table(), engine=ENGINE) as service:
        noah, _ = await paired(service, telegram, NOAH, "noah")
        await opt_in(telegram, MARTA)
        await write(service, telegram, "1 now!")
        await service.act(await service.moderator("mia"), "hand_over", moderator=noah.id)
        (card,) = telegram.sent_to(NOAH["id"], "Marta")
        await write(service, telegram, "1 again!")
        assert "Read it first" in await tap(telegram, NOAH, card, "Claim")
        (again,) = await until(lambda: telegram.sent_to(NOAH["id"], "URGENT again"))
        assert buttons(again) and "Claimed by noah" in await tap(telegram, NOAH, again, "Claim")


async def test_the_api_refuses_an_old_revision_and_shows_the_case(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        await service.say("0.99 low")
        body = {
            "verdict": "no_action",
            "revision": (await service.call("GET", "cases/1"))["revision"],
        }
        await service.say("1 tonight!", id="crisis")
        case = (await service.call("POST", "cases/1/verdict", 409, json=body))["case"]
        assert (case["level"], case["status"], case["messages"][-1]) == ("urgent", "open", "crisis")
        await service.call("POST", "cases/1/verdict", 400, json=body | {"revision": "new"})
        await service.call("POST", "cases/1/verdict", json=body | {"revision": case["revision"]})
        assert await statuses(service) == ["resolved"]


async def test_a_verdict_without_a_revision_leaves_an_unannounced_crisis_followed_up(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        await service.say("0.99 low")
        service.inbox.error = ConnectionError()
        await service.post(service.item("1 tonight!"))
        await service.settle(alerts=False)
        assert (await service.verdict(1, "no_action"))["status"] == "resolved"
        service.inbox.error = None
        for minutes in (2, 6, 12, 18):
            await service.after(minutes=minutes)
        assert [(a.level, a.reason, a.status) for a in service.inbox.alerts[1:]] == [
            (Level.URGENT, "raised", "follow_up"),
            (Level.URGENT, "follow_up", "follow_up"),
        ]
        case = await service.call("GET", "cases/1")
        assert case["follow_up_due"]
        body = {"verdict": "no_action", "revision": case["revision"]}
        await service.call("POST", "cases/1/verdict", json=body)
        assert not (await service.call("GET", "cases/1"))["follow_up_due"]


async def test_a_claim_without_a_revision_does_not_silence_a_held_alert(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        mia = await service.moderator("mia")
        await service.say("1 now!")
        await service.say("1 again!")
        assert (await service.act(mia, "claim")).waiting
        assert service.inbox.alerts[-1].repeat
        assert not (await service.act(mia, "claim")).waiting


async def test_a_reports_alert_does_not_stand_for_a_crisis_that_was_held_back(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        mia = await service.moderator("mia")
        await service.say("1 now!")
        await service.say("1 again!", link="https://example.org/crisis")
        await service.service.host.report_message(
            "club", "x", "https://example.org/x", Level.URGENT
        )
        await service.say("0.1 other", id="9")
        await service.service.host.report_message(
            "club", "9", "https://example.org/9", Level.CONCERN
        )
        await service.settle()
        crisis, report = [alert for alert in service.inbox.alerts[1:] if alert.case == 1]
        assert (crisis.link, report.link) == ("https://example.org/crisis", "https://example.org/9")
        with pytest.raises(CaseError, match="stale_news"):
            await service.act(mia, "resolve", verdict="no_action", revision=report.revision)
