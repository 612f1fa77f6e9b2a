// A basket to try: what a visitor who has no node would be shown after these items.

import { address, go, nodeFields, readAddress } from "./address.js";
import { nullOn, requests, send } from "./api.js";
import { curlButton } from "./dialogs.js";
import { html } from "./dom.js";
import { nodeName } from "./format.js";
import { itemList, listFooter } from "./lists.js";
import { categoryChoice, listFailure, listQuery, options } from "./options.js";
import { nodeSearch } from "./search.js";
import { itemSide } from "./trending.js";
import { badge, empty, named } from "./widgets.js";

const { a, div, h1, h2, header, li, p, section, span, ul } = html;

const without = (recent, id) => recent.filter((each) => each !== id);
const adding = (recent, id) => ({ recent: [...without(recent, id), id], page: null });

export async function basketView(access) {
  const place = readAddress();
  return div({ class: "basket" }, await Promise.all([basketPanel(access, place), listPanel(access, place)]));
}

async function basketPanel({ graph }, { recent }) {
  const lookUp = (id) => send(requests.node({ id, side: "target", limit: 1 })).catch(nullOn(404));
  const nodes = await Promise.all(recent.map(async (id) => (graph && (await lookUp(id))) ?? { id, unknown: graph }));
  const entry = (node) =>
    li(
      span({ class: "name" }, named(node)),
      node.unknown && badge("no such node", "warning"),
      a({
        class: "button",
        href: address({ recent: without(recent, node.id), page: null }),
        "aria-label": `Take out ${nodeName(node)}`,
      }, "Take out"),
    );
  const title = graph ? "Add an item by id or label" : "Add an item by id";
  return section(
    { class: "card", "aria-label": "Basket" },
    h1("A visitor's basket"),
    p({ class: "story" }, "What a visitor has just seen or chosen, oldest first. Nothing is stored."),
    div({ class: "controls options" },
      nodeSearch({ id: "item", title, graph, side: "target", onchoose: ({ id }) => go(adding(recent, id)) })),
    recent.length ? ul({ class: "entries" }, nodes.map(entry)) : empty("The basket is empty."),
  );
}

async function listPanel(access, place) {
  const { recent } = place;
  const title = recent.length ? "Goes with this basket" : "Trending, to start from";
  const asked = { recent, ...listQuery(place) };
  const request = (recent.length ? requests.recommendations : requests.trending)(asked);
  const fieldsOf = (id) => nodeFields({ id, side: itemSide(access) });
  const action = (node) =>
    a({
      class: "button",
      href: address(adding(recent, node.id)),
      "aria-label": `Add ${nodeName(node)}`,
      "data-then": ".list .button",
    }, "Add");
  const show = (reply) => [itemList(title, asked, reply, { fieldsOf, action }), listFooter(place, reply)];
  const [list, category] = await Promise.all([
    send(request).then(show, listFailure(place)),
    categoryChoice(access, place, "target"),
  ]);
  return section(
    { class: "card", "aria-label": "List" },
    header(h2(title), div({ class: "actions" }, curlButton("list-curl", request))),
    options(category),
    list,
  );
}
