// The list of changes, dangerous ones first.
/* global add, find */
/* exported addDetails, byDanger, isDangerous, drawRisks, drawList */
// By `enum style` and `enum risk`.
const STYLES = ["", "", "faint", "red", "green", "yellow", "magenta", ""];
const RISKS = ["", "widens access", "widens access broadly", "becomes public", "loses data"];
const ORDER = "failed delete replace update repair adopt move release retain create blocked read skip unchanged".split(" ");
const MOST_OPEN = 30;

const isDangerous = (node) => node.risk > 1 || ["failed", "delete", "replace"].includes(node.action);
const byDanger = (left, right) =>
  isDangerous(right) - isDangerous(left) ||
  right.risk - left.risk ||
  ORDER.indexOf(left.action) - ORDER.indexOf(right.action);

function addDetails(parent, node) {
  const lines = add(parent, "pre");
  for (const { text, style } of node.details)
    add(lines, "span", { textContent: text, className: STYLES[style] });
  if (node.place) add(lines, "span", { textContent: `in ${node.place}`, className: "faint" });
}

function drawRisks(sections) {
  for (const { title, entries } of [...sections].reverse()) {
    const isGrave = entries[0].risk > 1;
    const section = add(find("#risks"), "details", { open: isGrave || sections.length === 1 });
    const textContent = `${title} (${entries.length})`;
    add(section, "summary", { textContent, className: isGrave ? "red" : "yellow" });
    const list = add(section, "ul");
    for (const { stack, node, text } of entries) {
      const item = add(list, "li");
      add(item, "strong", { textContent: stack ? `${stack} ${node}` : node });
      item.append(`: ${text}`);
    }
  }
}

// Its fields are laid out only once it is open, which keeps a long list quick.
function drawRow(node, isOpen, stack) {
  const row = add(find("#changes"), "details", { className: node.action, open: isOpen });
  const summary = add(row, "summary");
  add(summary, "span", { textContent: node.action, className: "action" });
  add(summary, "strong", { textContent: node.node });
  add(summary, "span", { textContent: [node.kind, stack].filter(Boolean).join(" in "), className: "faint" });
  add(summary, "span", { textContent: node.summary });
  if (node.risk)
    add(summary, "mark", { textContent: RISKS[node.risk], className: node.risk > 1 ? "" : "mild" });
  const fill = () => row.querySelector("pre") ?? addDetails(row, node);
  summary.addEventListener("click", fill);
  if (isOpen) fill();
}

function drawList(nodes, namesStacks) {
  find("#changes").replaceChildren();
  [...nodes].sort(byDanger).forEach((node, index) => {
    const isOpen = index < MOST_OPEN && (node.action !== "create" || nodes.length <= 3);
    drawRow(node, isOpen, namesStacks && node.stack);
  });
}
