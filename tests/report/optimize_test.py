"""The page of `weft optimize`."""

import json

from browser_test import ROOT, BrowserCase

INCAST = ROOT / "testbenches/validation/optimize/incast.toml"
SEARCH = ["optimize", INCAST, "--vary=switch.buffer.size=256KiB..8MiB",
          "--vary=switch.ecn.kmin=8KB..512KB", "--runs=60"]
VICTIM = "traffic.victim.fct.max_ns"


class OptimizeTest(BrowserCase):
    def front(self):
        return json.loads((self.folder / "optimize.json").read_text())["front"]

    def test_front_of_one_metric(self):
        self.open_report(*SEARCH, "--minimize=fct.mean_ns")
        [best], series = self.front(), self.charts["fct.mean_ns"]["series"]
        [point] = series["best"]
        self.assertEqual(point["x"], best["design"])
        self.assertAlmostEqual(point["y"] * 1000, best["metrics"]["fct.mean_ns"])
        self.assertLessEqual(point["y"], min(other["y"] for other in series["others that passed"]))

    def test_front_of_two_metrics(self):
        self.open_report(*SEARCH, "--set=expect.fct.max_ns={max=450000}",
                         "--minimize", "area.buffer_mm2", VICTIM)
        self.assertEqual(self.texts("h2"),
                         ["The front", "On fresh seeds", "The search", "Settings"])
        chart = self.charts[f"{VICTIM} against area.buffer_mm2"]
        self.assertEqual(chart["axes"], ["area.buffer (mm²)", "traffic.victim.fct.max (µs)"])
        self.assertEqual(
            [(point["name"], point["x"], point["y"]) for point in chart["series"]["front"]],
            [(f"#{each['design']}", each["metrics"]["area.buffer_mm2"],
              each["metrics"][VICTIM] / 1000) for each in self.front()])
        self.assertIn("failed", chart["series"])

    def test_front_of_three_metrics(self):
        self.open_report(*SEARCH, "--minimize", "area.buffer_mm2", VICTIM,
                         "--maximize=goodput_gbps")
        self.assertEqual(len(self.charts), 3)
        points = self.charts["goodput_gbps against area.buffer_mm2"]["series"]["front"]
        self.assertEqual({int(point["name"][1:]): point["y"] for point in points},
                         {each["design"]: each["metrics"]["goodput_gbps"] for each in self.front()})

    def test_no_front(self):
        self.open_report(*SEARCH, "--set=expect.fct.max_ns={max=1}", "--minimize",
                         "area.buffer_mm2", VICTIM, status=1)
        self.assertIn("The nearest miss", self.texts(".verdict.bad")[0])

    def test_searched_names_stay_text(self):
        name = "</script><script>alert(1)</script><img><!--&amp;"
        scenario = self.folder / "<img src=x>.toml"
        scenario.write_text(f"[traffic.'{name}']")
        metric = f"traffic.{name}.fct.max_ns"
        self.open_report("optimize", scenario, f"--vary=traffic.{name}.size=1KB..9KB:2KB",
                         f"--minimize={metric}", "--maximize=goodput_gbps")
        self.assertEqual(self.texts("h1"), ["<img src=x>"])
        self.assertIn(metric, self.texts(".verdict")[0])
        self.assertIn(f"traffic.{name}.size", self.texts("table")[0])
        self.assertIn(f"goodput_gbps against {metric}", self.charts)
        self.assertEqual(self.ask("document.images.length"), 0)
