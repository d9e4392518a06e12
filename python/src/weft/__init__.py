"""Runs the Weft fabric simulator, and gives its results as pandas tables."""

from ._commands import run, size, sweep
from ._errors import InputError, WeftError, WeftWarning
from ._results import Run, Sizing, Sweep, load

__version__ = "0.2.0"

__all__ = ["InputError", "Run", "Sizing", "Sweep", "WeftError", "WeftWarning", "load", "run",
           "size", "sweep"]
