"""Finds the program and runs it."""

import os
import shutil
import subprocess
import warnings
from collections.abc import Sequence

from ._errors import InputError, WeftError, WeftWarning

PathLike = str | os.PathLike[str]

_WITH_RESULTS = (0, 1, 3)  # passed, failed and stalled
_BAD_INPUT = 2
_SECONDS_TO_STOP = 30


def _find(program: PathLike | None) -> str:
    name = os.fspath(program or os.environ.get("WEFT") or "weft")
    found = shutil.which(name)
    if found is None:
        raise WeftError(f"there is no program {name!r} to run; put weft on the PATH, or give its "
                        "path in the variable WEFT or as program=")
    return found


def _stop(child: subprocess.Popen[str]) -> None:
    """Stops the program. It first gets time to save its results and to cancel any Slurm job. If
    it must then be killed, its child processes end with it."""
    try:
        child.terminate()
        child.communicate(timeout=_SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        pass
    finally:
        child.kill()
        child.wait()


def call(program: PathLike | None, arguments: Sequence[str]) -> None:
    """Runs the program, and returns when it has written its results."""
    command = [_find(program), *arguments]
    try:
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                 stderr=subprocess.PIPE, encoding="utf-8", errors="replace")
    except OSError as error:
        raise WeftError(f"cannot start {command[0]}: {error.strerror}") from error
    try:
        errors = child.communicate()[1]
    except BaseException:
        _stop(child)
        raise

    messages = [text.strip() for text in f"\n{errors}".split("\nweft: ") if text.strip()]
    if child.returncode == _BAD_INPUT and messages:
        raise InputError(messages[-1])
    if child.returncode not in _WITH_RESULTS:
        ending = {130: "was interrupted"}.get(
            child.returncode, f"was killed by signal {-child.returncode}" if child.returncode < 0
            else f"ended with status {child.returncode}")
        raise WeftError(": ".join([f"{command[0]} {ending}", *messages[-1:]]))
    for message in messages:
        if message.startswith("warning: "):
            warnings.warn(message.removeprefix("warning: "), WeftWarning, stacklevel=4)
