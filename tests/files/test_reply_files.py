"""How each format of file says which message a reply answers."""

import json

import pytest

from monitor import InputError
from tests.plugins.test_readers import chat, dump, loaded, saved


def questions(path):
    rows = (row for rows in loaded(path).users.values() for row in rows)
    return {row.text: row.question for row in rows if row.question}


@pytest.mark.parametrize(
    "content",
    [
        "id,user,text,reply_to\n7,ben,how,\n8,ana,yes,7\n",
        "Message ID;User;Text;Reply To\n7;ben;how\n8;ana;yes; 7.0\n",
        "user,text,reply_to\n\nben,how,NULL\n\nana,yes,1\n",
        "id,user,time,text,reply_to\nb,ana,2026-01-02,yes,a\na,ben,2026-01-01,how,\n",
        "id,user,time,text,reply_to\nb,ana,2026-01-01,yes,a\na,ben,2026-01-01,how,\n",
        "id,user,text,reply_to\n1,ben,old,\n1,ben,how,\n2,ana,yes,1\n1,ben,newer,\n",
        '{"id":7,"user":"ben","text":"how","reply_to":null}\n'
        '{"id":{},"user":"ana","text":"yes","reply_to":"7"}\n',
    ],
)
def test_an_answer_gets_its_question(tmp_path, content):
    assert questions(saved(tmp_path / "messages.txt", content)) == {"yes": "how"}


@pytest.mark.parametrize(
    "content",
    [
        "id,user,text,reply_to\n8,ana,yes,7\n7,ben,later in the file,\n",
        "id,user,time,text,reply_to\n7,ben,2026-01-02,later,\n8,ana,2026-01-01,yes,7\n",
        "id,user,text,reply_to\n7,ana,her own,\n8,ana,yes,7\n9,ana,itself,9\n",
        "id,id,user,text\n1,1,ana,ids alone mean nothing\n1,1,ben,as before\n",
    ],
)
def test_other_rows_stay_plain_messages(tmp_path, content):
    path = saved(tmp_path / "messages.csv", content)
    assert questions(path) == {}
    assert sum(map(len, loaded(path).users.values())) == content.count("\n") - 1


def test_missing_and_ambiguous_ids_are_reported(tmp_path, caplog):
    path = saved(tmp_path / "a.csv", "user,text,reply_to\nben,how,\nana,yes,@ben\n")
    assert questions(path) == {}
    assert "counts data rows from 1" in caplog.text and "lacks: 1, first at line 3" in caplog.text
    path = saved(tmp_path / "b.csv", "id,user,text,reply_to\n1,ben,a,\n1,cai,b,\n2,ana,yes,1\n")
    with pytest.raises(InputError, match="line 3: id '1' is also that of another user's message"):
        loaded(path)


def test_the_hash_of_a_corpus_covers_its_questions(tmp_path):
    contents = (f"id,user,text,reply_to\n1,ben,how,\n2,ana,yes,{own}\n" for own in ("", "1"))
    assert len({loaded(saved(tmp_path / "a.csv", content)).digest for content in contents}) == 2


def test_a_telegram_export_links_replies_within_one_chat(tmp_path):
    def says(number, user, text, parent=None, **fields):
        own = {"id": number, "from_id": user, "text": text}
        return own | ({"reply_to_message_id": parent} if parent else {}) | fields

    club = chat(
        "private_supergroup",
        "club",
        {"id": 1, "type": "service", "action": "topic_created", "title": "how"},
        says(2, "user1", "how", 1),
        says(3, "user2", "yes", 2),
        says(4, "user2", "in the topic", 1),
        says(5, "user2", "to another chat", 2, reply_to_peer_id="channel9"),
        says(6, "user1", "edited", edited_unixtime="1577872900"),
        says(7, "user2", "before the edit", 6),
        says(8, "user2", "after the edit", 6, date_unixtime="1577872999"),
    )
    other = chat("private_group", "other", says(9, "user3", "same number", 2))
    path = saved(tmp_path / "result.json", json.dumps({"chats": {"list": [club, other]}}))
    assert questions(path) == {"yes": "how", "after the edit": "edited"}


def test_a_reddit_dump_links_comments_to_their_parents(tmp_path):
    def reply(body, parent):
        return {"author": "ben", "body": body, "parent_id": parent, "created_utc": 1577872900}

    path = dump(
        tmp_path / "all.zst",
        {"id": "a", "title": "post", "selftext": "", "edited": False},
        {"id": "a", "body": "comment", "edited": 1577872850.0},
        {"name": "t1_b", "body": "edited later", "edited": 1577872999},
        {"name": "t1_c", "body": "edited some time", "edited": True},
        *map(reply, "1234", ("t3_a", "t1_a", "t1_b", "t1_c")),
    )
    assert questions(path) == {"1": "post", "2": "comment"}
    assert loaded(path).skipped == {}


def test_reddit_items_in_a_json_list_keep_their_reply_links(tmp_path):
    def reply(body, parent):
        return {"author": "ben", "body": body, "parent_id": parent, "created_utc": 1577872900}

    parents = [
        {"id": "a", "title": "post", "selftext": "", "edited": False},
        {"id": "a", "body": "comment", "parent_id": "t3_a"},
        {"name": "t1_b", "body": "edited later", "edited": 1577872999},
        {"name": "t1_c", "body": "[removed]"},
    ]
    items = [{"author": "ana", "created_utc": 1577872800} | parent for parent in parents]
    items += map(reply, "1234", ("t3_a", "t1_a", "t1_b", "t1_c"))
    path = saved(tmp_path / "items.json", json.dumps(items))
    assert questions(path) == {"1": "post", "2": "comment"}
