"""Writes report.html, a single file that needs no other files and no network."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from monitor.config.editions import Edition
from monitor.files.cells import write_private
from monitor.files.gold import Gold
from monitor.replay.intervals import Line, shown_metrics
from monitor.replay.run import Outcome
from monitor.replay.timelines import Timeline

WIDTH, HEIGHT = 600, 60  # the size of a timeline, in SVG units


def write_report(
    folder: Path,
    systems: Mapping[str, Sequence[Outcome]],
    lines: Sequence[Line],
    timelines: Mapping[str, Sequence[Timeline]],
    gold: Gold | None,
    edition: Edition,
    record: Mapping[str, Any],
    notes: Sequence[str] = (),
    further: Mapping[str, float | None] | None = None,
) -> None:
    """Write the report into `folder`.

    The timelines belong to the first system. `further` holds that system's metrics for the task
    itself, which are not in `lines`.
    """
    drawn = []
    if gold:
        from monitor.replay.charts import charts  # matplotlib takes a second to import

        drawn = charts(systems, gold.at_risk)
    environment = Environment(
        loader=PackageLoader("monitor.replay"), autoescape=True, undefined=StrictUndefined
    )
    page = environment.get_template("report.html").render(
        first=next(iter(systems)),
        lines=lines,
        metrics=shown_metrics(edition),
        further=further or {},
        charts=drawn,
        gold=gold,
        timelines=timelines,
        record=record,
        notes=notes,
        drawn=_paths,
        width=WIDTH,
        height=HEIGHT,
    )
    write_private(folder / "report.html", page)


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
