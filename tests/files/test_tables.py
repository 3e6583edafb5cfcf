"""Encodings, workbooks, named columns, and the tables that are refused."""

import io
import zipfile
from datetime import UTC, date, datetime, time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from monitor import InputError, Row, read_gold, read_histories, read_posts
from monitor.files.classes import classes_of
from monitor.files.columns import named_columns
from monitor.files.labelled import read_samples
from tests.files.test_files import saved
from tests.support.harness import parse_csv, write_csv

WHEN = datetime(2026, 3, 14, 9, 30, tzinfo=UTC)


def texts(path):
    return [row.text for rows in read_histories(path).values() for row in rows]


def workbook(path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be", "utf-8"])
def test_a_two_line_file_is_read_in_each_encoding(tmp_path, encoding):
    mark, text = "\ufeff" * (encoding == "utf-16-be"), "mañana no iré, it\u2019s 5 €"
    path = saved(tmp_path, f"{mark}user\ttext\r\nJosé\t{text}\r\n".encode(encoding))
    assert read_histories(path) == {"José": [Row("José", None, text)]}
    assert read_gold(saved(tmp_path, f"{mark}José 1\r\n".encode(encoding))) == {"José": True}


@given(st.text("ab €’…é🇫🇷#", min_size=1).map(lambda text: f"x{text}x"))  # noqa: RUF001
def test_valid_utf_8_is_never_taken_for_another_encoding(tmp_path, text):
    assert texts(saved(tmp_path, f"user,text\na,{text}")) == [text]


@pytest.mark.parametrize(
    "content", ["user,text\na,сегодня хороший день".encode("cp1251"), bytes(range(256))]
)
def test_other_encodings_are_refused(tmp_path, content):
    with pytest.raises(InputError, match="nor text in UTF-8, UTF-16 or Windows-1252"):
        read_histories(saved(tmp_path, content))


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(tmp_path):
    path = workbook(
        tmp_path / "study.XLSX",
        notes=[["Collected in March"]],
        hidden=[["user", "text"], ["old", "draft"]],
        chat=[
            ["Export"],
            [],
            [None, "User", "Date", "Time", "Message"],
            [None, 1234567890123, date(2026, 3, 14), time(9, 30), "two_x000D_\nlines", "a note"],
            [None, 7.0, None, WHEN.replace(tzinfo=None), 42],
            [None, 7, None, WHEN.replace(tzinfo=None)],
        ],
        labels=[["user", "label"], [1234567890123, True], [7, 0]],
    )
    assert read_histories(path) == {
        "1234567890123": [Row("1234567890123", WHEN, "two\r\nlines")],
        "7": [Row("7", WHEN, "42"), Row("7", WHEN, "")],
    }
    assert read_gold(path) == {"1234567890123": True, "7": False}


def test_an_unclear_or_damaged_workbook_is_explained(tmp_path, monkeypatch):
    rows, path = [["user", "text", "label"], ["a", "x", "#DIV/0!"]], tmp_path / "m.xlsx"
    with pytest.raises(InputError, match="the sheets 'may' and 'june' all have"):
        read_histories(workbook(path, may=rows, june=rows))
    with pytest.raises(InputError, match="row 2: label is '#DIV/0!'"):
        read_gold(workbook(path, may=rows))
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as whole, zipfile.ZipFile(path, "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: -30 if "sheet1" in name else None])
    with pytest.raises(InputError, match="damaged"):
        read_histories(path)
    monkeypatch.setattr("monitor.files.workbook.MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="limit of 1,000 bytes unpacked"):
        read_histories(path)


def test_a_title_is_put_before_the_text_once(tmp_path):
    rows = [("a", "T", "x", 1), ("a", "T", "", 1), ("a", "NaN", "y", 1), ("a", "T", "T z", 1)]
    path = write_csv(tmp_path / "m.csv", "user,title,body,label", rows)
    expected = ["T\nx", "T", "y", "T z"]
    assert texts(path) == [text for text, _ in read_posts(path)] == expected
    assert read_samples(path)[0].texts == expected
    with named_columns(path, title=""):
        assert texts(path) == ["x", "", "y", "T z"]


@pytest.mark.parametrize("cell", ["", " ", "NaN", "#NAME?"])
def test_a_text_column_without_any_text_is_refused(tmp_path, cli, cell):
    path = write_csv(tmp_path / "m.csv", "user,text,words", [("a", cell, "x"), ("b", cell, "y")])
    assert "no row has any text" in cli("replay", path, "--out", tmp_path / "out").err
    assert "no row has any text" in cli("score", path, "--detector", "keywords").err


@pytest.mark.parametrize("label", ["NaN", "NA", "<NA>", "null", "#DIV/0!", "#N/A", "#¡VALOR!"])
@pytest.mark.parametrize("others", [("0", "1"), ("none", "severe")])
def test_a_missing_value_is_never_a_class(tmp_path, label, others):
    rows = zip("abc", "xyz", (*others, label), strict=True)
    path = write_csv(tmp_path / "m.csv", "user,text,label", rows)
    for read in (read_gold, read_posts, read_samples):
        with pytest.raises(InputError, match=r"line 4: label is .*, a missing value or an error"):
            read(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("user,text,label\na,x,1\nb,y,0\nTotal,,1\n,,", "line 4: this is a row of totals"),
        ("text;label\nx;1\ny;0\nPromedio:;0,5", "line 4: this is a row of totals"),
        ("text,label\nx,1\ny,0\nz,1\n,2", "line 5: .* like a row of totals"),
        ("text,label\nx,1\ny,None\nz,0", "line 3: label 'None' is not a number"),
    ],
)
def test_totals_and_stray_words_do_not_become_classes(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        classes_of([sample.labelled for sample in read_samples(saved(tmp_path, content))])


def test_a_user_may_be_called_total(tmp_path):
    assert read_gold(saved(tmp_path, "user,label\ntotal,1\nana,0")) == {"total": True, "ana": False}
    assert texts(saved(tmp_path, "user,text\nana,hi\nTotal,hello")) == ["hi", "hello"]


def test_options_name_the_columns_of_messages_gold_and_decisions(tmp_path, cli):
    rows = [
        ("x", "ana", "soon", "hi", "quiero morir", "2026-01-02"),
        ("x", "ben", "", "", "ok", ""),
    ]
    messages = write_csv(tmp_path / "m.csv", "user,Quién,time,text,Lo dicho,Día", rows)
    gold = write_csv(tmp_path / "g.csv", "persona,riesgo", [("ana", 1), ("ben", 0)])
    labels = ("--gold", gold, "--gold-column", "riesgo", "--gold-user-column", "Persona")
    command = ("replay", messages, "--out", tmp_path, "--detector", "keywords", *labels)
    command += ("--user-column", "quién", "--time-column", "Día", "--text-column")
    assert "--text-column dicho: there is no such column" in cli(*command, "dicho").err
    assert "two purposes" in cli(*command, "Día").err
    assert cli(*command, "Lo dicho").ok
    decisions = parse_csv((tmp_path / "decisions.csv").read_text())
    assert [(row["user"], row["level"]) for row in decisions] == [
        ("ana", "urgent"),
        ("ben", "none"),
    ]
    assert '"f1": 1.0' in cli("evaluate", tmp_path / "decisions.csv", *labels, "--json").out
    scored = cli("score", messages, "--detector", "keywords", "--text-column", "lo dicho")
    assert [row["label"] for row in parse_csv(scored.out)] == ["1", "0"]
    with pytest.raises(InputError, match="time is not a date"):  # the names end with the command
        read_histories(messages)


def test_labelling_resumes_with_named_columns(tmp_path, cli, monkeypatch):
    path = write_csv(tmp_path / "m.csv", "asunto,dicho,text", [("T", "one", "x"), ("", "two", "y")])
    command = ("label", "ask", path, "--out", tmp_path / "out.csv", "--text-column", "dicho")
    for typed in ("1\n/quit\n", "0\n"):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        assert cli(*command, "--title-column", "asunto").ok
    assert read_posts(tmp_path / "out.csv") == [("T\none", "1"), ("two", "0")]


def test_every_command_that_reads_messages_can_name_their_columns(cli):
    labelling = [f"label {name}" for name in ("weak", "ask", "active", "curve", "vote")]
    for name in ("replay", "compare", "calibrate", "train", "serve-rounds", "score", *labelling):
        assert "--text-column" in cli(*name.split(), "--help").out, name
