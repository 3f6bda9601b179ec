"""The outcomes of a race, which a file can keep from one run to the next."""

import dataclasses
import json
from pathlib import Path
from typing import Any

from .contestants import Contestant, Kind
from .load import Traffic
from .measure import Sample
from .method import AnyRow, Outcome, Point
from .process import RaceError
from .results import Result


class Record:
    def __init__(self) -> None:
        self._outcomes: dict[str, dict[str, Outcome]] = {}

    def add(self, row: str, outcome: Outcome) -> None:
        """It takes the place of an earlier one for that point."""
        self._outcomes.setdefault(row, {})[outcome.label] = outcome

    def results(self, row: AnyRow, label: str) -> list[Result]:
        outcome = self._outcomes.get(row.name, {}).get(label)
        return outcome.results if outcome else []

    def raced(self, row: AnyRow) -> list[tuple[Point[Any], list[Result]]]:
        """The row's points that have results."""
        return [(point, results) for point in row.points if (results := self.results(row, point.label))]

    def failures(self, row: AnyRow) -> list[str]:
        outcomes = self._outcomes.get(row.name, {})
        return [failure for point in row.points if point.label in outcomes
                for failure in outcomes[point.label].failures]

    def save(self, path: Path) -> None:
        rows = {row: [_outcome_to_json(each) for each in outcomes.values()]
                for row, outcomes in self._outcomes.items()}
        # The file gets its name last, so that an interruption loses nothing.
        unfinished = path.with_name(f"{path.name}.part")
        try:
            unfinished.write_text(json.dumps(rows))
            unfinished.replace(path)
        except OSError as error:
            raise RaceError(f"cannot write {path}: {error.strerror}") from error

    @staticmethod
    def load(path: Path) -> "Record":
        record = Record()
        try:
            for row, outcomes in json.loads(path.read_text()).items():
                for outcome in outcomes:
                    results = list(map(_result_from_json, outcome["results"]))
                    record.add(row, Outcome(outcome["label"], results, outcome["failures"]))
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise RaceError(f"cannot read results from {path}: {error}") from error
        return record


def _outcome_to_json(outcome: Outcome) -> dict[str, Any]:
    results = [{"team": each.contestant.team, "variant": each.contestant.variant,
                "judged": each.contestant.judged, "samples": list(map(dataclasses.asdict, each.samples))}
               for each in outcome.results]
    return {"label": outcome.label, "results": results, "failures": outcome.failures}


def _result_from_json(saved: dict[str, Any]) -> Result:
    samples = [Sample(**sample | {"traffic": sample["traffic"] and Traffic(**sample["traffic"])})
               for sample in saved["samples"]]
    return Result(Contestant(saved["team"], saved["variant"], Kind.EXTRA, (), saved["judged"]), samples)
