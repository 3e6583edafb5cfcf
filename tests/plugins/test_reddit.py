"""The real service and asyncpraw against a fake Reddit."""

import time
from itertools import product
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from monitor import InputError, Wishes
from monitor_reddit.notifier import markdown_link
from tests.support.fake_reddit import BOT, FOLDERS, join, polled
from tests.support.harness import live, query, until


async def stored(service):
    await polled(service)
    return (await service.status())["stored"]


async def test_it_starts_only_with_reddits_approval_and_the_right_secrets(
    tmp_path, reddit, monkeypatch
):
    async def refused(cause, **changes):
        with pytest.raises(InputError, match=cause):
            async with live(tmp_path, plugins=reddit.table(**changes)):
                pass

    await refused("name it as `approval`", approval="")
    for variable in ("MONITOR_REDDIT_PASSWORD", "MONITOR_REDDIT_CLIENT_SECRET"):
        monkeypatch.setenv(variable, "wrong")
        await refused("Reddit refused to sign in")


async def test_consent_answers_the_notice_covers_only_what_follows_and_ends_at_a_word(
    tmp_path, reddit
):
    async with live(tmp_path, plugins=reddit.table()) as service:
        await polled(service)
        reddit.write("Ana", "before consent", created_utc=time.time() - 5)
        reddit.mail("Ben", "monitor agree")
        mentioned = reddit.mail("Cai", "why does my monitor flicker?")
        reddit.mail("Mia", "monitor agree", conversation=mentioned)
        conversation = await join(reddit, service)
        for name in ("Ana", "Ben", "Cai"):
            reddit.write(name, "> They wrote:\nI want to die\n\nand I worry")
        assert (await stored(service), await service.cases()) == (1, [])
        assert "48 hours" in reddit.seen_by("Ben")[0] and not reddit.seen_by("Cai")
        await service.post(service.item("x"), expect=409)

        reddit.mail("Ana", "STOP", conversation=conversation)
        reddit.conversations[conversation]["state"] = "archived"
        assert await stored(service) == 0
        assert len(reddit.seen_by("Ana")) == 3 and "erased" in reddit.seen_by("Ana")[-1]
        assert query(tmp_path, "SELECT count(*) FROM member") == [(0,)]


@pytest.mark.parametrize("ahead", [-600, 600], ids=["fast", "slow"])
async def test_consent_starts_on_reddits_clock_whatever_the_local_one_says(tmp_path, reddit, ahead):
    reddit.ahead = ahead - 5
    async with live(tmp_path, plugins=reddit.table()) as service:
        await polled(service)
        reddit.write("Ana", "before")
        reddit.ahead = ahead
        await join(reddit, service)
        reddit.write("Ana", "after")
        await polled(service)
        copy = await service.service.host.export("club", "ana")
        assert [message["text"] for message in copy["messages"]] == ["after"]


async def test_a_huge_post_brings_one_modmail_that_only_moderators_see(tmp_path, reddit):
    async with live(tmp_path, plugins=reddit.table()) as service:
        await join(reddit, service)
        post = reddit.write("Ana", "words " * 6660 + "I want to die", title="t" * 300)
        (alert,) = await until(lambda: reddit.discussions)
        (body,) = (message["bodyMarkdown"] for message in alert["messages"])
        assert (alert["subject"], alert["participant"]) == ("URGENT: case 1", {})
        assert f"/comments/{post['id']}" in body and "Ana" not in body and "ttt" not in body
        await service.settle()
        await service.after(minutes=6)
        assert [message["isInternal"] for message in alert["messages"]] == [True, True]
        assert len(reddit.discussions) == 1 and len(reddit.seen_by("Ana")) == 2


async def test_a_member_who_is_a_moderator_cannot_read_their_alert(tmp_path, reddit):
    async with live(tmp_path, plugins=reddit.table()) as service:
        await join(reddit, service, "Mia")
        comment = reddit.write("Mia", "I want to die")
        (sent,) = await until(lambda: reddit.discussions)
        assert not any(part in str(sent) for part in (comment["id"], "URGENT", "case 1"))


async def test_after_downtime_it_pages_back_past_a_deleted_item_or_reports_a_gap(tmp_path, reddit):
    async with live(tmp_path, plugins=reddit.table()) as service:
        await join(reddit, service)
        last = reddit.write("Ana", "the last one seen")
        assert await stored(service) == 1
    reddit.things.remove(last)
    for number in range(250):
        reddit.write("Ana", f"comment {number}")
    async with live(tmp_path, plugins=reddit.table()) as service:
        await until(
            lambda: query(tmp_path, "SELECT max(id), count(*) FROM message") == [(251, 250)]
        )
        assert not service.service.health.problems
    for _ in range(1200):
        reddit.write("Ben", "more", created_utc=time.time())
    async with live(tmp_path, plugins=reddit.table()) as service:
        await polled(service)
        assert list(service.service.health.problems) == ["source reddit (gap in r/club/comments)"]


