"""Draws the three charts of the report."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from textwrap import fill

import numpy as np

from monitor.files.charts import Chart, chart
from monitor.replay.run import Outcome
from monitor.text.display import one_line

BINS = 5
LABEL_CHARS = 30  # on each line of a legend's two columns
LINE_STYLES = ("-", "--", "-.")  # so that the lines also differ in black and white


def charts(systems: Mapping[str, Sequence[Outcome]], at_risk: Mapping[str, bool]) -> list[Chart]:
    """Return three charts: recall against false alarms, F1 against delay, and calibration."""
    with (
        chart(
            "Recall against false alarms", "Share of the others alerted", "Share at risk found"
        ) as roc,
        chart("F1 against delay", "Messages read", "F1 of the alerts so far") as delay,
        chart("Calibration", "A user's highest risk", "Share who are at risk") as calibration,
    ):
        for (name, outcomes), dashes in zip(systems.items(), cycle(LINE_STYLES)):
            label = fill(one_line(name), LABEL_CHARS, max_lines=5, placeholder="…")
            truth = np.array([at_risk[outcome.user] for outcome in outcomes])
            scores = np.array([outcome.score for outcome in outcomes])
            delays = np.array([o.at_message if o.raised else np.inf for o in outcomes])

            thresholds = np.r_[
                np.inf, np.unique(np.quantile(scores, np.linspace(0, 1, 200), method="lower"))[::-1]
            ]
            (line,) = roc.axes.plot(
                *_rates(scores >= thresholds[:, None], truth), dashes, label=label
            )
            roc.axes.plot(*_rates(np.isfinite(delays)[None], truth), "o", color=line.get_color())

            longest = max(outcome.read for outcome in outcomes)
            counts = np.unique(np.geomspace(1, longest, 200).round())
            alerted = delays <= counts[:, None]
            f1 = 2 * (alerted & truth).sum(1) / np.maximum(alerted.sum(1) + truth.sum(), 1)
            delay.axes.step(
                counts, f1, dashes, where="post", label=label, marker="." * (longest < 3) or None
            )

            bin_numbers = np.minimum((scores * BINS).astype(int), BINS - 1)
            bins = [bin_numbers == number for number in np.unique(bin_numbers)]
            means = [[values[members].mean() for members in bins] for values in (scores, truth)]
            calibration.axes.plot(*means, dashes, label=label, linewidth=1)
            sizes = [10 + 200 * members.mean() for members in bins]
            calibration.axes.scatter(means[0], means[1], s=sizes, color=line.get_color())
        delay.axes.set_xscale("log")
        delay.axes.xaxis.set_major_formatter("{x:,.0f}")
        delay.axes.tick_params(which="minor", labelbottom=False)
        for drawn in (roc, calibration):
            drawn.axes.axline((0, 0), (1, 1), color="grey", linestyle=":", linewidth=1)
            drawn.axes.set_xlim(-0.03, 1.03)
        for drawn in (roc, delay, calibration):
            drawn.axes.set_ylim(-0.03, 1.03)
    return [roc, delay, calibration]


def _rates(alerted: np.ndarray, truth: np.ndarray) -> list[np.ndarray]:
    """Return the false positive rate and the true positive rate for each row of `alerted`."""
    return [(alerted & kind).sum(1) / max(kind.sum(), 1) for kind in (~truth, truth)]
