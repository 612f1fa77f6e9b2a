// Where a subgraph's nodes go, and their colors. Each of the graph's nodes keeps one row at every scale, and those that
// merge get adjacent rows, so that a merged node is simply a taller box around the same names.

import { shortName } from "./format.js";

export const END_RADIUS = 17;
const [NARROWEST, WIDEST, WIDEST_ON_A_PHONE, PHONE] = [280, 520, 380, 640]; // drawings, and a window
const [MARGIN, LANE_MARGIN, LANE_GAP, PADDING, LEAST_WIDTH] = [10, 56, 30, 7, 44]; // the last is a box's
const [LEAST_HEIGHT, MOST_HEIGHT, TALLEST_ROW, READABLE_ROW] = [130, 520, 24, 15];
const HUES = 6;

export const nodeKey = ({ side, id }) => `${side}:${id}`;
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

const nameWidth = (member) => textWidth(shortName(member)) + 2 * PADDING;
const rowHeightOf = (rows) => Math.min(TALLEST_ROW, MOST_HEIGHT / rows.size);

// The width that each lane's names need.
function neededWidths(subgraph, rows) {
  const lanes = lanesOf(subgraph);
  const named = rowHeightOf(rows) >= READABLE_ROW ? subgraph.nodes.slice(2) : [];
  const membersIn = (lane) => named.flatMap(({ members }, at) => (lanes[at + 2] === lane ? members : []));
  return [-1, 0, 1].map((lane) => Math.max(LEAST_WIDTH, ...membersIn(lane).map(nameWidth)));
}

// One for all the scales: as wide as the names need, if the window allows.
export function drawingWidth(subgraphs, rows) {
  const needs = subgraphs.map((subgraph) => neededWidths(subgraph, rows));
  const needed = Math.max(...needs.map(([left, middle, right]) => Math.max(left + right, middle)));
  const most = innerWidth < PHONE ? WIDEST_ON_A_PHONE : WIDEST;
  return Math.min(most, Math.max(NARROWEST, Math.ceil(needed) + 2 * LANE_MARGIN + LANE_GAP));
}

// The outer two lanes leave a gap in which the links between them show.
function laneWidths(subgraph, rows, width) {
  const [left, middle, right] = neededWidths(subgraph, rows);
  const room = width - 2 * LANE_MARGIN - LANE_GAP;
  const beside = (own, other) => Math.min(own, Math.max(room / 2, room - other));
  return [beside(left, right), Math.min(middle, room), beside(right, left)];
}

function clip(name, width) {
  if (textWidth(name) <= width + 0.5) return name;
  const letters = [...name].slice(0, 80);
  while (textWidth(`${letters.join("")}…`) > width) letters.pop();
  return `${letters.join("").trimEnd()}…`;
}

// A box for each node, with its members' names if the rows are tall enough to read.
export function placeBoxes(subgraph, rows, width) {
  const rowHeight = rowHeightOf(rows);
  const height = Math.max(LEAST_HEIGHT, rows.size * rowHeight + 2 * MARGIN);
  const [lanes, readable] = [lanesOf(subgraph), rowHeight >= READABLE_ROW];
  const widths = laneWidths(subgraph, rows, width);
  const boxes = subgraph.nodes.slice(2).map(({ members }, at) => {
    const lane = lanes[at + 2];
    const halfWidth = widths[lane + 1] / 2;
    const ys = members.map((member) => height / 2 + (rows.get(nodeKey(member)) + 0.5 - rows.size / 2) * rowHeight);
    const line = (member, place) => [clip(shortName(member), 2 * (halfWidth - PADDING)), ys[place]];
    return {
      lane,
      x: width / 2 + lane * (width / 2 - LANE_MARGIN - halfWidth),
      y: midpoint(ys),
      halfWidth,
      halfHeight: ((ys.length - 0.2) * rowHeight) / 2,
      lines: readable ? members.map(line) : [],
    };
  });
  // The ends face the middle lane, so that their links to it pass behind no box of the outer lanes.
  const faced = boxes.filter(({ lane }) => !lane).flatMap(({ y, halfHeight }) => [y - halfHeight, y + halfHeight]);
  const y = faced.length ? midpoint(faced) : height / 2;
  const ends = [END_RADIUS + 2, width - END_RADIUS - 2].map((x) => ({ x, y, halfWidth: END_RADIUS, end: true }));
  return { height, boxes: [...ends, ...boxes] };
}
