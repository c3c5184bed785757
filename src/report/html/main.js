// The page: a summary, the failures, the sweeps and a table of all results.

import { card } from "./card.js";
import { badge, button, element, inSteps, thousands } from "./dom.js";
import { sweepGrid } from "./sweep.js";

/** @type {[Status, string][]} */
const STATUSES = [
  ["error", "without verdict"],
  ["fail", "failed"],
  ["xfail", "failed as expected"],
  ["skip", "skipped"],
  ["pass", "passed"],
];
const VERDICTS = { pass: "Passed", fail: "Failed", error: "No verdict" };

/** @type {PageData} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @type {Result[][]} */
const byGroup = data.groups.map((group) =>
  group.rows.map(([id, variant, status, text, at, percentUsed, duration]) => {
    const name = variant ? `${group.case}/${variant}` : group.case;
    return { id, group, name, status, text: data.texts[text], at, percentUsed, duration, detail: data.details[id] };
  }),
);
const results = byGroup.flat();
const tallies = STATUSES.map(([status, word]) => {
  return { status, word, count: results.filter((result) => result.status === status).length };
}).filter(({ count }) => count > 0);

const dialog = element("dialog", "");
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());

/** @param {Result} result */
function open(result) {
  dialog.replaceChildren(
    button("chip close", "Close", () => dialog.close()),
    card(result),
  );
  dialog.showModal();
}

/** @returns {HTMLElement} */
function summary() {
  const counts = tallies.map(({ status, word, count }) =>
    element("span", `tally ${status}`, element("b", "", thousands(count)), ` ${word}`),
  );
  const shares = tallies.map(({ status, count }) => {
    const share = element("span", status);
    share.style.flexGrow = `${count}`;
    return share;
  });
  const nowhere = data.ranNowhere > 0 && `${thousands(data.ranNowhere)} ran nowhere`;
  const facts = [nowhere, data.shard && `shard ${data.shard}`, data.duration, ...data.devices].filter(Boolean);
  const verdict = element("span", `verdict ${data.verdict}`, VERDICTS[data.verdict]);
  return element(
    "header",
    "summary",
    element("div", "headline", element("h1", "", "goldbin ", verdict), ...counts),
    element("div", "shares", ...shares),
    element("div", "muted", facts.join(" · ")),
  );
}

/** @returns {HTMLElement | false} */
function failures() {
  const ids = new Set(data.featured);
  const featured = results.filter((result) => ids.has(result.id));
  const cards = element("div", "");
  const more = inSteps(cards, featured, 8, card);
  return featured.length > 0 && element("section", "failures", element("h2", "", "Failures"), cards, more);
}

/** @type {(a: Result, b: Result) => number} */
const worstFirst = (a, b) => {
  const [first, second] = [a, b].map((result) => STATUSES.findIndex(([status]) => status === result.status));
  return first - second;
};

/** @returns {HTMLElement | false} */
function sweeps() {
  /** @type {(group: Result[]) => Result} */
  const worst = (group) => group.reduce((a, b) => (worstFirst(a, b) <= 0 ? a : b));
  const swept = byGroup.filter((group) => group.length > 1).sort((a, b) => worstFirst(worst(a), worst(b)));
  const grids = element("div", "sweeps");
  const more = inSteps(grids, swept, 12, (group) => sweepGrid(group[0].group, group, open));
  return swept.length > 0 && element("section", "", element("h2", "", "Sweeps"), grids, more);
}

/**
 * @param {Result} result
 * @returns {HTMLElement}
 */
function tableRow(result) {
  const row = element(
    "tr",
    "",
    element("td", "", badge(result.status)),
    element("td", "name", element("button", "link", result.name)),
    element("td", "", result.group.runner),
    element("td", "text", result.text),
    element("td", "number", result.percentUsed !== null && `${result.percentUsed}%`),
    element("td", "number", result.duration),
  );
  row.addEventListener("click", () => open(result));
  return row;
}

/** @returns {HTMLElement} */
function resultsTable() {
  const sorted = results.toSorted(worstFirst);
  const search = Object.assign(element("input", ""), { type: "search", placeholder: "Filter by name or message" });
  const [body, footer] = [element("tbody", ""), element("div", "")];
  /** @type {Status | null} */
  let only = null;
  const refresh = () => {
    const words = search.value.toLowerCase().split(" ");
    const matching = sorted.filter(({ name, group, text, status }) => {
      const haystack = `${name} ${group.runner} ${text}`.toLowerCase();
      return (only === null || status === only) && words.every((word) => haystack.includes(word));
    });
    body.replaceChildren();
    footer.replaceChildren(inSteps(body, matching, 200, tableRow));
    if (matching.length === 0) footer.append(element("p", "muted", "Nothing matches."));
    for (const [index, chip] of chips.entries()) chip.setAttribute("aria-pressed", `${tallies[index].status === only}`);
  };
  const chips = tallies.map(({ status, count }) =>
    button("chip", `${status} ${thousands(count)}`, () => {
      only = only === status ? null : status;
      refresh();
    }),
  );
  search.addEventListener("input", refresh);
  refresh();
  const headings = ["Status", "Variant", "Runner", "Message", "Tolerance used", "Time"];
  const head = element("tr", "", ...headings.map((text, index) => element("th", index > 3 ? "number" : "", text)));
  const table = element("div", "scroll", element("table", "results", element("thead", "", head), body));
  const filters = element("div", "chips", search, ...chips);
  return element("section", "", element("h2", "", "Results"), element("div", "card", filters, table, footer));
}

document
  .querySelector("main")
  ?.replaceWith(element("main", "", summary(), failures(), sweeps(), resultsTable(), dialog));
