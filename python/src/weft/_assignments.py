"""Formats Python values as arguments of the `weft` program."""

import os
import re
from collections.abc import Iterable, Mapping

from ._errors import InputError

_NEEDS_NO_QUOTES = re.compile(r"[\w.:/+*-]+( [\w./]+)?")


def _quoted(text: str) -> str:
    """A TOML string. Any quote inside it is escaped by its code, because the program splits a
    list of values at the commas that are outside quotes."""
    return '"' + re.sub(r'["\\\x00-\x1f\x7f]', lambda found: f"\\u{ord(found[0]):04x}", text) + '"'


def _toml(key: str, value: object) -> str:
    if hasattr(value, "tolist"):  # NumPy's and pandas' numbers and arrays
        value = value.tolist()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return repr(value).removesuffix(".0")
    if isinstance(value, str):
        return _quoted(value)
    if isinstance(value, os.PathLike):
        return _quoted(os.path.abspath(value))
    if isinstance(value, Mapping):
        entries = (f"{_quoted(str(name))}={_toml(f'{key}.{name}', each)}"
                   for name, each in value.items())
        return "{" + ",".join(entries) + "}"
    if isinstance(value, list | tuple | range):
        return "[" + ",".join(_toml(key, each) for each in value) + "]"
    raise InputError(f"{key}: {value!r} is no value of a key; give a string, a number, a bool, a "
                     "path, a list or a dict")


def _assignment(key: str, values: Iterable[object]) -> str:
    if re.search('[="]', key) and "." in key:  # a name that only a table can hold
        key, inner = key.split(".", 1)
        values = [{inner: value} for value in values]
    texts = [value if isinstance(value, str) and _NEEDS_NO_QUOTES.fullmatch(value)
             else _toml(key, value) for value in values]
    return f"{key}={','.join(texts)}"


def set_options(settings: Mapping[str, object] | None) -> list[str]:
    return [f"--set={_assignment(key, [value])}" for key, value in (settings or {}).items()]


def grid_options(flag: str, grid: Mapping[str, Iterable[object]] | None) -> list[str]:
    options = []
    for key, values in (grid or {}).items():
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise InputError(f"{key}: {values!r} is not a list of values; put it in one")
        listed = list(values)
        if not listed:
            raise InputError(f"{key}: the list of values is empty; give one, or leave the key out")
        options.append(f"{flag}={_assignment(key, listed)}")
    return options


def options(**values: object) -> list[str]:
    """A `--name=value` option for each value that is not None."""
    return [f"--{name}={value if isinstance(value, str) else _toml(name, value)}"
            for name, value in values.items() if value is not None]
