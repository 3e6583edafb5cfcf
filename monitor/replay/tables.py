"""The tables of results, and their Markdown and LaTeX forms. The report shows the same tables."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from textwrap import wrap

from monitor.replay.emissions import Emissions
from monitor.replay.intervals import Estimate, Line
from monitor.replay.metrics import Metrics, lower_is_better
from monitor.text.display import one_line

TABLE_NAMES = ("alerts", "differences", "task", "rankings", "emissions")
LATEX_NAME_CHARS = 26  # a longer name is wrapped, so that the table need not shrink for it
_HEADINGS = {
    "latency_tp": "Latency",
    "latency_weighted_f1": "Latency-weighted F1",
    "rmse": "RMSE",
}
_EMISSIONS = {  # each heading, with CodeCarbon's name for it and the factor from its unit
    "Seconds": ("duration", 1),
    "Energy (Wh)": ("energy_consumed", 1000),
    "CO2 equivalent (g)": ("emissions", 1000),
}
# Besides emphasis, links and HTML: GitHub's mathematics, emoji and bare addresses, and Pandoc's.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&$^@:#!]|(?<=www)\.", re.IGNORECASE)
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    # The default font has no straight quote, and babel makes it a command in some languages.
    | {'"': r"\texttt{\char34}"}
    # The start of a row must not look like an argument of the line break before it.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
)


@dataclass(frozen=True)
class Cell:
    value: str
    interval: tuple[str, str] | None = None
    is_best: bool = False


@dataclass(frozen=True)
class Table:
    name: str  # one of TABLE_NAMES
    title: str
    caption: str
    headings: list[str]
    rows: dict[str, list[Cell]]  # by system


def tables_of(lines: Sequence[Line], tasks: Mapping[str, Metrics], cost: Emissions) -> list[Table]:
    """Return the tables that have any rows. `tasks` has each system's metrics for the task."""
    tables = [*_alert_tables(lines)] if lines else []
    tables += _task_tables(tasks)
    if cost:
        rows = {
            system: [Cell(f"{own[name] * factor:,.3f}") for name, factor in _EMISSIONS.values()]
            for system, own in cost.items()
        }
        caption = "CodeCarbon's estimates for the whole machine while each system ran."
        tables.append(Table("emissions", "Emissions", caption, list(_EMISSIONS), rows))
    return tables


def _alert_tables(lines: Sequence[Line]) -> Iterable[Table]:
    names = list(lines[0].estimates)
    headings = list(map(_heading, names))
    rows = {line.name: [_cell(name, line.estimates[name]) for name in names] for line in lines}
    caption = (
        "With 95% intervals from resampling the users. Lower is better for ERDE and for latency, "
        "which is in messages. The best values are bold."
    )
    yield Table("alerts", "Alerts", caption, headings, _with_best(rows, names))
    rows = {line.name: [_cell(name, line.gaps[name], "+") for name in names] for line in lines[1:]}
    caption = (
        "With 95% intervals on the same resampled users. If an interval includes 0, the data do "
        "not show a difference between the two."
    )
    yield Table("differences", f"Each system minus {lines[0].name}", caption, headings, rows)


def _task_tables(tasks: Mapping[str, Metrics]) -> Iterable[Table]:
    # The rankings' metrics are named like `p_at_10_after_100`. The others have no such ending.
    by_ending: dict[str, dict[str, Metrics]] = {}
    for system, metrics in tasks.items():
        for key, value in metrics.items():
            name, _, after = key.partition("_after_")
            row = f"{system}, after {after}" if after else system
            by_ending.setdefault(after, {}).setdefault(row, {})[name] = value

    def table(name: str, title: str, caption: str, groups: list[dict[str, Metrics]]) -> Table:
        names = list(next(iter(groups[0].values())))
        rows: dict[str, list[Cell]] = {}
        for group in groups:
            cells = {row: [Cell(_number(own[n])) for n in names] for row, own in group.items()}
            rows |= _with_best(cells, names)
        return Table(name, title, caption, list(map(_heading, names)), rows)

    if final := by_ending.pop("", None):
        caption = "For the task's classes or soft labels. The best values are bold."
        yield table("task", "The task's own metrics", caption, [final])
    if by_ending:
        caption = "After that many messages. The best values for each number are bold."
        yield table("rankings", "Rankings", caption, list(by_ending.values()))