async def test_edits_deletions_and_deleted_accounts_are_mirrored(tmp_path, reddit):
    async with live(tmp_path, plugins=reddit.table()) as service:
        await join(reddit, service)
        edited, deleted, removed = (reddit.write("Ana", f"fine {n}") for n in range(3))
        assert await stored(service) == 3
        edited.update(body="I want to die")
        for _ in range(1000):  # so that only asking for it can bring the edit
            reddit.write("Ben", "later", created_utc=time.time() - 400)
        deleted.update(author="[deleted]", body="[deleted]")
        removed.update(removed=True)
        assert (await stored(service), len(await service.cases())) == (1, 1)
        reddit.deleted_accounts.add("ana")
        await polled(service)
        assert (await service.call("GET", "cases/1"))["erase_at"]  # An urgent case stays a while.
        await service.after(hours=48)
        assert (await stored(service), await service.cases()) == (0, [])


async def test_after_48_hours_a_message_is_gone_even_behind_an_open_case(tmp_path, reddit):
    async with live(tmp_path, plugins=reddit.table()) as service:
        await join(reddit, service)
        reddit.write("Ana", "I want to die")
        assert await stored(service) == 1
        reddit.things[0]["created_utc"] -= 48 * 3600
        for hours, kept in ((47.9, 1), (48, 0)):
            service.travel(hours=hours)
            await service.service.expire_by_terms()
            assert await stored(service) == kept
        assert [case["status"] for case in await service.cases()] == ["open"]


async def test_the_rate_limit_is_obeyed_and_refusals_lose_nothing(tmp_path, reddit, monkeypatch):
    monkeypatch.setattr("asyncprawcore.sessions.FiniteRetryStrategy._sleep_seconds", lambda _: None)
    async with live(tmp_path, plugins=reddit.table()) as service:
        await join(reddit, service)
        reddit.allowance, reddit.reset_at = 1, time.monotonic() + 0.9
        await polled(service)
        assert reddit.overdrawn == 0
        reddit.refusals += [503, 503, 503, 429]
        reddit.write("Ana", "I want to die")
        await until(lambda: reddit.discussions)
        del reddit.moderators["Club_Bot"]
        await polled(service)
        assert (
            "make the account a moderator"
            in service.service.health.problems["watched chat of club"].detail
        )


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("monitor", ("your scores over time", "**monitor agree**", "**monitor stop**")),
        ("monitor espanol", ("puntuaciones en el tiempo", "**monitor acepto**", "monitor parar")),
    ],
)
async def test_the_notice_has_the_communitys_hours_and_policy(tmp_path, reddit, command, expected):
    club = {"hours": "09:00-22:00", "privacy_policy": "https://example.org/privacy"}
    async with live(tmp_path, plugins=reddit.table(), communities={"club": club}) as service:
        await polled(service)
        reddit.mail("Ana", command)
        (notice,) = await until(lambda: reddit.seen_by("Ana"))
    for part in (*expected, "22:00 (UTC)", "https://example.org/privacy", "findahelpline.com"):
        assert part in notice


async def test_what_a_filter_holds_or_removes_is_read_until_a_person_removes_it(tmp_path, reddit):
    async with live(tmp_path, plugins=reddit.table()) as service:
        things = []
        for title, hold in product((None, "help"), (True, False)):
            name = f"Ana{len(things)}"
            await service.service.host.opt_in("club", name.lower())
            things.append(reddit.remove(reddit.write(name, "I want to die", title), hold=hold))
        reddit.remove(reddit.write("Ben", "I want to die"), hold=True)  # without consent
        reddit.remove(reddit.write("Ana0", "seen by a person"), by="Mia")
        assert (await stored(service), len(await service.cases())) == (4, 4)
        reddit.approve(things[0])
        reddit.remove(things[2], by="Mia")
        assert (await stored(service), len(reddit.discussions)) == (3, 4)


async def test_an_old_item_is_read_when_it_is_approved_even_without_the_queue(tmp_path, reddit):
    reddit.moderators["Club_Bot"] = ["mail"]
    async with live(tmp_path, plugins=reddit.table()) as service:
        service.travel(days=-3)
        await service.service.host.opt_in("club", "ana")
        service.travel()
        expired, held = (
            reddit.remove(reddit.write("Ana", "I want to die", created_utc=at), hold=True)
            for at in (time.time() - 49 * 3600, time.time() - 3600)
        )
        for _ in range(150):  # so that it is not on the first page
            reddit.write("Ben", "later", created_utc=time.time() - 400)
        assert await stored(service) == 0
        ((subject, problem),) = service.service.health.problems.items()
        assert subject == "moderation queue of club" and "for posts" in problem.detail
        reddit.approve(expired)
        reddit.approve(held)
        assert (await stored(service), len(await service.cases())) == (1, 1)
        reddit.moderators["Club_Bot"] = ["mail", "posts"]
        await polled(service)
        assert not service.service.health.problems


