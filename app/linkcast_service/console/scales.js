// The enclosing subgraph at each scale, side by side, with words for someone who has never met one.

import { html } from "./dom.js";
import { drawSubgraph, endMarks } from "./drawing.js";
import { counted, fullName, nodeName } from "./format.js";
import { assignColors, assignRows, distances } from "./layout.js";

const { bdi, div, figcaption, figure, h3, li, p, span, strong, ul } = html;

const TITLES = ["every node", "like nodes merged", "merged again"];
const LIST = new Intl.ListFormat("en");
const HINT = "Point at a node, or move to it with Tab and the arrow keys, to see its members and links.";

export function scalesFigure(link) {
  const { subgraphs, seen_by_model: seen, model } = link;
  const [rows, colors, marks] = [assignRows(subgraphs), assignColors(subgraphs), endMarks(link)];
  const pointed = p({ class: "note pointed" }, HINT);
  const onpoint = (node) => pointed.replaceChildren(...(node ? describe(node) : [HINT]));
  const scale = (subgraph, at) =>
    figure(
      figcaption(
        strong(`Scale ${subgraph.scale}: ${TITLES[at]}`),
        span({ class: "note" }, size(subgraph, subgraphs[at - 1])),
      ),
      drawSubgraph(subgraph, { rows, colors, marks, onpoint }),
    );
  return [
    h3(seen ? "What the model sees" : "The pair's surroundings ",
      !seen && span({ class: "note" }, `as mlink would read them; ${model.name} does not`)),
    p({ class: "story" }, story(link, rows.size)),
    div({ class: "scales" }, subgraphs.map(scale)),
    legend(link, colors, marks),
    pointed,
  ];
}

function story({ subgraphs, linked }, count) {
  if (!count) return `Neither node has ${linked ? "another" : "a"} link, so there is nothing around them to go by.`;
  const farthest = distances(subgraphs[0]).slice(2).map((steps) => Math.max(...steps));
  const part = (test, one, many) => {
    const found = farthest.filter(test).length;
    return found > 0 && (found === 1 ? `1 ${one}` : `${found === count ? "all" : found} ${many}`);
  };
  const parts = [
    part((steps) => steps === 1, "is linked with both", "are linked with both"),
    part((steps) => steps > 1 && steps < Infinity, "joins the two by way of others", "join the two by way of others"),
    part((steps) => steps === Infinity, "is a dead end", "are dead ends"),
  ];
  return [
    `Of ${counted(count, "node")} picked from around the pair, ${LIST.format(parts.filter(Boolean))}. `,
    subgraphs.length > 1 && "At each further scale, linked nodes of one color merge, until only the pattern is left.",
  ];
}

function size({ nodes, edges }, finer) {
  if (finer?.nodes.length === nodes.length) return "nothing to merge";
  return `${counted(nodes.length, "node")}, ${counted(edges.length, "link")}`;
}

const describe = ({ members, label, links }) => [
  ...members.flatMap((member, at) => [at ? " + " : "", strong(bdi(fullName(member)))]),
  ` · label ${label} · ${counted(links, "link")} here`,
];

function meaning([near, far]) {
  if (far === Infinity) return "a dead end: no path here to both";
  if (far === 1) return "linked with both";
  if (near === far) return `${near} steps from each`;
  return `${near === 1 ? "linked with" : `${near} steps from`} one, ${far} steps from the other`;
}

// A label stands for a node's distances from the two ends. Models number them differently, so they are measured here.
function legend({ subgraphs, source, target }, colors, marks) {
  const meanings = new Map();
  for (const subgraph of subgraphs) {
    distances(subgraph).forEach((steps, at) => {
      const { label } = subgraph.nodes[at];
      const words = meaning([Math.min(...steps), Math.max(...steps)]);
      if (at >= 2) meanings.set(label, new Set(meanings.get(label)).add(words));
    });
  }
  const ends = marks[0] === "A" && [": A is ", bdi(nodeName(source)), ", B is ", bdi(nodeName(target))];
  const words = (label) => (label === 1 ? ["the pair", ends] : [...meanings.get(label)].join(", or "));
  const entry = ([label, color]) => li(span({ class: `swatch ${color}` }), span(words(label)));
  return ul({ class: "legend", "aria-label": "Colors" }, [...colors].map(entry));
}