def _heading(metric: str) -> str:
    words = metric.replace("_at_", "@").replace("_", " ").capitalize()
    return _HEADINGS.get(metric) or re.sub("f1|Erde|Ndcg", lambda found: found[0].upper(), words)


def _number(value: float | None, form: str = "z.3f") -> str:
    return "n/a" if value is None or math.isnan(value) else format(value, form)


def _cell(metric: str, estimate: Estimate, sign: str = "") -> Cell:
    form = f"{sign}z.{1 if metric == 'latency_tp' else 3}f"
    is_known = not math.isnan(estimate.value + estimate.low)
    interval = (_number(estimate.low, form), _number(estimate.high, form)) if is_known else None
    return Cell(_number(estimate.value, form), interval)


def _with_best(rows: Mapping[str, list[Cell]], metrics: Sequence[str]) -> dict[str, list[Cell]]:
    """Mark the best values of each column as they are shown, unless all are equal."""
    best = []
    for metric, column in zip(metrics, zip(*rows.values(), strict=True), strict=True):
        values = {cell.value for cell in column} - {"n/a"}
        choose = min if lower_is_better(metric) else max
        best.append(choose(values, key=float) if len(values) > 1 else None)
    return {
        system: [replace(c, is_best=c.value == top) for c, top in zip(cells, best, strict=True)]
        for system, cells in rows.items()
    }


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(lambda found: f"\\{found[0]}", one_line(text))


def latex_text(text: str) -> str:
    """Escape the text, and keep doubled hyphens, commas and quotes from becoming ligatures."""
    return re.sub(r"([-,'])(?=\1)", r"\1{}", one_line(text).translate(_LATEX))


def as_markdown(table: Table) -> str:
    def cell(one: Cell) -> str:
        value = f"**{one.value}**" if one.is_best else one.value
        return f"{value} ({' to '.join(one.interval)})" if one.interval else value

    rows = [
        ["System", *map(markdown_text, table.headings)],
        [":--", *["--:"] * len(table.headings)],
        *([markdown_text(system), *map(cell, cells)] for system, cells in table.rows.items()),
    ]
    caption = markdown_text(f"{table.title}. {table.caption}")
    return f"{caption}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def as_latex(table: Table) -> str:
    """Return a `table*` that shrinks to fit the page. Intervals get a row below their values."""

    def number(text: str) -> str:
        return text.replace("-", "$-$")

    def value(cell: Cell) -> str:
        return rf"\textbf{{{number(cell.value)}}}" if cell.is_best else number(cell.value)

    def interval(cell: Cell) -> str:
        return rf"{{\scriptsize [{number(', '.join(cell.interval))}]}}" if cell.interval else ""

    def row(cells: Iterable[str]) -> str:
        return " & ".join(cells) + r" \\"

    body = []
    for system, cells in table.rows.items():
        has_intervals = any(cell.interval for cell in cells)
        parts = [list(map(value, cells)), *[list(map(interval, cells))] * has_intervals]
        for name, numbers in zip_longest(wrap(one_line(system), LATEX_NAME_CHARS), parts):
            body.append(row([latex_text(name or ""), *(numbers or ())]))
        body.append(r"\addlinespace[2pt]")
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{latex_text(f'{table.title}. {table.caption}')}}}",
        rf"\label{{tab:{table.name}}}",
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        r"\setlength{\tabcolsep}{4pt}%",
        rf"\begin{{tabular}}{{l{'c' * len(table.headings)}}}",
        r"\toprule",
        row(["System", *map(latex_text, table.headings)]),
        r"\midrule",
        *body[:-1],
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
