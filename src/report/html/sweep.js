// A case's variants as a grid: one parameter across, and the others down.

import { button, element } from "./dom.js";

/** With more values across than this, the squares flow like text instead of standing under labels. */
const MOST_COLUMNS = 24;

/**
 * @param {Group} group
 * @param {Result[]} results
 * @param {(result: Result) => void} open
 * @returns {HTMLElement}
 */
export function sweepGrid(group, results, open) {
  const sizes = group.axes.map((axis) => axis.values.length);
  const across = sizes.lastIndexOf(Math.max(...sizes));
  const isLabelled = across >= 0 && sizes[across] <= MOST_COLUMNS && results.every(({ at }) => at[across] !== null);
  const columns = isLabelled ? group.axes[across].values : [""];
  /** @type {Map<string, HTMLElement[]>} */
  const rows = new Map();
  for (const result of results) {
    const others = group.axes.flatMap(({ name, values }, axis) => {
      const at = result.at[axis];
      return axis === across || at === null ? [] : [`${name}=${values[at]}`];
    });
    const label = others.join(", ");
    const cells = rows.get(label) ?? columns.map(() => element("td", isLabelled ? "" : "flow"));
    rows.set(label, cells);
    const square = button(`square ${result.status}`, "", () => open(result));
    square.title = `${result.name}: ${result.status}`;
    cells[isLabelled ? (result.at[across] ?? 0) : 0].append(square);
  }
  const labels = columns.map((value) => element("th", "", value));
  const table = element(
    "table",
    "grid",
    isLabelled && element("tr", "", element("th", "", group.axes[across].name), ...labels),
  );
  for (const [label, cells] of rows) table.append(element("tr", "", element("th", "", label), ...cells));
  return element(
    "article",
    "card sweep",
    element("header", "", element("h3", "", group.case), element("span", "muted", group.runner)),
    element("div", "scroll", table),
    group.separation && element("p", "muted", group.separation),
  );
}
