// Where a stack's boxes go. A box is a node, or a folded nested stack or collection.
/* exported BOX_HEIGHT, groupsAround, layOut */
const [BOX_HEIGHT, ROW, GAP, LETTER_WIDTH, PADDING] = [44, 54, 48, 8, 26];

// For "network/subnets[a/b]": "network" and "network/subnets".
function groupsAround(key) {
  const groups = [];
  let depth = 0;
  for (let at = 0; at < key.length; at++) {
    if (depth === 0 && "/[".includes(key[at])) groups.push(key.slice(0, at));
    depth += (key[at] === "[") - (key[at] === "]");
  }
  return groups;
}

function makeBoxes(stack, captionOf) {
  const boxes = new Map();
  const boxOfNode = stack.nodes.map((node) => {
    const group = groupsAround(node.node).find((key) => !stack.unfolded.has(key));
    if (!boxes.has(group ?? node))
      boxes.set(group ?? node, { stack, group, name: group ?? node.node, nodes: [] });
    boxes.get(group ?? node).nodes.push(node);
    return boxes.get(group ?? node);
  });
  for (const box of boxes.values()) {
    const needs = new Set(box.nodes.flatMap((node) => node.needs.map((at) => boxOfNode[at])));
    needs.delete(box);
    Object.assign(box, { needs: [...needs], users: [], column: 0, caption: captionOf(box) });
  }
  return [...boxes.values()];
}

// Each box goes one column to the right of all that it needs. A cycle is left where it has got to.
function assignColumns(boxes) {
  for (const box of boxes) {
    box.waits = box.needs.length;
    for (const needed of box.needs) needed.users.push(box);
  }
  const placed = boxes.filter((box) => box.waits === 0);
  for (const box of placed)
    for (const user of box.users) {
      user.column = Math.max(user.column, box.column + 1);
      if (--user.waits === 0) placed.push(user);
    }
}

// Leaves out of `drawn` each edge that a longer path implies. Sets of boxes are bits.
function findDirectNeeds(boxes) {
  boxes.forEach((box, index) => Object.assign(box, { bit: 1n << BigInt(index), reach: 0n }));
  for (const box of [...boxes].sort((left, right) => left.column - right.column)) {
    const indirect = box.needs.reduce((bits, needed) => bits | needed.reach, 0n);
    box.drawn = box.needs.filter((needed) => (indirect & needed.bit) === 0n);
    box.reach = box.drawn.reduce((bits, needed) => bits | needed.bit, indirect);
  }
}

// Sorting a column by where its needs are keeps most edges from crossing. A tall column continues
// beside itself and a long row beneath itself, so that the whole has about the shape of a window.
function assignPlaces(boxes, top) {
  const columns = [];
  for (const box of boxes) (columns[box.column] ??= []).push(box);
  const side = Math.ceil(Math.sqrt(boxes.length));
  const [mostRows, widest] = [Math.max(12, 2 * side), Math.max(1500, 220 * side)];
  const pull = (box) =>
    box.drawn.reduce((sum, needed) => sum + (needed.y ?? 0), 0) / (box.drawn.length || 1);
  let [x, y, right, bottom] = [0, top, 0, top];
  for (const column of columns.filter(Boolean)) {
    column.sort((left, right) => pull(left) - pull(right));
    if (x > widest) [x, y] = [0, bottom + ROW / 2];
    for (let first = 0; first < column.length; first += mostRows) {
      const part = column.slice(first, first + mostRows);
      const letters = Math.max(...part.flatMap((box) => [box.name.length, box.caption.length]));
      const width = letters * LETTER_WIDTH + PADDING;
      part.forEach((box, row) => Object.assign(box, { x, y: y + row * ROW, width }));
      right = Math.max(right, x + width);
      bottom = Math.max(bottom, y + part.length * ROW);
      x += width + GAP;
    }
  }
  return { right, bottom };
}

function layOut(stack, top, captionOf) {
  const boxes = makeBoxes(stack, captionOf);
  assignColumns(boxes);
  findDirectNeeds(boxes);
  return { boxes, ...assignPlaces(boxes, top) };
}
