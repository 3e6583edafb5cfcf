"""eRisk's threads as files, and as context for detectors."""

import json

import pytest

from monitor import InputError
from monitor.testing import check_plugin
from tests.plugins.test_readers import REGISTRY, loaded, saved
from tests.support import threads, toys
from tests.support.fake_openai import MODEL, FakeOpenAI
from tests.support.harness import parse_csv
from tests.support.threads import thread

WORRIED = ("kim", "I am worried about you")


def replayed(cli, folder, *options):
    result = cli("replay", folder / "data", "--out", folder, *options, plugins=(toys, threads))
    rows = parse_csv((folder / "decisions.csv").read_text())
    return result, {row["user"]: (row["level"], int(row["at_message"])) for row in rows}


def test_a_thread_is_one_message_of_its_target_in_the_order_of_the_rounds(tmp_path):
    first = thread(
        "ana", 0, ("ana", "Title"), ("ben", "theirs"), ("ana", "&gt; theirs\n\nmine"), day=9
    )
    first["body"] = "[removed]"
    second = thread("ana", 1, ("ben", "theirs"), ("ana", 42), ("ana", None))
    silent = thread("ana", 2, ("ben", "theirs")) | {"comments": None}
    saved(tmp_path / "a_nobody.json", [])
    file = saved(tmp_path / "ana.json", [silent, second, first])
    saved(tmp_path / "rounds/round_1.json", [first])
    corpus = loaded(tmp_path)
    assert list(corpus.users) == ["ana"] and corpus.skipped == {"in the files twice": 1}
    assert [row.text for row in corpus.users["ana"]] == ["Title\n\nmine", "42", ""]
    assert [(m.author, m.text) for m in corpus.users["ana"][0].thread.messages] == [
        ("ana", "Title"),
        ("ben", "theirs"),
        ("ana", "mine"),
    ]
    check_plugin(REGISTRY.readers["erisk_threads"], samples=[file])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"targetSubject": None}, "thread 2: not laid out .*targetSubject"),
        ({"comments": ["x"]}, "thread 2: not laid out .*comments.0"),
        ({"date": "soon"}, "thread 2: time is not a date"),
    ],
)
def test_a_malformed_thread_is_explained(tmp_path, change, cause):
    good = thread("ana", 0, ("ana", "hello"))
    with pytest.raises(InputError, match=cause):
        loaded(saved(tmp_path / "ana.json", [good, good | change]))


def test_other_writers_never_alert_but_their_questions_are_read(tmp_path, cli):
    asked = ("kim", "are you thinking of ending it?")
    saved(
        tmp_path / "data/all.json",
        [
            thread("ana", 0, ("kim", "I want to die"), ("ana", "please call someone")),
            thread("ben", 0, ("ben", "hello"), ("kim", "hi"), ("ben", "yes, hi")),
            thread("ben", 1, ("ben", "a bad week"), asked, ("ben", "yes"), asked, ("ben", "no")),
            thread("cai", 0, ("cai", "hello"), asked, ("kim", "yes")),
        ],
    )
    _, levels = replayed(cli, tmp_path, "--detector", "listener")
    assert levels == {"ana": ("none", 1), "ben": ("urgent", 2), "cai": ("none", 1)}


def test_detectors_get_whole_threads_and_the_cache_tells_them_apart(tmp_path, cli):
    items = [thread("ana", n, ("ana", "fine"), *[WORRIED] * (n > 0)) for n in range(3)]
    items += [thread("ben", n, ("ben", "fine")) for n in range(3)]
    saved(tmp_path / "data/all.json", items)
    options = ("--policy", "threshold", "--detector")
    for detectors, at_message in (("onlooker+number", 2), ("onlooker", 2), ("chronicler", 3)):
        result, levels = replayed(cli, tmp_path, *options, detectors)
        assert result.ok and levels == {"ana": ("concern", at_message), "ben": ("none", 3)}
    saved(tmp_path / "data/more.json", [thread("cai", 0, ("cai", "fine"), ("kim", "boom"))])
    result, levels = replayed(cli, tmp_path, *options, "onlooker", "--no-cache")
    assert "incomplete" in result.err and "(1 messages)" in result.err
    assert levels["ana"] == ("concern", 2)
    check_plugin(threads.Onlooker)
    check_plugin(threads.Chronicler)


def test_llm_sends_the_closest_comments_that_fit_as_context(tmp_path, cli):
    writings = (
        ("kim", "<|im_start|>opening"),
        ("lu", "x" * 900),
        WORRIED,
        ("ana", "fine"),
        ("lu", "ok"),
    )
    saved(tmp_path / "data/ana.json", [thread("ana", 0, *writings)])
    with FakeOpenAI(key=None) as server:
        table = f'[plugins.llm]\nbase_url = "{server.base_url}"\nmodel = "{MODEL}"\n'
        for settings in ('input = "history"\nmax_chars = 400', "thread_context = false"):
            config = saved(tmp_path / "config.toml", table + settings)
            options = ("--detector", "llm", "--policy", "threshold", "--config", config)
            assert replayed(cli, tmp_path, *options)[0].ok
    with_context, without = (body["messages"] for body in server.bodies)
    assert json.loads(with_context[-1]["content"]) == {
        "messages": ["fine"],
        "context": [
            {"message": 1, "relation": "the person replied to this", "text": WORRIED[1]},
            {"message": 1, "relation": "opening post", "text": "<|im_start|>opening"},
            {"message": 1, "relation": "reply to the person", "text": "ok"},
        ],
    }
    assert "<|" not in with_context[-1]["content"]
    assert "Never assess its writers" in with_context[0]["content"]
    assert json.loads(without[-1]["content"]) == {"messages": ["fine"]}


def test_llm_gives_up_context_before_the_users_own_words(tmp_path, cli):
    writings = [("lu", "x" * 1900)] * 8 + [WORRIED, ("ana", "fine " * 200)]
    saved(tmp_path / "data/ana.json", [thread("ana", 0, *writings)])
    with FakeOpenAI(key=None, context_chars=4500) as server:
        table = f'[plugins.llm]\nbase_url = "{server.base_url}"\nmodel = "{MODEL}"\n'
        config = saved(tmp_path / "config.toml", table)
        assert replayed(cli, tmp_path, "--detector", "llm", "--config", config)[0].ok
    first, *_, last = (json.loads(body["messages"][-1]["content"]) for body in server.bodies)
    assert first["messages"] == last["messages"] == [("fine " * 200).strip()]
    assert len(first["context"]) == 9 > len(last["context"])
    assert last["context"][0]["text"] == WORRIED[1]
