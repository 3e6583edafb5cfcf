"""Reddit's data gives the same rows as a dump, as JSON and as a table."""

import html
import json

import pandas as pd
import pytest

from tests.plugins.test_own_words import REDDIT
from tests.plugins.test_readers import dump, loaded, saved
from tests.support.harness import parse_csv, write_csv

MARKERS = ("[deleted]", " [Removed] ", "\\[removed\\]", "[removed by reddit]", "[deleted by user]")
POST = {"title": "Are you ok?", "selftext": "", "id": "p"}
ITEMS = [
    *(item for item, _ in REDDIT),
    *({"body": marker} for marker in MARKERS),
    {"body": "gone", "author": "[deleted]"},
    {"body": "gone", "author": None},
    {"body": "gone", "_meta": {"was_deleted_later": True}},
    {"body": "gone", "id": "later", "created_utc": 1577872799},
    {"body": "[removed]", "id": "later", "created_utc": 1577872799},
    {"body": "rules", "author": "AutoModerator"},
    *[POST | {"author": "ben", "created_utc": 1577872700}] * 2,
    {"body": "no", "parent_id": "t3_p", "title": "Are you ok?", "edited": False},
]


def as_csv(frame, path):
    frame.to_csv(path := path.with_suffix(".csv"))
    return path


def as_workbook(frame, path):
    frame.map(lambda cell: json.dumps(cell) if isinstance(cell, list | dict) else cell).to_excel(
        path := path.with_suffix(".xlsx")
    )
    return path


def as_json_lines(frame, path):
    return saved(path, frame.to_json(orient="records", lines=True))


def as_renamed_json(frame, path):
    frame = frame.drop(columns="subreddit").rename(columns={"author": "user"})
    path.write_text(frame.to_json(orient="records", lines=True), "utf-16")
    return path


def as_json_list(frame, path):
    return saved(path, frame.to_json(orient="records"))


def as_dump(frame, path):
    return dump(path.with_suffix(".zst"), *frame.to_json(orient="records", lines=True).split("\n"))


@pytest.mark.parametrize(
    "convert", [as_dump, as_csv, as_workbook, as_json_lines, as_renamed_json, as_json_list]
)
def test_every_form_of_a_dump_has_the_live_sources_words(tmp_path, convert):
    usual = {"author": "ana", "subreddit": "club"}
    items = [
        usual | {"id": f"i{n}", "created_utc": 1577872800 + n} | i for n, i in enumerate(ITEMS)
    ]
    items = json.loads(html.escape(json.dumps(items), quote=False))
    corpus = loaded(convert(pd.DataFrame(items), tmp_path / "items.json"))
    kept = [words for _, words in REDDIT if words]
    assert {user: [row.text for row in rows] for user, rows in corpus.users.items()} == {
        "ana": [*kept, "no"],
        "ben": ["Are you ok?"],
    }
    assert corpus.users["ana"][-1].question == "Are you ok?"
    assert corpus.skipped == {
        "deleted or removed": len(REDDIT) - len(kept) + len(MARKERS) + 5,
        "by AutoModerator": 1,
        "in the files twice": 1,
    }


def test_a_scraped_table_is_recognised_by_its_names_and_scored_row_by_row(tmp_path, cli):
    rows = [
        ("u/ana", "I want to die", "2024-05-01 10:00", ""),
        ("u/ana", "I want to die", "2024-05-01 10:00", ""),
        ("u/[deleted]", "suicide", "2024-05-01 11:00", ""),
        ("u/ben", "Advice", "2024-05-01 12:00", "> I want to die\n\nWhat do I tell him?"),
    ]
    path = write_csv(tmp_path / "messages.csv", "author,title,created,text", rows)
    assert {user: [row.text for row in own] for user, own in loaded(tmp_path).users.items()} == {
        "u/ana": ["I want to die"],
        "u/ben": ["Advice\nWhat do I tell him?"],
    }
    scored = parse_csv(cli("score", path, "--detector", "keywords").out)
    assert [row["label"] for row in scored] == ["1", "1", "", "0"]


def test_only_a_missing_author_is_a_deleted_one(tmp_path):
    rows = [(author, "club", "hello") for author in ("Nat", "None", "", "nan")]
    corpus = loaded(write_csv(tmp_path / "m.csv", "author,subreddit,body", rows))
    assert (list(corpus.users), corpus.skipped) == (["Nat"], {"deleted or removed": 3})


def test_a_plain_table_keeps_its_repeats_and_its_angle_brackets(tmp_path):
    path = write_csv(tmp_path / "m.csv", "user,time,text", [("a", "2024-05-01", "> so tired")] * 2)
    assert [row.text for row in loaded(path).users["a"]] == ["> so tired"] * 2


def test_a_removed_message_in_a_shared_tasks_round_still_counts(tmp_path):
    items = [{"id_message": n, "message": text} for n, text in enumerate(("[removed]", "hola"))]
    assert len(loaded(saved(tmp_path / "subject1.json", items)).users["subject1"]) == 2
