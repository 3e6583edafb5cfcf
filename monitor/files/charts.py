"""Draws charts as self-contained SVG and PDF that are identical on every run."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

PLOT_INCHES = 3.8  # the height without the legend
_STYLE = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # TrueType, since publishers refuse matplotlib's usual Type 3 fonts
    "text.parse_math": False,  # do not treat dollar signs in a name as mathematics
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
}


@dataclass
class Chart:
    figure: Figure
    axes: Axes
    svg: str = ""  # filled in when the `with` block ends

    def pdf(self) -> bytes:
        """Return the finished chart as PDF."""
        written = io.BytesIO()
        with _styled(self.axes.get_title()):
            self.figure.savefig(written, format="pdf", metadata={"CreationDate": None})
        return written.getvalue()


@contextmanager
def _styled(title: str) -> Iterator[None]:
    with (
        style.context(["default", "petroff10", _STYLE | {"svg.hashsalt": title}]),
        warnings.catch_warnings(),
    ):
        # A browser finds another font for the SVG, and the PDF shows a placeholder.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


@contextmanager
def chart(title: str, x_label: str, y_label: str) -> Iterator[Chart]:
    """Yield a chart to draw on. Its `svg` is ready after the `with` block."""
    with _styled(title):
        figure = Figure((5.6, PLOT_INCHES), layout="constrained")
        drawn = Chart(figure, figure.add_subplot(title=title, xlabel=x_label, ylabel=y_label))
        yield drawn
        # By itself, a legend leaves out any label that starts with an underscore.
        lines = [
            line for line in drawn.axes.lines if not str(line.get_label()).startswith("_child")
        ]
        labels = [str(line.get_label()) for line in lines]
        legend = figure.legend(
            lines, labels, loc="outside lower center", ncols=2, frameon=False, fontsize="small"
        )
        # A long legend must not take its room from the plot.
        figure.set_figheight(PLOT_INCHES + legend.get_window_extent().height / figure.dpi)
        written = io.StringIO()
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(written, format="svg", metadata=blank)
        figure.set_layout_engine("none")  # the PDF keeps this layout, which saves most of its time
    drawn.svg = written.getvalue()[written.getvalue().index("<svg") :]
