// One result in full.

import { badge, element } from "./dom.js";
import { heatMaps, histogramView } from "./maps.js";

/**
 * @param {Fact[]} facts
 * @returns {HTMLElement | false}
 */
function factList(facts) {
  const rows = facts.flatMap(([label, text]) => [
    element("dt", "", label),
    element("dd", label === "pattern" || label === "rerun" ? label : "", text),
  ]);
  return rows.length > 0 && element("dl", "", ...rows);
}

/**
 * @param {Finding} finding
 * @returns {HTMLElement}
 */
function findingView({ kind, message, facts, sketch, histogram, maps }) {
  const [first, ...rest] = message.split("\n");
  const words = first.split(/`([^`]+)`/).map((part, index) => (index % 2 ? element("code", "", part) : part));
  const picture = maps ? heatMaps(maps) : sketch && element("pre", "sketch", sketch);
  return element(
    "section",
    "finding",
    element("p", "message", element("span", "kind", kind), ...words),
    rest.length > 0 && element("pre", "", rest.join("\n")),
    factList(facts),
    histogram && element("div", "pictures", picture, histogramView(histogram)),
  );
}

/**
 * @param {Result} result
 * @returns {HTMLElement}
 */
export function card({ name, group, status, text, percentUsed, duration, detail }) {
  const place = [group.runner, detail?.device, duration].filter(Boolean).join(" · ");
  const isBad = status === "fail" || status === "error";
  /** @type {Fact[]} */
  const facts = [...(detail?.facts ?? [])];
  if (isBad && group.separation) facts.unshift(["sweep", group.separation]);
  if (percentUsed !== null) facts.push(["tolerance", `${percentUsed}% used`]);
  return element(
    "article",
    "card",
    element("header", "", badge(status), element("h3", "", name), element("span", "muted", place)),
    ...(detail?.findings.map(findingView) ?? [text && element("p", "message", text)]),
    !detail && isBad && element("p", "muted", "Only so many failures fit here in full. Run this one alone for more."),
    detail?.log && element("pre", "", detail.log),
    factList(facts),
  );
}
