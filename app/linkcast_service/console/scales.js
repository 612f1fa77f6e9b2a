// The enclosing subgraph at each scale, side by side, with words for someone who has never met one.

import { html } from "./dom.js";
import { drawSubgraph, endMarks } from "./drawing.js";
import { counted, edgeFacts, fullName, nodeName, shortName } from "./format.js";
import { assignColors, assignRows, distances, drawingWidth, nodeKey } from "./layout.js";

const { bdi, div, figcaption, figure, h3, li, p, span, strong, ul } = html;

const TITLES = ["every node", "like nodes merged", "merged again"];
const LIST = new Intl.ListFormat("en");
const HINT = "Point at or tap a node, or move to it with Tab and the arrow keys, to see its members and links.";

export function scalesFigure(link, kind) {
  const { seen_by_model: seen, model, reverse } = link;
  const subgraphs = link.subgraphs.filter(({ nodes }, at, all) => nodes.length !== all[at - 1]?.nodes.length);
  const [rows, colors, marks] = [assignRows(subgraphs), assignColors(subgraphs), endMarks(link)];
  const [width, directed] = [drawingWidth(subgraphs, rows), kind === "directed"];
  const finest = subgraphs[0].nodes.map(({ members }) => members[0]);
  const pointed = p({ class: "note pointed" }, HINT);
  function scale(subgraph) {
    const { nodes, edges } = subgraph;
    const linksOf = (position) => {
      const keys = nodes[position].members.map(nodeKey);
      return link.end_links.filter(({ source, target }) => keys.includes(nodeKey(finest[Math.max(source, target)])));
    };
    const onpoint = (node) => {
      const words = node ? describe(nodes[node.at], node.count, linksOf(node.at), finest, kind) : HINT;
      pointed.replaceChildren(span(words));
    };
    return figure(
      figcaption(
        strong(`Scale ${subgraph.scale}: ${TITLES[subgraph.scale - 1]}`),
        span({ class: "note" }, `${counted(nodes.length, "node")}, ${counted(edges.length, "link")}`),
      ),
      drawSubgraph(subgraph, { rows, width, colors, marks, directed, reverse, linksOf, onpoint }),
    );
  }
  return [
    h3(seen ? "What the model sees" : "The pair's surroundings ",
      !seen && span({ class: "note" }, `as mlink would read them; ${model.name} does not`)),
    p({ class: "story" }, story(link, subgraphs, rows.size)),
    div(div({ class: "scales", "--width": `${width}px` }, subgraphs.map(scale)), pointed),
    legend({ ...link, subgraphs }, colors, marks, directed),
  ];
}

function story({ linked, reverse, inputs }, subgraphs, count) {
  if (!count) return `Neither node has ${linked || reverse ? "another" : "a"} link, so nothing lies around them.`;
  const farthest = distances(subgraphs[0]).slice(2).map((steps) => Math.max(...steps));
  const part = (test, one, many) => {
    const found = farthest.filter(test).length;
    return found > 0 && (found === 1 ? `1 ${one}` : `${found === count ? "all" : found} ${many}`);
  };
  const parts = [
    part((steps) => steps === 1, "is linked with both", "are linked with both"),
    part((steps) => steps > 1 && steps < Infinity, "joins the two by way of others", "join the two by way of others"),
    part((steps) => steps === Infinity, "reaches only one of the two here", "reach only one of the two here"),
  ];
  return [
    `Of ${counted(count, "node")} picked from around the pair, ${LIST.format(parts.filter(Boolean))}. `,
    inputs.includes("walks") && farthest.includes(Infinity) && "The model's walks go further than this drawing. ",
    subgraphs.length > 1 && "At each further scale, linked nodes of one color merge, until only the pattern is left.",
  ];
}

// A lone node's links with the ends are spelt out, with what they carry.
function describe({ members, label }, count, links, finest, kind) {
  const sign = kind === "undirected" ? " – " : " → ";
  const spelt = (link) => {
    const [facts, from, to] = [edgeFacts(link), ...[link.source, link.target].map((at) => bdi(shortName(finest[at])))];
    return [" · ", from, sign, to, facts && `: ${facts}`];
  };
  return [
    members.map((member, at) => [at > 0 && " + ", strong(bdi(fullName(member)))]),
    ` · label ${label} · ${counted(count, "link")} here`,
    members.length === 1 && links.map(spelt),
  ];
}

// A box can touch both ends though none of its members does, as in a bipartite graph none can.
function meaning([near, far], anyTouchesBoth) {
  if (far === Infinity) return "no path here to both";
  if (far === 1) return anyTouchesBoth ? "linked with both" : "merged from neighbors of each";
  if (near === far) return `${near} steps from each`;
  return `${near === 1 ? "linked with" : `${near} steps from`} one, ${far} steps from the other`;
}

// A label stands for a node's distances from the two ends. Models number them differently, so they are measured here.
function legend({ subgraphs, source, target }, colors, marks, directed) {
  const [meanings, [finest]] = [new Map(), subgraphs];
  const shared = distances(finest).map((steps, at) => Math.max(...steps) === 1 && nodeKey(finest.nodes[at].members[0]));
  for (const subgraph of subgraphs) {
    distances(subgraph).forEach((steps, at) => {
      const { label, members } = subgraph.nodes[at];
      const anyTouchesBoth = members.some((member) => shared.includes(nodeKey(member)));
      const words = meaning([Math.min(...steps), Math.max(...steps)], anyTouchesBoth);
      if (at >= 2) meanings.set(label, new Set(meanings.get(label)).add(words));
    });
  }
  const ends = marks[0] === "A" && [": A is ", bdi(nodeName(source)), ", B is ", bdi(nodeName(target))];
  const words = (label) => (label === 1 ? ["the pair", ends] : [...meanings.get(label)].join(", or "));
  const entry = ([label, color]) => li(span({ class: `swatch ${color}` }), span(words(label)));
  return ul({ class: "legend", "aria-label": "Colors" }, [...colors].map(entry),
    directed && li({ class: "note" }, "Arrows show the directions of the pair's own links."));
}
