"""DataFrames as input, and the tracebacks that a plugin's author sees."""

import linecache
import tempfile

import pandas
import pytest

from monitor import InputError, Policy
from monitor.config import Config
from monitor.engine.core import Engine
from monitor.plugin_api.registry import Registry
from monitor.replay import compare, replay
from tests.support import toys
from tests.support.corpus import write_corpus
from tests.support.harness import write_csv

NUMBER = {"detectors": toys.Number, "policy": "threshold"}
CELL = """\
from monitor import Detector, Reading

def rate(text):
    return float(text)

class Mine(Detector):
    name = "mine"

    def read(self, texts):
        return [Reading(rate(text)) for text in texts]
"""


def test_a_dataframe_gives_what_its_file_gives_and_leaves_no_file(tmp_path, monkeypatch):
    files = write_corpus(tmp_path)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    messages = pandas.read_csv(files[0], parse_dates=["time"]).set_index("user")
    messages["time"] = messages["time"].dt.tz_convert("Europe/Madrid")
    gold = pandas.read_csv(files[1], index_col=0)["label"].astype(bool).rename("depressed")
    from_files, from_frames = replay(*files, **NUMBER), replay(messages, gold, **NUMBER)
    assert from_frames.record == from_files.record and from_frames.scores == from_files.scores
    assert from_frames.metrics == from_files.metrics and not list(scratch.iterdir())
    scores = pandas.DataFrame(from_frames.scores)
    assert sorted(scores["number_reading"]) == sorted(
        messages["text"].str.split().str[0].map(float)
    )


def test_missing_values_are_empty_and_an_error_names_the_dataframes_row():
    frame = pandas.DataFrame(
        {"author": [7, 7, 8], "text": ['0.3 "a",\r\nb\rc', None, "0.5"], "time": pandas.NaT},
        index=[10, 20, 30],
    )
    scores = replay(frame, **NUMBER).scores
    assert [(row["user"], row["time"], row["number_reading"]) for row in scores] == [
        ("7", None, 0.3),
        ("7", None, 0),
        ("8", None, 0.5),
    ]
    for messages, gold, cause in (
        (frame.assign(author=["a", "a", None]), None, "messages DataFrame, row 30: user is empty"),
        (frame.drop(columns="author"), None, "messages DataFrame, columns: no header row"),
        (frame, pandas.Series({7: 1, 8: float("nan")}), "gold DataFrame, row 8: label"),
        (frame, pandas.Series({7: 1}), "gold DataFrame lacks 1 of the users in the messages Data"),
        (frame.to_dict(), None, "messages must be a path or a pandas DataFrame"),
    ):
        with pytest.raises(InputError, match=cause):
            replay(messages, gold, **NUMBER)


def test_a_notebook_sees_the_lines_of_its_cell_in_the_traceback(monkeypatch):
    # As in IPython, the cell's lines are only in this process's line cache.
    name, cell = "<ipython-input-3>", {"__name__": "__main__"}
    monkeypatch.setitem(linecache.cache, name, (len(CELL), None, CELL.splitlines(True), name))
    exec(compile(CELL, name, "exec"), cell)
    frame = pandas.DataFrame({"user": "a", "text": ["0.5", "half"]})
    with pytest.raises(InputError, match=r"ValueError at <ipython-input-3>:4 \(1 mess") as raised:
        replay(frame, detectors=cell["Mine"])
    (shown,) = raised.value.__notes__
    assert 'File "<ipython-input-3>", line 4, in rate\n    return float(text)' in shown
    assert shown.endswith("ValueError: could not convert string to float: 'half'")


def test_a_comparison_shows_a_policys_traceback(tmp_path):
    class Broken(Policy):
        name = "broken"

        def decide(self, window):
            return window.assessments["another"]

    with pytest.raises(InputError, match="policy broken: KeyError") as raised:
        compare(*write_corpus(tmp_path), detectors=toys.Number, policies=Broken)
    assert 'return window.assessments["another"]' in raised.value.__notes__[0]


def test_replay_prints_a_traceback_once_and_writes_it_to_no_file(tmp_path, cli):
    rows = [(user, f"raise {toys.SECRET} {user}") for user in "abc"]
    messages = write_csv(tmp_path / "m.csv", "user,text", rows)
    detectors = ("--detector", "unruly", "--detector", "unloadable")
    done = cli("replay", messages, "--out", tmp_path / "out", *detectors)
    assert not done.ok and done.err.count("    raise ValueError(texts)\n") == 1
    assert toys.SECRET in done.err and 'raise OSError("weights are missing")' in done.err
    written = "".join(path.read_text() for path in (tmp_path / "out").iterdir())
    assert "ValueError at toys.py" in written and toys.SECRET not in written + done.out


def test_no_traceback_leaves_the_worker_unless_it_is_asked_for(capfd, caplog):
    config = Config(engine={"detectors": ["unruly"]})
    with Engine(config, Registry([toys])) as engine:
        (results,) = engine.read([f"raise {toys.SECRET}"])
    assert results["unruly"].reason.startswith("ValueError at toys.py")
    assert toys.SECRET not in f"{vars(results['unruly'])} {capfd.readouterr()} {caplog.text}"
