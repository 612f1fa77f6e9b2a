// The main view: a node and its lists on one side, and one of its pairs explained on the other.

import { address, go, listFields, nodeFields, readAddress, settle } from "./address.js";
import { nullOn, requests, send } from "./api.js";
import { curlButton } from "./dialogs.js";
import { html } from "./dom.js";
import { editView } from "./edit.js";
import { number } from "./format.js";
import { pairPanel } from "./pair.js";
import { nodeSearch } from "./search.js";
import { dismissedTab, linksTab, recommendedTab, similarTab } from "./tabs.js";
import { badge, choice, message, named } from "./widgets.js";

const { a, div, h1, header, nav, p, section } = html;

const EXAMPLE_PLACE = 0.05; // in the order by degree: well linked, yet no hub that has every likely link already
const LATEST_LINKS = 5;

export async function exploreView(access) {
  const { graph } = access;
  if (graph && !readAddress().node) {
    const example = await findExample();
    const moved = readAddress();
    if (moved.view === "explore" && !moved.node) settle(example ? nodeFields(example) : { view: "edit" });
    if (!example) return editView(access);
  }
  const place = readAddress();
  if (!place.node) {
    return message("Whom should a node link to next?",
      p("Type a node's id, then Enter. Searching by name and explanations need an admin key."), finder(access, place));
  }
  const { node: id, side } = place;
  const request = requests.node({ id, side, order: "newest", limit: LATEST_LINKS });
  const found = graph && (await send(request).catch(nullOn(404)));
  const node = found ?? { id, side: graph ? side : await trueSide(id, side) };
  const { panel, first, items } = await nodePanel(access, place, node, found);
  const otherId = place.other ?? first;
  const because = items?.find(({ candidate }) => candidate === otherId)?.because ?? [];
  return div({ class: "explore" }, panel, await pairPanel(access, place, node, otherId, because));
}

async function findExample() {
  const { total, nodes: [top] } = await send(requests.nodes({ side: "source", limit: 1 }));
  const offset = Math.floor(total * EXAMPLE_PLACE);
  const { nodes: [example] } = await send(requests.nodes({ side: "source", limit: 1, offset }));
  return example?.degree ? example : top;
}

// A read key is not told the graph's kind. Only where there are no sides is a pair of one id a single node.
async function trueSide(id, side) {
  if (side !== "target") return side;
  const { results: [{ error }] } = await send(requests.score({ pairs: [{ source: id, target: id }] }));
  return error === "same_node" ? undefined : side;
}

function finder({ graph }, { side }, tools) {
  const title = graph ? "Search nodes by id or label" : "A node's id";
  const onchoose = (node) => go(nodeFields(node));
  const sides = [["", "source"], ["target", "target"]];
  return div(
    { class: "controls finder" },
    nodeSearch({ id: "search", title, graph, side: graph ? undefined : side, onchoose }),
    !graph && choice("Side, if bipartite", sides, side, (chosen) => go({ ...listFields(null), side: chosen })),
    tools,
  );
}

// The first opens by default. What one wants of an item is the items like it.
function tabsOf(node, found, { list }) {
  const lists = [
    { name: "recommended", title: "Recommended", make: recommendedTab },
    { name: "similar", title: "Similar", make: similarTab },
  ];
  return [
    ...(node.side === "target" ? lists.reverse() : lists),
    found && { name: "links", title: `Links (${number(found.total)})`, make: linksTab },
    found && (found.dismissed_total || list === "dismissed") &&
      { name: "dismissed", title: `Not interested (${number(found.dismissed_total)})`, make: dismissedTab },
  ].filter(Boolean);
}

async function nodePanel(access, place, node, found) {
  const tabs = tabsOf(node, found, place);
  const current = tabs.find(({ name }) => name === place.list) ?? tabs[0];
  const { request, content, first, items } = await current.make(access, place, node);
  const tab = ({ name, title }) =>
    a({ id: `tab-${name}`, href: address(listFields(name)), "aria-current": name === current.name && "page" }, title);
  const panel = section(
    { class: "card", "aria-label": "Node" },
    finder(access, place, curlButton("list-curl", request)),
    header(
      h1(named(node)),
      found && access.graph.kind === "bipartite" ? badge(found.side) : null,
      found?.categories.map((name) => badge(name)),
      found?.hidden && badge("hidden", "warning"),
    ),
    nav({ class: "tabs", "aria-label": "Lists" }, tabs.map(tab)),
    content,
  );
  return { panel, first, items };
}
