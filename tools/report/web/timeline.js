// Draws each figure.timeline of the page: a band for each GPU, and strips for its calls.
(() => {
  "use strict";

  // These sizes are in the canvas's own units. The canvas is scaled to the page's width.
  const WIDTH = 1092;
  const LEFT = 128;
  const PLOT = WIDTH - LEFT - 14;
  const STRIP = 5;
  const GAP = 8;
  const AXIS = 40;
  const SHARPNESS = 2;
  const FONT = `12px ${getComputedStyle(document.body).fontFamily}`;

  const CALL_COLOURS = ["#e08a1e", "#2a9d8f", "#8e5bb5", "#c8547c", "#6b7a2f"];
  const COLOURS = {
    compute: ["#8fc1e9", "#1f66b3", "#3d4756"],
    exposed: CALL_COLOURS,
    idle: ["#e9edf1"],
    outstanding: CALL_COLOURS,
  };
  /** From the bottom of a band. */
  const STACK = ["compute", "exposed", "idle"];

  /** @type {[name: string, ns: number][]} */
  const UNITS = [["s", 1e9], ["ms", 1e6], ["µs", 1e3], ["ns", 1]];

  /** @param {number} value @param {number} digits @returns {string} */
  const format = (value, digits) =>
    value.toLocaleString("en-US", { maximumSignificantDigits: digits });

  /** @param {number[]} packed @param {number} bins @returns {number[]} percents, by bin */
  function unpack(packed, bins) {
    /** @type {number[]} */
    const percents = [];
    for (const value of packed)
      percents.push(...(value < 0 ? Array(-value).fill(percents[percents.length - 1]) : [value]));
    return Array.from({ length: bins }, (_, bin) => percents[bin] || 0);
  }

  /** @param {TimelineFigure} figure */
  function layOut(figure) {
    const bins = Math.ceil(figure.length / figure.bin);
    const activities = figure.activities
      .map((activity, index) => {
        const alike = figure.activities.filter((other) => other.role === activity.role);
        const colours = COLOURS[activity.role];
        return {
          ...activity,
          colour: colours[alike.indexOf(activity) % colours.length],
          percents: figure.rows.map((row) => unpack(row.tracks[index], bins)),
        };
      })
      .filter((activity) => activity.share > 0);
    const stacked = STACK.flatMap((role) => activities.filter((each) => each.role === role));
    const strips = activities.filter((activity) => activity.role === "outstanding");
    const band = figure.rows.length > 8 ? 22 : 34;
    const pitch = band + strips.length * (STRIP + 1) + GAP;
    const [unit, unitNs] = UNITS.find(([, ns]) => 2 * ns <= figure.length) || UNITS[3];
    return { ...figure, bins, stacked, strips, band, pitch, unit, unitNs };
  }

  /** @typedef {ReturnType<typeof layOut>} Layout */

  /** @param {Layout} layout @param {number} ns @returns {number} */
  const xOf = (layout, ns) => LEFT + PLOT * Math.min(1, ns / layout.length);

  /**
   * Fills all the bins as one shape, since separate rectangles would show lines between them.
   * @param {CanvasRenderingContext2D} pen @param {Layout} layout @param {number[]} percents
   * @param {number} bottom @param {number} height
   */
  function fillArea(pen, layout, percents, bottom, height) {
    pen.beginPath();
    pen.moveTo(LEFT, bottom);
    percents.forEach((percent, bin) => {
      const y = bottom - (height * Math.min(100, percent)) / 100;
      pen.lineTo(xOf(layout, bin * layout.bin), y);
      pen.lineTo(xOf(layout, (bin + 1) * layout.bin), y);
    });
    pen.lineTo(LEFT + PLOT, bottom);
    pen.fill();
  }

  /** @param {CanvasRenderingContext2D} pen @param {Layout} layout @param {number} row */
  function drawRow(pen, layout, row) {
    const bottom = row * layout.pitch + layout.band;
    pen.fillStyle = "#3d4756";
    pen.fillText(layout.rows[row].name, 0, bottom - layout.band / 2, LEFT - 8);
    let tops = Array(layout.bins).fill(0);
    const layers = layout.stacked.map(({ colour, percents }) => {
      tops = tops.map((top, bin) => top + percents[row][bin]);
      return { colour, tops };
    });
    for (const layer of layers.reverse()) {
      pen.fillStyle = layer.colour;
      fillArea(pen, layout, layer.tops, bottom, layout.band);
    }
    layout.strips.forEach(({ colour, percents }, strip) => {
      pen.fillStyle = colour;
      fillArea(pen, layout, percents[row], bottom + (strip + 1) * (STRIP + 1), STRIP);
    });
  }

  /** @param {CanvasRenderingContext2D} pen @param {Layout} layout @param {number} y */
  function drawAxis(pen, layout, y) {
    const decade = 10 ** Math.floor(Math.log10(layout.length / 10));
    const step = decade * ([1, 2, 5].find((times) => 12 * times * decade > layout.length) || 10);
    pen.textAlign = "center";
    for (let tick = 0; tick * step <= layout.length; ++tick) {
      const x = xOf(layout, tick * step);
      pen.fillStyle = "#dde2e8";
      pen.fillRect(x - 0.5, 0, 1, y);
      pen.fillStyle = "#3d4756";
      pen.fillText(format((tick * step) / layout.unitNs, 6), x, y + 10);
    }
    pen.fillText(`time from its beginning (${layout.unit})`, LEFT + PLOT / 2, y + 30);
    pen.textAlign = "left";
  }

  /** @param {Layout} layout @returns {HTMLElement} with each activity's mean share of a row */
  function legendOf(layout) {
    const legend = document.createElement("p");
    legend.className = "legend";
    for (const { name, role, colour, share } of [...layout.stacked, ...layout.strips]) {
      const entry = legend.appendChild(document.createElement("span"));
      const [swatch, value] = ["i", "b"].map((tag) => document.createElement(tag));
      swatch.className = role;
      swatch.style.background = colour;
      value.textContent = `${format(100 * share, 3)}%`;
      entry.append(swatch, `${name} `, value);
    }
    return legend;
  }

  /** @param {Layout} layout @param {number} x @param {number} y @returns {string} */
  function describe(layout, x, y) {
    const row = Math.floor(y / layout.pitch);
    if (x < LEFT || x >= LEFT + PLOT || !layout.rows[row]) return "";
    const ns = ((x - LEFT) / PLOT) * layout.length;
    const bin = Math.floor(ns / layout.bin);
    const lines = [...layout.stacked, ...layout.strips]
      .filter(({ percents }) => percents[row][bin] > 0)
      .map(({ name, percents }) => `${name}: ${percents[row][bin]}%`);
    const time = `${format(ns / layout.unitNs, 4)} ${layout.unit}`;
    return [`${layout.rows[row].name}, at ${time}`, ...lines].join("\n");
  }

  /** @param {HTMLCanvasElement} canvas @param {TimelineFigure} figure */
  function draw(canvas, figure) {
    const layout = layOut(figure);
    const depth = layout.rows.length * layout.pitch;
    canvas.width = WIDTH * SHARPNESS;
    canvas.height = (depth + AXIS) * SHARPNESS;
    const pen = canvas.getContext("2d");
    if (!pen) return;
    pen.scale(SHARPNESS, SHARPNESS);
    pen.font = FONT;
    pen.textBaseline = "middle";
    drawAxis(pen, layout, depth);
    layout.rows.forEach((_, row) => drawRow(pen, layout, row));
    canvas.before(legendOf(layout));
    canvas.addEventListener("mousemove", (event) => {
      const zoom = WIDTH / canvas.clientWidth;
      canvas.title = describe(layout, event.offsetX * zoom, event.offsetY * zoom);
    });
  }

  for (const figure of document.querySelectorAll("figure.timeline")) {
    const [canvas, data] = [figure.querySelector("canvas"), figure.querySelector("script")];
    if (canvas && data) draw(canvas, JSON.parse(data.text));
  }
})();
