"""What release 0.1 wrote, in stored/, still loads and gives its results, and its names exist.

Never write those files again: they stand for the ones that users have kept.
"""

import csv
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

STORED = Path(__file__).parent / "stored"

# The runs whose results a correction in docs/upgrading.md has moved. They depend on the seed, so
# the stored figures must still be within the spread over seeds.
CORRECTED = {"incast_dcqcn": "Pacing"}
SEEDS = 40

# Means are now exact sums, and 0.1 rounded after each sample: "Means" in docs/upgrading.md.
MEAN = re.compile(r"mean|stage\.")
ROUNDING = 1e-11

# size.json is for this scenario.
STOPPED_RECEIVER = [
    "stop=300us", "fabric.hosts=2", "link.rate=800Gbps", "link.length=100m",
    "switch.preset=spectrum4", "switch.buffer.size=8MiB", "switch.buffer.alpha=0.125",
    "switch.ecn.enabled=false", "hca.congestion=none", "traffic.stream.pattern=incast",
    "traffic.stream.size=16MiB", "fault.stop.kind=pause_storm", "fault.stop.host=0",
    "expect.drops.total=0",
]


def read_json(path):
    return json.loads(path.read_text())


def read_csv(path):
    with open(path, newline="") as file:
        return list(csv.reader(file))


def read_rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


class Stored(unittest.TestCase):
    def setUp(self):
        scratch = self.enterContext(tempfile.TemporaryDirectory())
        self.folder = Path(shutil.copytree(STORED, Path(scratch, "stored")))

    def weft(self, *arguments):
        outcome = subprocess.run([os.environ["WEFT"], *arguments], cwd=self.folder, text=True,
                                 capture_output=True)
        self.assertEqual(outcome.returncode, 0, outcome.stdout + outcome.stderr)
        return outcome.stdout

    def assert_includes(self, new, old, where=""):
        """New fields are allowed."""
        if isinstance(old, float) and MEAN.search(where):
            return self.assertAlmostEqual(new, old, delta=old * ROUNDING, msg=where)
        if not isinstance(old, dict):
            return self.assertEqual(new, old, where)
        for name, value in old.items():
            self.assertIn(name, new, where)
            self.assert_includes(new[name], value, f"{where}/{name}")

    def assert_extends(self, new_path, old_path, compares_rows=True):
        """New last columns are allowed."""
        old = read_csv(old_path)
        new = [row[:len(old[0])] for row in read_csv(new_path)]
        self.assertEqual(new if compares_rows else new[:1], old if compares_rows else old[:1])

    def test_result_folders_repeat(self):
        runs = sorted(STORED.glob("runs/*"))
        self.assertEqual(len(runs), 11)
        for run in runs:
            scenario = run / "scenario.toml"
            if "[rtl." in scenario.read_text() and os.environ["WEFT_HAS_RTL"] != "1":
                continue
            with self.subTest(run.name):
                self.weft("run", scenario, "--out", run.name)
                old = read_json(run / "summary.json")
                new = read_json(self.folder / run.name / "summary.json")
                self.assertLessEqual(old.keys(), new.keys())
                exact = ["format", "status", "failures"]
                exact += [] if run.name in CORRECTED else ["metrics", "tables", "expectations"]
                self.assert_includes(new, {name: old[name] for name in exact})
                for table in run.glob("*.csv"):
                    self.assert_extends(self.folder / run.name / table.name, table,
                                        run.name not in CORRECTED)

    def test_corrected_runs_are_within_the_spread_over_seeds(self):
        manual = (Path(__file__).parents[2] / "docs/upgrading.md").read_text()
        for name, correction in CORRECTED.items():
            self.assertIn(f"| {correction}", manual)
            run = STORED / "runs" / name
            scenario = self.folder / "unjudged.toml"
            scenario.write_text((run / "scenario.toml").read_text().split("[expect]")[0])
            self.weft("sweep", scenario, "--seeds", str(SEEDS), "--out", name)
            rows = read_rows(self.folder / name / "results.csv")
            for metric, value in read_json(run / "summary.json")["metrics"].items():
                values = [float(row[metric]) for row in rows]
                self.assertTrue(min(values) <= value <= max(values), f"{name}: {metric} {value}")

    def test_the_baseline_holds(self):
        self.weft("test", "suite", "--baseline", "baseline.json")

    def test_the_sweep_folder_is_taken_up_and_loses_nothing(self):
        self.weft("sweep", "suite/lone_flow.toml", "--vary", "switch.buffer.size=32MiB,64MiB",
                  "--seeds", "2", "--out", "sweep")
        for point in STORED.glob("sweep/points/*"):
            self.assertEqual((self.folder / "sweep/points" / point.name).read_text(),
                             point.read_text())
            if point.suffix == ".toml":
                old = json.loads(point.with_suffix(".result").read_text().split("\n", 1)[1])
                self.assert_includes(json.loads(self.weft("run", point, "--json"))["metrics"],
                                     old["metrics"])
        results = read_rows(self.folder / "sweep/results.csv")
        for new, old in zip(results, read_rows(STORED / "sweep/results.csv"), strict=True):
            self.assertTrue(new["bottleneck"].startswith(old.pop("bottleneck")))
            self.assert_includes(new, old)
        estimates = read_csv(self.folder / "sweep/summary.csv")
        for row in read_csv(STORED / "sweep/summary.csv"):
            self.assertIn(row, [new[:len(row)] for new in estimates])

    def test_the_sizing_has_its_answer(self):
        new = json.loads(self.weft("size", "/dev/null", "--find=switch.pfc.headroom", "--json",
                                   *[f"--set={key}" for key in STOPPED_RECEIVER]))
        old = read_json(STORED / "size.json")
        del old["version"]
        self.assert_includes(new, old)

    def test_every_name_exists(self):
        names = read_json(STORED / "names.json")
        for command, options in names["commands"].items():
            found = re.findall(r"--[a-z-]+", self.weft(command, "--help").split("Examples")[0])
            self.assertEqual(set(options) - set(found), set(), command)
        for kind, arguments in ("keys", []), ("metrics", ["--metrics"]):
            found = re.findall(r"^\S+", self.weft("params", *arguments), re.MULTILINE)
            self.assertEqual(set(names[kind]) - set(found), set())


if __name__ == "__main__":
    unittest.main()
