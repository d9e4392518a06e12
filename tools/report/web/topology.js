// Draws each figure.map of the page: a band of devices for each tier, or a grid, and their links.
(() => {
  "use strict";

  // These sizes are in the canvas's own units. The canvas is scaled to the page's width.
  const WIDTH = 1092;
  const LEFT = 96;
  const TOP = 44;
  const SHARPNESS = 2;
  const FONT = `12px ${getComputedStyle(document.body).fontFamily}`;

  const LOAD_RAMP = [[226, 231, 237], [110, 170, 220], [14, 58, 120]];
  const HARM_RAMP = [[226, 231, 237], [240, 160, 60], [150, 20, 30]];

  /** @typedef {{ x: number, y: number, width: number, height: number }} Box */

  /** @param {number} share @returns {string} */
  const percent = (share) => `${Number((100 * share).toPrecision(3))}%`;

  /** @param {number[][]} ramp @param {number} level from 0 to 1 @returns {string} */
  function colourAt(ramp, level) {
    const [from, to] = level < 0.5 ? ramp : ramp.slice(1);
    const along = level < 0.5 ? 2 * level : 2 * level - 1;
    return `rgb(${from.map((part, i) => Math.round(part + (to[i] - part) * along)).join()})`;
  }

  /**
   * Places each tier's devices in a band. If they would be too small to see, the band gets more
   * rows. It is filled column by column, so that neighbours stay under the same switch.
   * @param {MapFigure} map
   */
  function layOut(map) {
    /** @type {number[][]} */
    const tiers = [];
    map.tiers.forEach((tier, device) => (tiers[tier] = tiers[tier] || []).push(device));
    const hasArcs = map.links.some(([a, b]) => map.tiers[a] === map.tiers[b]);
    /** @type {Box[]} */
    const boxes = [];
    const bands = [];
    let y = TOP + (hasArcs ? 80 : 0);
    for (const devices of tiers.filter(Boolean).reverse()) {
      const most = devices.length > 20000 ? 512 : devices.length > 1024 ? 256 : 128;
      const rows = Math.ceil(devices.length / most);
      const pitch = (WIDTH - LEFT) / Math.ceil(devices.length / rows);
      const width = Math.min(64, pitch - Math.min(4, pitch / 6));
      const height = rows > 1 ? width : Math.min(22, Math.max(10, width));
      for (const [i, device] of devices.entries()) {
        const x = LEFT + (Math.floor(i / rows) + 0.5) * pitch;
        boxes[device] = { x, y: y + (i % rows) * pitch + height / 2, width, height };
      }
      const depth = (rows - 1) * pitch + height;
      const kinds = new Set(devices.map((device) => map.names[device].replace(/\d+$/, "")));
      const kind = kinds.size === 1 ? [...kinds][0] : "switch";
      const label = `${kind} × ${devices.length.toLocaleString("en-US")}`;
      bands.push({ label, y: y + depth / 2 });
      y += depth + 72;
    }
    return { boxes, bands, height: y - 66, pitch: 0 };
  }

  /**
   * A mesh or torus has a panel of x by y switches for each z and plane. A switch's hosts are
   * below it, on its right.
   * @param {MapFigure} map
   */
  function layOutGrid(map) {
    const [columns, rows, layers] = map.grid;
    const hosts = map.tiers.filter((tier) => tier === 0).length;
    const switches = map.tiers.length - hosts;
    const hostsEach = hosts / (columns * rows * layers);
    const panels = switches / (columns * rows);
    const down = Math.ceil(panels / Math.max(1, Math.floor(64 / (columns + 1))));
    const across = Math.ceil(panels / down);
    const pitch = Math.min(
      110,
      (WIDTH - LEFT) / (across * (columns + 0.5)),
      WIDTH / (down * (rows + 0.5)),
    );
    /** @type {Box[]} */
    const boxes = [];
    for (let i = 0; i < switches; ++i) {
      const panel = Math.floor(i / (columns * rows));
      const column = (i % columns) + (panel % across) * (columns + 0.5);
      const row = (Math.floor(i / columns) % rows) + Math.floor(panel / across) * (rows + 0.5);
      const [x, y] = [LEFT + (column + 0.5) * pitch, TOP + 40 + (row + 0.3) * pitch];
      boxes[hosts + i] = { x, y, width: pitch / 2, height: pitch / 4 };
    }
    const side = Math.ceil(Math.sqrt(hostsEach));
    const step = (0.3 * pitch) / Math.max(2, side);
    for (let host = 0; host < hosts; ++host) {
      const { x, y } = boxes[hosts + Math.floor(host / hostsEach)];
      const place = host % hostsEach;
      boxes[host] = {
        x: x + 0.3 * pitch + (place % side) * step,
        y: y + 0.3 * pitch + Math.floor(place / side) * step,
        width: 0.8 * step,
        height: 0.8 * step,
      };
    }
    const label = map.grid.filter((size, i) => i === 0 || size > 1).join(" × ");
    const height = boxes[boxes.length - 1].y + 0.7 * pitch;
    return { boxes, bands: [{ label, y: boxes[hosts].y }], height, pitch };
  }

  /**
   * How far a link curves up and to the left, to avoid the devices between its ends.
   * @param {Box} a @param {Box} b @param {number} pitch of a grid, or 0
   */
  function bowOf(a, b, pitch) {
    const [wide, tall] = [Math.abs(a.x - b.x), Math.abs(a.y - b.y)];
    if (pitch === 0) return { left: 0, up: 30 + wide / 7 };
    const bow = wide + tall > 1.1 * pitch ? 0.5 * pitch + Math.min(30, (wide + tall) / 30) : 0;
    return wide > 0 ? { left: 0, up: bow } : { left: 1.4 * bow, up: 0 };
  }

  /**
   * @param {CanvasRenderingContext2D} pen @param {Box} a @param {Box} b
   * @param {{ left: number, up: number }} bow
   */
  function drawLink(pen, a, b, bow) {
    pen.beginPath();
    pen.moveTo(a.x, a.y);
    pen.quadraticCurveTo((a.x + b.x) / 2 - bow.left, (a.y + b.y) / 2 - bow.up, b.x, b.y);
    pen.stroke();
  }

  /**
   * @param {CanvasRenderingContext2D} pen @param {string} measure @param {number[][]} ramp
   * @param {number} fullScale
   */
  function drawLegend(pen, measure, ramp, fullScale) {
    const left = WIDTH - 240;
    for (let x = 0; x < 200; ++x) {
      pen.fillStyle = colourAt(ramp, x / 199);
      pen.fillRect(left + x, 8, 1.5, 12);
    }
    pen.fillStyle = "#3d4756";
    pen.textAlign = "right";
    pen.fillText(`${measure}   0%`, left - 6, 14);
    pen.textAlign = "left";
    pen.fillText(percent(fullScale), left + 206, 14);
  }

  /** @param {HTMLCanvasElement} canvas @param {MapFigure} map */
  function draw(canvas, map) {
    const { boxes, bands, height, pitch } = map.grid.length > 0 ? layOutGrid(map) : layOut(map);
    canvas.width = WIDTH * SHARPNESS;
    canvas.height = height * SHARPNESS;
    const pen = canvas.getContext("2d");
    if (!pen) return;
    pen.scale(SHARPNESS, SHARPNESS);
    pen.font = FONT;
    pen.textBaseline = "middle";

    const ramp = map.harmful ? HARM_RAMP : LOAD_RAMP;
    const greatest = map.shares.reduce((a, b) => Math.max(a, b), 0);
    const fullScale = [0.01, 0.1, 0.25, 0.5].find((scale) => map.harmful && greatest <= scale) || 1;
    drawLegend(pen, map.measure, ramp, fullScale);
    for (const band of bands) pen.fillText(band.label, 0, band.y, LEFT - 8);

    const isCrowded = map.links.length > 150;
    pen.globalAlpha = isCrowded ? 0.6 : 1;
    for (const [a, b, share] of [...map.links].sort((one, other) => one[2] - other[2])) {
      pen.strokeStyle = colourAt(ramp, share / fullScale);
      pen.lineWidth = (1 + (2 * share) / fullScale) * (isCrowded ? 0.4 : 1);
      const isWithinTier = map.tiers[a] === map.tiers[b];
      const bow = isWithinTier ? bowOf(boxes[a], boxes[b], pitch) : { left: 0, up: 0 };
      drawLink(pen, boxes[a], boxes[b], bow);
    }
    pen.globalAlpha = 1;
    pen.textAlign = "center";
    boxes.forEach((box, device) => {
      const level = map.shares[device] / fullScale;
      pen.fillStyle = colourAt(ramp, level);
      pen.fillRect(box.x - box.width / 2, box.y - box.height / 2, box.width, box.height);
      if (box.width < 48) return;
      pen.fillStyle = level > 0.65 ? "white" : "#1c2430";
      pen.fillText(map.names[device], box.x, box.y + 1, box.width - 4);
    });

    canvas.addEventListener("mousemove", (event) => {
      const zoom = WIDTH / canvas.clientWidth;
      const device = boxes.findIndex(
        (box) =>
          Math.abs(event.offsetX * zoom - box.x) <= box.width / 2 + 1 &&
          Math.abs(event.offsetY * zoom - box.y) <= box.height / 2 + 1,
      );
      canvas.title = device < 0 ? "" : `${map.names[device]}: ${percent(map.shares[device])}`;
    });
  }

  for (const figure of document.querySelectorAll("figure.map")) {
    const [canvas, data] = [figure.querySelector("canvas"), figure.querySelector("script")];
    if (canvas && data) draw(canvas, JSON.parse(data.text));
  }
})();
