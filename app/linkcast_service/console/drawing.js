// One scale of a pair's subgraph as SVG: the two ends at the sides, and a box for each node between them.

import { svg } from "./dom.js";
import { fullName, shortName } from "./format.js";
import { END_RADIUS, placeBoxes, textWidth } from "./layout.js";

const { circle, g, path, polygon, rect, text, title } = svg;

const FEW_LINKS = 20; // more of them among the boxes are drawn fainter
const [ARROW, REVERSE_ROOM, CORNER] = [6, 20, 12];

// The marks on the ends' discs: their names if these fit and differ, and otherwise letters that the legend explains.
export function endMarks({ source, target }) {
  const names = [source, target].map(shortName);
  const fit = names.every((name) => textWidth(name) < 2 * END_RADIUS - 3);
  return fit && names[0] !== names[1] ? names : ["A", "B"];
}

// Boxes that face each other across a gap are joined by an S-curve. Others are joined by an arc to one side, which is
// wider the further apart they are, and keeps away from the end that either box leans to.
function curve(one, other, freeSide) {
  const [left, right] = one.x <= other.x ? [one, other] : [other, one];
  if (left.end || right.end || right.lane - left.lane === 2) {
    const [from, to] = [left.x + left.halfWidth, right.x - right.halfWidth];
    const pull = (to - from) * 0.55;
    return `M${from} ${left.y}C${from + pull} ${left.y} ${to - pull} ${right.y} ${to} ${right.y}`;
  }
  const side = -(left.lane || right.lane) || freeSide;
  const [from, to] = [left, right].map((box) => box.x + side * box.halfWidth);
  const bulge = (side > 0 ? to : from) + side * Math.min(6 + Math.abs(left.y - right.y) / 5, 50);
  return `M${from} ${left.y}C${bulge} ${left.y} ${bulge} ${right.y} ${to} ${right.y}`;
}

// A triangle with its tip at x, y. It points right if `way` is 1, and left if it is -1.
const arrowhead = (x, y, way) =>
  polygon({ class: "arrow", points: [x, y, x - way * ARROW, y - ARROW / 2, x - way * ARROW, y + ARROW / 2] });

// The ends are crowded, so a link's direction is marked beside its box.
function arrows(boxes, linksOf) {
  return boxes.slice(2).map(({ x, y, halfWidth }, at) =>
    [-1, 1].map((side, end) => {
      const [links, border] = [linksOf(at + 2), x + side * halfWidth];
      return [
        links.some(({ source }) => source === end) && arrowhead(border, y, -side),
        links.some(({ target }) => target === end) && arrowhead(border + side * (2 * ARROW + 1), y, side),
      ];
    }));
}

// From the target round the foot of the drawing to the source.
function reverseLink([source, target], height) {
  const [top, foot] = [source.y + END_RADIUS, height + REVERSE_ROOM - 5];
  const d = [
    `M${target.x} ${top}V${foot - CORNER}q0 ${CORNER} ${-CORNER} ${CORNER}`,
    `H${source.x + CORNER}q${-CORNER} 0 ${-CORNER} ${-CORNER}V${top + ARROW}`,
  ].join("");
  const tip = [source.x, top, source.x - ARROW, top + 2 * ARROW, source.x + ARROW, top + 2 * ARROW];
  return g({ class: "reverse" }, path({ d }), polygon({ points: tip }),
    text({ x: (source.x + target.x) / 2, y: foot - 5 }, "the reverse link"));
}

// `linksOf` gives a node's links with the ends. `onpoint` is told the position of the node under the pointer or the
// focus and its number of links, or null when there is none.
export function drawSubgraph(subgraph, { rows, width, colors, marks, directed, reverse, linksOf, onpoint }) {
  const { nodes, edges } = subgraph;
  const { height, boxes } = placeBoxes(subgraph, rows, width);
  const curves = (some) =>
    some.map(([one, other]) => curve(boxes[one], boxes[other], (one + other) % 2 ? 1 : -1)).join("");
  const [spokes, among] = [true, false].map((atEnd) => edges.filter((edge) => Math.min(...edge) < 2 === atEnd));
  const lit = path({ class: "lit" });

  function drawNode({ label, members }, at) {
    const { x, y, halfWidth, halfHeight, lines } = boxes[at];
    const [enter, leave] = [true, false].map((on) => () => {
      const own = on ? edges.filter((edge) => edge.includes(at)) : [];
      lit.setAttribute("d", curves(own));
      onpoint(on ? { at, count: own.length } : null);
    });
    const events = { onpointerenter: enter, onfocus: enter, onpointerleave: leave, onblur: leave };
    const corner = { x: x - halfWidth, y: y - halfHeight, rx: Math.min(9, halfHeight) };
    const shape = at < 2
      ? [circle({ cx: x, cy: y, r: END_RADIUS }), text({ x, y }, marks[at])]
      : [
        rect({ ...corner, width: 2 * halfWidth, height: 2 * halfHeight }),
        lines.map(([name, lineY]) => text({ x, y: lineY }, name)),
      ];
    return g({ class: `node ${colors.get(label)}`, role: "img", tabindex: at ? -1 : 0, ...events },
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
  const viewBox = `0 0 ${width} ${height + (reverse ? REVERSE_ROOM : 0)}`;
  return svg.svg(
    { viewBox, role: "group", "aria-label": `Scale ${subgraph.scale}`, onkeydown },
    path({ class: among.length > FEW_LINKS ? "among many" : "among", d: curves(among) }),
    path({ class: "spokes", d: curves(spokes) }),
    directed && arrows(boxes, linksOf),
    reverse && reverseLink(boxes, height),
    lit,
    drawn,
  );
}
