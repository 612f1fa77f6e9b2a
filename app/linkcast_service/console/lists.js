// Tables of nodes: the API's lists, a node's links, and its dismissals.

import { address } from "./address.js";
import { html } from "./dom.js";
import { day, interval, modelName, nodeName, number, scoreFormat, scoresOdds, shortName } from "./format.js";
import { intervalMeters, scoreMeters } from "./meters.js";
import { pageOf } from "./options.js";
import { PAGE, badge, empty, pager } from "./widgets.js";

const { a, bdi, div, footer, p, span, table, tbody, td, th, thead, tr } = html;

const HOW_LISTED = new Map([
  ["similar", "By the neighbors and the features that they share."],
  ["trending", "By links gained. Newer ones count more."],
]);
let last = {}; // the list last shown, against which a write's effect is marked

function list(name, columns, rows) {
  const head = tr(columns.filter(Boolean).map(([title, width]) => th({ scope: "col", class: width }, title)));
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

const reasons = ({ because }) =>
  because.length > 0 &&
  span({ class: "because" }, "because of ", because.map((node, at) => [at > 0 && ", ", bdi(shortName(node))]));

// `fieldsOf` says where an id's row leads, and `action` makes a button for a row's node.
export function itemList(name, asked, reply, { fieldsOf, chosenId, action }) {
  const { items, model } = reply;
  const moves = movements(JSON.stringify([name, asked]), reply);
  if (!items.length) return empty(`No node ${asked.category ? "of that category " : ""}is left to list.`);
  const scores = items.map((item) => item.score).filter((score) => score !== null);
  const weighted = items.every((item) => item.weight !== null);
  const [format, scoreMeter] = [scoreFormat(scores, model), scoreMeters(scores, model)];
  const intervalMeter = weighted && intervalMeters(items);
  const rows = items.map((item) => {
    const node = { id: item.candidate, label: item.label };
    const notes = [
      item.shared_neighbors > 0 && span(`${number(item.shared_neighbors)} in common`),
      item.strategy === "popular" && model.name !== "trending" && badge("popular"),
      movementBadge(moves.get(node.id)),
      reasons(item),
    ];
    return row(node, fieldsOf(node.id), node.id === chosenId, notes,
      td(span({ class: "figure" }, format(item.score)), item.score !== null && scoreMeter(item.score)),
      weighted && td(
        div({ class: "spread" },
          span({ class: "figure" }, number(item.weight)),
          span({ class: "note" }, interval(item))),
        intervalMeter(item)),
      action && td(action(node)));
  });
  const columns = [["Node"], ["Score", "narrow"], weighted && ["Weight, 80% range", "wide"], action && ["", "narrow"]];
  return list(name, columns, rows);
}

export const listFooter = (place, { items, model, weight_model }, advice) =>
  footer(
    p({ class: "note" },
      HOW_LISTED.get(model.name) ??
        `By ${[model, items[0]?.weight !== null && weight_model].filter(Boolean).map(modelName).join(" and ")}. `,
      scoresOdds(model) && "Score bars show the odds, which tell scores near 1 apart.",
      advice),
    pager(pageOf(place), items.length === PAGE),
  );

export function neighborList(node, graph, chosenId) {
  if (!node.neighbors.length) return empty(node.total ? "This page is past the last link." : "This node has no links.");
  const [directed, timed] = [graph.kind === "directed", node.neighbors.some(({ time }) => time)];
  const rows = node.neighbors.map((neighbor) => {
    // A pair is explained from its source, so a link that points here opens at its other end.
    const inward = directed && neighbor.direction === "in";
    const fields = inward ? { node: neighbor.id, other: node.id, page: null } : { other: neighbor.id };
    const notes = [directed && span(inward ? "← in" : "out →"), neighbor.types.map((type) => badge(type))];
    return row(neighbor, fields, !inward && neighbor.id === chosenId, notes,
      graph.weighted && td({ class: "figure" }, number(neighbor.weight)),
      timed && td({ class: "note" }, neighbor.time ? day(neighbor.time) : "–"));
  });
  return list("Links", [["Neighbor"], graph.weighted && ["Weight", "narrow"], timed && ["Latest event", "wide"]], rows);
}

export function dismissedList(nodes, chosenId) {
  if (!nodes.length) return empty("There are none here.");
  return list("Not interested", [["Node"]], nodes.map((node) => row(node, { other: node.id }, node.id === chosenId)));
}
