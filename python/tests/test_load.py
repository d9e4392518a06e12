"""load, on what release 0.1 wrote, and on files that have been saved again or damaged."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import weft

STORED = Path(__file__).parents[2] / "tests/release/stored"


@pytest.fixture
def incast(tmp_path):
    return Path(shutil.copytree(STORED / "runs/incast_pfc", tmp_path / "incast"))


def test_every_run_of_the_first_release_opens_without_the_program(monkeypatch):
    monkeypatch.setenv("WEFT", "absent")
    folders = sorted(STORED.glob("runs/*"))
    assert len(folders) == 11
    for folder in folders:
        run = weft.load(folder)
        assert (run.version, run.passed, run.folder) == ("0.1.0", True, folder)
        assert run.metrics.to_dict() == json.loads((folder / "summary.json").read_text())["metrics"]
        assert (run.flows is None) == (not (folder / "flows.csv").exists())
    assert weft.load(STORED / "runs/all_reduce").tables["gradients"]["size_bytes"][0] == 256


def test_its_sweep_opens():
    sweep = weft.load(STORED / "sweep")
    assert list(sweep.runs["switch.buffer.size"]) == [32 * 2**20] * 2 + [64 * 2**20] * 2
    assert sweep.passed and sweep.runs["failure"].isna().all()
    assert set(sweep.summary["runs"]) == {2}


def test_its_sizing_opens_without_its_trials():
    sizing = weft.load(STORED)
    assert (sizing.value, sizing.setting, sizing.trials) == (135_168, "135168B", None)


@pytest.mark.parametrize("save", [
    lambda text: text.replace(",", ";").replace(".", ",").encode("utf-8-sig"),
    lambda text: text.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    lambda text: ("My flows,,\n\n" + text + "," * 11 + "\n").encode(),
])
def test_a_spreadsheet_may_have_saved_a_table(incast, save):
    before = weft.load(incast).flows
    (incast / "flows.csv").write_bytes(save((incast / "flows.csv").read_text()))
    pd.testing.assert_frame_equal(weft.load(incast).flows, before, check_dtype=False)


def test_a_table_may_have_more_columns(incast):
    headings, *rows = (incast / "flows.csv").read_text().splitlines()
    (incast / "flows.csv").write_text(
        "\n".join([f"{headings},cost,remark", " ", *(f"{row},2,seen" for row in rows)]))
    flows = weft.load(incast).flows
    assert (flows["cost"].sum(), set(flows["remark"])) == (16, {"seen"})


def test_a_table_may_have_no_rows(incast):
    (incast / "flows.csv").write_text((incast / "flows.csv").read_text().split("\n")[0])
    flows = weft.load(incast).flows
    assert flows.empty and flows["fct_ns"].dtype == float


@pytest.mark.parametrize("name, damage, message", [
    ("summary.json", lambda text: text[:200], "summary.json: it is damaged: .* line"),
    ("summary.json", lambda text: "[]", "summary.json: it is damaged"),
    ("summary.json", lambda text: text.replace('"metrics"', '"m"'), "it has no 'metrics'"),
    ("summary.json", lambda text: text.replace('"format": 1', '"format": 2'), "has format 2"),
    ("scenario.toml", lambda text: text + "[", "scenario.toml: it is damaged"),
    ("flows.csv", lambda text: "", "flows.csv: it has no 'status'"),
    ("flows.csv", lambda text: text[:-30], "flows.csv: .* line 9 has 10 cells"),
    ("flows.csv", lambda text: text.replace("0.000", "soon", 1), "flows.csv: .*start_ns: .*soon"),
    ("flows.csv", lambda text: text.replace(".", ",", 1), "flows.csv: .* line 2 has 13 cells"),
])
def test_a_damaged_file_is_named(incast, name, damage, message):
    (incast / name).write_text(damage((incast / name).read_text()))
    with pytest.raises(weft.InputError, match=message):
        weft.load(incast)


def test_a_folder_must_have_one_result(incast):
    with pytest.raises(weft.InputError, match="no result folder"):
        weft.load(incast.parent)
    with pytest.raises(weft.InputError, match="no such folder"):
        weft.load(incast / "absent")
    shutil.copy(STORED / "sweep/results.csv", incast)
    with pytest.raises(weft.InputError, match="both summary.json and results.csv"):
        weft.load(incast)
