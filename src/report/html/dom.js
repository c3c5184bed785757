// Small helpers. Strings only ever become text nodes, so users' text cannot become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string | null | undefined | false)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children) if (child) node.append(child);
  return node;
}

/**
 * @param {string} className
 * @param {string} label
 * @param {() => void} onClick
 * @returns {HTMLButtonElement}
 */
export function button(className, label, onClick) {
  const node = element("button", className, label);
  node.addEventListener("click", onClick);
  return node;
}

/**
 * @param {Status} status
 * @returns {HTMLElement}
 */
export function badge(status) {
  return element("span", `badge ${status}`, status);
}

/**
 * @param {number} count
 * @returns {string}
 */
export function thousands(count) {
  return count.toLocaleString("en-US");
}

/**
 * Appends `step` items at a time, with a button for the next ones.
 * @template Item
 * @param {HTMLElement} parent
 * @param {Item[]} items
 * @param {number} step
 * @param {(item: Item) => HTMLElement} render
 * @returns {HTMLButtonElement}
 */
export function inSteps(parent, items, step, render) {
  let shown = 0;
  const showMore = () => {
    parent.append(...items.slice(shown, shown + step).map(render));
    shown += step;
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${thousands(Math.max(items.length - shown, 0))} left)`;
  };
  const more = button("more", "", showMore);
  showMore();
  return more;
}
