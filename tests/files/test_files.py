from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor import InputError, Row, read_gold, read_histories, read_labelled
from monitor.files.cells import as_text, from_text
from tests.support.harness import write_csv

FIRST, SECOND = datetime(2026, 1, 2, 18, 30, tzinfo=UTC), datetime(2026, 1, 31, 9, tzinfo=UTC)
CLEAN = {"ana": [Row("ana", FIRST, "hola, qué tal"), Row("ana", SECOND, "adiós")]}


def saved(tmp_path, content):
    path = tmp_path / "file.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    "content",
    [
        'user,time,text\nana,{0},"{1}"\nana,{2},{3}',
        "\ufeffUser;Time;Text\r\nana;{0};{1}\r\nana;{2};{3}\r\n",
        "Export, January\n\nTEXT\tuser\ttime\n{3}\tana\t{2}\n\t\t\n{1}\tana\t{0}\n",
        'user, time, text,,\rana , {0}, "{1}",,\r,,\rana,{2},{3},,',
        'sep=;\n"user";"time";"text"\nana;{0};{1}\nuser;time;text\nana;{2};{3}',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    content = content.format("2026-01-02 18:30", "hola, qué tal", "2026-01-31 09:00", "adiós")
    assert read_histories(saved(tmp_path, content)) == CLEAN


@pytest.mark.parametrize(
    "times",
    [
        ("2026-01-02T19:30:00+01:00", "2026-01-31T09:00:00Z"),
        ("02/01/2026 18:30", "31/01/2026 09:00"),
        ("2.1.26 18:30", "31.1.26 9:00"),
        ("1/2/2026 6:30 PM", "1/31/2026 9:00 AM"),
        ("2026/01/02 18:30", "31/01/2026 09:00"),
        ("2 Jan 2026 18:30 UTC", "January 31, 2026 9:00"),
        ("1767378600", "1769850000000"),
    ],
)
def test_dates_may_be_spelt_in_many_ways(tmp_path, times):
    rows = [("ana", time, row.text) for time, row in zip(times, CLEAN["ana"], strict=True)]
    assert read_histories(write_csv(tmp_path / "m.csv", "user,time,text", rows)) == CLEAN


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header row with the columns user, text"),
        ("user,time,text\n", "no messages"),
        ("user,time,text\na,01/02/2026,x", "line 2: time '01/02/2026' may be day or month first"),
        ("user,time,text\na,13/02/2026,x\na,02/13/2026,x", "line 3: .* has the month first"),
        ("user,time,text\na,18:30,x", "line 2: time '18:30' is not a date"),
        ("user,time,text\na,private words,x", "line 2: time is not a date"),
        ('user,time,text\na,,"two\nlines"\n,,x', "line 4: user is empty"),
        ("user,time,text\na,,one, two", "line 2: more fields"),
        ("user,time,text\na,", "line 2: fewer fields"),
        ('user,time,text\na,,"open\nb,,swallowed\n', "line 2: a quote is not closed"),
        ("user,text\nAna,x\nana,y", "line 3: user 'ana' is almost 'Ana' of line 2"),
        ("user,text,text\na,b,c", "two columns named text"),
        pytest.param("user,text\na," + "x" * 100_001, "limit of 100,000 characters", id="long"),
    ],
)
def test_invalid_or_ambiguous_input_is_explained(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_histories(saved(tmp_path, content))


def test_file_order_is_kept_if_any_time_is_missing(tmp_path):
    path = saved(tmp_path, "user,time,text\na,2026-02-01,one\na,,two\na,2026-01-01,three")
    assert read_histories(path)["a"] == [Row("a", None, text) for text in ("one", "two", "three")]


def test_gold_labels_as_spreadsheets_write_them(tmp_path):
    gold = read_gold(saved(tmp_path, "User;Label\na;1,0\nb;FALSE\nc;0.0\na;yes"))
    assert gold == {"a": True, "b": False, "c": False}
    with pytest.raises(InputError, match="line 3: user 'a' already has another label"):
        read_gold(saved(tmp_path, "user,label\na,1\na,0"))


def test_training_data_comes_in_three_shapes(tmp_path):
    expected = [["x", "y"], ["z"]], [True, False]
    messages = write_csv(tmp_path / "messages.csv", "user,text", ["ax", "bz", "ay"])
    with pytest.raises(InputError, match="no labels"):
        read_labelled(messages)
    write_csv(tmp_path / "gold.csv", "user,label", ["b0", "a1"])
    assert read_labelled(messages) == read_labelled(tmp_path) == expected
    assert read_labelled(saved(tmp_path, "user,text,label\na,x,1\nb,z,0\na,y,1")) == expected
    assert read_labelled(saved(tmp_path, "text,label\nx,1\nz,0")) == ([["x"], ["z"]], [True, False])


@given(st.lists(st.text(st.characters(codec="utf-8")), min_size=1, max_size=5))
def test_any_text_survives_a_file(tmp_path, texts):
    texts = [*texts, "a file needs some text"]
    path = write_csv(tmp_path / "m.csv", "user,time,text", [("a", "", text) for text in texts])
    assert [row.text for row in read_histories(path)["a"]] == [text.strip() for text in texts]


@given(st.text("=+-@'a\t", max_size=4))
def test_a_cell_never_starts_a_formula_and_reads_back(cell):
    assert not as_text(cell).startswith(("=", "+", "-", "@", "\t"))
    assert from_text(as_text(cell)) == cell
