"""What counts as a member's words, and that a file and the live source agree on it."""

import html
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from monitor import InputError
from monitor_reddit.words import own_words
from tests.plugins.test_readers import chat, dump, loaded, saved
from tests.support.fake_reddit import polled
from tests.support.fake_telegram import BOT, user
from tests.support.harness import live
from tests.support.telegram_steps import handled


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("> theirs\nstill theirs\n\nmine", "mine"),
        ("mine\r\n>> theirs\r\nstill theirs\r\n \r\nagain", "mine\n\n\n \nagain"),
        ("> theirs\n>\nmine", "mine"),
        ("> theirs\n- mine", "- mine"),
        ("1. > theirs\n   still theirs\n2. mine", "2. mine"),
        (">!a spoiler!<\nmine", ">!a spoiler!<\nmine"),
        (">_< I hate this\nmine", ">_< I hate this\nmine"),
        ("```\n> code\n```\n> theirs", "```\n> code\n```"),
        ("3 > 2", "3 > 2"),
    ],
)
def test_a_reddit_quotation_runs_to_the_end_of_its_paragraph(body, words):
    assert own_words({"author": "ana", "body": body}) == words


STARTS = st.sampled_from(["@", "> @", ">@", "> > @", "# @", "> # @", "", ">", "***", "```"])


@given(st.lists(STARTS, max_size=8))
def test_reddit_quotations_are_those_of_commonmark(starts):
    lines = [start.replace("@", f"w{number}") for number, start in enumerate(starts)]
    tokens = MarkdownIt().parse("\n".join(lines))
    quoted = {n for token in tokens if token.type == "blockquote_open" for n in range(*token.map)}
    expected = [line for number, line in enumerate(lines) if number not in quoted]
    found = own_words({"author": "ana", "body": "\n".join(lines)})
    assert found.split() == " ".join(expected).split()


POST = {"title": "> T & t", "selftext": "s"}
ORIGINAL = {"author": "ben", "title": "theirs"}
REDDIT = [
    ({"body": "> theirs\nstill theirs\n\na < b &gt; c"}, "a < b &gt; c"),
    (POST, "> T & t\ns"),
    (POST | {"poll_data": {"options": [{"text": "a"}, {"text": "b"}]}}, "> T & t\ns\na\nb"),
    ({"title": "T", "gallery_data": {"items": [{"caption": "c"}, {}]}}, "T\nc"),
    ({"title": "theirs", "selftext": "mine", "crosspost_parent_list": [ORIGINAL]}, "mine"),
    ({"title": "held", "selftext": "[removed]", "removed_by_category": "automod_filtered"}, "held"),
    ({"body": "spam filter", "banned_by": True, "spam": True}, "spam filter"),
    ({"body": "[removed] is all I see"}, "[removed] is all I see"),
    ({"body": "[removed]"}, None),
    ({"body": "[ Removed by Reddit ]"}, None),
    ({"title": "[deleted by user]", "selftext": ""}, None),
    (POST | {"removed_by_category": "moderator"}, None),
    (POST | {"removed_by_category": "deleted", "banned_by": "AutoModerator"}, None),
    (POST | {"removed_by_category": "automod_filtered", "banned_by": "Mia"}, None),
]


async def live_texts(service, member):
    await service.settle()
    return sorted(
        m["text"] for m in (await service.service.host.export("club", member))["messages"]
    )


async def test_a_dump_and_the_reddit_source_yield_the_same_words(tmp_path, reddit):
    expected = sorted(words for _, words in REDDIT if words)
    escaped = [json.loads(html.escape(json.dumps(item), quote=False)) for item, _ in REDDIT]
    usual = {"author": "ana", "created_utc": 1577872800, "subreddit": "club"}
    as_list = [usual | ({"selftext": ""} if "title" in item else {}) | item for item in escaped]
    (tmp_path / "list.json").write_text(json.dumps(as_list))
    for file in (dump(tmp_path / "a.zst", *escaped), tmp_path / "list.json"):
        corpus = loaded(file)
        assert sorted(row.text for row in corpus.users["ana"]) == expected
        assert corpus.skipped == {"deleted or removed": len(REDDIT) - len(expected)}
    async with live(tmp_path, plugins=reddit.table()) as service:
        await service.service.host.opt_in("club", "ana")
        for item, _ in REDDIT:
            reddit.write("Ana", "", **item)
        await polled(service)
        assert await live_texts(service, "ana") == expected


def texts(*items):
    return [{"text": text} for text in items]


# A message as Telegram Desktop exports it, as the Bot API sends it, and its sender's words.
TELEGRAM = [
    (
        {"text": ["😭 ", {"type": "blockquote", "text": "theirs"}, {"type": "bold", "text": "x"}]},
        {"text": "😭 theirsx", "entities": [{"type": "blockquote", "offset": 3, "length": 6}]},
        "😭\nx",
    ),
    ({"text": "/report she is unwell"}, {"text": "/report she is unwell"}, None),
    ({"text": "/help"}, {"text": "/help"}, None),
    ({"text": "/help I am unwell"}, {"text": "/help I am unwell"}, "/help I am unwell"),
    ({"text": "lyrics", "via_bot": "@made_up_bot"}, {"text": "lyrics", "via_bot": BOT}, None),
    (
        {"text": "", "poll": {"question": "q", "answers": texts("a", "b")}},
        {"poll": {"question": "q", "options": texts("a", "b")}},
        "q\na\nb",
    ),
    (
        {"todo_list": {"title": [{"type": "bold", "text": "t"}], "answers": texts("c", "later")}},
        {"checklist": {"title": "t", "tasks": texts("c")}},
        "t\nc",
    ),
    (
        {"type": "service", "action": "todo_append_tasks", "items": texts("later")},
        {"checklist_tasks_added": {"tasks": texts("later")}},
        "later",
    ),
    (
        {"rich_message": {"blocks": [{"type": "quote", "text": "theirs"}, {"text": "rich"}]}},
        {"rich_message": {"blocks": [{"type": "blockquote", "text": "theirs"}, {"text": "rich"}]}},
        "rich",
    ),
]


async def test_an_export_and_the_telegram_source_yield_the_same_words(tmp_path, telegram):
    expected = sorted(words for *_, words in TELEGRAM if words)
    exported = [
        fields | {"actor_id" if "action" in fields else "from_id": "user501"}
        for fields, *_ in TELEGRAM
    ]
    exported.append({"from_id": "user1087968824", "text": "an anonymous admin"})
    corpus = loaded(saved(tmp_path / "result.json", chat("private_group", "club", *exported)))
    assert list(corpus.users) == ["user501"]
    assert sorted(row.text for row in corpus.users["user501"]) == expected
    async with live(tmp_path, plugins=telegram.table()) as service:
        await service.service.host.opt_in("club", "501")
        for _, fields, _ in TELEGRAM:
            telegram.write(user(501), **fields)
        await handled(telegram)
        assert await live_texts(service, "501") == expected


def test_a_malformed_poll_in_an_export_is_explained(tmp_path):
    export = chat("private_group", "club", {"text": "fine"}, {"poll": "x"}, {"text": "fine"})
    with pytest.raises(InputError, match="message 2: not laid out"):
        loaded(saved(tmp_path / "result.json", export))
