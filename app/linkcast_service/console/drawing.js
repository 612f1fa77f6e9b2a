// One scale of a pair's subgraph as SVG: the two ends at the sides, and a box for each node between them.

import { svg } from "./dom.js";
import { fullName, shortName } from "./format.js";
import { distances, lane, nodeKey } from "./layout.js";

const { circle, g, path, rect, text, title } = svg;

const [WIDTH, MARGIN, END_RADIUS, LANE_REACH] = [280, 10, 17, 80];
const [LEAST_HEIGHT, MOST_HEIGHT, TALLEST_ROW, READABLE_ROW] = [130, 520, 23, 14];
const [LETTER_WIDTH, MOST_LETTERS, END_LETTERS] = [6.4, 13, 3];

export const labelClass = (label) => (label === 0 ? "cut-off" : label === 1 ? "end" : `hue-${(label + 2) % 6}`);

function clip(name, most) {
  const letters = [...name];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : name;
}

// The mark on an end's disc, which the legend explains: its name if that fits, and otherwise A or B.
export function endMarks(ends) {
  const names = ends.map(shortName);
  return names.every((name) => name.length <= END_LETTERS) && names[0] !== names[1] ? names : ["A", "B"];
}

function place(subgraph, rows) {
  const rowHeight = Math.min(TALLEST_ROW, MOST_HEIGHT / rows.size);
  const height = Math.max(LEAST_HEIGHT, rows.size * rowHeight + 2 * MARGIN);
  const rowY = (member) => height / 2 + (rows.get(nodeKey(member)) + 0.5 - rows.size / 2) * rowHeight;
  const names = subgraph.nodes.slice(2).flatMap(({ members }) => members.map(shortName));
  const letters = Math.min(MOST_LETTERS, Math.max(...names.map((name) => name.length), 4));
  const readable = rowHeight >= READABLE_ROW;
  const halfWidth = readable ? (letters * LETTER_WIDTH) / 2 + 9 : 16;
  const boxes = distances(subgraph).map((steps, at) => {
    const inset = END_RADIUS + 2;
    if (at < 2) return { x: at ? WIDTH - inset : inset, y: height / 2, halfWidth: END_RADIUS, end: true };
    const ys = subgraph.nodes[at].members.map(rowY);
    return {
      x: WIDTH / 2 + lane(steps) * (LANE_REACH - halfWidth),
      y: (Math.min(...ys) + Math.max(...ys)) / 2,
      halfWidth,
      halfHeight: (ys.length * rowHeight - rowHeight / 5) / 2,
      ys: readable ? ys : [],
    };
  });
  return { height, boxes };
}

// Boxes that face each other across a gap are joined by an S-curve. Others are joined by an arc to one side, which is
// wider the further apart they are, and keeps away from the end that either box leans to.
function curve(one, other, freeSide) {
  const [left, right] = one.x <= other.x ? [one, other] : [other, one];
  const lean = Math.sign(left.x + right.x - WIDTH);
  const [from, to] = [left.x + left.halfWidth, right.x - right.halfWidth];
  if (left.end || right.end || (left.x !== right.x && !lean)) {
    const pull = Math.max(Math.abs(to - from) * 0.55, left.end || right.end ? 0 : 30);
    return `M${from} ${left.y}C${from + pull} ${left.y} ${to - pull} ${right.y} ${to} ${right.y}`;
  }
  const side = -lean || freeSide;
  const [start, stop] = [left, right].map((box) => box.x + side * box.halfWidth);
  const bulge = (side > 0 ? stop : start) + side * Math.min(6 + Math.abs(left.y - right.y) / 5, 50);
  return `M${start} ${left.y}C${bulge} ${left.y} ${bulge} ${right.y} ${stop} ${right.y}`;
}

// `onpoint` is told the node under the pointer or the focus, with its number of links, and null when there is none.
export function drawSubgraph(subgraph, rows, { source, target }, onpoint) {
  const { nodes, edges } = subgraph;
  const { height, boxes } = place(subgraph, rows);
  const curves = (some) =>
    some.map(([one, other]) => curve(boxes[one], boxes[other], (one + other) % 2 ? 1 : -1)).join("");
  const touchesEnd = (edge) => Math.min(...edge) < 2;
  const lit = path({ class: "lit" });
  const marks = endMarks([source, target]);

  function drawNode({ label, members }, at) {
    const { x, y, halfWidth, halfHeight, ys } = boxes[at];
    const point = (on) => () => {
      const own = on ? edges.filter((edge) => edge.includes(at)) : [];
      lit.setAttribute("d", curves(own));
      onpoint(on ? { label, members, links: own.length } : null);
    };
    const [enter, leave] = [point(true), point(false)];
    const events = { onpointerenter: enter, onfocus: enter, onpointerleave: leave, onblur: leave };
    const corner = { x: x - halfWidth, y: y - halfHeight, rx: Math.min(9, halfHeight) };
    const shape = at < 2
      ? [circle({ cx: x, cy: y, r: END_RADIUS }), text({ x, y }, marks[at])]
      : [
        rect({ ...corner, width: 2 * halfWidth, height: 2 * halfHeight }),
        ys.map((rowY, member) => text({ x, y: rowY }, clip(shortName(members[member]), MOST_LETTERS))),
      ];
    return g({ class: `node ${labelClass(label)}`, role: "img", tabindex: at ? -1 : 0, ...events },
      title(members.map(fullName).join(", ")), shape);
  }

  // Each drawing is one stop for Tab, and the arrow keys go from node to node.
  const level = (at) => (at < 2 ? at * height : boxes[at].y);
  const order = [...nodes.keys()].sort((one, other) => level(one) - level(other));
  const drawn = order.map((at) => drawNode(nodes[at], at));
  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    drawn.at((drawn.indexOf(event.target) + step) % drawn.length).focus();
  }
  return svg.svg(
    { viewBox: `0 0 ${WIDTH} ${height}`, role: "group", "aria-label": `Scale ${subgraph.scale}`, onkeydown },
    path({ class: "among", d: curves(edges.filter((edge) => !touchesEnd(edge))) }),
    path({ class: "spokes", d: curves(edges.filter(touchesEnd)) }),
    lit,
    drawn,
  );
}
