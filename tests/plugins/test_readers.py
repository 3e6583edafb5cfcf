"""Made-up files in the layouts of the shared tasks and platforms."""

import json
from datetime import UTC, datetime

import pytest
import pyzstd

from monitor import InputError, Row, read_gold
from monitor.config import Config
from monitor.config.editions import built_in
from monitor.plugin_api.registry import Registry
from monitor.replay.corpus import load_corpus, load_gold, load_messages
from monitor.testing import check_plugin
from tests.support import toys
from tests.support.harness import write_csv

REGISTRY = Registry([toys])
EDITION = built_in()["mentalriskes-2023-2"]


def at(day):
    return datetime(2020, 1, day, 10, tzinfo=UTC)


CLEAN = {
    "subject1": [Row("subject1", at(day), f"it\u2019s day {day} & más") for day in range(1, 12)],
    "subject2": [Row("subject2", at(1), "42"), Row("subject2", at(2), "")],
}
ROWS = [row for rows in CLEAN.values() for row in rows]


def loaded(path, **plugins):
    return load_messages(path, Config(plugins=plugins), REGISTRY)


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1), "utf-8")
    return path


def item(row):
    text = {"42": 42, "": float("nan")}.get(row.text, row.text)
    return {"id_message": row.time.day, "message": text, "date": f"{row.time:%Y-%m-%d %H:%M:%S}"}


def by_subject(folder):
    for user, rows in CLEAN.items():
        saved(folder / "data" / f"{user}.json", list(map(item, rows)))
    return folder


def by_round(folder):
    for day in range(1, 12):
        items = [item(r) | {"nick": r.user, "round": day} for r in ROWS if r.time == at(day)]
        saved(folder / f"round_{day}.json", items)
    return folder


def individual(user, rows):
    writings = (
        f"<WRITING><TITLE> </TITLE><DATE> {row.time:%Y-%m-%d %H:%M:%S} </DATE>"
        f"<INFO> reddit post </INFO>"
        f"<TEXT> {row.text.replace(chr(0x2019), ' #8217;')}\x1f </TEXT></WRITING>"
        for row in rows
    )
    return f"<INDIVIDUAL>\n<ID>{user}</ID>\n{''.join(writings)}</INDIVIDUAL>"


def newest_first(folder):
    for user, rows in CLEAN.items():
        saved(folder / f"{user}.xml", individual(user, rows[::-1]))
    return folder


def in_chunks(folder):
    for row in ROWS:
        name = f"chunk{row.time.day}/{row.user}_{row.time.day}.xml"
        saved(folder / name, individual(row.user, [row]))
    return folder


def json_lines(folder):
    lines = ({"Author": r.user, "created_at": r.time.timestamp(), "body": r.text} for r in ROWS)
    return saved(folder / "m.jsonl", "\ufeff" + "\r\n\n".join(map(json.dumps, lines)))


def usual_names(folder):
    rows = [("x", r.user, r.time.date(), r.time.time(), r.text) for r in ROWS]
    return write_csv(folder / "m.csv", "Username,User ID,Date,Time,Message", rows)


@pytest.mark.parametrize(
    "layout", [by_subject, by_round, newest_first, in_chunks, json_lines, usual_names]
)
def test_every_layout_is_recognised_and_reads_alike(tmp_path, layout):
    assert loaded(layout(tmp_path)).users == CLEAN


@pytest.mark.parametrize("layout", [by_subject, newest_first])
def test_json_and_xml_may_be_utf_16(tmp_path, layout):
    for file in layout(tmp_path).rglob("subject*"):
        file.write_text(file.read_text("utf-8"), "utf-16")
    assert loaded(tmp_path).users == CLEAN


def test_a_message_in_two_files_counts_once(tmp_path):
    for layouts in ((newest_first, in_chunks), (by_subject, lambda f: by_round(f / "data"))):
        for layout in layouts:
            layout(folder := tmp_path / layouts[0].__name__)
        assert (loaded(folder).users, loaded(folder).skipped) == (CLEAN, {"in the files twice": 13})


def chat(kind, name, *messages):
    usual = {"type": "message", "date": "2020-01-01T19:00:00", "date_unixtime": "1577872800"}
    return {"name": name, "type": kind, "messages": [usual | one for one in messages]}


