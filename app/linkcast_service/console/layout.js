// Where a subgraph's nodes go, and their colors. Each of the graph's nodes keeps one row at every scale, and those that
// merge get adjacent rows, so that a merged node is simply a taller box around the same names.

import { shortName } from "./format.js";

export const [WIDTH, END_RADIUS] = [280, 17];
const [MARGIN, LANE_MARGIN, LANE_GAP, PADDING, LEAST_WIDTH, MOST_WIDTH] = [10, 56, 30, 7, 44, 104];
const [LEAST_HEIGHT, MOST_HEIGHT, TALLEST_ROW, READABLE_ROW] = [130, 520, 24, 15];
const HUES = 6;

const nodeKey = ({ side, id }) => `${side}:${id}`;
const midpoint = (values) => (Math.min(...values) + Math.max(...values)) / 2;
const ruler = new OffscreenCanvas(1, 1).getContext("2d");
ruler.font = `550 11.5px ${getComputedStyle(document.body).fontFamily}`; // as `.node text` in scales.css
export const textWidth = (text) => ruler.measureText(text).width;

// For each node, its steps from the source and from the target. As for labels, no path passes through the other end.
export function distances({ nodes, edges }) {
  const neighbors = nodes.map(() => []);
  for (const [one, other] of edges) {
    neighbors[one].push(other);
    neighbors[other].push(one);
  }
  const [fromSource, fromTarget] = [0, 1].map((end) => {
    const steps = nodes.map((_, at) => (at < 2 ? 0 : Infinity));
    const queue = [end];
    for (const node of queue) {
      for (const other of neighbors[node].filter((at) => steps[at] === Infinity)) {
        steps[other] = steps[node] + 1;
        queue.push(other);
      }
    }
    return steps;
  });
  return nodes.map((_, at) => [fromSource[at], fromTarget[at]]);
}

// For each node: -1 if it is nearer to the source, 1 if nearer to the target, and 0 in between.
const lanesOf = (subgraph) => distances(subgraph).map(([one, other]) => Math.sign(one - other) || 0);

// The row of each node but the ends: the source's side at the top, and the target's at the bottom.
export function assignRows(subgraphs) {
  const [finest] = subgraphs;
  const lanes = new Map(lanesOf(finest).map((lane, at) => [nodeKey(finest.nodes[at].members[0]), lane]));
  const ranks = new Map();
  for (const { nodes } of [...subgraphs].reverse()) {
    nodes.slice(2).forEach(({ members }, group) => {
      const keys = members.map(nodeKey);
      const lean = keys.reduce((sum, key) => sum + lanes.get(key), 0) / keys.length;
      for (const key of keys) ranks.set(key, [...(ranks.get(key) ?? []), lean, group]);
    });
  }
  const compare = ([, one], [, other]) => one.map((rank, at) => rank - other[at]).find(Boolean) ?? 0;
  return new Map([...ranks].sort(compare).map(([key], row) => [key, row]));
}

// Each label's CSS class, in the legend's order. A label keeps its hue from pair to pair, unless a lower one has it.
export function assignColors(subgraphs) {
  const labels = new Set(subgraphs.flatMap(({ nodes }) => nodes.map(({ label }) => label)));
  const colors = new Map([[1, "end"]]);
  for (const label of [...labels].filter((each) => each > 1).sort((one, other) => one - other)) {
    const hues = Array.from({ length: HUES }, (_, step) => `hue-${(label + 2 + step) % HUES}`);
    colors.set(label, hues.find((hue) => ![...colors.values()].includes(hue)) ?? hues[0]);
  }
  return labels.has(0) ? colors.set(0, "cut-off") : colors;
}

// As wide as the lane's names, but the outer two leave a gap in which the links between them show.
function laneWidths(nodes, lanes, readable) {
  const [left, middle, right] = [-1, 0, 1].map((lane) => {
    const members = nodes.flatMap((node, at) => (at >= 2 && lanes[at] === lane && readable ? node.members : []));
    const widths = members.map((member) => textWidth(shortName(member)) + 2 * PADDING);
    return Math.min(MOST_WIDTH, Math.max(LEAST_WIDTH, ...widths));
  });
  const room = WIDTH - 2 * LANE_MARGIN - LANE_GAP;
  const beside = (own, other) => Math.min(own, Math.max(room / 2, room - other));
  return [beside(left, right), middle, beside(right, left)];
}

function clip(name, width) {
  if (textWidth(name) <= width + 0.5) return name;
  const letters = [...name].slice(0, 40);
  while (textWidth(`${letters.join("")}…`) > width) letters.pop();
  return `${letters.join("").trimEnd()}…`;
}

// A box for each node, with its members' names if the rows are tall enough to read.
export function placeBoxes(subgraph, rows) {
  const rowHeight = Math.min(TALLEST_ROW, MOST_HEIGHT / rows.size);
  const height = Math.max(LEAST_HEIGHT, rows.size * rowHeight + 2 * MARGIN);
  const [lanes, readable] = [lanesOf(subgraph), rowHeight >= READABLE_ROW];
  const widths = laneWidths(subgraph.nodes, lanes, readable);
  const boxes = subgraph.nodes.slice(2).map(({ members }, at) => {
    const lane = lanes[at + 2];
    const halfWidth = widths[lane + 1] / 2;
    const ys = members.map((member) => height / 2 + (rows.get(nodeKey(member)) + 0.5 - rows.size / 2) * rowHeight);
    const line = (member, place) => [clip(shortName(member), 2 * (halfWidth - PADDING)), ys[place]];
    return {
      lane,
      x: WIDTH / 2 + lane * (WIDTH / 2 - LANE_MARGIN - halfWidth),
      y: midpoint(ys),
      halfWidth,
      halfHeight: ((ys.length - 0.2) * rowHeight) / 2,
      lines: readable ? members.map(line) : [],
    };
  });
  // The ends face the middle lane, so that their links to it pass behind no box of the outer lanes.
  const faced = boxes.filter(({ lane }) => !lane).flatMap(({ y, halfHeight }) => [y - halfHeight, y + halfHeight]);
  const y = faced.length ? midpoint(faced) : height / 2;
  const ends = [END_RADIUS + 2, WIDTH - END_RADIUS - 2].map((x) => ({ x, y, halfWidth: END_RADIUS, end: true }));
  return { height, boxes: [...ends, ...boxes] };
}
