"""The program's commands, as functions."""

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ._assignments import grid_options, options, set_options
from ._program import PathLike, call
from ._results import Run, Sizing, Sweep, read_run, read_sizing, read_sweep

_Result = TypeVar("_Result", Run, Sweep, Sizing)


def _result_of(arguments: Sequence[str], read: Callable[[Path], _Result], scenario: PathLike | None,
               out: PathLike | None, program: PathLike | None) -> _Result:
    path = os.devnull if scenario is None else os.fspath(scenario)
    if out is not None:
        call(program, [*arguments, f"--out={os.fspath(out)}", "--", path])
        return read(Path(out))
    with tempfile.TemporaryDirectory(prefix="weft-") as scratch:
        call(program, [*arguments, f"--out={scratch}", "--", path])
        return replace(read(Path(scratch)), folder=None)


def run(scenario: PathLike | None = None, settings: Mapping[str, object] | None = None, *,
        out: PathLike | None = None, sample: str | None = None, threads: int | None = None,
        program: PathLike | None = None) -> Run:
    """Runs one simulation, as `weft run` does.

    `settings` override the keys of the scenario file. With no file, they are the whole scenario.
    The result files are kept only if `out` names a folder. Give `sample` an interval, such as
    "1us", to get a time series.
    """
    arguments = ["run", *set_options(settings), *options(sample=sample, threads=threads)]
    return _result_of(arguments, read_run, scenario, out, program)


def sweep(scenario: PathLike | None = None, vary: Mapping[str, Iterable[object]] | None = None,
          settings: Mapping[str, object] | None = None, *, seeds: int | None = None,
          out: PathLike | None = None, jobs: int | None = None,
          program: PathLike | None = None) -> Sweep:
    """Runs every combination of the values in `vary`, with `seeds` seeds each: `weft sweep`.

    If `out` names a folder, repeating the call resumes a sweep that was interrupted.
    """
    arguments = ["sweep", *set_options(settings), *grid_options("--vary", vary),
                 *options(seeds=seeds, jobs=jobs)]
    return _result_of(arguments, read_sweep, scenario, out, program)


def size(scenario: PathLike | None, find: str, settings: Mapping[str, object] | None = None, *,
         over: Mapping[str, Iterable[object]] | None = None, greatest: bool = False,
         low: str | float | None = None, high: str | float | None = None,
         step: str | float | None = None, out: PathLike | None = None, jobs: int | None = None,
         program: PathLike | None = None) -> Sizing:
    """Finds the minimum value of the key `find` that meets the expectations: `weft size`.

    With `greatest`, it finds the maximum. The expectations must hold for every combination of the
    values in `over`. The search tries multiples of `step` from `low` to `high`.
    """
    arguments = ["size", *set_options(settings), *grid_options("--over", over),
                 *options(find=find, step=step, jobs=jobs, **{"from": low, "to": high}),
                 *(["--greatest"] if greatest else [])]
    return _result_of(arguments, read_sizing, scenario, out, program)
