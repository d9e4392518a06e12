"""The page of `weft compare`."""

import csv
import subprocess

from browser_test import ROOT, SCENARIOS, BrowserCase

INCAST = SCENARIOS / "incast_leaf_spine.toml"


class CompareTest(BrowserCase):
    def store(self, name, *arguments):
        subprocess.run([ROOT / "build/bin/weft", *arguments, "--out", self.folder / name],
                       capture_output=True)
        return self.folder / name

    def test_compare(self):
        folders = [self.store(scheme, "run", INCAST, f"--set=hca.congestion={scheme}")
                   for scheme in ("dcqcn", "timely")]
        self.open_report("compare", *folders)
        self.assertEqual(self.texts("h2"), ["Settings", "Distributions", "Metrics"])
        self.assertIn("hca.congestion dcqcn timely", self.texts("table")[1])
        curves = self.charts["Slowdown"]["series"]
        for label, folder in zip("AB", folders):
            with open(folder / "flows.csv") as file:
                slowdowns = sorted(float(row["slowdown"]) for row in csv.DictReader(file))
            name = next(name for name in curves if name.startswith(label))
            self.assertTrue(name.endswith(folder.name))
            curve = {point["y"]: point["x"] for point in curves[name]}
            self.assertEqual([curve[0], curve[50], curve[100]], slowdowns[::7])

    def test_a_legend_shows_where_long_names_differ(self):
        scenario = SCENARIOS / "lone_flow.toml"
        self.open_report("compare", *(self.store(f"{'é' * 60}_{number}_{'x' * 60}", "run", scenario)
                                      for number in (17, 18)))
        for name, number in zip(sorted(self.charts["Slowdown"]["series"]), (17, 18), strict=True):
            self.assertIn(f"é_{number}_x", name)
            self.assertLess(len(name), 60)

    def test_compare_over_seeds(self):
        sweep = self.store("sweep", "sweep", INCAST, "--seeds=3",
                           "--vary=switch.routing.policy=ecmp,adaptive")
        self.open_report("compare", sweep, ROOT / "tests/release/stored/runs/incast_pfc")
        with open(sweep / "summary.csv") as file:
            row = next(row for row in csv.DictReader(file) if row["metric"] == "slowdown.p99")
        chart = self.charts["slowdown.p99"]
        self.assertEqual(chart["ticks"], ["A", "B", "C"])
        point = chart["series"][""][0]
        self.assertAlmostEqual(point["y"] + point["error"], float(row["ci95_high"]), places=5)

    def test_compared_names_stay_text(self):
        name = "</script><script>alert(1)</script><!--<img src=x>&amp;"
        scenario = self.folder / "named.toml"
        scenario.write_text(f"[traffic.'{name}']\n[expect]\n'traffic.{name}.fct.max_ns'.max = 1")
        self.open_report(
            "compare", self.store("<img src=x>", "run", scenario),
            self.store("b", "run", scenario, "--set=link.rate=100G"),
        )
        self.assertIn("<img src=x>", self.texts("h1")[0])
        self.assertIn(f"B failed: traffic.{name}.fct.max_ns", self.texts(".verdict")[0])
        self.assertEqual(self.ask("document.images.length"), 0)
