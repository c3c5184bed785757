// Heat maps of golden, actual and error, and the error histogram.

import { button, element, thousands } from "./dom.js";

const VALUE_COLOURS = ["#1b1f4b", "#27568c", "#2a8c9b", "#62bd94", "#d9ecb0"];
const ERROR_COLOURS = ["#ffb648", "#f4692e", "#d7191c"];
const NOT_FINITE = "#e83ee8";
const MASKED = "#8b919c";
const RIGHT = "#8b919c30";
const CANVAS_PIXELS = 512;
/** Up to this many wrong cells get a ring each, so that a lone one is not missed. */
const MOST_RINGS = 8;

/** @typedef {{ colours: string[], low: number, high: number }} Scale */

/**
 * A complex number is drawn by its real part.
 * @param {string} text
 * @returns {number}
 */
function numberOf(text) {
  return text === "true" || text === "false" ? Number(text === "true") : Number.parseFloat(text);
}

/**
 * @param {string[]} colours
 * @param {number[]} values
 * @returns {Scale}
 */
function scaleOf(colours, values) {
  const finite = values.filter(Number.isFinite);
  return { colours, low: Math.min(...finite), high: Math.max(...finite) };
}

/**
 * @param {Scale} scale
 * @param {number} value
 * @returns {string}
 */
function colourOf({ colours, low, high }, value) {
  if (!Number.isFinite(value)) return NOT_FINITE;
  const share = high > low ? Math.min(Math.max((value / 2 - low / 2) / (high / 2 - low / 2), 0), 1) : 1;
  const place = share * (colours.length - 1);
  const index = Math.min(Math.floor(place), colours.length - 2);
  /** @type {(colour: number, at: number) => number} */
  const channel = (colour, at) => Number.parseInt(colours[colour].slice(at, at + 2), 16);
  const weight = place - index;
  return `rgb(${[1, 3, 5].map((at) => channel(index, at) * (1 - weight) + channel(index + 1, at) * weight)})`;
}

/**
 * @param {Scale} scale
 * @param {(value: number) => number} toShown
 * @returns {HTMLElement}
 */
function legend({ colours, low, high }, toShown) {
  const ramp = element("span", "ramp");
  if (low > high) {
    ramp.style.background = NOT_FINITE;
    return element("div", "legend", ramp, "NaN or infinite");
  }
  ramp.style.background = low < high ? `linear-gradient(to right, ${colours})` : colours[colours.length - 1];
  const [from, to] = [low, high].map((value) => Number(toShown(value).toPrecision(3)));
  /** @type {(value: number) => string} */
  const text = (value) => (value && Math.abs(Math.log10(Math.abs(value))) > 4 ? value.toExponential() : `${value}`);
  return element("div", "legend", low < high && text(from), ramp, text(to));
}

/**
 * @param {Plane} plane
 * @param {(cell: Cell) => string} colour
 * @param {number[]} ringed
 * @returns {HTMLCanvasElement}
 */
function draw({ width, cells }, colour, ringed) {
  const height = Math.ceil(cells.length / width);
  const side = Math.floor(CANVAS_PIXELS / Math.max(width, height));
  // Cells stretch where square ones would leave a sliver.
  const [across, down] = [width, height].map((count) => Math.max(side, Math.ceil(CANVAS_PIXELS / 4 / count)));
  const canvas = element("canvas", "");
  [canvas.width, canvas.height] = [width * across, height * down];
  const context = canvas.getContext("2d");
  if (!context) return canvas;
  cells.forEach((cell, index) => {
    context.fillStyle = cell[4] === -1 ? MASKED : colour(cell);
    context.fillRect((index % width) * across, Math.floor(index / width) * down, across, down);
  });
  [context.strokeStyle, context.lineWidth] = [ERROR_COLOURS[2], 3];
  for (const index of side < 16 ? ringed : []) {
    context.beginPath();
    context.arc(((index % width) + 0.5) * across, (Math.floor(index / width) + 0.5) * down, 20, 0, 2 * Math.PI);
    context.stroke();
  }
  return canvas;
}

/**
 * @param {number[]} shape
 * @param {Plane} plane
 * @param {Cell} cell
 * @returns {string}
 */
function describe(shape, plane, [index, golden, actual = golden, error = "0", wrong = 0]) {
  const at = shape.map((size, axis) => {
    const stride = shape.slice(axis + 1).reduce((product, inner) => product * inner, 1);
    return Math.floor(index / stride) % size;
  });
  const inCell = plane.cell[0] * plane.cell[1] > 1 ? ` (${thousands(wrong)} in this cell)` : "";
  const verdict = wrong > 0 ? `wrong${inCell}` : wrong < 0 ? "masked out" : "right";
  return `[${at.join(", ")}]  golden ${golden}  actual ${actual}  error ${error}  ${verdict}`;
}

/**
 * @param {Maps} maps
 * @param {Plane} plane
 * @returns {HTMLElement}
 */
