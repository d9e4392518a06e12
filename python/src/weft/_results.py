"""The contents of a result folder, as Python objects."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ._errors import InputError
from ._files import read_document, read_table, reading
from ._program import PathLike
from ._values import flattened, key_table, quantity_in


@dataclass(frozen=True, eq=False)
class Run:
    """One simulation. A table is None if the folder lacks its file."""

    status: str
    """completed, stopped, stalled or interrupted."""
    passed: bool
    failures: list[str]
    version: str
    folder: Path | None
    metrics: "pd.Series[float]" = field(repr=False)
    """The metrics that the run measured, by name."""
    settings: dict[str, Any] = field(repr=False)
    """Every key that had an effect, with its value as a scenario would write it. Pass these to
    `run` only to repeat the run: they include the defaults as fixed values, which would not
    follow a change to another key."""
    expectations: pd.DataFrame = field(repr=False)
    findings: pd.DataFrame = field(repr=False)
    tables: dict[str, pd.DataFrame] = field(repr=False)
    """The traffic sources' tables, such as a collective's table with a row for each size."""
    flows: pd.DataFrame | None = field(repr=False)
    ports: pd.DataFrame | None = field(repr=False)
    series: pd.DataFrame | None = field(repr=False)


@dataclass(frozen=True, eq=False)
class Sweep:
    """A grid of runs."""

    passed: bool
    units: dict[str, str]
    """The unit of each varied key whose column is numeric."""
    folder: Path | None
    runs: pd.DataFrame = field(repr=False)
    """One row per run: the varied keys, seed, status, the metrics, bottleneck, passed, failure."""
    summary: pd.DataFrame = field(repr=False)
    """A row for each point and metric: runs, mean, ci95_low and ci95_high."""


@dataclass(frozen=True, eq=False)
class Sizing:
    """The result of a search for the minimum or the maximum value of a key."""

    key: str
    status: str
    """found, nothing_passes or interrupted."""
    value: float
    """The value that was found, in the unit `units[key]`; NaN if there is none."""
    setting: str | None
    """The same value as a scenario would write it."""
    units: dict[str, str]
    monotonic: bool
    folder: Path | None
    conclusion: list[str] = field(repr=False)
    cases: pd.DataFrame = field(repr=False)
    """The value that each combination of `over` needs."""
    trials: pd.DataFrame | None = field(repr=False)
    """Every run; None if the folder lacks trials.csv."""


def _expectations(entries: list[dict[str, Any]]) -> pd.DataFrame:
    """The expectations as a table. An expectation on the status has no number, so it is left
    out; if it fails, it appears in `Run.failures`."""
    rows = [entry for entry in entries if entry["metric"] != "status"]
    table = pd.DataFrame(rows, columns=["metric", "value", "min", "max", "passed"])
    return table.astype({"value": float, "min": float, "max": float, "passed": bool})


def _settings(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    document = read_document(path)
    expected = {f"expect.{name}": bounds for name, bounds in document.pop("expect", {}).items()}
    return flattened(document) | expected


def _table_if_any(path: Path, known: str, keys_end_at: Collection[str] = ()) -> pd.DataFrame | None:
    return read_table(path, known, keys_end_at) if path.exists() else None


def read_run(folder: Path) -> Run:
    summary = read_document(folder / "summary.json")
    with reading(folder / "summary.json"):
        return Run(
            status=summary["status"],
            passed=not summary["failures"] and summary["status"] != "interrupted",
            failures=summary["failures"],
            version=summary["version"],
            folder=folder,
            metrics=pd.Series(summary["metrics"], dtype=float),
            settings=_settings(folder / "scenario.toml"),
            expectations=_expectations(summary["expectations"]),
            findings=pd.DataFrame(summary["findings"], columns=["kind", "where", "message"]),
            tables={name: pd.DataFrame(rows) for name, rows in dict(summary["tables"]).items()},
            flows=_table_if_any(folder / "flows.csv", "status"),
            ports=_table_if_any(folder / "ports.csv", "PortRcvData"),
            series=_table_if_any(folder / "series.csv", "time_ns"),
        )


def read_sweep(folder: Path) -> Sweep:
    runs = read_table(folder / "results.csv", "passed", keys_end_at=["seed"])
    summary = read_table(folder / "summary.csv", "mean", keys_end_at=["metric"])
    return Sweep(bool(runs["passed"].all()), runs.attrs["units"], folder, runs, summary)


def read_sizing(folder: Path) -> Sizing:
    found = read_document(folder / "size.json")

    def number(value: float | None) -> float:
        quantity = None if value is None else quantity_in(f"{value}{found['unit']}")
        return quantity[0] if quantity else math.nan

    with reading(folder / "size.json"):
        key, end = found["key"], "greatest" if "greatest" in found else "least"
        over = [case["over"] for case in found["cases"]]
        cases = key_table({name: [each[name] for each in over] for name in found["worst_case"]},
                          len(over))
        units = cases.attrs["units"]
        units[key] = (quantity_in(f"1{found['unit']}") or (1, ""))[1]
        cases[key] = [number(case[end]) for case in found["cases"]]
        cases["fails_again_at"] = [number(case["fails_again_at"]) for case in found["cases"]]
        return Sizing(
            key=key,
            status=found["status"],
            value=number(found[end]),
            setting=found["passing"]["value"] if found["passing"] else None,
            units=units,
            monotonic=found["monotonic"],
            folder=folder,
            conclusion=found["conclusion"],
            cases=cases,
            trials=_table_if_any(folder / "trials.csv", "passed", keys_end_at=["status"]),
        )


def load(folder: PathLike) -> Run | Sweep | Sizing:
    """Reads a folder that `run`, `sweep` or `size` of any release wrote.

    The `weft` program does not have to be installed.
    """
    path = Path(folder)
    readers: dict[str, Callable[[Path], Run | Sweep | Sizing]] = {
        "summary.json": read_run, "results.csv": read_sweep, "size.json": read_sizing}
    names = [name for name in readers if (path / name).exists()]
    if not names:
        cause = (f"this is no result folder: it has none of {', '.join(readers)}" if path.is_dir()
                 else "there is no such folder")
        raise InputError(f"{path}: {cause}; name one that run, sweep or size wrote with --out")
    if len(names) > 1:
        raise InputError(f"{path}: it has both {names[0]} and {names[1]}; remove the one that is "
                         "not meant")
    return readers[names[0]](path)
