"""run, sweep and size, against the program that the variable WEFT names."""

import math
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import weft

SCENARIOS = Path(__file__).parents[2] / "testbenches/scenarios"
LONE_FLOW = SCENARIOS / "lone_flow.toml"
ONE_WRITE = {"fabric.hosts": 2, "traffic.one.size": "4KiB"}


def lone_flow_ns(gbps, delay_ns):
    """1,001 packets of 1,048 B, a 48 B acknowledgement on two links, and four cable delays."""
    return (1001 * 1048 + 2 * 48) * 8 / gbps + 4 * delay_ns


def test_a_run_has_its_metrics_and_tables():
    run = weft.run(LONE_FLOW, sample="10us", threads=1)
    assert (run.status, run.passed, run.failures, run.folder) == ("completed", True, [], None)
    assert run.metrics["fct.max_ns"] == pytest.approx(lone_flow_ns(100, 1000))
    assert list(run.flows["fct_ns"]) == pytest.approx([lone_flow_ns(100, 1000)])
    assert list(run.flows.select_dtypes(exclude="number")) == ["traffic", "status"]
    assert run.ports.set_index("device").loc["host1", "PortXmitPkts"] == 1000
    assert list(run.series["time_ns"][:3]) == [0, 10_000, 20_000]
    assert run.expectations.set_index("metric").loc["fct.max_ns", "min"] == 87_900
    assert "bottleneck" in set(run.findings["kind"])


def test_settings_are_python_values_and_come_back(tmp_path):
    run = weft.run(None, {
        "fabric": {"hosts": np.int64(3)}, "switch.ecn.enabled": np.bool_(False),
        "switch.pfc.priorities": [3, 4], "switch.buffer.alpha": 0.25, "seed": 7.0,
        "traffic.two": {"pattern": "flows", "flows": [{"src": 1, "dst": 0, "size": "1 KiB"},
                                                      {"src": 2, "dst": 1, "size": 2e4}]},
        "expect": {"flows.total": {"min": 2}},
    }, out=tmp_path / "kept")
    assert sorted(run.flows["size_bytes"]) == [1024, 20_000]
    assert run.settings["switch.pfc.priorities"] == [3, 4]
    assert (run.settings["switch.ecn.enabled"], run.settings["seed"]) == (False, 7)
    assert (run.folder / "report.html").exists()
    again = weft.run(None, run.settings)
    assert again.metrics.equals(run.metrics) and again.settings == run.settings


