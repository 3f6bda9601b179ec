"""Results as SVG. Each chart shows how many times Sluice's cost the best Netty pays."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib  # type: ignore[import]
from matplotlib.figure import Figure  # type: ignore[import]

from .axes import SIZE, in_bytes
from .contestants import FLOOR, NETTY
from .measures import ResidentMemory
from .method import AnyRow, Point
from .record import Record
from .results import Result, lead_of, lead_over

_Raced = list[tuple[Point[Any], list[Result]]]

# With no background, these read on light and dark pages alike.
_INK = "#7d8590"
_AHEAD = "#2f81f7"
_BEHIND = "#db6d28"
_ON_EPOLL = "#3fa35b"
_LINE_COLOURS = {FLOOR: _INK, "sluice/epoll": _ON_EPOLL, "sluice/auto": _AHEAD, "sluice": _AHEAD}
_LEGEND = {_AHEAD: "Sluice", _ON_EPOLL: "Sluice on epoll", _INK: "The floor"}
_STYLE = {
    "svg.fonttype": "none", "svg.hashsalt": "sluice", "font.size": 9, "axes.titlesize": 9,
    "figure.constrained_layout.use": True, "figure.constrained_layout.h_pad": 0.1,
    "axes.spines.top": False, "axes.spines.right": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], _INK),
}
_COLUMNS = 3
_SCALE = "Netty's cost ÷ Sluice's: above 1, Sluice is ahead"


def draw(groups: Mapping[str, Sequence[AnyRow]], record: Record, folder: Path) -> None:
    headline: dict[str, float] = {}
    cases: dict[str, dict[str, float]] = defaultdict(dict)
    curves: dict[str, dict[tuple[str, str], _Raced]] = defaultdict(lambda: defaultdict(list))
    for group, row in ((group, row) for group, rows in groups.items() for row in rows):
        title = row.title.replace("`", "")
        for point, results in record.raced(row):
            if (lead := lead_over(NETTY, results)) is None:
                continue
            label = f"{title}: {point.label}" if point.label else title
            if group == "targets":
                if row.targets and not isinstance(row.measure, ResidentMemory):
                    headline[label] = lead
            elif point.axis:
                curves["sizes" if point.axis == SIZE else "scale"][title, point.axis].append((point, results))
            elif results[0].is_paced:
                cases["latency"][f"{title.split(':')[0]}, p99.9: {point.label}"] = lead
            else:
                cases["cases" if group == "sweep" else group][label] = lead

    folder.mkdir(parents=True, exist_ok=True)
    with matplotlib.rc_context(_STYLE):
        figures = {name: _bars_from_parity(leads) for name, leads in cases.items()}
        figures |= {name: _small_multiples(panels) for name, panels in curves.items()}
        if headline:
            figures["headline"] = _bars(dict(sorted(headline.items(), key=lambda each: -each[1])), start=0)
        for name, figure in figures.items():
            figure.savefig(folder / f"{name}.svg", transparent=True, metadata={"Date": None, "Creator": None})


def _bars(leads: dict[str, float], start: float) -> Figure:
    figure = Figure(figsize=(10, 0.7 + 0.24 * len(leads)))
    plot = figure.subplots()
    plot.barh(list(leads), [lead - start for lead in leads.values()], left=start,
              color=[_AHEAD if lead >= 1 else _BEHIND for lead in leads.values()])
    for line, lead in enumerate(leads.values()):
        plot.annotate(f"{lead:.2f}×", (max(lead, 1), line), xytext=(3, 0), textcoords="offset points",
                      verticalalignment="center")
    plot.axvline(1, color=_INK, linestyle=":")
    plot.set(xlabel=_SCALE, ylim=(len(leads) - 0.4, -0.6))
    plot.margins(x=0.1)
    return figure


def _bars_from_parity(leads: dict[str, float]) -> Figure:
    """On a log scale, so that a loss shows as much as a gain, and one large gain hides nothing."""
    figure = _bars(leads, start=1)
    plot = figure.axes[0]
    plot.set_xscale("log", base=2)
    plot.set_xlim(min(1, *leads.values()) / 1.2, max(2, *leads.values()) * 1.6)
    plot.xaxis.set_major_formatter("{x:g}")
    return figure


def _small_multiples(panels: dict[tuple[str, str], _Raced]) -> Figure:
    lines = math.ceil(len(panels) / _COLUMNS)
    figure = Figure(figsize=(10, 0.3 + 2.3 * lines))
    legend = {}
    for number, ((title, axis), raced) in enumerate(panels.items(), start=1):
        plot = figure.add_subplot(lines, _COLUMNS, number, title=title, xlabel=axis, xscale="log")
        highest = 1.0
        for name, colour in _LINE_COLOURS.items():
            if curve := _curve(name, raced):
                (legend[colour],) = plot.plot(*zip(*curve), color=colour, marker=".", label=_LEGEND[colour])
                highest = max([highest, *(lead for _, lead in curve if name != FLOOR)])
        ticks = [round(point.x) for point, _ in raced]
        plot.minorticks_off()
        plot.set_xticks(ticks, [in_bytes(x) if axis == SIZE else f"{x:,}" for x in ticks], rotation=30)
        plot.axhline(1, color=_INK, linestyle=":")
        plot.set_ylim(0, 1.4 * highest)  # The floor parses nothing, and may leave the panel.
    figure.supylabel(_SCALE)
    figure.axes[0].legend(handles=list(legend.values()), frameon=False, fontsize=8, loc="lower left")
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
