"""Draws charts as self-contained SVG that is identical on every run."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,  # do not treat dollar signs in a name as mathematics
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
}


@dataclass
class Chart:
    axes: Axes
    svg: str = ""  # filled in when the `with` block ends


@contextmanager
def chart(title: str, x_label: str, y_label: str) -> Iterator[Chart]:
    """Yield a chart to draw on. Its `svg` is ready after the `with` block."""
    with style.context(["default", "petroff10", _STYLE | {"svg.hashsalt": title}]):
        figure = Figure((5.6, 4.2), layout="constrained")
        drawn = Chart(figure.add_subplot(title=title, xlabel=x_label, ylabel=y_label))
        yield drawn
        figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize="small")
        written = io.StringIO()
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(written, format="svg", metadata=blank)
    drawn.svg = written.getvalue()[written.getvalue().index("<svg") :]
