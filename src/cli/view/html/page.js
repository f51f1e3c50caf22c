// The page around both views: its heading, the search and the filter.
/* global startGraph, drawGraph, highlightGraph, drawRisks, drawList, isDangerous */
function find(selector) {
  return document.querySelector(selector);
}

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

const plan = JSON.parse(find("#plan").textContent);
const allNodes = plan.stacks.flatMap(({ name, nodes }) =>
  nodes.map((node) => Object.assign(node, { stack: name })),
);
const filters = new Map([
  ["All changes", (node) => node.notable],
  ["Dangerous", isDangerous],
  ["Widens access", (node) => node.risk > 0 && node.risk < 4],
  ...allNodes.map(({ action }) => [action, (node) => node.action === action]),
  ["Everything", () => true],
]);

function searchText(node) {
  const { stack, kind, summary, place, details } = node;
  node.text ??= [node.node, stack, kind, summary, place, ...details.map((line) => line.text)]
    .join("\n")
    .toLowerCase();
  return node.text;
}

function applyFilters() {
  const words = find("#search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const passes = filters.get(find("#filter").value);
  const matches = (node) => passes(node) && words.every((word) => searchText(node).includes(word));
  const shown = allNodes.filter(matches);
  find("#count").textContent = `${shown.length} of ${allNodes.length} nodes`;
  find("#risks").hidden = words.length > 0;
  drawList(shown, plan.stacks.length > 1);
  highlightGraph(matches);
}

function show(view) {
  for (const name of ["list", "graph"]) {
    find(`#${name}`).hidden = name !== view;
    find(`#show-${name}`).setAttribute("aria-pressed", name === view);
  }
  if (view === "graph") drawGraph();
}

find("h1").textContent = plan.conclusion;
for (const { name, places } of plan.stacks)
  add(find("#places"), "li", { textContent: [name, places.join("; ")].filter(Boolean).join(" in ") });
Object.assign(find("#problems"), { textContent: plan.problems, hidden: !plan.problems });
for (const name of filters.keys()) add(find("#filter"), "option", { textContent: name });
find("#search").oninput = find("#filter").onchange = applyFilters;
find("#show-list").onclick = () => show("list");
find("#show-graph").onclick = () => show("graph");
drawRisks(plan.risks);
startGraph(plan.stacks);
applyFilters();