function planeView({ shape, complex }, plane) {
  const { cells, width } = plane;
  const height = Math.ceil(cells.length / width);
  /** @type {(cell: Cell) => number} */
  const logError = (cell) => Math.log10(Math.max(numberOf(cell[3] ?? "0"), Number.MIN_VALUE));
  const wrong = cells.flatMap((cell, index) => ((cell[4] ?? 0) > 0 ? [index] : []));
  const compared = cells.filter((cell) => cell[4] !== -1);
  const goldens = compared.map((cell) => numberOf(cell[1]));
  // The golden sets the scale, so that a wild result cannot flatten it. A constant one has none to set.
  const actuals = new Set(goldens).size > 1 ? [] : compared.map((cell) => numberOf(cell[2] ?? cell[1]));
  const values = scaleOf(VALUE_COLOURS, goldens.concat(actuals));
  const errors = scaleOf(
    ERROR_COLOURS,
    wrong.map((index) => logError(cells[index])),
  );
  const ringed = wrong.length <= MOST_RINGS ? wrong : [];
  const canvases = [
    draw(plane, (cell) => colourOf(values, numberOf(cell[1])), []),
    draw(plane, (cell) => colourOf(values, numberOf(cell[2] ?? cell[1])), []),
    draw(plane, (cell) => (cell[4] ? colourOf(errors, logError(cell)) : RIGHT), ringed),
  ];
  const scaled = plane.cell[0] * plane.cell[1] > 1;
  const sampling = scaled ? `A cell is ${plane.cell.join(" × ")} elements and shows one, a wrong one if any. ` : "";
  const hint = `${sampling}Point at a cell for its values.`;
  const readout = element("div", "readout", hint);
  const markers = canvases.map(() => element("div", "marker"));
  /** @type {(x: number, y: number) => void} */
  const pointAt = (x, y) => {
    const cell = x >= 0 && x < width ? cells[y * width + x] : undefined;
    readout.textContent = cell ? describe(shape, plane, cell) : hint;
    const [left, top, across, down] = [x / width, y / height, 1 / width, 1 / height].map((share) => share * 100);
    const place = `display: block; left: ${left}%; top: ${top}%; width: ${across}%; height: ${down}%`;
    for (const marker of markers) marker.style.cssText = cell ? place : "";
  };
  const figures = ["golden", "actual", "error"].map((name, index) => {
    const canvas = canvases[index];
    canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
      pointAt(Math.floor((offsetX / canvas.clientWidth) * width), Math.floor((offsetY / canvas.clientHeight) * height));
    });
    canvas.addEventListener("pointerleave", () => pointAt(-1, -1));
    const frame = element("div", "frame", canvas, markers[index]);
    frame.style.width = `${Math.min(canvas.width / canvas.height, 1) * 100}%`;
    const isError = name === "error";
    const caption = element("figcaption", "", complex && !isError ? `${name}, real part` : name);
    const key = isError ? legend(errors, (value) => 10 ** value) : legend(values, (value) => value);
    return element("figure", name === "error" ? "errors" : name, caption, frame, key);
  });
  return element("div", "", element("div", "figures", ...figures), readout);
}

/**
 * @param {Maps} maps
 * @returns {HTMLElement}
 */
export function heatMaps(maps) {
  const view = element("div", "");
  /** @type {(chosen: number) => void} */
  const show = (chosen) => {
    view.replaceChildren(planeView(maps, maps.planes[chosen]));
    for (const [index, tab] of tabs.entries()) tab.setAttribute("aria-pressed", `${index === chosen}`);
  };
  const tabs = maps.planes.map((plane, index) => button("chip", plane.title, () => show(index)));
  show(0);
  const title = maps.planes[0].title;
  const heading = tabs.length > 1 ? element("div", "chips", ...tabs) : title && element("div", "muted", title);
  return element("div", "maps", heading, view);
}

/**
 * @param {Histogram} histogram
 * @returns {HTMLElement}
 */
export function histogramView({ unit, bars }) {
  const tallest = Math.max(...bars.map(([, count]) => count));
  const labelEvery = Math.ceil(bars.length / 6);
  const columns = bars.map(([from, count], index) => {
    const bar = element("div", "bar");
    // On a log scale, one outlier still shows beside a million others.
    bar.style.height = `${(100 * Math.log1p(count)) / Math.log1p(tallest)}%`;
    const [base, power] = from.split("^");
    const isLabelled = (bars.length - 1 - index) % labelEvery === 0;
    const label = isLabelled && element("span", "tick", base, power && element("sup", "", power));
    const column = element("div", "column", bar, label);
    column.title = `${thousands(count)} from ${from}`;
    return column;
  });
  const key = element("div", "legend", `log scale, up to ${thousands(tallest)}`);
  const caption = element("figcaption", "", `wrong elements by ${unit}`);
  return element("figure", "histogram", caption, element("div", "bars", ...columns), key);
}
