/**
 * @typedef {{ id: string, label: string, place: string, edge: string }} PathNode
 * @typedef {{ message: string, file: string, line: number, folded: boolean, window: [number, number],
 *   columns: ?[number, number] }} Step
 * @typedef {{ label: string, lead: [string, string][], notes: string[], nodes: PathNode[], steps: Step[] }} Path
 * @typedef {{ badge: string, tone: string, title: string, place: string, facts: string[], facets: string[], paths: Path[] }} Item
 * @typedef {{ headline: string, caveats: string[], remarks: string[], facets: string[], items: Item[],
 *   sources: Record<string, Record<number, string>> }} Page
 * @typedef {{ node: PathNode, item: Item, isEnd: boolean, isChosen: boolean, children: Map<string, Box> }} Box
 */

/** A graph of more results than this is no longer read, so it shows the part of the list around the selection. */
const RESULTS_IN_GRAPH = 12;
const BOX = { height: 38, rowGap: 8, columnGap: 104, padding: 9, margin: 12, mostWidth: 250 };
/** The advance of one character of a box's two lines, which are in a monospace font. */
const ADVANCE = { label: 7.3, place: 6.4 };

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Page} */
const page = JSON.parse(byId("data").textContent ?? "");
const search = /** @type {HTMLInputElement} */ (byId("search"));
const selects = page.facets.map(facetFilter);
const rows = new Map(page.items.map((item) => [item, listRow(item)]));
const state = { shown: page.items, item: /** @type {Item | undefined} */ (undefined), path: 0 };

/**
 * @template {Element} Made
 * @param {Made} made
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => HTMLElement} */
function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => SVGElement} */
function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Sets what stands between backticks as code.
 * @param {string} text
 */
function prose(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html("code", {}, part) : part));
}

/** @param {Item} item */
function badge(item) {
  return html("span", { class: `badge ${item.tone}` }, item.badge);
}

/**
 * @param {string} name
 * @param {number} index
 */
function facetFilter(name, index) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { facets } of page.items) counts.set(facets[index], (counts.get(facets[index]) ?? 0) + 1);
  const select = filled(document.createElement("select"), { "aria-label": name }, [new Option(`Any ${name}`, "")]);
  for (const [value, count] of counts) select.add(new Option(`${value} (${count})`, value));
  select.hidden = counts.size < 2;
  return select;
}

/** @param {Item} item */
function listRow(item) {
  const heading = html("span", { class: "heading" }, html("strong", {}, item.title), badge(item));
  const place = html("span", { class: "place" }, shortened(item.place, 42));
  const row = html("button", { title: `${item.title}\n${item.place}` }, heading, place);
  row.addEventListener("click", () => choose(item));
  return row;
}

/**
 * Keeps the end, which says the most of a path or a qualified name.
 * @param {string} text
 * @param {number} most
 */
function shortened(text, most) {
  const characters = [...text];
  return characters.length > most ? `…${characters.slice(1 - most).join("")}` : text;
}

