// Draws each figure.chart of the page with Chart.js.
(() => {
  "use strict";

  const COLOURS = [
    "#1f66b3", "#e08a1e", "#2a9d8f", "#8e5bb5", "#c8547c", "#6b7a2f", "#4fb0e0", "#7d6553",
  ];
  const THRESHOLD_COLOURS = ["#bb2d2d", "#5b6675", "#9a6200"];
  const LETTER_PIXELS = 7.5;

  /** @type {Record<string, [name: string, factor: number][]>} */
  const MULTIPLES = {
    ns: [["ns", 1], ["µs", 1e3], ["ms", 1e6], ["s", 1e9]],
    B: [["B", 1], ["KiB", 2 ** 10], ["MiB", 2 ** 20], ["GiB", 2 ** 30]],
  };

  /** @param {number} value @returns {string} */
  const format = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 6 });

  /**
   * Chooses the multiple of an axis's unit, such as us for ns, that suits its values.
   * @param {Axis} axis @param {number[]} values
   */
  function fit(axis, values) {
    const greatest = values.reduce((a, b) => Math.max(a, b), 0);
    const least = values.reduce((a, b) => Math.min(a, b), greatest);
    const multiples = axis.ticks.length === 0 && MULTIPLES[axis.unit];
    const fitting = multiples ? multiples.filter(([, size]) => 2 * size <= greatest) : [];
    const [unit, factor] = fitting.pop() || [axis.unit, 1];
    const labels = new Map(axis.ticks);
    return {
      title: unit === "" ? axis.title : `${axis.title} (${unit})`,
      logarithmic: axis.logarithmic && least > 0 && greatest >= 10 * least,
      labels,
      factor,
      least: least / factor,
      greatest: greatest / factor,
      /** @param {number} value @returns {string} */
      describe: (value) => labels.get(value) || `${format(value)} ${unit}`,
    };
  }

  /** @typedef {ReturnType<typeof fit>} FittedAxis */

  /**
   * The tick positions whose labels do not overlap. Chart.js removes labels as if they were evenly
   * spaced, so it would print unevenly spaced labels over each other.
   * @param {FittedAxis} axis @param {number[]} places @param {ChartScale} built
   * @returns {number[]}
   */
  function withRoom(axis, places, built) {
    const along = axis.logarithmic ? Math.log : Number;
    const gaps = places.slice(1).map((place, index) => along(place) - along(places[index]));
    if (Math.max(...gaps) < 1.01 * Math.min(...gaps)) return places;
    const pixels = (0.85 * built.maxWidth) / (along(built.max) - along(built.min));
    let taken = -Infinity;
    return places.filter((place) => {
      const halfWidth = 0.5 * LETTER_PIXELS * (axis.describe(place).length + 1);
      if (along(place) * pixels - halfWidth < taken) return false;
      taken = along(place) * pixels + halfWidth;
      return true;
    });
  }

  /** @param {FittedAxis} axis @returns {object} */
  function scaleOf(axis) {
    const scale = {
      type: axis.logarithmic ? "logarithmic" : "linear",
      title: { display: true, text: axis.title },
      grid: { color: "#edf0f3" },
    };
    if (axis.labels.size === 0) {
      /** @param {number} value @returns {string | null} */
      const callback = (value) =>
        axis.logarithmic && !/^[125]e/.test(Number(value.toPrecision(6)).toExponential())
          ? null
          : format(value);
      const range = axis.logarithmic ? { min: axis.least / 1.1, max: axis.greatest * 1.1 } : {};
      return { ...scale, ...range, ticks: { maxRotation: 0, includeBounds: false, callback } };
    }
    const places = [...axis.labels.keys()].sort((a, b) => a - b);
    const [first, last] = [places[0], places[places.length - 1]];
    const margin = (last - first) / (places.length > 4 ? 25 : 8) || 1;
    const stretch = (last / first) ** 0.04;
    return {
      ...scale,
      min: axis.logarithmic ? first / stretch : first - margin,
      max: axis.logarithmic ? last * stretch : last + margin,
      ticks: { callback: axis.describe },
      /** @param {ChartScale} built */
      afterBuildTicks: (built) => {
        built.ticks = withRoom(axis, places, built).map((value) => ({ value }));
      },
    };
  }

  /** @param {Series} series @param {Series[]} all @returns {string} */
  function colourOf(series, all) {
    if (series.style === "passed") return "#17794a";
    if (series.style === "failed") return "#bb2d2d";
    if (series.style === "faint") return "#b4bcc7";
    const isThreshold = series.style === "threshold";
    const colours = isThreshold ? THRESHOLD_COLOURS : COLOURS;
    const alike = all.filter((other) => (other.style === "threshold") === isThreshold);
    return colours[alike.indexOf(series) % colours.length];
  }

  /** @param {Series} series @param {Series[]} all @param {FittedAxis} x @param {FittedAxis} y */
  function datasetOf(series, all, x, y) {
    const isLine = series.style === "curve" || series.style === "threshold";
    // On a category axis, the series are offset sideways, so that their error bars do not overlap.
    const isAside = series.style === "points" && x.labels.size > 0;
    const shift = isAside ? (0.3 * (all.indexOf(series) - (all.length - 1) / 2)) / all.length : 0;
    return {
      label: series.name,
      data: series.points.map(([across, up, error, name]) => ({
        x: across / x.factor + shift,
        y: up / y.factor,
        error: error / y.factor,
        place: across / x.factor,
        name,
      })),
      borderColor: colourOf(series, all),
      backgroundColor: colourOf(series, all),
      borderWidth: series.style === "threshold" ? 1.25 : 1.75,
      borderDash: series.style === "threshold" ? [6, 4] : [],
      showLine: isLine || series.style === "joined",
      pointRadius: isLine && series.points.length > 1 ? 0 : series.style === "failed" ? 5 : 3,
      pointStyle: series.style === "failed" ? "crossRot" : isLine ? "line" : "circle",
      clip: 6,
    };
  }

  /** @typedef {ReturnType<typeof datasetOf>} Dataset */

  /** @param {Chart} chart @param {Dataset[]} datasets */
  function drawErrorBars(chart, datasets) {
    const { ctx, scales } = chart;
    ctx.save();
    ctx.lineWidth = 1.25;
    for (const dataset of datasets.filter((_, index) => chart.isDatasetVisible(index))) {
      ctx.strokeStyle = dataset.borderColor;
      ctx.beginPath();
      for (const { x, y, error } of dataset.data.filter((point) => point.error > 0)) {
        const across = scales.x.getPixelForValue(x);
        const ends = [Math.max(0, y - error), y + error].map((up) => scales.y.getPixelForValue(up));
        ctx.moveTo(across, ends[0]);
        ctx.lineTo(across, ends[1]);
        for (const end of ends) {
          ctx.moveTo(across - 4, end);
          ctx.lineTo(across + 4, end);
        }
      }
      ctx.stroke();
    }
    ctx.restore();
  }

  /**
   * Writes each point's name below it and to its left, unless that would cover another name.
   * @param {Chart} chart @param {Dataset[]} datasets
   */
  function drawNames(chart, datasets) {
    const { ctx, scales } = chart;
    /** @type {[number, number][]} */
    const taken = [];
    ctx.save();
    ctx.font = `12px ${Chart.defaults.font.family}`;
    ctx.textAlign = "right";
    for (const dataset of datasets.filter((_, index) => chart.isDatasetVisible(index))) {
      ctx.fillStyle = dataset.borderColor;
      for (const { x, y, name } of dataset.data) {
        const [across, up] = [scales.x.getPixelForValue(x) - 4, scales.y.getPixelForValue(y) + 14];
        const width = LETTER_PIXELS * (name || "").length + 8;
        if (!name || taken.some(([a, b]) => Math.abs(a - across) < width && Math.abs(b - up) < 13))
          continue;
        taken.push([across, up]);
        ctx.fillText(name, across, up);
      }
    }
    ctx.restore();
  }

  /** @param {HTMLCanvasElement} canvas @param {ChartFigure} figure @returns {Chart} */
  function draw(canvas, figure) {
    const points = figure.series.flatMap((series) => series.points);
    const tops = points.map(([, up, error]) => up + error);
    const x = fit(figure.x, points.map(([across]) => across));
    const y = fit(figure.y, tops);
    const datasets = figure.series.map((series) => datasetOf(series, figure.series, x, y));
    const top = tops.reduce((a, b) => Math.max(a, b), 0) / y.factor;
    const hasLines = datasets.every((dataset) => dataset.pointStyle === "line");
    /** @param {{ dataset: Dataset, raw: Dataset["data"][0] }} item @returns {string} */
    const label = ({ dataset, raw }) =>
      `${dataset.label}${raw.name ? `, ${raw.name}` : ""}: ${y.describe(raw.y)}` +
      `${raw.error > 0 ? ` ± ${format(raw.error)}` : ""} at ${x.describe(raw.place)}`;
    const upwards = figure.fromZero
      ? { beginAtZero: !y.logarithmic, suggestedMax: top || 1 }
      : { grace: "8%" };
    return new Chart(canvas, {
      type: "scatter",
      data: { datasets },
      options: {
        animation: false,
        maintainAspectRatio: false,
        interaction: { mode: "nearest", intersect: false },
        scales: {
          x: scaleOf(x),
          y: { ...upwards, ...scaleOf(y) },
        },
        plugins: {
          legend: {
            display: figure.series.some((series) => series.name !== ""),
            align: "start",
            labels: { usePointStyle: true, boxHeight: 7, pointStyleWidth: hasLines ? 22 : 0 },
          },
          tooltip: { callbacks: { label } },
        },
      },
      plugins: [
        {
          id: "errorBars",
          afterDatasetsDraw: (/** @type {Chart} */ chart) => drawErrorBars(chart, datasets),
        },
        {
          id: "names",
          afterDatasetsDraw: (/** @type {Chart} */ chart) => drawNames(chart, datasets),
        },
      ],
    });
  }

  Chart.defaults.color = "#3d4756";
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const figure of document.querySelectorAll("figure.chart")) {
    const [canvas, data] = [figure.querySelector("canvas"), figure.querySelector("script")];
    if (canvas && data) draw(canvas, JSON.parse(data.text));
  }
})();
