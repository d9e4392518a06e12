"""Reads the files that the program writes."""

import codecs
import contextlib
import csv
import itertools
import json
import re
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from ._errors import InputError
from ._values import key_table

_FORMAT = 1
_REMEDY = "restore the file, or run the scenario again"
_TEXT_COLUMNS = {"traffic", "status", "device", "peer", "fullest_switch", "bottleneck", "failure",
                 "metric", "passed"}
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+([eE][+-]?\d+)?")


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Raises an InputError in place of any exception that a missing or damaged file causes."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; {_REMEDY}") from error
    except KeyError as error:
        raise InputError(f"{path}: it has no {error}; {_REMEDY}") from error
    except (ValueError, TypeError, csv.Error) as error:
        raise InputError(f"{path}: it is damaged: {str(error).strip()}; {_REMEDY}") from error


def _encoding_of(path: Path) -> str:
    with open(path, "rb") as file:
        is_wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return "utf-16" if is_wide else "utf-8-sig"


def read_document(path: Path) -> dict[str, Any]:
    """Reads a JSON or TOML file, and refuses a format that is newer than this package."""
    with reading(path):
        text = path.read_text(_encoding_of(path))
        document: dict[str, Any] = (json.loads(text) if path.suffix == ".json"
                                    else tomllib.loads(text))
        if document["format"] > _FORMAT:
            raise InputError(f"{path}: it has format {document['format']}, and this package reads "
                             f"{_FORMAT}; install that of the release that wrote it")
        return document


def _find_headings(file: TextIO, known: str) -> tuple[list[str], str, int]:
    """Finds the row that has the heading `known`. Returns its headings, its separator and its
    line number, since a spreadsheet may have changed the separator or added lines above."""
    for number, line in enumerate(itertools.islice(file, 100), 1):
        for separator in ",;\t":
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
            if known in cells:
                return list(itertools.takewhile(bool, cells)), separator, number
    raise KeyError(known)


def _survey(path: Path, known: str) -> tuple[list[str], dict[str, Any]]:
    """Returns the headings, and the options with which pandas can read the file. It also checks
    the length of each row, because pandas would pad a short row and cut a long one."""
    with open(path, encoding=_encoding_of(path)) as file:
        headings, separator, line = _find_headings(file, known)
        options = {"encoding": file.encoding, "sep": separator, "skiprows": line, "decimal": "."}
        rows = csv.reader(file, delimiter=separator)
        for row in rows:
            if len(row) != len(headings) and "".join(
                    row[len(headings):] if len(row) > len(headings) else row).strip():
                raise ValueError(f"line {line + rows.line_num} has {len(row)} cells, and the "
                                 f"headings {len(headings)}")
            if separator != "," and any(map(_DECIMAL_COMMA.fullmatch, row)):
                options["decimal"] = ","
        return headings, options


def _texts(column: Any) -> Any:
    """Removes the leading apostrophe that stops a spreadsheet from reading a name as a formula."""
    return column.map({text: re.sub(r"^'(?=[=+\-@\t\r])", "", text) for text in column.unique()
                       if isinstance(text, str)}).astype(column.dtype)


def _numbers(column: Any, heading: str) -> Any:
    if column.empty or pd.api.types.is_numeric_dtype(column):
        return column.astype(float) if column.empty else column
    if not any(re.match(r"\W*\d", str(cell)) for cell in column.dropna()):
        return _texts(column)  # text, such as a later release's column or a user's notes
    try:
        return pd.to_numeric(_texts(column))
    except ValueError as error:
        raise ValueError(f"{heading}: {error}") from error


def read_table(path: Path, known: str, keys_end_at: Collection[str] = ()) -> pd.DataFrame:
    """Reads a CSV file that has the heading `known`.

    The columns before the first heading in `keys_end_at` hold the values of keys. The other columns
    hold numbers, except for those of names and messages.
    """
    with reading(path):
        headings, options = _survey(path, known)
        keys = next((i for i, heading in enumerate(headings) if heading in keys_end_at), 0)
        # by position, since a key and a metric may share a name
        places = list(range(len(headings)))
        table = pd.read_csv(
            path, header=None, names=places, index_col=False, keep_default_na=False, na_values=[""],
            dtype={i: str for i in places if i < keys or headings[i] in _TEXT_COLUMNS},
            float_precision="round_trip", low_memory=False, **options,
        ).dropna(how="all").reset_index(drop=True)
        of_keys = key_table({headings[i]: list(_texts(table[i].fillna(""))) for i in range(keys)},
                            len(table))
        columns = {name: of_keys[name] for name in of_keys}
        for i, heading in enumerate(headings[keys:], keys):
            name = f"{heading}.measured" if heading in columns else heading
            columns[name] = (table[i].str.lower() == "true" if heading == "passed"
                             else _texts(table[i]) if heading in _TEXT_COLUMNS
                             else _numbers(table[i], heading))
        result = pd.DataFrame(columns)
        result.attrs.update(of_keys.attrs)
        return result
