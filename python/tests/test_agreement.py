"""The package knows the same version, units and keys as the program."""

import importlib.metadata
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import weft
from weft import _values

ROOT = Path(__file__).parents[2]


def ask(*arguments):
    return subprocess.run([os.environ["WEFT"], *arguments], capture_output=True, text=True).stdout


def test_it_is_installed_with_its_types_and_the_programs_version():
    assert not Path(weft.__file__).is_relative_to(ROOT / "python")
    assert Path(weft.__file__).with_name("py.typed").exists()
    assert ask("--version") == f"weft {importlib.metadata.version('weft')}\n"
    assert weft.__version__ == importlib.metadata.version("weft")


def test_the_keys_that_hold_text():
    kinds = re.findall(r"^(\S+) = .*?Takes:\s+(\w+)", ask("params"), re.MULTILINE | re.DOTALL)
    assert len(kinds) > 300
    assert [key for key, _ in kinds if _values.TEXT_KEYS.fullmatch(key)] == [
        key for key, kind in kinds if kind in ("text", "path")]


def test_every_unit_of_the_program_is_known():
    source = (ROOT / "tlm/base/src/units.cpp").read_text().split("std::string format_size")[0]
    names = {name.encode().decode("unicode_escape")
             for name in re.findall(r'\{"([^"]*)", [\dx.ep/L ]+\}', source)}
    assert names == {name for each in (*_values.UNITS.values(), _values.INFINIBAND_GBPS)
                     for name in each}


@pytest.mark.parametrize("key, unit, largest", [
    ("traffic.one.size", "B", 2**40), ("traffic.one.start", "ns", 1000), ("link.rate", "Gb/s", 400),
    ("switch.clock", "Hz", 1e9), ("link.length", "m", 200)])
def test_every_unit_has_the_programs_size(key, unit, largest, tmp_path):
    """`weft compare` parses both spellings of each value, and must find no difference."""
    texts = [f"{largest / factor:.17g}{name.upper() if unit == 'B' else name}"
             for name, factor in _values.UNITS[unit].items()]
    pairs = [(text, f"{largest:.0f}{unit}") for text in texts]
    if unit == "Gb/s":
        pairs += [(name, f"{gbps}Gbps") for name, gbps in _values.INFINIBAND_GBPS.items()]
    summary = (ROOT / "tests/release/stored/runs/lone_flow/summary.json").read_text()
    for pair in pairs:
        numbers = [_values.quantity_in(text) for text in pair]
        assert numbers[0] == (pytest.approx(numbers[1][0]), unit)
        for side, text in zip("ab", pair):
            (tmp_path / side).mkdir(exist_ok=True)
            (tmp_path / side / "summary.json").write_text(summary)
            (tmp_path / side / "scenario.toml").write_text(f'format=1\nseed=1\n{key}="{text}"')
        assert json.loads(ask("compare", tmp_path / "a", tmp_path / "b", "--json"))[
            "settings"] == [], pair
