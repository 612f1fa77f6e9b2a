// The list for a home page, which is the same for everyone.

import { nodeFields, readAddress } from "./address.js";
import { requests, send } from "./api.js";
import { curlButton } from "./dialogs.js";
import { html } from "./dom.js";
import { itemList, listFooter } from "./lists.js";
import { categoryChoice, listFailure, listQuery, options } from "./options.js";

const { div, h1, header, p, section } = html;

export async function trendingView(access) {
  const place = readAddress();
  const asked = listQuery(place);
  const request = requests.trending(asked);
  const show = (reply) => [
    itemList("Trending", asked, reply, { fieldsOf: (id) => nodeFields({ id, side: itemSide(access) }) }),
    listFooter(place, reply),
  ];
  const [list, category] = await Promise.all([
    send(request).then(show, listFailure(place)),
    categoryChoice(access, place, "target"),
  ]);
  return section(
    { class: "card single", "aria-label": "Trending" },
    header(h1("Trending"), div({ class: "actions" }, curlButton("list-curl", request))),
    p({ class: "story" }, "The nodes that are gaining links now or, while few links have an order, the most linked."),
    options(category),
    list,
  );
}

// The side of the nodes that trending and baskets list. The API ignores it where a graph has no sides.
export const itemSide = ({ graph }) => (!graph || graph.kind === "bipartite" ? "target" : undefined);
