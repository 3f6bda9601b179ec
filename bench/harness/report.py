"""Results as Markdown."""

import statistics
from collections.abc import Sequence

from .method import Row
from .results import Result, judged

_TRAFFIC_HEADINGS = ["messages a second", "p50 µs", "p99.9 µs", "core busy"]


def row_table(row: Row, results: Sequence[Result]) -> str:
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
    return f"### {row.title}\n\n{_table(headings, lines, text_columns=1)}\n"


def target_table(outcomes: Sequence[tuple[Row, Sequence[Result]]]) -> str:
    lines = []
    for row, results in outcomes:
        for target in row.targets:
            verdict = target.judge(results)
            cells = [verdict.measured, "met" if verdict.met else "missed"] if verdict else ["", "not raced"]
            lines.append([row.title, str(target), *cells])
    return f"### Targets\n\n{_table(['Work', 'Target', 'Measured', 'Verdict'], lines, text_columns=4)}"


def _name(result: Result) -> str:
    name = result.contestant.name
    return f"{name} ({result.transport})" if result.contestant.variant == "auto" else name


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
