"""Plots an incast's buffer use and completion time for each ECN threshold.

usage: ecn_thresholds.py FIGURE.png
"""

import sys

import matplotlib.pyplot as plt

import weft

INCAST = {
    "fabric.hosts": 9,
    "link.rate": "100Gbps",
    "traffic.incast": {"pattern": "incast", "senders": 8, "size": "2MiB"},
}
THRESHOLDS = [{"kmin": f"{kib}KiB", "kmax": f"{4 * kib}KiB"} for kib in (25, 50, 100, 200, 400)]
PANELS = [("buffer.peak_bytes", "peak buffer (MiB)", 2**20),
          ("fct.max_ns", "last completion (ms)", 1e6)]


def main(figure_path: str) -> None:
    sweep = weft.sweep(vary={"switch.ecn": THRESHOLDS, "link.length": ["5m", "500m"]},
                       settings=INCAST, seeds=5)
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
    for panel, (metric, label, unit) in zip(panels, PANELS):
        estimates = sweep.summary[sweep.summary["metric"] == metric]
        for metres, rows in estimates.groupby("link.length"):
            panel.errorbar(rows["switch.ecn.kmin"] / 1024, rows["mean"] / unit,
                           (rows["ci95_high"] - rows["mean"]) / unit,
                           marker="o", capsize=3, label=f"{metres:g} m cables")
        panel.set(xlabel="marking begins at (KiB)", ylabel=label)
    panels[0].legend()
    figure.suptitle("An 8:1 incast under DCQCN, with 95% intervals over 5 seeds")
    figure.savefig(figure_path)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
