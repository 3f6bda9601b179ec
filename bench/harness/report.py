"""Results as Markdown."""

import statistics
from collections.abc import Sequence
from typing import Any

from .contestants import NETTY
from .method import AnyRow, Point
from .record import Record
from .results import Result, judged, lead_of, lead_over
from .targets import Verdict

_TRAFFIC_HEADINGS = ["messages a second", "p50 µs", "p99.9 µs", "core busy"]


def row_table(row: AnyRow, record: Record) -> str:
    """The row must have results."""
    _, first = record.raced(row)[0]
    if first[0].is_paced:
        return f"### {row.title}\n\n{_latency_table(row, record)}\n"
    if row.is_series:
        return f"### {row.title}: {row.measure.unit}\n\n{_series_table(row, record)}\n"
    return f"### {row.title}\n\n{_plain_table(row, first)}\n"


def summary(rows: Sequence[AnyRow], record: Record) -> str:
    """The targets of the plain rows, and what the series have missed."""
    parts = []
    if plain := [row for row in rows if not row.is_series and record.raced(row)]:
        parts.append(_target_table(plain, record))
    if series := [row for row in rows if row.is_series and record.raced(row)]:
        parts.append(_miss_table(series, record))
    return "\n\n".join(parts)


def _plain_table(row: AnyRow, results: Sequence[Result]) -> str:
    """Each figure is the median over the rounds."""
    sluice = judged(results)
    headings = ["Contestant", row.measure.unit]
    if sluice:
        headings.append("× Sluice's")
    if results[0].samples[0].traffic:
        headings += _TRAFFIC_HEADINGS
    shows_tickets = any(map(_tickets_per_message, results))
    if shows_tickets:
        headings.append("session tickets")

    lines = []
    for result in results:
        ratio = [f"{result.relative_to(sluice):.2f}"] if sluice else []
        tickets = [f"{_tickets_per_message(result):.3g}"] if shows_tickets else []
        lines.append([_name(result), _figure(result.cost), *ratio, *_traffic_cells(result), *tickets])
    return _table(headings, lines, text_columns=1)


def _series_table(row: AnyRow, record: Record) -> str:
    raced = record.raced(row)
    names = list(dict.fromkeys(_name(result) for _, results in raced for result in results))
    lines = []
    for point, results in raced:
        costs = {_name(result): _figure(result.cost) for result in results}
        lines.append([point.label, point.detail, _verdict_cell(row, point, record),
                      _times(lead_over(NETTY, results)), *(costs.get(name, "") for name in names)])
    return _table(["Point", "Load", "Targets", "× Netty", *names], lines, text_columns=3)


def _latency_table(row: AnyRow, record: Record) -> str:
    headings = ["Point", "Contestant", "Targets", "× Netty", "p50 µs", "p99 µs", "p99.9 µs",
                "sent late, p99.9 µs", "messages a second", "bulk MB a second"]
    lines = []
    for point, results in record.raced(row):
        for result in results:
            times = [*map(result.latency, (0.5, 0.99, 0.999)), result.lateness(0.999)]
            bulk = statistics.median(traffic.bulk_bytes_per_second for traffic in result.traffic)
            lines.append([point.label if result is results[0] else "", _name(result),
                          _verdict_cell(row, point, record) if result.contestant.judged else "",
                          _times(lead_of(result, NETTY, results)), *(_figure(time / 1000) for time in times),
                          _figure(statistics.median(traffic.per_second for traffic in result.traffic)),
                          _figure(bulk / 1e6) if bulk else ""])
    return _table(headings, lines, text_columns=3)


def _target_table(rows: Sequence[AnyRow], record: Record) -> str:
    lines = []
    for row in rows:
        for target in row.targets:
            verdict = target.judge(record.results(row, ""))
            cells = [verdict.measured, "met" if verdict.met else "missed"] if verdict else ["", "not raced"]
            lines.append([row.title, str(target), *cells])
    return f"### Targets\n\n{_table(['Work', 'Target', 'Measured', 'Verdict'], lines, text_columns=4)}"


def _miss_table(rows: Sequence[AnyRow], record: Record) -> str:
    """The point that is furthest behind Netty comes first."""
    points = [(row, point, lead_over(NETTY, results)) for row in rows for point, results in record.raced(row)]
    points.sort(key=lambda each: each[2] or 1)
    verdicts = [(row, point, target, verdict) for row, point, _ in points
                for target, verdict in _verdicts(row, point, record).items()]
    lines = [[row.name, point.label, target, verdict.measured]
             for row, point, target, verdict in verdicts if not verdict.met]
    heading = f"### Missed in the series: {len(lines)} of {len(verdicts)} targets, at {len(points)} points"
    return f"{heading}\n\n{_table(['Row', 'Point', 'Target', 'Measured'], lines, text_columns=4)}"


def _verdicts(row: AnyRow, point: Point[Any], record: Record) -> dict[str, Verdict]:
    results = record.results(row, point.label)
    verdicts = {str(target): target.judge(results) for target in row.targets}
    if point.flat:
        verdicts[str(point.flat)] = point.flat.judge(results, record.results(row, point.flat.smaller))
    return {target: verdict for target, verdict in verdicts.items() if verdict}


def _verdict_cell(row: AnyRow, point: Point[Any], record: Record) -> str:
    verdicts = _verdicts(row, point, record)
    if missed := [target.split(", ")[0] for target, verdict in verdicts.items() if not verdict.met]:
        return f"missed: {'; '.join(missed)}"
    return "met" if verdicts else ""


def _times(lead: float | None) -> str:
    return "" if lead is None else f"{lead:.2f}"


def _name(result: Result) -> str:
    name, transport = result.contestant.name, result.samples[0].transport
    return f"{name} ({transport})" if transport and result.contestant.variant == "auto" else name


def _traffic_cells(result: Result) -> list[str]:
    rounds = [(sample.cost, sample.traffic) for sample in result.samples if sample.traffic]
    if not rounds:
        return []
    return [
        _figure(statistics.median(traffic.per_second for _, traffic in rounds)),
        _figure(statistics.median(traffic.p50_ns for _, traffic in rounds) / 1000),
        _figure(statistics.median(traffic.p999_ns for _, traffic in rounds) / 1000),
        # Well under 100% means that the load, not the server, limited the messages a second.
        f"{statistics.median(cost * traffic.per_second for cost, traffic in rounds) / 1e9:.0%}",
    ]


def _tickets_per_message(result: Result) -> float:
    """Not zero only where each message has a handshake of its own."""
    traffic = result.samples[0].traffic
    return traffic.tickets / traffic.messages if traffic else 0


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def _table(headings: list[str], lines: list[list[str]], text_columns: int) -> str:
    """Padded, so that it also reads well in a terminal. Columns after the text are aligned right."""
    widths = [max(map(len, column)) for column in zip(headings, *lines)]
    rule = ["-" * (width - 1) + ("-" if index < text_columns else ":") for index, width in enumerate(widths)]

    def render(cells: list[str]) -> str:
        padded = (cell.ljust(width) if index < text_columns else cell.rjust(width)
                  for index, (cell, width) in enumerate(zip(cells, widths)))
        return f"| {' | '.join(padded)} |"

    return "\n".join(map(render, [headings, rule, *lines]))
