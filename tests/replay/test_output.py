"""The tables, figures, emissions and report that a paper needs."""

import re
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from monitor.plugin_api.registry import Registry
from monitor.replay import compare
from monitor.replay.comparison import folder_names
from monitor.replay.emissions import measuring, metering
from monitor.replay.tables import Cell, Table, as_latex, as_markdown, latex_text
from monitor.text.display import one_line
from tests.support import toys
from tests.support.browsing import chromium
from tests.support.corpus import write_corpus
from tests.support.harness import parse_csv

NAME = r"_a|b <i>$x^2$ & 5% \input{x} ../"
SYSTEMS = f"""
[systems.'{NAME}']
detectors = ["sorter"]
policy = "threshold"
settings.sorter.log = "log"
[systems.{"long" * 25}]
extends = '{NAME}'
policy = "historic"
"""
PIECES = [*"\\`*_{}[]()<>|~&$%#^@:!\"'-, \n\x1ba1é", "&amp;", "www.a.org", "http://a.org"]
NAMES = st.lists(st.sampled_from(PIECES), min_size=1).map("".join).filter(one_line)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    messages, _ = write_corpus(folder)
    (folder / "systems.toml").write_text(SYSTEMS)
    (folder / "config.toml").write_text('[replay]\ncache_folder = "cache"')
    comparison = compare(
        messages,
        folder / "classes.csv",
        systems=folder / "systems.toml",
        config=folder / "config.toml",
        edition="erisk",
        country="ESP",
    )
    comparison.save(folder / "out")
    return comparison, folder / "out"


@pytest.fixture(scope="module", autouse=True)
def toy_plugins():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("monitor.replay.notebook.Registry", lambda: Registry([toys]))
        yield


def markdown_rows(text):
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    rows = re.findall("<tr>(.*?)</tr>", html, re.DOTALL)
    return html, [re.findall("<t[dh].*?>(.*)</t[dh]>", row) for row in rows]


@given(NAMES)
def test_any_name_stays_plain_text_in_markdown(name):
    text = as_markdown(Table("alerts", f"Minus {name}", "", ["F1"], {name: [Cell("1")]}))
    html, (_, (first, value)) = markdown_rows(text)
    assert (unescape(first), value) == (one_line(name), "1")
    assert set(re.findall(r"<(\w+)", html)) == {"p", "table", "thead", "tbody", "tr", "th", "td"}
    assert not re.search(r"www\.|http:", text)  # GitHub would make links of these


@given(NAMES)
def test_any_name_stays_plain_text_in_latex(name):
    harmless = r"\\[&%$#_{}]|\\text(backslash|ascii\w+|less|greater|bar)\{\}|\\texttt\{\\char34\}"
    rest = re.sub(rf"{harmless}|\{{[][*]?\}}", " ", latex_text(name))
    assert not re.search(r"[][\\&%$#_{}~^*<>|\"`\n\x1b]|--|,,|''", rest)
    # Nothing in a name adds to the table's structure.
    tables = (Table("t", n, "", ["F1"], {n[:20] + "x": [Cell("1")]}) for n in (name, "x"))
    own, plain = (re.sub(rf"{harmless}|\{{[][*]?\}}", "", as_latex(table)) for table in tables)
    assert re.findall(r"\\\w*|[&{}%$]", own) == re.findall(r"\\\w*|[&{}%$]", plain)


def test_the_tables_hold_the_measured_values(saved):
    comparison, out = saved
    first, second, *_ = parse_csv((out / "comparison.csv").read_text())
    value, low, high = (f"{float(first[f'recall{end}']):.3f}" for end in ("", "_low", "_high"))
    _, (header, row, *others) = markdown_rows((out / "tables/alerts.md").read_text())
    assert unescape(row[0]) == NAME
    assert re.sub("</?strong>", "", row[header.index("Recall")]) == f"{value} ({low} to {high})"
    assert others[-2][header.index("Latency")].startswith("<strong>1.0<")  # everyone at once
    assert others[-1][header.index("Latency")] == "n/a"
    latex = (out / "tables/differences.tex").read_text()
    assert f"{float(second['f1_gap']):+.3f}".replace("-", "$-$") in latex
    assert r"minus \_a\textbar{}b \textless{}i\textgreater{}\$x" in latex
    metrics = comparison.systems[NAME].metrics
    for table, key in (("task", "accuracy"), ("rankings", "p_at_10_after_1")):
        assert (
            f"{metrics[key]:.3f}"
            in markdown_rows((out / f"tables/{table}.md").read_text())[1][1][1]
        )


def test_each_figure_is_a_file_that_names_every_system(saved):
    for name in ("recall", "delay", "calibration"):
        texts = "".join(ElementTree.parse(saved[1] / f"figures/{name}.svg").getroot().itertext())
        assert "_a|b <i>$x^2$" in texts and "longlong" in texts and "TF-IDF baseline" in texts
        pdf = (saved[1] / f"figures/{name}.pdf").read_bytes()
        assert pdf.startswith(b"%PDF") and b"/FontFile2" in pdf and b"/Type3" not in pdf


def test_an_instant_run_still_has_its_energy_measured():
    emissions = {}
    with metering("ESP", {}) as meter:
        for name in "ab":
            with measuring(meter, emissions, name):
                pass
    assert emissions["a"]["energy_consumed"] > 0 < emissions["b"]["energy_consumed"]


def test_emissions_are_each_systems_whole_cost(saved):
    _, out = saved
    rows = parse_csv((out / "emissions.csv").read_text())
    assert [row["system"] for row in rows] == list(saved[0].systems)
    assert all(float(row["energy_consumed"]) > float(row["emissions"]) > 0 for row in rows)
    # Both systems read every message, although they have the same detector.
    assert (out.parent / "log").read_text().count("secret0</i> 0") >= 2
    assert not (out.parent / "cache").exists()


async def test_no_table_of_the_report_is_clipped(saved):
    clipped = """[document.documentElement, ...document.querySelectorAll(".wide")]
        .filter(element => element.scrollWidth > element.clientWidth).length"""
    async with chromium() as browser:
        page = await browser.new_page()
        await page.goto((saved[1] / "report.html").as_uri())
        assert await page.locator(".wide table").count() == 5
        assert await page.locator("tbody th").first.inner_text() == NAME
        for width in (1200, 1024, 961, 768, 320):
            await page.set_viewport_size({"width": width, "height": 800})
            assert await page.evaluate(clipped) == 0, width


def test_a_later_run_leaves_none_of_an_earlier_ones_results_and_all_other_files(saved, tmp_path):
    comparison = saved[0]
    comparison.save(tmp_path)
    gone, kept = (tmp_path / "systems" / f for f in list(comparison.record["folders"].values())[:2])
    for folder in (kept, tmp_path / "tables"):
        (folder / "notes.md").write_text("mine")
    fewer = dict(list(comparison.systems.items())[2:])
    replace(comparison, systems=fewer, emissions={}).save(tmp_path)
    assert not gone.exists() and [path.name for path in kept.iterdir()] == ["notes.md"]
    assert (tmp_path / "tables/notes.md").exists() and not list(tmp_path.rglob("emissions.*"))


@given(st.lists(NAMES, unique=True))
def test_every_system_gets_a_safe_folder_of_its_own(names):
    folders = folder_names(names).values()
    assert len(set(folders)) == len(names)
    assert all(re.fullmatch("[a-z0-9][a-z0-9-]{0,70}", folder) for folder in folders)
