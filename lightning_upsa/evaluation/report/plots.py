"""Plots as SVG images that need no file of their own."""

import base64
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lightning_upsa.evaluation.report.panels import AXES, Panel
from lightning_upsa.evaluation.report.series import Row
from lightning_upsa.evaluation.report.tables import METRIC_NAMES
from lightning_upsa.evaluation.report.thesis import Result

COLOURS = ("#0072b2", "#e69f00", "#009e73")  # Okabe and Ito's, which colour-blind readers can tell apart
BASELINES = {"copy": ":", "unguided": "--", "mean": "--"}
SCORES = {"original": "#d55e00", "guide": "#009e73", "mixed": "#0072b2"}  # red, green and blue, as in the thesis
MARKED = 25  # a longer line gets no dots


@dataclass(frozen=True)
class Plot:
    """A titled image, as a data URI."""

    title: str
    uri: str


def line_plots(panels: Sequence[Panel], rows: Sequence[Row]) -> list[Plot]:
    """Return a plot for each panel. One with no line to draw, as after a single epoch, is left out."""
    return [_lines(p, rows) for p in panels if any(sum(key in row for row in rows) > 1 for key in p.lines.values())]


def scatter_plots(sweep: Result) -> Iterator[Plot]:
    """Yield a plot of a sweep's states, by their scores and their quality, for each metric and guide."""
    for metric in ("bleu", "ibleu"):
        for kind, guide in sweep["guides"].items():
            axes, states = _axes(METRIC_NAMES[metric]), guide["scatter"]
            for name, colour in SCORES.items():
                label = "unguided" if name == "original" else name
                # As pixels, since thousands of SVG dots would make the page heavy.
                axes.scatter(states[metric], states[name], 7, colour, alpha=0.55, lw=0, label=label, rasterized=True)
            yield _plot(f"Figure 4.2: {kind}, k = {guide['k']:g}", axes)


def _lines(panel: Panel, rows: Sequence[Row]) -> Plot:
    axes = _axes(AXES[panel.x])
    for index, (label, key) in enumerate(panel.lines.items()):
        points = {row[panel.x]: row for row in rows if key in row}  # of a step that was trained twice, the later
        if not (xs := sorted(points)):
            continue
        ys, marker = [points[x][key] for x in xs], "o" if len(xs) <= MARKED else ""
        if label in BASELINES:
            axes.plot(xs, ys, color="#6b7280", ls=BASELINES[label], label=label)
            continue
        colour = COLOURS[index % len(COLOURS)]
        axes.plot(xs, ys, color=colour, marker=marker, markersize=4, label=label)
        if f"{key}_low" in points[xs[0]]:
            low, high = ([points[x][f"{key}_{end}"] for x in xs] for end in ("low", "high"))
            axes.fill_between(xs, low, high, color=colour, alpha=0.1, lw=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=panel.x != "sweep/k"))
    return _plot(panel.title, axes)


def _axes(x: str) -> Axes:
    axes = Figure((3.9, 2.9)).add_axes((0.15, 0.16, 0.82, 0.67))
    axes.set_xlabel(x, fontsize=9)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9, labelcolor="#4b5563")
    axes.grid(color="#e5e7eb")
    axes.set_axisbelow(True)
    return axes


def _plot(title: str, axes: Axes) -> Plot:
    if (count := len(axes.get_legend_handles_labels()[1])) > 1:
        columns = 4 if count <= 4 else 3  # five names need two lines
        axes.legend(loc=(-0.12, 1.02), ncols=columns, frameon=False, fontsize=8.5, handlelength=1.6, columnspacing=1)
    svg = io.BytesIO()
    with rc_context({"svg.hashsalt": "", "svg.image_inline": True}):  # one run always gives the same bytes
        cast(Figure, axes.figure).savefig(svg, format="svg", dpi=200, metadata={"Date": None})
    return Plot(title, f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}")
