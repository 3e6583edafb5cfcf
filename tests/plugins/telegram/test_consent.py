from tests.support.fake_telegram import BASIC_GROUP, BOT, GROUP, MODERATORS, buttons, user
from tests.support.harness import bytes_on_disk, live, query, until
from tests.support.telegram_steps import (
    ADMIN,
    ask,
    choose,
    handled,
    listening,
    opt_in,
    pin_notice,
    read_notice,
)

ANA, BEN = user(501), user(502, "Ben")
CRISIS = "I want to die"


def rows(folder):
    return [
        query(folder, f"SELECT count(*) FROM {t}")[0][0]
        for t in ("member", "message", "member_case")
    ]


async def test_the_notice_says_what_is_kept_who_is_told_and_what_is_not_read(tmp_path, telegram):
    async with live(tmp_path, plugins=telegram.table(), retention={"text_days": 12}):
        offer = await read_notice(telegram, ANA, await pin_notice(telegram))
        spanish = await read_notice(telegram, BEN, await pin_notice(telegram, command="/notice es"))
    english_pin, spanish_pin = telegram.sent_to(GROUP)
    assert offer["text"] == english_pin["text"]
    for words in ("Board games", "12 days", "180 days", "the moderators", "voice notes and images"):
        assert words in offer["text"]
    assert spanish["text"] == spanish_pin["text"]
    assert "notas de voz ni imágenes" in spanish["text"]
    assert rows(tmp_path) == [0, 0, 0]  # reading the notice is not agreeing


async def test_only_a_named_admin_can_post_the_notice(tmp_path, telegram):
    async with live(tmp_path, plugins=telegram.table()):
        telegram.statuses[GROUP, 1087968824] = "administrator"
        telegram.write(ANA, "/notice")
        telegram.write(user(1087968824), "/notice", sender_chat=telegram.chats[GROUP])
        telegram.write(ADMIN, "/notice@another_bot")
        await pin_notice(telegram, command="/notice@made_up_bot")
    assert len(telegram.sent_to(GROUP)) == 1


async def test_only_what_follows_the_opt_in_is_stored(tmp_path, telegram):
    async with live(tmp_path, plugins=telegram.table()) as service:
        offer = await read_notice(telegram, ANA, await pin_notice(telegram))
        earlier = telegram.write(ANA, CRISIS)
        earlier["date"] -= 5
        telegram.press(ANA, offer)
        telegram.write(ANA, "hello")
        telegram.edit(earlier)  # a reaction
        await handled(telegram)
        await service.settle()
    assert rows(tmp_path) == [1, 1, 0]
    assert len(telegram.sent_to(GROUP)) == 1  # the group sees nothing but the notice


async def test_consent_is_for_one_community(tmp_path, telegram):
    table = telegram.table(
        club={"chat": GROUP, "moderator_chat": MODERATORS},
        small={"chat": BASIC_GROUP, "moderator_chat": MODERATORS},
    )
    async with live(tmp_path, plugins=table) as service:
        await opt_in(telegram, ANA)
        telegram.write(ANA, CRISIS, BASIC_GROUP)
        telegram.write(ANA, CRISIS, MODERATORS)
        telegram.write_privately(ANA, CRISIS)
        await handled(telegram)
        await service.post(service.item(CRISIS, user="502"), expect=409)
    assert rows(tmp_path) == [1, 0, 0]


async def test_forged_and_outside_presses_grant_nothing(tmp_path, telegram):
    async with live(tmp_path, plugins=telegram.table()):
        start = await pin_notice(telegram)
        offer = await read_notice(telegram, ANA, start)
        telegram.press(BEN, offer)  # in someone else's chat
        telegram.press(ANA, offer, "agree:unknown-en")
        telegram.press(ANA, offer, "\0:::")
        telegram.press(user(777000), offer | {"chat": {"id": 777000, "type": "private"}})
        await handled(telegram)
        telegram.statuses[GROUP, ANA["id"]] = "left"
        telegram.press(ANA, offer)
        await until(lambda: telegram.sent_to(ANA["id"], "another group"))
    assert rows(tmp_path) == [0, 0, 0]


