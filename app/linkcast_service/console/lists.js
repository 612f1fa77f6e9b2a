// A node's two lists: whom it should link to next, and whom it is linked with.

import { address } from "./address.js";
import { html } from "./dom.js";
import { interval, nodeName, number, scoreFormat } from "./format.js";
import { intervalMeters, scoreMeters } from "./meters.js";
import { badge, empty } from "./widgets.js";

const { a, bdi, div, span, table, tbody, td, th, thead, tr } = html;

let last = {}; // the recommendations last shown, against which a write's effect is marked

function list(name, titles, rows) {
  const head = tr(titles.filter(Boolean).map((title) => th({ scope: "col" }, title)));
  return table({ class: "list", "aria-label": name }, thead(head), tbody(rows));
}

function row(node, fields, chosen, notes, ...cells) {
  const href = address(fields);
  const link = a({ id: `row-${href}`, href, title: nodeName(node), "aria-current": chosen && "true" },
    bdi(nodeName(node)));
  const note = div({ class: "note" }, node.label ? bdi({ class: "id" }, node.id) : null, notes);
  return tr(th({ scope: "row" }, link, note), cells);
}

// By candidate: how many places it has risen since the same list at an earlier revision, or "new".
function movements(asked, { revision, items }) {
  const order = items.map((item) => item.candidate);
  const before = last.asked === asked && last.revision !== revision ? last.order : null;
  last = { asked, revision, order };
  const moved = (id, at) => (before.includes(id) ? before.indexOf(id) - at : "new");
  return new Map(before && order.map((id, at) => [id, moved(id, at)]));
}

function movementBadge(moved) {
  if (!moved) return null;
  if (moved === "new") return badge("new", "good");
  return moved > 0 ? badge(`up ${moved}`, "good") : badge(`down ${-moved}`);
}

export function recommendationList(asked, reply, chosenId) {
  const { items, model } = reply;
  const moves = movements(JSON.stringify(asked), reply);
  if (!items.length) {
    return empty(asked.category ? "No node of that category is left to recommend." : "No node is left to recommend.");
  }
  const scores = items.map((item) => item.score).filter((score) => score !== null);
  const weighted = items.every((item) => item.weight !== null);
  const [format, scoreMeter] = [scoreFormat(scores, model), scoreMeters(scores, model)];
  const intervalMeter = weighted && intervalMeters(items);
  const rows = items.map((item) =>
    row(
      { id: item.candidate, label: item.label },
      { other: item.candidate },
      item.candidate === chosenId,
      [
        item.shared_neighbors > 0 && span(`${number(item.shared_neighbors)} in common`),
        item.strategy === "popular" && badge("popular"),
        movementBadge(moves.get(item.candidate)),
      ],
      td(span({ class: "figure" }, format(item.score)), item.score !== null && scoreMeter(item.score)),
      weighted && td({ class: "wide" },
        span({ class: "figure" }, number(item.weight)), " ", span({ class: "note" }, interval(item)),
        intervalMeter(item)),
    ));
  return list("Recommendations", ["Candidate", "Score", weighted && "Weight, 80% range"], rows);
}

export function neighborList(node, graph, chosenId) {
  if (!node.neighbors.length) return empty(node.total ? "This page is past the last link." : "This node has no links.");
  const directed = graph.kind === "directed";
  const rows = node.neighbors.map((neighbor) => {
    // A pair is explained from its source, so a link that points here opens at its other end.
    const inward = directed && neighbor.direction === "in";
    const fields = inward ? { node: neighbor.id, other: node.id, page: null } : { other: neighbor.id };
    return row(neighbor, fields, !inward && neighbor.id === chosenId, null,
      directed && td(inward ? "← in" : "out →"),
      graph.weighted && td({ class: "figure" }, number(neighbor.weight)));
  });
  return list("Links", ["Neighbor", directed && "Direction", graph.weighted && "Weight"], rows);
}
