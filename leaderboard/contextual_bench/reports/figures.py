"""Charts as PNG images."""

import io
import math
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator

from contextual_bench.reports import MARK
from contextual_bench.reports.charts import BASELINE_COLOUR, COLOURS, Chart
from contextual_bench.scores import BASELINE

STYLE = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "font.size": 9.5,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "lines.linewidth": 1.7,
    "savefig.dpi": 110,
    "text.parse_math": False,  # users' names may hold dollar signs
}
MOST_PANELS = 24
PLAIN_NUMBERS = FuncFormatter(lambda value, _: f"{value:,.10g}")


def png(charts: Sequence[Chart], ranking: Sequence[str]) -> bytes:
    """A panel for each chart, showing the leading agents and uniform play."""
    charts = charts[:MOST_PANELS]
    colours = dict(zip(ranking, COLOURS, strict=False)) | {BASELINE: BASELINE_COLOUR}
    columns = min(len(charts), 2) if len(charts) <= 4 else 3 if len(charts) <= 9 else 4
    rows = math.ceil(len(charts) / columns)
    width, height = {1: (8, 4.4), 2: (5, 3.7)}.get(columns, (3.4, 2.6))
    with matplotlib.rc_context(STYLE):
        figure = Figure((width * columns, height * rows + 0.6), layout="constrained")
        FigureCanvasAgg(figure)
        drawn: dict[str, Any] = {}
        for index, chart in enumerate(charts):
            drawn |= _panel(figure.add_subplot(rows, columns, index + 1), chart, colours)
        names = [name for name in colours if name in drawn]
        across = max(1, min(5, int(width * columns * 11 / (6 + max(map(len, names), default=0)))))
        figure.legend([drawn[n] for n in names], names, loc="outside upper center", ncols=across)
        image = io.BytesIO()
        figure.savefig(image, format="png", metadata={"Software": MARK})
    return image.getvalue()


def _panel(axes: Any, chart: Chart, colours: dict[str, str]) -> dict[str, Any]:
    shown = {name: np.array(chart.lines[name]) for name in colours if name in chart.lines}
    finals = [line[0] if chart.ticks else line[0, -1:] for line in shown.values()]
    finals = [final for final in np.concatenate([[], *finals]) if final > 0]
    drawn = {}
    for name, (mean, margin) in reversed(shown.items()):  # the leader is drawn on top
        style = ("o" if chart.ticks else "") + ("--" if name == BASELINE else "-")
        (drawn[name],) = axes.plot(chart.x, mean, style, color=colours[name], markersize=4)
        axes.fill_between(
            chart.x, mean - margin, mean + margin, color=colours[name], alpha=0.16, linewidth=0
        )
    axes.set(title=chart.title, xlabel=chart.axis, ylabel="Regret")
    if finals and max(finals) > 10 * min(finals):  # agents differ by orders of magnitude
        axes.set(yscale="log", ylim=(min(finals) / (1.5 if chart.ticks else 4), max(finals) * 1.5))
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.minorticks_off()
    else:
        axes.set_ylim(0, 1.15 * max(finals, default=1))
    axes.yaxis.set_major_formatter(PLAIN_NUMBERS)
    if chart.ticks:
        slanted = {"rotation": 20, "ha": "right"} if max(map(len, chart.ticks)) > 8 else {}
        axes.set_xticks(chart.x, chart.ticks, **slanted)
    else:
        axes.set_xlim(0, chart.x[-1])
        ticks = MaxNLocator(4, integer=True, steps=[1, 2, 2.5, 5, 10])
        axes.xaxis.set(major_locator=ticks, major_formatter=PLAIN_NUMBERS)
    return drawn
