"""The section "Senders" of a run's page."""

import csv

from browser_test import SCENARIOS, BrowserCase


class SendersTest(BrowserCase):
    def column(self, flow, name):
        with open(self.folder / "senders.csv") as file:
            rows = csv.DictReader(file)
            return [float(row[name]) for row in rows if row["flow"] == flow and row[name]]

    def heights(self, chart, flow):
        curves = self.charts[chart]["series"]
        (curve,) = (curves[name] for name in curves if name.startswith(f"flow {flow},"))
        self.assertLess(len(curve), 610)
        return [point["y"] for point in curve]

    def test_senders_under_dcqcn(self):
        self.open_report("run", SCENARIOS / "incast_dcqcn.toml", "--trace-flows=0,1")
        self.assertIn("Senders", self.texts("h2"))
        self.assertNotIn("Congestion window", self.charts)
        rates = self.heights("Rate allowed", "0")
        self.assertEqual(rates[0], 100)
        self.assertEqual(min(rates), min(self.column("0", "rate_gbps")))
        # Eight senders share 100 Gb/s, so each must fall to its share, and later climbs back.
        self.assertLess(min(rates), 12.5)
        self.assertGreater(max(rates[rates.index(min(rates)):]), 1.5 * min(rates))
        self.assertAlmostEqual(
            1000 * max(self.heights("Round trip", "1")), max(self.column("1", "round_trip_ns"))
        )

    def test_senders_under_nscc(self):
        self.open_report("run", SCENARIOS / "ultra_ethernet.toml", "--trace-flows=all")
        self.assertIn("8 of 15 traced flows", self.texts("main")[0])
        windows = self.heights("Congestion window", "7")
        recorded = self.column("7", "window_bytes")
        self.assertEqual([1024 * min(windows), 1024 * max(windows)], [min(recorded), max(recorded)])