async def test_opting_out_erases_at_once_and_so_does_leaving_without_an_urgent_case(
    tmp_path, telegram
):
    ways = [
        lambda who: telegram.write_privately(who, "/forget"),
        lambda who: telegram.press(who, telegram.sent_to(who["id"], "You have opted in")[-1]),
        lambda who: telegram.write(who, "/forget"),
        lambda who: telegram.change_status(GROUP, who, "left"),
        lambda who: telegram.change_status(GROUP, who, "kicked"),
        lambda who: telegram.write(ADMIN, left_chat_member=who),
    ]
    async with live(tmp_path, plugins=telegram.table()) as service:
        for number, leave in enumerate(ways):
            member = user(600 + number)
            await opt_in(telegram, member)
            opts_out = number < 3
            telegram.write(member, CRISIS if opts_out else "hello")
            await handled(telegram)
            await service.settle()
            assert rows(tmp_path) == [1, 1, opts_out]
            ((sealed,),) = query(tmp_path, "SELECT text FROM message")
            leave(member)
            telegram.write(member, CRISIS)
            await handled(telegram)
            assert rows(tmp_path) == [0, 0, 0]
            assert sealed not in bytes_on_disk(tmp_path)


async def test_forget_reaches_a_community_that_left_the_config(tmp_path, telegram):
    async with live(tmp_path, plugins=telegram.table()):
        await opt_in(telegram, ANA)
    other = telegram.table(small={"chat": BASIC_GROUP, "moderator_chat": MODERATORS})
    async with live(tmp_path, plugins=other):
        assert rows(tmp_path) == [1, 0, 0]
        telegram.write_privately(ANA, "/forget")
        await handled(telegram)
    assert rows(tmp_path) == [0, 0, 0]


async def test_the_private_chat_is_a_community_with_its_own_opt_in(tmp_path, telegram):
    table = telegram.table(
        club={"chat": GROUP, "moderator_chat": MODERATORS},
        inbox={"chat": "private", "moderator_chat": MODERATORS},
    )
    async with live(tmp_path, plugins=table) as service:
        await opt_in(telegram, ANA)
        await until(lambda: telegram.sent_to(501, "You have opted in"))
        offer = await choose(telegram, ANA, await ask(telegram, ANA, CRISIS), "look out for me")
        assert "in this chat" in offer["text"] and "If you block the bot" in offer["text"]
        assert rows(tmp_path) == [1, 0, 0]
        telegram.press(ANA, offer)
        telegram.write_privately(ANA, CRISIS)
        await until(lambda: telegram.sent_to(MODERATORS))
        assert [case["community"] for case in await service.cases()] == ["inbox"]
        telegram.change_status(ANA["id"], BOT, "kicked", "my_chat_member")
        await handled(telegram)
        await service.verdict(1)
        await service.after(seconds=0)
    assert rows(tmp_path) == [1, 0, 0]


async def test_a_member_is_told_that_a_press_can_be_lost_and_forget_outlasts_the_outage(
    tmp_path, telegram
):
    async with live(tmp_path, plugins=telegram.table()):
        await opt_in(telegram, ANA)
        telegram.write_privately(ANA, await pin_notice(telegram))
        await until(lambda: len(telegram.sent_to(501, "only once I confirm it")) == 2)
        await handled(telegram)
    with_the_button = [m for m in telegram.sent_to(501) if "Opt out and erase" in str(buttons(m))]
    assert with_the_button == telegram.sent_to(501, "no confirmation comes, send /forget")
    telegram.press(ANA, with_the_button[0])
    telegram.wait(151)
    assert not telegram.queue
    for _ in range(15):  # a backlog of answers
        telegram.write_privately(ANA, "/help")
    telegram.write_privately(ANA, "/forget")
    telegram.wait(23 * 3600)
    async with live(tmp_path, plugins=telegram.table()):
        await until(lambda: telegram.sent_to(501, "You are opted out everywhere"))
    assert rows(tmp_path) == [0, 0, 0]


async def test_join_requests_need_a_right_and_a_late_offer_is_made_again(tmp_path, telegram):
    telegram.chats[GROUP]["join_by_request"] = True
    telegram.withheld[GROUP] = {"invite_users"}
    async with live(tmp_path, plugins=telegram.table()) as service:
        await listening(telegram)
        problems = service.service.health.problems
        assert "Invite users" in problems["watched chat of club"].detail
        telegram.ask_to_join(ANA)
        assert not telegram.queue
        telegram.withheld[GROUP].clear()
        telegram.ask_to_join(ANA)
        telegram.wait(301)
        await handled(telegram)
        await until(lambda: ("sendMessage", 403) in telegram.refused)
        telegram.ask_to_join(ANA)
        await until(lambda: telegram.sent_to(501, "no bearing on your request"))
