"""The reports, as a browser shows them."""

import csv
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

ROOT = Path(__file__).resolve().parents[2]
SCENARIOS = ROOT / "testbenches/scenarios"
SCREENSHOTS = ROOT / "build/screenshots"
BROWSER_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update --disable-dev-shm-usage
    --hide-scrollbars""".split()

# JavaScript that returns each chart's axes, ticks and data from Chart.js, by its caption.
CHARTS = """
return Object.fromEntries([...document.querySelectorAll("figure.chart")].map((figure) => {
  const chart = Chart.getChart(figure.querySelector("canvas"));
  return [figure.querySelector("figcaption").textContent, {
    axes: [chart.options.scales.x.title.text, chart.options.scales.y.title.text],
    ticks: chart.scales.x.ticks.map((tick) => tick.label),
    series: Object.fromEntries(chart.data.datasets.map((set) => [set.label, set.data])),
  }];
}));
"""

# For each canvas, the share of its pixels that have a strong colour.
COLOURED = """
return [...document.querySelectorAll("canvas")].map((canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let coloured = 0;
  for (let i = 0; i < data.length; i += 4) coloured += Math.abs(data[i] - data[i + 2]) > 40;
  return (4 * coloured) / data.length;
});
"""

# How many of a timeline's pixels have each colour of its legend.
PAINTED = """
const canvas = document.querySelector(".timeline canvas");
// Chromium warns if one canvas is read twice, so this reads a copy.
const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
copy.drawImage(canvas, 0, 0);
const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
const pixels = {};
for (let i = 0; i < data.length; i += 4) {
  const colour = `rgb(${data[i]}, ${data[i + 1]}, ${data[i + 2]})`;
  pixels[colour] = (pixels[colour] || 0) + 1;
}
return Object.fromEntries([...document.querySelectorAll(".timeline .legend span")].map(
  (entry) => [entry.childNodes[1].data.trim(), pixels[entry.firstChild.style.background]]));