GROUP = chat(
    "private_supergroup",
    "club",
    {"from": None, "from_id": "user7", "text": ["so ", {"type": "bold", "text": "tired"}, "\x1f!"]},
    {"from_id": 8, "text": "C:\\xab", "date_unixtime": None, "document_id": "QUOTELESS"},
    {"type": "service", "actor_id": "user7", "text": ""},
    {"from_id": "user7", "text": "not mine", "forwarded_from": None},
    {"from_id": "channel9", "text": "news"},
    {"from_id": "user7", "text": "", "photo": "a.jpg"},
)


def test_a_telegram_export_keeps_members_own_words_even_where_its_json_is_broken(tmp_path):
    broken = (
        json.dumps(GROUP, indent=1).replace("\\u001f", "\\x1F").replace('"QUOTELESS"', "(File)")
    )
    corpus = loaded(saved(tmp_path / "result.json", broken).parent)
    assert corpus.users == {
        "user7": [Row("user7", at(1), "so tired\x1f!")],
        "8": [Row("8", at(1).replace(hour=19), "C:\\xab")],
    }
    assert list(corpus.skipped.values()) == [1] * 4
    assert loaded(saved(tmp_path / "list.json", GROUP["messages"])) == corpus


def test_of_a_whole_account_only_the_groups_are_read(tmp_path):
    private = [chat(k, "club", {"from_id": "user1", "text": "x"}) for k in ("personal_chat", "new")]
    left = chat("private_group", "old", {"from_id": "user2", "text": "y"})
    account = {"about": "", "chats": {"list": [*private, GROUP]}, "left_chats": {"list": [left]}}
    file = saved(tmp_path / "result.json", account)
    assert list(loaded(file).users) == ["user7", "8", "user2"]
    assert loaded(file).skipped["in private chats and channels"] == 2
    assert list(loaded(file, telegram_export={"groups": ["old"]}).users) == ["user2"]


def dump(path, *lines):
    with pyzstd.open(path, "wb", level_or_option={pyzstd.CParameter.windowLog: 31}) as file:
        for line in lines:
            usual = {"author": "ana", "created_utc": "1577872800", "subreddit": "Club"}
            file.write(
                (line if isinstance(line, str) else json.dumps(usual | line)).encode() + b"\n"
            )
    return path


