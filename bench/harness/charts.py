"""Results as SVG. Each chart shows how many times Sluice's cost the best Netty pays."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib  # type: ignore[import]
from matplotlib.figure import Figure  # type: ignore[import]

from .axes import SIZE, in_bytes
from .contestants import FLOOR, NETTY
from .method import AnyRow, Point
from .record import Record
from .results import Result, lead_of, lead_over
from .targets import TimesFaster

_Raced = list[tuple[Point[Any], list[Result]]]

# With no background, these read on light and dark pages alike.
_INK = "#7d8590"
_AHEAD = "#2f81f7"
_BEHIND = "#db6d28"
_LINE_COLOURS = {"sluice/auto": _AHEAD, "sluice": _AHEAD, "sluice/epoll": "#3fa35b", FLOOR: _INK}
_STYLE = {
    "svg.fonttype": "none", "svg.hashsalt": "sluice", "font.size": 9, "axes.titlesize": 9,
    "figure.constrained_layout.use": True, "axes.spines.top": False, "axes.spines.right": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], _INK),
}
_COLUMNS = 3
_SCALE = "times as fast as Netty"


def draw(rows: Sequence[AnyRow], record: Record, folder: Path) -> None:
    headline: dict[str, float] = {}
    cases: dict[str, dict[str, float]] = defaultdict(dict)
    curves: dict[str, dict[tuple[str, str], _Raced]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        title = row.title.replace("`", "")
        for point, results in record.raced(row):
            if (lead := lead_over(NETTY, results)) is None:
                continue
            if point.axis:
                curves["sizes" if point.axis == SIZE else "scale"][title, point.axis].append((point, results))
            elif row.is_series:
                cases["latency" if results[0].is_paced else "cases"][f"{title}: {point.label}"] = lead
            elif any(isinstance(target, TimesFaster) and target.factor > 1 for target in row.targets):
                headline[title] = lead

    folder.mkdir(parents=True, exist_ok=True)
    with matplotlib.rc_context(_STYLE):
        figures = {name: _bars(leads) for name, leads in {"headline": headline, **cases}.items() if leads}
        figures |= {name: _small_multiples(panels) for name, panels in curves.items()}
        for name, figure in figures.items():
            figure.savefig(folder / f"{name}.svg", transparent=True, metadata={"Date": None, "Creator": None})


def _bars(leads: dict[str, float]) -> Figure:
    figure = Figure(figsize=(9, 0.7 + 0.24 * len(leads)))
    plot = figure.subplots()
    bars = plot.barh(list(leads), list(leads.values()),
                     color=[_AHEAD if lead >= 1 else _BEHIND for lead in leads.values()])
    plot.bar_label(bars, fmt="%.2f×", padding=3)
    plot.axvline(1, color=_INK, linestyle=":")
    plot.set(xlabel=_SCALE, ylim=(len(leads) - 0.4, -0.6))
    return figure


def _small_multiples(panels: dict[tuple[str, str], _Raced]) -> Figure:
    lines = math.ceil(len(panels) / _COLUMNS)
    figure = Figure(figsize=(10, 0.3 + 2.3 * lines))
    legend = {}
    for number, ((title, axis), raced) in enumerate(panels.items(), start=1):
        plot = figure.add_subplot(lines, _COLUMNS, number, title=title, xlabel=axis, xscale="log")
        for name, colour in _LINE_COLOURS.items():
            if curve := _curve(name, raced):
                (legend[colour],) = plot.plot(*zip(*curve), color=colour, marker=".", label=name)
        ticks = [round(point.x) for point, _ in raced]
        plot.minorticks_off()
        plot.set_xticks(ticks, [in_bytes(x) if axis == SIZE else f"{x:,}" for x in ticks], rotation=30)
        plot.axhline(1, color=_INK, linestyle=":")
        plot.set_ylim(bottom=0)
    figure.supylabel(_SCALE)
    figure.axes[0].legend(handles=list(legend.values()), frameon=False, fontsize=8)
    return figure


def _curve(name: str, raced: _Raced) -> list[tuple[float, float]]:
    """Of the contestant with that name, or of the best floor."""
    curve = []
    for point, results in raced:
        entered = [each for each in results
                   if name == (FLOOR if each.contestant.team == FLOOR else each.contestant.name)]
        if entered:
            curve.append((point.x, max(lead_of(each, NETTY, results) or 0 for each in entered)))
    return sorted(curve)
