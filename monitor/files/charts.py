"""Charts as SVG that is the same on every run, and needs no other file."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,  # a name with dollar signs is a name
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
}


@dataclass
class Chart:
    axes: Axes
    svg: str = ""  # once the drawing is over


@contextmanager
def chart(title: str, across: str, up: str) -> Iterator[Chart]:
    with style.context(["default", "petroff10", _STYLE | {"svg.hashsalt": title}]):
        figure = Figure((5.6, 4.2), layout="constrained")
        drawn = Chart(figure.add_subplot(title=title, xlabel=across, ylabel=up))
        yield drawn
        figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize="small")
        written = io.StringIO()
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(written, format="svg", metadata=blank)
    drawn.svg = written.getvalue()[written.getvalue().index("<svg") :]