def test_a_reddit_dump_with_a_long_window_is_read_and_its_skips_reported(tmp_path, cli, caplog):
    file = dump(
        tmp_path / "RC.zst",
        {"body": "a &gt; b \ud83d"},
        {"body": "x", "author": "[deleted]"},
        '{"body": "cut',
        "x" * 5_000_000,
        {"title": "T", "selftext": "s", "created_utc": 1577959200},
        {"title": "T", "selftext": "[removed]"},
        {"body": "x", "_meta": {"was_deleted_later": True}},
        {"body": "x", "subreddit": "other"},
    )
    corpus = loaded(file, reddit_dump={"subreddits": ["r/club"]})
    assert corpus.users == {"ana": [Row("ana", at(1), "a > b ?"), Row("ana", at(2), "T\ns")]}
    assert corpus.skipped == {
        "deleted or removed": 3,
        "broken, or too long": 2,
        "in other subreddits": 1,
    }
    assert "skipped 3: deleted or removed" in caplog.text
    file.write_bytes(file.read_bytes()[:-9])
    assert "cut short" in cli("replay", file, "--out", tmp_path / "out").err


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("m.jsonl", '{"user": "a", "text": "x"}\n{"user": ', "m.jsonl, line 2: not valid JSON"),
        ("m.jsonl", '{"user": "a", "text": ["x"]}', "line 1: text is a list"),
        ("m.jsonl", '{"user": "a", "words": "x"}', "line 1: no field named text"),
        ("m.json", '[{"text": "x"}]', "message 1: user is empty"),
        pytest.param("m.json", '[{"a":' + "[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(
            "m.jsonl", json.dumps({"user": "a", "text": "x" * 100_001}), "100,000", id="long"
        ),
        ("m.csv", "user,body,content\na,x,y", "body or content may be the text"),
        ("m.xml", "<INDIVIDUAL>\n<ID>a</ID>\n<WRITING></INDIVIDUAL>", "line 3: not valid XML"),
        ("result.json", '{"type": "private_group", "messages": [1]}', "not laid out"),
        ("m.jsonl", '{"user": "a", "text": " "}', "no message has any text"),
        (
            "m.json",
            '{"guild": {}, "channel": {}, "messages": []}',
            "a Discord export, which is not",
        ),
        (
            "m.json",
            '{"participants": [], "messages": [{"sender_name": "a", "content": "x"}]}',
            "a Messenger or Instagram export, which is not supported",
        ),
        ("m.json", '{\n"messages": [{"who": "a"}]}', "a format that is not supported"),
        ("m.json", '{"messages": [{"who": "a"}]}', "a format that is not supported"),
        ("chat.txt", "14/3/26, 9:30 - Ana: hola", "a WhatsApp export"),
        ("chat.txt", "[3/14/26, 9:30:00 AM] Ana: hi", "a WhatsApp export"),
        ("slack.zip", "PK", "unpack it first"),
        ("messages.html", "<html>", "export it as JSON"),
    ],
)
def test_an_unreadable_file_is_explained(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        loaded(saved(tmp_path / name, content))


def test_xml_entities_stay_text(tmp_path):
    start = '<!DOCTYPE x [<!ENTITY own "grown">]>'
    file = saved(tmp_path / "a.xml", start + individual("a", [Row("a", at(1), "&own; &#55357;")]))
    assert loaded(file).users["a"][0].text == "&own; \ufffd"


def test_a_plugins_reader_is_asked_before_the_built_in_ones(tmp_path):
    assert list(loaded(saved(tmp_path / "ana.lines", '{"user": "x", "text": "y"}')).users) == [
        "ana"
    ]


def test_the_readers_conform(tmp_path):
    samples = {
        "mentalriskes": by_subject(tmp_path) / "data/subject1.json",
        "erisk": newest_first(tmp_path) / "subject1.xml",
        "json_lines": json_lines(tmp_path),
        "telegram_export": saved(tmp_path / "result.json", GROUP),
        "reddit_dump": dump(tmp_path / "RC.zst", {"body": "hello"}),
    }
    for name, sample in samples.items():
        check_plugin(REGISTRY.readers[name], samples=[sample])


@pytest.mark.parametrize(
    ("content", "kind", "shares"),
    [
        ("Subject,label\ns1,1\ns2,0", "binary", (0, 1)),
        ("s1\t1\r\n\ns2   0\n", "binary", (0, 1)),
        ("nick\tbs\tbc\trbs\trbc\ns1\t1\t0\t0.7\t0.3\ns2\t0\t1\t0\t1", "binary", (0, 1)),
        ("Subject;label\ns1;0,5\ns2;40%", "soft", (0.5, 0.5)),
        ("Subject,label\ns1,Suffer+in favour\ns2,control\ns3,suffer+other", "classes", (0, 1, 0)),
        ("Subject,label\ns1,anxiety\ns2,none\ns3,depression", "classes", (0, 1, 0)),
        (
            "Subject,suffer_in_favour,suffer_other,control,note\ns1,.3,3e-01,.4,x\ns2,0e+00,.1,.9,",
            "shares",
            (0.4, 0.3, 0.3),
        ),
    ],
)
def test_every_gold_file(tmp_path, content, kind, shares):
    gold = load_gold(file := saved(tmp_path / "gold.txt", content), EDITION)
    assert (gold.kind, gold.shares["s1"]) == (kind, shares)
    assert (read_gold(file)["s1"], read_gold(file)["s2"]) == (True, False)


def test_a_gold_file_that_is_unclear_or_does_not_match_is_explained(tmp_path):
    file = saved(tmp_path / "gold.txt", "nick,bs,rbs\nsubject1,1,0.7\nsubject3,2,0.1")
    with pytest.raises(InputError, match="line 3: label must be 0 or 1"):
        load_gold(file, EDITION)
    assert load_gold(file, EDITION, "RBS").kind == "soft"
    with pytest.raises(InputError, match=r"lacks 1 .*'subject2'; .*lacks 1 .*'subject3'"):
        load_corpus(by_round(tmp_path), Config(), REGISTRY, file, EDITION, "rbs")
    with pytest.raises(InputError, match="use --mildest"):
        load_gold(saved(file, "user,label\na,cat\nb,dog"), EDITION)
