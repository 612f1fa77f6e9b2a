// A node's tabs. Each gives its `request`, its `content`, and the `first` node to pair it with.

import { nodeFields } from "./address.js";
import { requests, send } from "./api.js";
import { trainingAdvice } from "./commands.js";
import { html } from "./dom.js";
import { number } from "./format.js";
import { dismissedList, itemList, listFooter, neighborList } from "./lists.js";
import {
  categoryChoice, change, listFailure, listQuery, modelChoice, offsetOf, options, pageOf, rankChoice,
} from "./options.js";
import { PAGE, choice, empty, nodeLink, pager } from "./widgets.js";

const { div, footer, span } = html;

const UNKNOWN = "The graph has no such node, so a front end would get the trending ones.";
const BLANK = "Nothing is known of this node, so these are the trending ones.";
const asPair = (id) => ({ other: id });
const isUnknown = ({ items }) => items[0]?.score === null;

async function listTab(access, place, { request, side, controls, show }) {
  const [{ content, ...rest }, category] = await Promise.all([
    send(request).then(show, (error) => ({ content: listFailure(place)(error) })),
    categoryChoice(access, place, side),
  ]);
  return { ...rest, request, content: [options(controls, category), content] };
}

export async function recommendedTab(access, place, node) {
  const { model, rank_by } = place;
  const asked = { node: place.node, side: place.side, ...listQuery(place), model, rank_by };
  function show(reply) {
    const first = isUnknown(reply) ? undefined : reply.items[0]?.candidate;
    const untrained = !reply.model.version && !model;
    const content = [
      isUnknown(reply) && empty(UNKNOWN),
      itemList("Recommendations", asked, reply, { fieldsOf: asPair, chosenId: place.other ?? first }),
      listFooter(place, reply, [
        !reply.items.length && "The nodes that it links to already are left out. ",
        untrained && ["No model is trained yet. ", trainingAdvice(access)],
      ]),
    ];
    return { content, first, items: reply.items };
  }
  const tab = await listTab(access, place, {
    request: requests.recommendations(asked),
    side: node.side === "target" ? "source" : "target",
    controls: [modelChoice(access, place), rankChoice(access, place)],
    show,
  });
  return { ...tab, content: [latestLinks(access, node), tab.content] };
}

// What the list is mostly made from.
function latestLinks({ graph }, { neighbors }) {
  if (!graph?.ordered_edges || !neighbors?.length) return null;
  const arrow = ({ direction }) => graph.kind === "directed" && (direction === "in" ? "← " : "→ ");
  const weight = (neighbor) => neighbor.weight !== null && span({ class: "figure" }, ` ${number(neighbor.weight)}`);
  const chip = (neighbor) => nodeLink(neighbor, arrow(neighbor), weight(neighbor));
  return div({ class: "chips latest", role: "group", "aria-label": "Latest links" },
    span({ class: "note" }, "Latest links"), neighbors.map(chip));
}

// Two nodes of one side of a bipartite graph make no pair, so there a row leads to its node.
export function similarTab(access, place, node) {
  const asked = { node: place.node, side: place.side, ...listQuery(place) };
  const paired = access.graph && access.graph.kind !== "bipartite";
  const fieldsOf = paired ? asPair : (id) => ({ ...nodeFields({ id, side: node.side }), list: "similar" });
  function show(reply) {
    const first = paired && !isUnknown(reply) ? reply.items[0]?.candidate : undefined;
    const content = [
      isUnknown(reply) && empty(node.neighbors ? BLANK : UNKNOWN),
      itemList("Similar", asked, reply, { fieldsOf, chosenId: paired && (place.other ?? first) }),
      listFooter(place, reply),
    ];
    return { content, first };
  }
  return listTab(access, place, { request: requests.similar(asked), side: node.side ?? "source", show });
}

export async function linksTab({ graph }, place, { id, side }) {
  const orders = [graph.ordered_edges && "newest", graph.weighted && "heaviest"].filter(Boolean);
  const order = orders.find((name) => name === place.order) ?? orders[0];
  const request = requests.node({ id, side, order, limit: PAGE, offset: offsetOf(place) });
  const node = await send(request);
  const first = node.neighbors.find(({ direction }) => graph.kind !== "directed" || direction === "out")?.id;
  const choices = orders.map((name) => [name, `${name} first`]);
  const content = [
    orders.length > 1 && options(choice("Order", choices, order, change("order"))),
    neighborList(node, graph, place.other ?? first),
    footer(span({ class: "note" }, orders.length === 1 && `The ${order} first.`), pages(place, node.total)),
  ];
  return { request, content, first };
}

export async function dismissedTab(_, place, { id, side }) {
  const request = requests.node({ id, side, limit: PAGE, offset: offsetOf(place) });
  const { dismissed, dismissed_total: total } = await send(request);
  const first = dismissed[0]?.id;
  const note = span({ class: "note" }, "These are never recommended to this node.");
  const content = [dismissedList(dismissed, place.other ?? first), footer(note, pages(place, total))];
  return { request, content, first };
}

const pages = (place, total) => pager(pageOf(place), pageOf(place) * PAGE < total);