"""

PIPELINE = """
fabric = { protocol = "infiniband", hosts = 32 }
[traffic.model]
pattern = "llm"
ranks = 16
layers = 8
width = 256
heads = 8
vocabulary = 0
sequence = 128
batch = 24
gpu.tflops = 5
parallel = { tensor = 2, pipeline = 4 }
"""


class BrowserCase(unittest.TestCase):
    """What the tests of every page share."""

    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in BROWSER_FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        cls.browser = webdriver.Chrome(
            service=Service(shutil.which("chromedriver")), options=options
        )
        cls.addClassCleanup(cls.browser.quit)
        SCREENSHOTS.mkdir(exist_ok=True)

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def open_report(self, *arguments, status=0):
        """Runs weft, opens its report, and checks what must be true of every report."""
        command = [ROOT / "build/bin/weft", *arguments, "--out", self.folder]
        run = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(run.returncode, status, run.stdout + run.stderr)
        self.browser.set_window_size(1200, 900)
        self.browser.get((self.folder / "report.html").as_uri())
        self.assertEqual(self.browser.get_log("browser"), [])
        self.assertEqual(self.ask("performance.getEntriesByType('resource').length"), 0)
        self.assertEqual(self.ask("document.querySelector('main > *').classList[0]"), "verdict")
        self.assertLessEqual(self.ask("document.body.scrollWidth"), 1200)
        self.assertGreater(min(self.browser.execute_script(COLOURED)), 0.0001)
        self.charts = self.browser.execute_script(CHARTS)
        for chart in self.charts.values():
            across, up = chart["axes"]
            self.assertRegex(up, r"\(.+\)$")
            self.assertGreater(len(chart["ticks"]), 1, across)
        self.browser.set_window_size(1200, self.ask("document.body.scrollHeight") + 200)
        self.browser.save_screenshot(str(SCREENSHOTS / f"{self._testMethodName[5:]}.png"))

    def ask(self, expression):
        return self.browser.execute_script("return " + expression)

    def texts(self, selector):
        return [each.text for each in self.browser.find_elements(By.CSS_SELECTOR, selector)]


class ReportTest(BrowserCase):
    def test_run(self):
        self.open_report("run", SCENARIOS / "incast_pfc.toml")
        self.assertIn("Passed", self.texts(".verdict")[0])
        self.assertEqual(self.texts(".map figcaption"), ["Load", "Pause time"])
        self.assertEqual(
            self.texts("h2"),
            ["Topology", "Over time", "Latency and slowdown", "Memory ledger", "Measurements",
             "Settings"],
        )
        self.assertIn("pause threshold", self.charts["Fullest ingress"]["series"])
        self.assertIn("Flow slowdown", self.charts)

        metrics = json.loads((self.folder / "summary.json").read_text())["metrics"]
        buffer = self.charts["Whole buffer"]
        unit = {"(KiB)": 2**10, "(MiB)": 2**20}[buffer["axes"][1].split()[-1]]
        peak = max(point["y"] for point in buffer["series"]["in use"]) * unit
        self.assertAlmostEqual(peak / metrics["buffer.peak_bytes"], 0.975, delta=0.0251)

        self.browser.find_elements(By.TAG_NAME, "summary")[-1].click()
        self.assertIn("switch.pfc.xon_offset", self.texts("details")[-1])

    def test_failed_infiniband_run(self):
        scenario = SCENARIOS / "infiniband_credit_limit.toml"
        self.open_report("run", scenario, "--set=expect.drops.total=1", status=1)
        self.assertIn("drops.total is 0, expected 1", self.texts(".verdict.bad")[0])
        self.assertEqual(self.texts(".map figcaption"), ["Load", "Credit waits"])

    def test_8192_hosts(self):
        scenario = self.folder / "large.toml"
        scenario.write_text(
            'fabric = { topology = "fat_tree", radix = 32 }\n'
            'traffic.all = { pattern = "permutation", size = "8KiB" }'
        )
        self.open_report("run", scenario)
        self.assertIn("8,192", self.texts(".tiles")[0])
        self.assertLess((self.folder / "report.html").stat().st_size, 1_000_000)
        self.assertLess(self.ask("document.querySelectorAll('*').length"), 5000)
        self.assertLess(self.ask("document.querySelector('.map').offsetHeight"), 700)

        canvas = self.browser.find_element(By.CSS_SELECTOR, ".map canvas")
        pointer = webdriver.ActionChains(self.browser)
        pointer.move_to_element_with_offset(canvas, 0, canvas.size["height"] // 2 - 40).perform()
        self.assertRegex(canvas.get_attribute("title"), r"^host\d+: [\d.]+%$")

    def open_pipeline(self, *keys):
        """Returns the percents in the timeline's legend."""
        scenario = self.folder / "pipeline.toml"
        scenario.write_text(PIPELINE)
        self.open_report("run", scenario, *(f"--set={key}" for key in keys))
        entries = (text.rsplit(" ", 1) for text in self.texts(".timeline .legend span"))
        return {name: float(share.rstrip("%")) for name, share in entries}

    def test_timeline(self):
        legend = self.open_pipeline()
        self.assertEqual(
            self.texts(".timeline figcaption"), ["model: step 1 of 1, on 4 of 16 GPUs"]
        )
        metrics = json.loads((self.folder / "summary.json").read_text())["metrics"]
        for name, metric in (("bubble", "bubble_ns"), ("tensor exposed", "exposed.tensor_ns")):
            share = metrics[f"traffic.model.{metric}"] / metrics["traffic.model.step_ns"]
            self.assertAlmostEqual(legend[name], 100 * share, delta=0.1)
        painted = self.browser.execute_script(PAINTED)
        self.assertAlmostEqual(
            painted["bubble"] / painted["backward"], legend["bubble"] / legend["backward"],
            delta=0.02,
        )

        # The step lasts 45 forward passes. The first stage is idle from the 5th to the 10th.
        canvas = self.browser.find_element(By.CSS_SELECTOR, ".timeline canvas")
        pointer = webdriver.ActionChains(self.browser)
        pointer.move_to_element_with_offset(canvas, -270, 15 - canvas.size["height"] // 2).perform()
        self.assertRegex(
            canvas.get_attribute("title"), r"^stage 0, rank 0, at 0\.5\d* ms\nbubble: 100%$"
        )
        self.browser.find_element(By.TAG_NAME, "summary").click()
        self.assertIn("stage 3, rank 12", self.texts("details")[0])

    def test_timeline_of_many_small_calls(self):
        legend = self.open_pipeline(*(f"traffic.model.{key}" for key in (
            "ranks=32", "layers=64", "parallel.pipeline=16", "batch=128", "sequence=32")))
        self.assertLess((self.folder / "report.html").stat().st_size, 600_000)
        data = json.loads(self.ask("document.querySelector('.timeline script').text"))
        for place, activity in enumerate(data["activities"]):
            percents = []
            for value in (value for row in data["rows"] for value in row["tracks"][place]):
                percents += percents[-1:] * -value if value < 0 else [value]
            drawn = sum(percents) * data["bin"] / data["length"] / 16
            self.assertAlmostEqual(drawn, legend.get(activity["name"], 0), delta=0.15)
        self.assertGreater(legend["tensor exposed"], 1)

    def test_timeline_of_a_stopped_run(self):
        self.open_pipeline("stop=1ms")
        self.assertRegex(self.texts(".timeline .note")[0], "^The run ended before .* lasts 1 ms")

    def test_sizing(self):
        self.open_report(
            "size", SCENARIOS / "studies/buffer_port.toml", "--find=switch.pfc.headroom",
            "--over=link.length=5m,100m,300m",
        )
        least = json.loads((self.folder / "size.json").read_text())["least"]
        self.assertIn(f"{least:,} B", self.texts(".verdict strong")[0])
        cases = self.charts["The least value in each case"]
        self.assertEqual(cases["ticks"], ["5m", "100m", "300m"])
        self.assertEqual(cases["series"][""][-1]["y"] * 1024, least)

    def test_headroom(self):
        self.open_report("headroom", SCENARIOS / "studies/buffer_port.toml", "--length=5m,100m")
        self.assertIn("Cable 101,010 B", self.texts(".legend")[0])

    def test_sweep(self):
        self.open_report(
            "sweep", SCENARIOS / "incast_leaf_spine.toml", "--seeds=3", "--plot=slowdown.p50",
            "--vary=traffic.incast.senders=12,15", "--vary=switch.routing.policy=ecmp,adaptive",
            "--set=expect.fct.max_ns={min=0}",
        )
        with open(self.folder / "summary.csv") as file:
            row = next(row for row in csv.DictReader(file) if row["metric"] == "slowdown.p50")
        point = self.charts["slowdown.p50"]["series"]["switch.routing.policy=ecmp"][0]
        self.assertGreater(point["error"], 0)
        self.assertAlmostEqual(point["y"] + point["error"], float(row["ci95_high"]), places=5)

    def test_crowded_sweep(self):
        self.open_report(
            "sweep", SCENARIOS / "lone_flow.toml", "--plot=fct.max_ns",
            "--set=expect.drops.total=1",
            "--vary=link.length=0m,1m,2m,3m,5m,10m,20m,100m,1000m,2000m", status=1,
        )
        self.browser.find_element(By.XPATH, "//th[.='seed']")
        self.assertLess(self.ask("document.querySelector('th').offsetHeight"), 40)
        places = self.ask("""((x) => x.ticks.map((tick) => x.getPixelForValue(tick.value)))(
            Chart.getChart(document.querySelector("canvas")).scales.x)""")
        self.assertGreater(min(b - a for a, b in zip(places, places[1:])), 30)

    def test_names_stay_text(self):
        name = "</script><script>alert(1)</script><!--<img src=x>&amp;"
        scenario = self.folder / "<img src=x>.toml"
        scenario.write_text(f"[traffic.'{name}']\n[expect]\n'traffic.{name}.flows.total' = 8")
        key = f"traffic.{name}.size"
        for arguments in (
            ["run", scenario],
            ["size", scenario, "--find=link.delay", "--over=link.rate=100G,200G"],
            ["sweep", scenario, f"--plot=traffic.{name}.fct.max_ns", "--vary=link.mtu=1024,2048"],
        ):
            self.open_report(*arguments)
            self.assertEqual(self.texts("h1"), ["<img src=x>"])
            self.assertIn(name, self.texts("main")[0])
            self.assertIn(key, self.ask("document.body.textContent"))
            self.assertEqual(self.ask("document.images.length"), 0)


if __name__ == "__main__":
    unittest.main()
