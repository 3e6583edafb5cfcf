"""Writes report.html, which needs no other file and no network, and its tables and figures."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from monitor.files.cells import write_private
from monitor.replay.emissions import Emissions, write_emissions
from monitor.replay.intervals import Line
from monitor.replay.manifest import write_json
from monitor.replay.results import Result
from monitor.replay.run import Outcome
from monitor.replay.tables import TABLE_NAMES, as_latex, as_markdown, tables_of
from monitor.replay.timelines import Timeline

WIDTH, HEIGHT = 600, 60  # the size of a timeline, in SVG units
FIGURE_NAMES = ("recall", "delay", "calibration")
MAX_CHARTED = 10  # the systems that a chart has distinct colours for


def write_report(
    folder: Path,
    results: Sequence[Result],
    lines: Sequence[Line],
    timelines: Mapping[str, Sequence[Timeline]],
    record: Mapping[str, Any],
    emissions: Emissions,
    notes: Sequence[tuple[str, str]] = (),
) -> None:
    """Write the report, its tables and figures, run.json and emissions.csv into `folder`.

    The timelines belong to the first system. Each note is a subject and a sentence about it.
    """
    gold, figures = results[0].gold, {}
    if gold:
        from monitor.replay.charts import charts  # matplotlib takes a second to import

        drawn = charts({r.name: r.outcomes for r in results[:MAX_CHARTED]}, gold.at_risk)
        figures = dict(zip(FIGURE_NAMES, drawn, strict=True))
    tables = tables_of(lines, {result.name: result.task_metrics for result in results}, emissions)
    write_json(folder / "run.json", record)
    write_emissions(folder, emissions)
    _replace_files(
        folder / "tables",
        (f"{name}.{kind}" for name in TABLE_NAMES for kind in ("md", "tex")),
        {f"{table.name}.md": as_markdown(table).encode() for table in tables}
        | {f"{table.name}.tex": as_latex(table).encode() for table in tables},
    )
    _replace_files(
        folder / "figures",
        (f"{name}.{kind}" for name in FIGURE_NAMES for kind in ("svg", "pdf")),
        {f"{name}.svg": chart.svg.encode() for name, chart in figures.items()}
        | {f"{name}.pdf": chart.pdf() for name, chart in figures.items()},
    )
    environment = Environment(
        loader=PackageLoader("monitor.replay"), autoescape=True, undefined=StrictUndefined
    )
    page = environment.get_template("report.html").render(
        first=results[0].name,
        tables=tables,
        charts=[chart.svg for chart in figures.values()],
        charted=MAX_CHARTED if len(results) > MAX_CHARTED else None,
        gold=gold,
        timelines=timelines,
        record=record,
        notes=notes,
        drawn=_paths,
        width=WIDTH,
        height=HEIGHT,
    )
    write_private(folder / "report.html", page)


def _replace_files(folder: Path, possible: Iterable[str], files: Mapping[str, bytes]) -> None:
    """Write the files, after removing an earlier run's, which could be taken for this run's."""
    folder.mkdir(mode=0o700, exist_ok=True)
    for name in possible:
        (folder / name).unlink(missing_ok=True)
    for name, content in files.items():
        (folder / name).touch(mode=0o600)
        (folder / name).write_bytes(content)
    with suppress(OSError):  # only an empty folder is removed
        folder.rmdir()


def _paths(outcome: Outcome) -> dict[str, str]:
    """Return a timeline's SVG paths. In a long history, a step shows the highest of several."""
    size = -(-outcome.read // (WIDTH // 3))
    starts = range(0, outcome.read, size)

    def x(place: int) -> str:
        return f"{WIDTH * min(place, outcome.read) / outcome.read:.1f}"

    def outline(values: Sequence[float]) -> str:
        tops = (HEIGHT * (1 - max(values[start : start + size])) for start in starts)
        steps = (f"V{top:.1f}H{x(start + size)}" for start, top in zip(starts, tops, strict=True))
        return f"M0 {HEIGHT}{''.join(steps)}"

    return {
        "signs": f"{outline(outcome.signs)}V{HEIGHT}",
        "risks": outline(outcome.risks),
        "alert": f"M{x(outcome.at_message - 1)} 0V{HEIGHT}" if outcome.raised else "",
    }