async def test_an_opt_out_counts_in_every_folder_and_while_the_folders_are_listed(tmp_path, reddit):
    async def write_between_two_folders():
        if reddit.last_query.get("state") == "appeals":
            reddit.trouble = None
            reddit.mail("Ana", "monitor stop")
            reddit.conversations[reddit.mail("Ben", "hello")]["state"] = "archived"

    async with live(tmp_path, plugins=reddit.table()) as service:
        host = service.service.host
        await polled(service)
        for name in ("ana", *FOLDERS):
            await host.opt_in("club", name)
        for folder in FOLDERS:
            reddit.conversations[reddit.mail(folder, "monitor stop")]["state"] = folder
        await polled(service)
        assert await host.consenting("club") == ["ana"]
        reddit.trouble = write_between_two_folders
        await until(lambda: reddit.seen_by("Ana"))
        assert await host.consenting("club") == []


async def test_a_failing_conversation_loses_no_opt_out_and_blocks_nothing(
    tmp_path, reddit, monkeypatch
):
    monkeypatch.setattr("asyncprawcore.sessions.FiniteRetryStrategy._sleep_seconds", lambda _: None)

    def fail(conversation, status):
        reddit.failing["GET", f"/api/mod/conversations/{conversation}"] = status
        return conversation

    async with live(tmp_path, plugins=reddit.table()) as service:
        host = service.service.host
        anas, cais = await join(reddit, service), reddit.mail("Cai", "monitor")
        await until(lambda: reddit.seen_by("Cai"))
        await host.opt_in("club", "ben")
        reddit.mail("Ana", "stop", conversation=fail(anas, 404))  # a command only after the notice
        fail(reddit.mail("Ben", "please, monitor stop"), 500)  # which the folder's listing shows
        reddit.mail("Cai", "monitor agree", conversation=fail(cais, 403))
        reddit.mail("Cai", "monitor stop")
        await join(reddit, service, "Dee")
        assert sorted(await host.consenting("club")) == ["ana", "dee"]
        assert "opt-out" in service.service.health.problems["modmail of club"].detail
    reddit.failing.clear()
    async with live(tmp_path, plugins=reddit.table()) as service:
        await polled(service)
        await until(lambda: not service.service.health.problems)
        assert await service.service.host.consenting("club") == ["dee"]
        assert "erased" in reddit.seen_by("Ana")[-1]

        # An answer that fails is sent later too.
        reddit.failing["POST", f"/api/mod/conversations/{reddit.mail('Eve', 'monitor')}"] = 503
        await until(lambda: "modmail of club" in service.service.health.problems)
        reddit.failing.clear()
        await polled(service)
        assert len(reddit.seen_by("Eve")) == 1 and not service.service.health.problems


@pytest.mark.parametrize(
    "rest", ["a_b_c?x=1&y=*2*", ">[here](https://evil.example)", "u/mia\\>`&gt;", "é\n\n# Claimed"]
)
def test_a_link_in_modmail_is_one_link_and_no_markup(rest):
    (paragraph,) = MarkdownIt().parse(markdown_link(f"https://example.org/{rest}"))[1:-1]
    assert [token.type for token in paragraph.children] == ["link_open", "text", "link_close"]
    assert unquote(paragraph.children[0].attrs["href"]) == f"https://example.org/{rest}"


async def test_consent_has_the_terms_of_its_notice_and_new_ones_are_offered_once(tmp_path, reddit):
    async with live(tmp_path, plugins=reddit.table()) as service:
        host, conversations = service.service.host, {}
        for name in ("Ana", "Ben"):
            conversations[name] = reddit.mail(name, "hello")
            reddit.mail(BOT, "To opt in, reply: monitor agree", conversation=conversations[name])
        await host.opt_in("club", "ben", Wishes("es"))
        await polled(service)
        for name, text in (("Ana", "monitor agree"), ("Ben", "una copia"), ("Ben", "por favor")):
            reddit.mail(name, text, conversation=conversations[name])
        await polled(service)
        (_, anas), (_, bens) = reddit.seen_by("Ana"), reddit.seen_by("Ben")
        assert "The terms have changed" in anas and "What a filter holds back" in anas
        assert "Las condiciones han cambiado" in bens and "**monitor english**" in bens
        assert await host.agreed_terms("club", "ana") == 1
        reddit.mail("Ben", "monitor acepto", conversation=conversations["Ben"])
        await polled(service)
        assert await host.agreed_terms("club", "ben") == 2
