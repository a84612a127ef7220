"""Each plot is drawn once, and saved as SVG for the page and as PDF for papers."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib import style, ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from surgikey.report.comparison import Choice, Metric, error_estimate, grouped
from surgikey.report.findings import UNITS

STYLE = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "text.parse_math": False,
    "svg.fonttype": "none",
    # Journals refuse the Type 3 fonts that are the default.
    "pdf.fonttype": 42,
}
# Okabe and Ito's colours, which colour-blind readers tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MARKERS = "osD^vP"
LOG_FROM = 8
"""The axis is logarithmic where the largest error is this many times the smallest."""


@contextmanager
def pdf_file(path: Path) -> Iterator[Callable[[Figure], str]]:
    """Draw inside the block. It yields what adds a figure as a page, and gives its SVG."""

    def add(figure: Figure) -> str:
        pages.savefig(figure)
        figure.set_layout_engine("none")
        figure.savefig(
            svg := io.StringIO(), format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
        return svg.getvalue()[svg.getvalue().index("<svg") :]

    with style.context(STYLE, after_reset=True), warnings.catch_warnings(), PdfPages(path) as pages:
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield add


def error_against_count(
    title: str, choices: list[Choice], line_of: Callable[[Choice], str], metrics: dict[Metric, str]
) -> Figure:
    """Test error against N, in a panel for each metric."""
    title, lines = _printable(title), grouped(choices, lambda each: f"{line_of(each)} {each.condition}".strip())
    figure = Figure((min(4.6 * len(metrics), 11), 3.1 + 0.2 * -(-len(lines) // 3)), layout="constrained")
    counts = sorted({each.nkp for each in choices})
    aside = min(0.012 * (counts[-1] - counts[0] or 20), 0.5 * min(np.diff(counts), default=2) / len(lines))
    for axes, (metric, heading) in zip(
        figure.subplots(1, len(metrics), squeeze=False)[0], metrics.items(), strict=True
    ):
        handles, means = [], []
        for number, line in enumerate(lines.values()):
            points = sorted((each.nkp, *vars(error_estimate(each.test[metric])).values()) for each in line)
            nkp, mean, low, high = np.array(points).T
            reach = np.where(np.isfinite(high), [mean - np.maximum(low, 0), high - mean], 0)
            look = {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}
            shift = (number - (len(lines) - 1) / 2) * aside
            handles.append(axes.errorbar(nkp + shift, mean, reach, markersize=4, linewidth=1.2, capsize=2, **look))
            means += mean.tolist()
        axes.set(title=f"{title}: {heading}", xticks=counts, xlabel="Keypoints (N)")
        if len(counts) == 1:
            axes.set_xlim(counts[0] - 2, counts[0] + 2)
        _error_axis(axes, metric, min(means), max(means))
    columns = min(len(lines), max(1, 112 // (max(map(len, lines)) + 8)))
    figure.legend(handles, list(map(_printable, lines)), loc="outside lower center", ncols=columns, frameon=False)
    return figure


def error_by_keypoint(title: str, names: list[str], errors_px: list[float | None]) -> Figure:
    numbered = names[-1].isdigit()
    upright = not numbered and len(names) * max(map(len, names)) > 100
    # Laying out a figure takes as long as drawing it, and only upright names need that.
    figure = Figure((9.2, 3.6), layout="constrained") if upright else Figure((9.2, 2.8))
    axes = figure.subplots(gridspec_kw={} if upright else {"left": 0.07, "right": 0.98, "bottom": 0.2, "top": 0.89})
    axes.bar(range(len(names)), [each or 0 for each in errors_px], color=COLOURS[0])
    shown = range(0, len(names), -(-len(names) // 20) if numbered else 1)
    axes.set_xticks(shown, [_printable(names[n]) for n in shown], rotation=90 * upright)
    axes.set(title=_printable(title), xlabel="Keypoint")
    _error_axis(axes, "whole", 1, 1)
    return figure


def _printable(text: str) -> str:
    """A file's name may hold bytes that are not text, which no font has."""
    return "".join(each if each.isprintable() else "\ufffd" for each in text)


def _error_axis(axes: Axes, metric: Metric, least: float, most: float) -> None:
    axes.set_ylabel(f"Test {UNITS[metric]}")
    axes.grid(axis="y", color="0.9")
    if most > LOG_FROM * least > 0:
        axes.set(yscale="log", ylim=(least / 2, most * 2))
        axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set(major_formatter="{x:g}", minor_formatter=ticker.NullFormatter())
    else:
        axes.set_ylim(0, min(axes.get_ylim()[1], 2 * most) if least < most else None)
