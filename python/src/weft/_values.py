"""Turns the values of keys into columns. The tests check that the units and keys listed here
agree with the program's."""

import math
import re
import tomllib
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import pandas as pd

# For each unit that the metrics use, the units that a scenario may use and their factors.
UNITS: dict[str, dict[str, float]] = {
    "B": {"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
          "kib": 2**10, "mib": 2**20, "gib": 2**30, "tib": 2**40},
    "ns": {"ps": 1e-3, "ns": 1, "nsec": 1, "us": 1e3, "usec": 1e3, "\u00b5s": 1e3, "\u03bcs": 1e3,
           "ms": 1e6, "msec": 1e6, "s": 1e9, "sec": 1e9},
    "Gb/s": {"bps": 1e-9, "b/s": 1e-9, "kbps": 1e-6, "kb/s": 1e-6, "mbps": 1e-3, "mb/s": 1e-3,
             "mbit/s": 1e-3, "g": 1, "gbps": 1, "gb/s": 1, "gbit/s": 1, "gbe": 1,
             "t": 1e3, "tbps": 1e3, "tb/s": 1e3, "tbit/s": 1e3},
    "Hz": {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    "m": {"cm": 0.01, "m": 1, "km": 1e3},
    "": {"": 1},
}
INFINIBAND_GBPS = {"sdr": 8, "ddr": 16, "qdr": 32, "fdr10": 40, "fdr": 600 / 11, "edr": 100,
                   "hdr": 200, "ndr": 400, "xdr": 800}

# The keys that hold names and paths, which may look like numbers.
TEXT_KEYS = re.compile(
    r"watch|fabric\.(file|routes|dump\.[^.]+\.file)|(element|fault)\.[^.]+\.link"
    r"|override\.[^.]+\.match"
    r"|(override\.[^.]+\.)?(link\.qos\.(high|low)|switch\.sonic\.\w+)"
    r"|rtl\.[^.]+\.(allow|design|device|link|registers|(counters|inputs)\..+|.+\.peer)"
    r"|traffic\.[^.]+\.(cdf|file|groups|pkey|parallel\.order)")

_QUANTITY = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*(\S*)")


def quantity_in(text: str) -> tuple[float, str] | None:
    """Parses text into a number and one of UNITS. Returns None for a word or a list."""
    text = text.strip().lower()
    if text in INFINIBAND_GBPS:
        return INFINIBAND_GBPS[text], "Gb/s"
    if found := _QUANTITY.fullmatch(text):
        for unit, factors in UNITS.items():
            if found[2] in factors:
                # In decimal, so that "1.1us" is 1100 exactly.
                number = Decimal(found[1]) * Decimal(str(factors[found[2]]))
                return float(math.floor(number + Decimal("0.5")) if unit == "B" else number), unit
    return None


def flattened(value: Any, key: str = "") -> dict[str, Any]:
    """The values in nested tables, by their full dotted keys."""
    if not isinstance(value, dict):
        return {key: value}
    return {whole: each for name, inner in value.items()
            for whole, each in flattened(inner, f"{key}.{name}" if key else name).items()}


def _texts_assigned(key: str, text: str) -> dict[str, str]:
    """The keys and values that an assignment sets. An inline table sets several keys."""
    if not text.startswith(("{", '"', "'")):
        return {key: text}
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return {key: text}
    return {whole: str(each) for whole, each in flattened(value, key).items()}


def _columns_of(key: str, texts: Sequence[str | None]) -> tuple[dict[str, list[Any]], str | None]:
    """A key's column, and its unit if it has numbers."""
    given = {text for text in texts if text is not None}
    if TEXT_KEYS.fullmatch(key):
        return {key: list(texts)}, None
    if {text.lower() for text in given} <= {"true", "false"}:
        return {key: [text and text.lower() == "true" for text in texts]}, None
    quantities = {text: found for text in given if (found := quantity_in(text))}
    if not quantities:
        return {key: list(texts)}, None
    numbers: dict[str | None, float] = {text: math.inf for text in given
                                        if text.lower() == "unlimited"}
    numbers.update({text: number for text, (number, _) in quantities.items()})
    column = [numbers.get(text, math.nan) for text in texts]
    unit = max(unit for _, unit in quantities.values())  # a size may be written without its unit
    if unit in ("", "B") and all(each.is_integer() and abs(each) < 2**53 for each in column):
        column = [int(each) for each in column]
    words = {f"{key}.text": list(texts)} if len(quantities) < len(given) else {}
    return {key: column, **words}, unit


def key_table(written: Mapping[str, Sequence[str]], rows: int) -> pd.DataFrame:
    """Makes a column for each key from its values as written. `attrs["units"]` gives the unit of
    each numeric column."""
    columns: dict[str, list[Any]] = {}
    units = {}
    for varied_key, texts in written.items():
        assigned = {text: _texts_assigned(varied_key, text) for text in texts}
        for key in dict.fromkeys(key for each in assigned.values() for key in each):
            more, unit = _columns_of(key, [assigned[text].get(key) for text in texts])
            columns.update(more)
            if unit is not None:
                units[key] = unit
    table = pd.DataFrame(columns, index=pd.RangeIndex(rows))
    table.attrs["units"] = units
    return table