function applyFilters() {
  const words = search.value.toLowerCase().split(/\s+/);
  state.shown = page.items.filter((item) => {
    if (selects.some((select, index) => select.value && select.value !== item.facets[index])) return false;
    const nodes = item.paths.flatMap((path) => path.nodes).flatMap((node) => [node.label, node.place]);
    const text = [item.title, item.place, ...item.facets, ...nodes].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const total = `${page.items.length} ${page.items.length === 1 ? "result" : "results"}`;
  byId("count").textContent = state.shown.length === page.items.length ? total : `${state.shown.length} of ${total}`;
  byId("list").replaceChildren(...state.shown.map((item) => html("li", {}, rows.get(item) ?? "")));
  choose(state.item && state.shown.includes(state.item) ? state.item : state.shown[0]);
}

/**
 * @param {Item | undefined} item
 * @param {number} path
 */
function choose(item, path = 0) {
  if (state.item) rows.get(state.item)?.removeAttribute("aria-current");
  Object.assign(state, { item, path });
  byId("graph-panel").hidden = !item;
  if (!item) return byId("detail").replaceChildren(html("p", { class: "remark" }, "No result matches the filters."));
  rows.get(item)?.setAttribute("aria-current", "true");
  rows.get(item)?.scrollIntoView({ block: "nearest" });
  showGraph(item);
  showDetail(item);
}

/**
 * @param {number} places
 * @param {number} unit The move ends at a multiple of this.
 */
function move(places, unit) {
  const from = state.item ? state.shown.indexOf(state.item) : 0;
  const item = state.shown[from - (from % unit) + places];
  if (item) choose(item);
  return item;
}

/** @param {Item} item */
function showDetail(item) {
  const path = item.paths[state.path];
  const tabs = item.paths.map((each, index) => {
    const tab = html("button", { "aria-pressed": String(each === path) }, each.label);
    tab.addEventListener("click", () => choose(item, index));
    return tab;
  });
  byId("detail").replaceChildren(
    html("div", { class: "heading" }, badge(item), html("h2", {}, item.title)),
    ...item.facts.map((fact) => html("p", { class: "facts" }, ...prose(fact))),
    ...(tabs.length > 1 ? [html("div", { class: "paths" }, ...tabs)] : []),
    ...path.lead.map(([word, text]) => html("p", { class: "lead" }, html("span", {}, word), ...prose(text))),
    ...path.notes.map((note) => html("p", { class: "facts caveat" }, note)),
    html("ol", { class: "steps" }, ...stepViews(path.steps)),
  );
  byId("detail").scrollTop = 0;
}

/**
 * A run of folded steps is one button, which puts them in its place.
 * @param {Step[]} steps
 */
function stepViews(steps) {
  const views = [];
  for (let start = 0, end = 1; start < steps.length; start = end, end += 1) {
    while (steps[start].folded && steps[end]?.folded) end += 1;
    const run = () => steps.slice(start, end).map((step, index) => stepView(step, start + index + 1));
    views.push(...(end - start > 1 ? [fold(run())] : run()));
  }
  return views;
}

/** @param {HTMLElement[]} views */
function fold(views) {
  const button = html("button", {}, `Show ${views.length} more steps`);
  const view = html("li", { class: "fold" }, button);
  button.addEventListener("click", () => view.replaceWith(...views));
  return view;
}

/**
 * @param {Step} step
 * @param {number} number
 */
function stepView(step, number) {
  const place = html("span", { class: "place" }, `${step.file}:${step.line}`);
  const view = html("li", { "data-step": number }, html("p", {}, html("span", {}, ...prose(step.message)), place));
  const known = page.sources[step.file] ?? {};
  if (known[step.line] === undefined) return view;
  let [first, last] = [step.line, step.line];
  while (first > step.window[0] && known[first - 1] !== undefined) first -= 1;
  while (last < step.window[1] && known[last + 1] !== undefined) last += 1;
  while (first < step.line && !known[first].trim()) first += 1;
  while (last > step.line && !known[last].trim()) last -= 1;
  const code = view.appendChild(html("pre", {}));
  for (let line = first; line <= last; line += 1) {
    const parts = line === step.line ? marked(known[line], step.columns) : [known[line]];
    code.append(html("span", { "data-line": line, class: line === step.line ? "focus" : "" }, ...parts));
  }
  return view;
}

/**
 * @param {string} text
 * @param {?[number, number]} columns
 */
function marked(text, columns) {
  const characters = [...text];
  const [start, end] = columns ? [columns[0] - 1, columns[1] - 1] : [text.search(/\S|$/), Infinity];
  const part = (/** @type {number} */ from, /** @type {number} */ to) => characters.slice(from, to).join("");
  return [part(0, start), html("mark", {}, part(start, end)), part(end, Infinity)];
}

/**
 * Paths that start alike share their boxes. That makes a forest, in which no edge crosses another.
 * @param {Item[]} items
 */
function forest(items) {
  /** @type {Map<string, Box>} */
  const roots = new Map();
  for (const item of items) {
    const isChosen = item === state.item;
    const { nodes } = item.paths[isChosen ? state.path : 0];
    let level = roots;
    for (const node of nodes) {
      const key = `${node.edge} ${node.id}`;
      const box = level.get(key) ?? { node, item, isEnd: false, isChosen, children: new Map() };
      if (node === nodes.at(-1)) Object.assign(box, { item, isEnd: true });
      box.isChosen ||= isChosen;
      level.set(key, box);
      level = box.children;
    }
  }
  return [...roots.values()];
}

/**
 * Each column is as wide as its widest box needs.
 * @param {Box[]} boxes
 * @returns {number[]}
 */
function columnWidths(boxes) {
  if (!boxes.length) return [];
  const needs = boxes.flatMap(({ node }) => [node.label.length * ADVANCE.label, node.place.length * ADVANCE.place]);
  const width = Math.min(Math.ceil(Math.max(...needs)) + 2 * BOX.padding + 1, BOX.mostWidth);
  return [width, ...columnWidths(boxes.flatMap((box) => [...box.children.values()]))];
}

/** @param {Item} item */
function showGraph(item) {
  const position = state.shown.indexOf(item);
  const first = position - (position % RESULTS_IN_GRAPH);
  const items = state.shown.slice(first, first + RESULTS_IN_GRAPH);
  const isPaged = items.length < state.shown.length;
  const range = isPaged ? `results ${first + 1}–${first + items.length} of ${state.shown.length}` : "each result";
  byId("graph-caption").textContent = `The best path to ${range}. Click a box to read its source.`;
  byId("previous").hidden = byId("next").hidden = !isPaged;
  byId("previous").toggleAttribute("disabled", first === 0);
  byId("next").toggleAttribute("disabled", first + items.length === state.shown.length);
  byId("graph").replaceChildren(drawing(forest(items)));
  [...byId("graph").querySelectorAll(".node.chosen")].at(-1)?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** @param {Box[]} roots */
function drawing(roots) {
  const widths = columnWidths(roots);
  const [edges, boxes] = [svg("g", {}), svg("g", {})];
  let nextY = BOX.margin;

  /** @type {(box: Box, column: number, x: number) => void} A box is level with its first child. */
  const draw = (box, column, x) => {
    const [y, right] = [nextY, x + widths[column]];
    boxes.append(boxView(box, x, y, widths[column]));
    if (!box.children.size) nextY += BOX.height + BOX.rowGap;
    for (const child of box.children.values()) {
      const edge = edgeView(child, right, y + BOX.height / 2, nextY + BOX.height / 2);
      // The chosen edge shares its trunk with the others, and must lie on top.
      if (child.isChosen) edges.append(edge);
      else edges.prepend(edge);
      draw(child, column + 1, right + BOX.columnGap);
    }
  };
  for (const root of roots) draw(root, 0, BOX.margin);
  const width = widths.reduce((sum, each) => sum + each + BOX.columnGap, 2 * BOX.margin - BOX.columnGap);
  return svg("svg", { width, height: nextY - BOX.rowGap + BOX.margin }, edges, boxes);
}

/** @type {(box: Box, x: number, y: number, width: number) => SVGElement} */
function boxView({ node, item, isEnd, isChosen }, x, y, width) {
  const fitted = (/** @type {"label" | "place"} */ line) =>
    shortened(node[line], Math.floor((width - 2 * BOX.padding) / ADVANCE[line]));
  const view = svg(
    "g",
    { class: `node ${isEnd ? item.tone : ""} ${isChosen ? "chosen" : ""}`, transform: `translate(${x} ${y})` },
    svg("title", {}, `${node.label}\n${node.place}`),
    svg("rect", { width, height: BOX.height, rx: 6 }),
    svg("text", { x: BOX.padding, y: 16 }, fitted("label")),
    svg("text", { x: BOX.padding, y: 30, class: "place" }, fitted("place")),
  );
  view.addEventListener("click", () => choose(item));
  return view;
}

/** @type {(child: Box, left: number, fromY: number, toY: number) => SVGElement} */
function edgeView(child, left, fromY, toY) {
  const end = left + BOX.columnGap - 1;
  const bend = toY === fromY ? "" : `h10 V${toY - 6} q0 6 6 6`;
  return svg(
    "g",
    { class: `edge ${child.isChosen ? "chosen" : ""}` },
    svg("path", { d: `M${left} ${fromY} ${bend} H${end} m-5 -4 l5 4 l-5 4` }),
    svg("text", { x: end - 9, y: toY - 5 }, child.node.edge),
  );
}

byId("headline").textContent = page.headline;
byId("notes").append(
  ...page.caveats.map((text) => html("p", { class: "caveat" }, ...prose(text))),
  ...page.remarks.map((text) => html("p", { class: "remark" }, ...prose(text))),
);
byId("main").hidden = !page.items.length;
byId("filters").append(...selects);
byId("filters").addEventListener("input", applyFilters);
byId("previous").addEventListener("click", () => move(-RESULTS_IN_GRAPH, RESULTS_IN_GRAPH));
byId("next").addEventListener("click", () => move(RESULTS_IN_GRAPH, RESULTS_IN_GRAPH));
byId("list").addEventListener("keydown", (event) => {
  const places = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!places) return;
  event.preventDefault();
  const item = move(places, 1);
  if (item) rows.get(item)?.focus();
});
applyFilters();
