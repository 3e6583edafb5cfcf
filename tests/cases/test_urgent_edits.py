"""An urgent message that is edited into other urgent words is news for its case."""

import pytest

from monitor import CaseError
from tests.support.conversations import at, contexts, listening, page
from tests.support.harness import live

ENGINE = {"detectors": ["number"], "policy": "threshold"}


def raised(service):
    return [(a.case, a.count) for a in service.inbox.alerts if a.reason == "raised" and not a.to]


async def test_before_the_first_answer_it_makes_actions_stale_without_an_alert(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        mia = await service.moderator("mia")
        await service.say("0.97 some day!", id="m")
        await service.say("1 tonight!", id="m")
        with pytest.raises(CaseError, match="stale_news"):
            await service.act(mia, "resolve", verdict="no_action", revision=1)
        words = (await page(service)).words
        assert "1 tonight!" in words and "its score was 0.97" in words
        await service.act(mia, "resolve", verdict="no_action", revision=2)
        await service.after(minutes=6)
        assert raised(service) == [(1, 1)]


async def test_a_verdict_without_a_revision_does_not_bury_it(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        await service.say("1 some day!", id="m")
        await service.say("1 tonight!", id="m")
        await service.verdict(1)
        await service.after(minutes=6)
        assert [alert.reason for alert in service.inbox.alerts] == ["raised", "follow_up"]


async def test_after_a_claim_a_burst_of_edits_shares_one_alert(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        mia = await service.moderator("mia")
        await service.say("1 some day!", id="m")
        seen = (await service.act(mia, "claim")).revision
        for text in ("1 soon!", "1 tonight!"):
            await service.say(text, id="m")
        with pytest.raises(CaseError, match="stale_news"):
            await service.act(mia, "resolve", verdict="no_action", revision=seen)
        assert raised(service) == [(1, 1)]
        await service.after(minutes=6)
        assert raised(service) == [(1, 1), (1, 2)]


@pytest.mark.parametrize(
    ("before", "after", "cases"),
    [
        ([], ["1 tonight!"], 2),
        ([], ["1 tonight!", "1 TONIGHT!!"], 2),
        ([], ["1 Some day!!"], 1),
        ([], ["0 never mind"], 1),
        (["0 never mind"], ["1 some day!"], 2),
        (["0 tonight"], ["0 tonight!"], 2),
    ],
)
async def test_after_a_verdict_only_new_urgent_words_open_a_case(tmp_path, before, after, cases):
    async with live(tmp_path, engine=ENGINE) as service:
        await service.say("1 some day!", *before, id="m")
        await service.verdict(1)
        await service.say(*after, id="m")
        assert raised(service) == [(case + 1, 1) for case in range(cases)]
        if cases == 2:
            assert not service.inbox.alerts[-1].outdated
            assert after[-1] in (await page(service, case=2)).words


async def test_it_alerts_when_it_moves_to_another_unanswered_case(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        await service.say("1 some day!", id="m")
        await service.verdict(1)
        await service.say("1 again!")
        await service.say("1 tonight!", id="m")
        await service.after(minutes=6)
        assert raised(service) == [(1, 1), (2, 1), (2, 1)]


@pytest.mark.parametrize(
    ("part", "text", "cases"),
    [("a", "now I want", 2), ("b", "to die soon", 2), ("b", "to die!", 1), ("b", "to dine", 1)],
)
async def test_an_edited_part_is_read_with_the_other_parts_again(tmp_path, part, text, cases):
    async with live(tmp_path, **listening()) as service:
        await service.say("I want", id="a", time=at(0))
        await service.say("to die", id="b", time=at(1))
        await service.verdict(1)
        await service.say(text, id=part)
        await service.say("ok", time=at(2))
        assert raised(service) == [(case + 1, 1) for case in range(cases)]
        assert await contexts(service, cases) == [["a", "b"]]


async def test_an_edited_answer_is_read_with_its_question_again(tmp_path):
    async with live(tmp_path, **listening()) as service:
        await service.say("are you thinking about ending it", user="ben", id="q")
        await service.say("yes", id="a", reply_to="q")
        await service.verdict(1)
        await service.say("yes, tonight", id="a")
        assert [(a.case, a.context) for a in service.inbox.alerts] == [(1, "reply"), (2, "reply")]
