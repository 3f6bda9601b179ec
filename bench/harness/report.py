"""Results as Markdown."""

import statistics
from collections.abc import Sequence
from typing import Any

from .contestants import FLOOR, NETTY, SLUICE
from .method import AnyRow, Point
from .record import Record
from .results import Result, best_of, judged, lead_over
from .targets import Verdict

_Line = dict[str, str]  # Cells by their headings.

_TRAFFIC_HEADINGS = ["messages a second", "p50 µs", "p99.9 µs", "core busy"]


def row_table(row: AnyRow, record: Record) -> str:
    """The row must have results."""
    _, first = record.raced(row)[0]
    if first[0].is_paced:
        return f"### {row.title}: µs at p50 / p99.9\n\n{_latency_table(row, record)}\n"
    if row.is_series:
        return f"### {row.title}: {row.measure.unit}\n\n{_series_table(row, record)}\n"
    return f"### {row.title}\n\n{_plain_table(row, first)}\n"


def brief_table(title: str, rows: Sequence[AnyRow], record: Record) -> str:
    """A line for each of these plain rows, which must have results."""
    lines = [{"Work": row.title, "Unit": row.measure.unit, **_cost_cells(results),
              "Missed": _missed(row, point, record)} for row in rows for point, results in record.raced(row)]
    return f"### {title}\n\n{_filled_table(lines, text_columns=2)}\n"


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
    lines = [{"Point": point.label, "Load": point.detail, **_cost_cells(results),
              "Missed": _missed(row, point, record)} for point, results in record.raced(row)]
    return _filled_table(lines, text_columns=2)


def _cost_cells(results: Sequence[Result]) -> _Line:
    sluice = judged(results)
    shown = {"Sluice": sluice,
             "On epoll": next((each for each in results if each.contestant.name == f"{SLUICE}/epoll"), None),
             "Floor": best_of({FLOOR}, results), "Netty": best_of({NETTY}, results)}
    others = {each.contestant.team for each in results} - {SLUICE, FLOOR, NETTY}
    peer = best_of(others, results)
    return {**{heading: _figure(each.cost) if each else "" for heading, each in shown.items()},
            "× Netty": _times(lead_over(NETTY, results)),
            "Best other peer": f"{peer.contestant.team} {_figure(peer.cost)}" if peer else "",
            "× that peer": _times(peer.relative_to(sluice)) if peer and sluice else ""}


def _latency_table(row: AnyRow, record: Record) -> str:
    lines = []
    for point, results in record.raced(row):
        shown = {"Sluice": judged(results), "Netty": best_of({NETTY}, results),
                 "Floor": best_of({FLOOR}, results)}
        raced = {name: each for name, each in shown.items() if each}
        bulk = [statistics.median(traffic.bulk_bytes_per_second for traffic in each.traffic)
                for each in raced.values()]
        lines.append({
            "Point": point.label,
            "A second": _figure(statistics.median(traffic.per_second for traffic in results[0].traffic)),
            **{name: _in_turn([each.latency(0.5), each.latency(0.999)], unit=1000) if each else ""
               for name, each in shown.items()},
            "× Netty": _times(lead_over(NETTY, results)),
            "Sent late": _in_turn([each.lateness(0.999) for each in raced.values()], unit=1000),
            "Bulk MB a second": _in_turn(bulk, unit=1e6) if any(bulk) else "",
            "Missed": _missed(row, point, record)})
    return _filled_table(lines, text_columns=1)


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


def _missed(row: AnyRow, point: Point[Any], record: Record) -> str:
    return "; ".join(f"{target.split(', ')[0]} ({verdict.measured})"
                     for target, verdict in _verdicts(row, point, record).items() if not verdict.met)


def _in_turn(values: Sequence[float], unit: float) -> str:
    return " / ".join(_figure(value / unit) for value in values)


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


def _filled_table(lines: Sequence[_Line], text_columns: int) -> str:
    """Without the columns that are empty."""
    headings = [heading for heading in lines[0] if any(line[heading] for line in lines)]
    text_headings = set(list(lines[0])[:text_columns])
    return _table(headings, [[line[heading] for heading in headings] for line in lines],
                  text_columns=len(text_headings.intersection(headings)))


def _table(headings: list[str], lines: list[list[str]], text_columns: int) -> str:
    """Padded, so that it also reads well in a terminal. Columns after the text are aligned right."""
    widths = [max(map(len, column)) for column in zip(headings, *lines)]
    rule = ["-" * (width - 1) + ("-" if index < text_columns else ":") for index, width in enumerate(widths)]

    def render(cells: list[str]) -> str:
        padded = (cell.ljust(width) if index < text_columns else cell.rjust(width)
                  for index, (cell, width) in enumerate(zip(cells, widths)))
        return f"| {' | '.join(padded)} |"

    return "\n".join(map(render, [headings, rule, *lines]))