def test_a_path_is_relative_to_the_caller(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sizes, 'all'.txt").write_text("0 0\n1000 100\n")
    Path("-dash.toml").write_text('stop = "20us"\ntraffic.random.pattern = "poisson"')
    run = weft.run("-dash.toml", {"traffic.random.cdf": Path("sizes, 'all'.txt")}, out="-out")
    assert 0 < run.flows["size_bytes"].max() <= 1000


@pytest.mark.parametrize("name", ["007", "1e3", "NA", "nan", "True", "=1+1", "-2", "@x", "'x",
                                  'a,"b"', "$(touch x); y"])
def test_a_name_stays_text(name):
    run = weft.run(None, {"fabric.hosts": 2, f"traffic.{name}.size": 64})
    assert set(run.flows["traffic"]) == {name}
    sizes = weft.sweep(vary={f"traffic.{name}.size": [64, "1KiB"]}, settings={"fabric.hosts": 2})
    assert list(sizes.runs[f"traffic.{name}.size"]) == [64, 1024]


def test_a_failure_is_a_result():
    run = weft.run(LONE_FLOW, {"stop": "10us"})
    assert (run.status, run.passed) == ("stopped", False)
    assert any("fct.max_ns is not measured" in failure for failure in run.failures)
    assert "fct.max_ns" not in run.metrics
    assert math.isnan(run.flows["fct_ns"][0]) and run.flows["status"][0] == "unfinished"
    assert math.isnan(run.expectations["value"][0]) and not run.expectations["passed"][0]


@pytest.mark.filterwarnings("ignore::weft.WeftWarning")
def test_a_stall_is_a_result(tmp_path):
    waits = "rank {} {{\nl1: recv 8b from {} tag 0\nl2: send 8b to {} tag 0\nl2 requires l1\n}}\n"
    schedule = tmp_path / "both_wait.goal"
    schedule.write_text("num_ranks 2\n" + waits.format(0, 1, 1) + waits.format(1, 0, 0))
    run = weft.run(None, {"traffic.job": {"pattern": "file", "file": schedule}})
    assert (run.status, run.passed) == ("stalled", False)


def test_a_warning_is_passed_on():
    with pytest.warns(weft.WeftWarning, match="a lossless priority can drop") as caught:
        weft.run(LONE_FLOW, {"switch.pfc.headroom": "2KB"})
    assert caught[0].filename == __file__


def test_a_sweep_passes_each_warning_on_once():
    with pytest.warns(weft.WeftWarning) as caught:
        weft.sweep(LONE_FLOW, {"switch.pfc.headroom": ["2KB", "3KB", "1MB"]}, seeds=2)
    assert [str(each.message).split(":")[0] for each in caught] == [
        "switch.pfc.headroom=2KB", "switch.pfc.headroom=3KB"]


@pytest.mark.parametrize("call, message", [
    (lambda: weft.run(LONE_FLOW, {"link.rat": "400G"}),
     '^--set: unknown key "link.rat"; did you mean link.rate\\?$'),
    (lambda: weft.run(LONE_FLOW, {"link.delay": 5}), "has no unit"),
    (lambda: weft.run(LONE_FLOW, {"link.delay": None}), "link.delay: None is no value"),
    (lambda: weft.run("absent.toml"), "cannot read absent.toml"),
    (lambda: weft.run(LONE_FLOW, threads=0), "--threads"),
    (lambda: weft.sweep(LONE_FLOW, {"link.rate": "100G"}), "not a list of values"),
    (lambda: weft.sweep(LONE_FLOW, {"link.rate": []}), "link.rate: the list of values is empty"),
    (lambda: weft.size(LONE_FLOW, "link.delay", over={"seed": range(0)}), "is empty"),
    (lambda: weft.sweep(LONE_FLOW, {"link.rate": ["100G", "fast"]}), '"fast" is not a rate'),
    (lambda: weft.sweep(LONE_FLOW, {"link.rate": ["100G"]}, jobs=0), "--jobs"),
    (lambda: weft.size(LONE_FLOW, "hca.congestion"), "have no order"),
])
def test_bad_input_raises_its_message(call, message):
    with pytest.raises(weft.InputError, match=message):
        call()


def test_the_program_is_the_argument_then_the_variable_then_on_the_path(monkeypatch):
    program = Path(os.environ["WEFT"])
    monkeypatch.setenv("PATH", str(program.parent))
    monkeypatch.setenv("WEFT", "absent")
    with pytest.raises(weft.WeftError, match="no program 'absent'"):
        weft.run(LONE_FLOW)
    assert weft.run(LONE_FLOW, program=program).passed
    monkeypatch.delenv("WEFT")
    assert weft.run(LONE_FLOW).passed


def test_a_program_that_dies_leaves_no_earlier_result_in_its_place(tmp_path):
    weft.run(LONE_FLOW, out=tmp_path)
    dying = tmp_path / "dying"
    dying.write_text("#!/bin/sh\nkill -9 $$\n")
    dying.chmod(0o755)
    with pytest.raises(weft.WeftError, match="killed by signal 9"):
        weft.run(LONE_FLOW, out=tmp_path, program=dying)


@pytest.mark.filterwarnings("ignore::weft.WeftWarning")
def test_a_sweep_has_numbers_in_stated_units():
    sweep = weft.sweep(LONE_FLOW, {"link.rate": ["100Gbps", "HDR"], "link.delay": ["1us", "1.1us"],
                                   "switch.buffer.size": ["4MiB"]}, seeds=2)
    assert sweep.units == {"link.rate": "Gb/s", "link.delay": "ns", "switch.buffer.size": "B"}
    runs = sweep.runs
    assert list(runs["link.delay"]) == [1000, 1000, 1100, 1100] * 2
    assert set(runs["switch.buffer.size"]) == {4 * 2**20} and list(runs["seed"]) == [1, 2] * 4
    assert list(runs["fct.max_ns"]) == pytest.approx(
        list(lone_flow_ns(runs["link.rate"], runs["link.delay"])))
    assert list(runs["passed"]) == [True] * 2 + [False] * 6 and not sweep.passed
    assert list(runs.select_dtypes(exclude=["number", "bool"])) == ["status", "bottleneck",
                                                                    "failure"]
    means = sweep.summary.query("metric == 'fct.max_ns'").set_index(["link.rate", "link.delay"])
    assert means.loc[(200, 1100), "mean"] == pytest.approx(lone_flow_ns(200, 1100))


def test_words_tables_and_flags_among_the_varied_values():
    runs = weft.sweep(settings=ONE_WRITE, vary={
        "hca.pcie.tags": [8, "unlimited"], "link.delay": ["auto", "2us"],
        "switch.ecn": [{"kmin": "1KB", "kmax": "2KB"}], "link.check": [True],
        "hca.congestion": ["dcqcn"], "switch.pfc.priorities": [[3, 4]],
    }).runs
    assert list(runs["hca.pcie.tags"]) == [8, 8, math.inf, math.inf]
    assert list(runs["link.delay"].isna()) == [True, False] * 2
    assert list(runs["link.delay.text"]) == ["auto", "2us"] * 2
    assert list(runs.loc[0, ["switch.ecn.kmin", "switch.ecn.kmax", "hca.congestion"]]) == [
        1000, 2000, "dcqcn"]
    assert runs["link.check"].dtype == bool and runs["passed"].all()


def test_a_refused_point_is_a_row_of_missing_values():
    runs = weft.sweep(LONE_FLOW, {"fabric.hosts": np.array([2, 3]), "watch": ["007", "none"]}).runs
    assert list(runs["watch"]) == ["007", "none"] * 2
    assert list(runs["status"]) == ["refused", "completed"] * 2
    assert list(runs["fabric.hosts"]) == [2, 2, 3, 3]
    assert list(runs["fabric.hosts.measured"].fillna(0)) == [0, 2, 0, 3]


def test_size_finds_what_arithmetic_does(tmp_path):
    limit = {"expect.fct.max_ns": {"max": 100_000}}
    sizing = weft.size(LONE_FLOW, "link.delay", limit, greatest=True, high="20us", step="100ns",
                       over={"link.rate": ["100G", "200G"]}, out=tmp_path)
    longest = [(100_000 - lone_flow_ns(gbps, 0)) / 4 // 100 * 100 for gbps in (100, 200)]
    for each in sizing, weft.load(tmp_path):
        assert (each.status, each.value, each.setting) == ("found", longest[0], "4us")
        assert each.units == {"link.rate": "Gb/s", "link.delay": "ns"}
        assert list(each.cases["link.delay"]) == longest
        assert each.trials.query("passed and `link.rate` == 100")["link.delay"].max() == longest[0]


def test_size_may_find_nothing():
    sizing = weft.size(LONE_FLOW, "link.rate", low="10G", high="20G", step="10G")
    assert (sizing.status, sizing.setting) == ("nothing_passes", None)
    assert math.isnan(sizing.value) and set(sizing.trials["link.rate"]) <= {10, 20}


def descendants_of(pid):
    children = [int(child) for task in Path(f"/proc/{pid}/task").glob("*/children")
                for child in task.read_text().split()]
    return children + [each for child in children for each in descendants_of(child)]


@pytest.mark.parametrize("call, processes", [("run(None, LONG)", 1),
                                             ("sweep(None, {}, LONG, seeds=2, jobs=2)", 3)])
def test_an_interrupt_leaves_no_process_or_file(call, processes, tmp_path):
    """Only Python gets the signal, as in a notebook."""
    script = ("import signal, weft; signal.signal(signal.SIGINT, signal.default_int_handler);"
              f"LONG = {{'traffic.long.size': '1TB'}}; weft.{call}")
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True,
                          env={**os.environ, "TMPDIR": str(tmp_path)}) as python:
        while len(started := descendants_of(python.pid)) < processes or not any(
                tmp_path.glob("weft-*/*")):
            assert python.poll() is None, python.stderr.read()
            time.sleep(0.05)
        python.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in python.stderr.read()
    assert [pid for pid in started if Path(f"/proc/{pid}").exists()] == []
    assert list(tmp_path.iterdir()) == []
