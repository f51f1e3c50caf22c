// The graph: drawing, folding, zooming and choosing a node.
/* global BOX_HEIGHT, groupsAround, layOut, add, find, addDetails, byDanger, isDangerous */
/* exported startGraph, drawGraph, highlightGraph */
const [MOST_UNFOLDED, HEADING_HEIGHT, ZOOM_STEP, MARGIN] = [24, 40, 1.4, 24];
const graph = { stacks: [], boxes: [], matches: () => true, x: 0, y: 0, scale: 1 };

function captionOf({ group, nodes }) {
  if (!group) return [nodes[0].action, nodes[0].kind].filter(Boolean).join(" \u00b7 ");
  const changed = nodes.filter((node) => node.notable && node.action !== "skip").length;
  return `${nodes.length} node${nodes.length === 1 ? "" : "s"} \u00b7 ${changed} to change`;
}

function moveCanvas(x, y, scale) {
  Object.assign(graph, { x, y, scale });
  find("#canvas").style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
}

function fitGraph() {
  const { clientWidth, clientHeight } = find("#viewport");
  const [width, height] = [clientWidth - 2 * MARGIN, clientHeight - 4 * MARGIN];
  moveCanvas(MARGIN, MARGIN, Math.min(width / graph.right, height / graph.bottom, 1.2));
}

// The point at (x, y) of the viewport stays where it is.
function zoom(factor, x = find("#viewport").clientWidth / 2, y = find("#viewport").clientHeight / 2) {
  const scale = Math.min(3, Math.max(0.01, graph.scale * factor));
  const ratio = scale / graph.scale;
  moveCanvas(x - (x - graph.x) * ratio, y - (y - graph.y) * ratio, scale);
}

function curve(from, to) {
  const [x1, y1, x2, y2] = [from.x + from.width, from.y + BOX_HEIGHT / 2, to.x, to.y + BOX_HEIGHT / 2];
  return `M${x1} ${y1}C${x1 + 40} ${y1} ${x2 - 40} ${y2} ${x2} ${y2}`;
}

function addShape(parent, tag) {
  return parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
}

function setFolded(stack, group, isFolded) {
  stack.unfolded[isFolded ? "delete" : "add"](group);
  drawGraph();
}

function choose(box) {
  const [node] = box.nodes;
  find("#canvas [aria-pressed=true]")?.setAttribute("aria-pressed", false);
  box.button.setAttribute("aria-pressed", true);
  const near = [...box.needs.map((it) => curve(it, box)), ...box.users.map((it) => curve(box, it))];
  graph.near.setAttribute("d", near.join(""));
  const panel = find("aside");
  panel.replaceChildren();
  add(panel, "h2", { textContent: `${node.node}: ${box.caption}` });
  add(panel, "p", { textContent: node.summary });
  addDetails(panel, node);
  for (const group of groupsAround(node.node))
    add(panel, "button", {
      textContent: `Fold ${group}`,
      onclick: () => setFolded(box.stack, group, true),
    });
}

function drawBox(box) {
  const [gravest] = [...box.nodes].sort(byDanger);
  box.button = add(find("#canvas"), "button", { className: gravest.action, title: box.name });
  box.button.classList.toggle("group", Boolean(box.group));
  box.button.classList.toggle("dangerous", isDangerous(gravest));
  box.button.onclick = () => (box.group ? setFolded(box.stack, box.group, false) : choose(box));
  Object.assign(box.button.style, { left: `${box.x}px`, top: `${box.y}px`, width: `${box.width}px` });
  add(box.button, "strong", { textContent: box.name });
  add(box.button, "span", { textContent: box.caption });
}

function highlightGraph(matches = graph.matches) {
  graph.matches = matches;
  for (const box of graph.boxes)
    box.button.classList.toggle("passed-over", !box.nodes.some(matches));
}

function drawGraph() {
  const canvas = find("#canvas");
  canvas.replaceChildren();
  const svg = addShape(canvas, "svg");
  Object.assign(graph, { boxes: [], right: 1, bottom: 0 });
  for (const stack of graph.stacks) {
    add(canvas, "h2", { textContent: stack.name }).style.top = `${graph.bottom}px`;
    const { boxes, right, bottom } = layOut(stack, graph.bottom + HEADING_HEIGHT, captionOf);
    Object.assign(graph, { boxes: graph.boxes.concat(boxes), bottom });
    graph.right = Math.max(graph.right, right);
  }
  const edges = graph.boxes.flatMap((box) => box.drawn.map((needed) => curve(needed, box)));
  addShape(svg, "path").setAttribute("d", edges.join(""));
  graph.near = addShape(svg, "path");
  graph.near.classList.add("near");
  graph.boxes.forEach(drawBox);
  highlightGraph();
  fitGraph();
}

function foldAll(isFolded) {
  for (const stack of graph.stacks)
    stack.unfolded = new Set(isFolded ? [] : stack.nodes.flatMap((it) => groupsAround(it.node)));
}

function startGraph(stacks) {
  graph.stacks = stacks;
  foldAll(stacks.flatMap((stack) => stack.nodes).length > MOST_UNFOLDED);
  for (const [button, isFolded] of [["#fold", true], ["#unfold", false]])
    find(button).onclick = () => {
      foldAll(isFolded);
      drawGraph();
    };
  find("#zoom-in").onclick = () => zoom(ZOOM_STEP);
  find("#zoom-out").onclick = () => zoom(1 / ZOOM_STEP);
  find("#fit").onclick = window.onresize = fitGraph;
  const viewport = find("#viewport");
  viewport.onwheel = (event) => {
    const { left, top } = viewport.getBoundingClientRect();
    zoom(ZOOM_STEP ** (-event.deltaY / 200), event.clientX - left, event.clientY - top);
    event.preventDefault();
  };
  viewport.onpointermove = (event) => {
    if (event.buttons) moveCanvas(graph.x + event.movementX, graph.y + event.movementY, graph.scale);
  };
}
