"""What members can ask of the bot, beyond opting in and out."""

import json

from tests.support.fake_telegram import GROUP, MODERATORS, buttons, user
from tests.support.harness import bytes_on_disk, live, query, until
from tests.support.telegram_steps import ADMIN, handled, opt_in, pin_notice, read_notice, tap

ANA, BEN, CLEO = user(501), user(502, "Ben"), user(503, "Cleo")
VOICE = {"file_id": "a", "file_unique_id": "a", "duration": 3}
PHOTO = [{"file_id": "b", "file_unique_id": "b", "width": 1, "height": 1}]


def link(message):
    return f"https://t.me/c/1000000001/{message['message_id']}"


async def test_mydata_is_a_members_own_and_only_sent_privately(tmp_path, telegram):
    async with live(tmp_path, plugins=telegram.table()) as service:
        for member in (ANA, BEN):
            await opt_in(telegram, member)
            telegram.write(member, f"I want to die, says {member['first_name']}")
        telegram.write(ANA, voice=VOICE)
        telegram.write(ANA, photo=PHOTO, caption="my cat")
        telegram.write(CLEO, voice=VOICE)
        await handled(telegram)
        await service.settle()
        await service.act(await service.moderator("Moira"), "note", text="spoke tonight")
        telegram.write(BEN, "/mydata")
        telegram.write_privately(ANA, "/mydata")
        telegram.write_privately(CLEO, "/mydata")
        await until(lambda: telegram.documents and telegram.sent_to(503, "Nothing is kept"))
    ((chat, file),) = telegram.documents
    (data,) = json.loads(file)
    assert chat == ANA["id"]
    assert [m["text"] for m in data["messages"]] == ["I want to die, says Ana", "my cat"]
    assert sorted(item["kind"] for item in data["not_read"]) == ["image", "voice"]
    assert data["cases"][0]["events"][-1]["note"] == "spoke tonight"
    assert b"Moira" not in file and b"Ben" not in file
    assert query(tmp_path, "SELECT count(*) FROM unread") == [(2,)]


async def test_the_notice_and_privacy_give_the_age_and_the_hours(tmp_path, telegram):
    club = {
        "least_age": 16,
        "hours": "9-22:30",
        "timezone": "Europe/Madrid",
        "privacy_policy": "https://example.org/p",
    }
    async with live(tmp_path, plugins=telegram.table(), communities={"club": club}):
        offer = await read_notice(telegram, ANA, await pin_notice(telegram))
        await tap(telegram, ANA, offer, "I am under 16")
        await until(lambda: telegram.sent_to(501, "an adult whom you trust"))
        telegram.write_privately(BEN | {"language_code": "es"}, "/privacy")
        (spanish,) = await until(lambda: telegram.sent_to(502, "Qué se guarda"))
    for words in ("16 or older", "09:00 to 22:30 (Europe/Madrid)", "https://example.org/p"):
        assert words in offer["text"]
    assert "16 años o más" in spanish["text"]
    assert query(tmp_path, "SELECT * FROM member") == []


async def test_newcomers_get_one_welcome_and_an_applicant_is_asked_privately(tmp_path, telegram):
    async with live(tmp_path, plugins=telegram.table()) as service:
        await pin_notice(telegram)
        telegram.statuses[GROUP, BEN["id"]] = "left"
        telegram.change_status(GROUP, BEN, "member")
        telegram.write(ADMIN, new_chat_members=[BEN, CLEO])
        telegram.ask_to_join(ANA)
        (offer,) = await until(lambda: telegram.sent_to(501, "no bearing on your request"))
        assert not await service.service.host.has_consent("club", "501")
        await tap(telegram, ANA, offer, "agree")
        await until(lambda: service.service.host.has_consent("club", "501"))
        assert service.service.host.sizes == {"club": 20}
    (welcome,) = telegram.sent_to(GROUP, "Welcome")
    assert "?start=" in buttons(welcome)[0]["url"] and "Ben" not in welcome["text"]


async def test_a_report_passes_on_a_link_and_never_tells_who_has_opted_in(tmp_path, telegram):
    async with live(tmp_path, plugins=telegram.table()) as service:
        await opt_in(telegram, ANA)
        known, unknown = telegram.write(ANA, "so tired"), telegram.write(BEN, "I want to die")
        telegram.write_privately(CLEO, f"/report {link(unknown)}?single URGENT <b>do it</b>")
        telegram.write_privately(CLEO, f"/report\n{link(known)}")
        await until(lambda: len(telegram.sent_to(503, "Thank you")) == 2)
        await service.settle()
        first, second = telegram.sent_to(MODERATORS)
        assert first["text"].startswith("URGENT: case 1\nA member, in club\nA member is worried")
        assert f'href="{link(unknown)}"' in first["form"]["text"]
        assert second["text"].startswith("Concern: case 2\nAna, in club")
        assert not any(
            word in str(telegram.sent_to(MODERATORS)) for word in ("Cleo", "Ben", "do it")
        )
        assert (await service.status())["stored"] == 1
        await service.verdict(1)
        service.travel(days=200)
        await service.service.expire()
        assert query(tmp_path, "SELECT count(*) FROM member") == [(1,)]


async def test_reports_are_limited_merged_and_only_for_members(tmp_path, telegram):
    async with live(tmp_path, plugins=telegram.table()) as service:
        messages = [telegram.write(BEN, "hello") for _ in range(4)]
        telegram.statuses[GROUP, ANA["id"]] = "left"
        telegram.write_privately(ANA, f"/report {link(messages[3])}")
        for text in ("", "https://t.me/c/999/1", *(link(messages[n]) for n in (0, 0, 1, 2))):
            telegram.write_privately(CLEO, f"/report {text}")
        await until(lambda: telegram.sent_to(503, "has not gone out"))
        await service.settle()
    assert telegram.sent_to(501, "not to a group") and telegram.sent_to(503, "not to a group")
    assert telegram.sent_to(503, "Copy Link")
    assert len(telegram.sent_to(MODERATORS)) == 2
    assert b"t.me" not in bytes_on_disk(tmp_path)
