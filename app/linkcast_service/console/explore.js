// The main view: a node and its lists on one side, and one of its pairs explained on the other.

import { address, go, nodeFields, readAddress, settle } from "./address.js";
import { nullOn, requests, send } from "./api.js";
import { curlButton } from "./dialogs.js";
import { html } from "./dom.js";
import { linkForm } from "./edits.js";
import { modelName, number, scoresOdds } from "./format.js";
import { neighborList, recommendationList } from "./lists.js";
import { pairPanel } from "./pair.js";
import { nodeSearch } from "./search.js";
import { PAGE, badge, choice, empty, failure, field, message, named, pager } from "./widgets.js";

const { a, code, div, footer, h1, header, input, nav, p, pre, section } = html;

const EXAMPLE_PLACE = 0.05; // in the order by degree: well linked, yet no hub that has every likely link already

export async function exploreView(access) {
  const { graph } = access;
  if (!access.reads) {
    return message("Change a link", p("This key may write, and may not read predictions or the graph."), linkForm());
  }
  if (graph && !readAddress().node) {
    const example = await findExample();
    if (!example) return emptyGraph(graph);
    if (!readAddress().node) settle(nodeFields(example));
  }
  const place = readAddress();
  if (!place.node) {
    return message("Whom should a node link to next?",
      p("Type a node's id, then Enter. Searching by name and explanations need an admin key."), finder(access, place));
  }
  const { panel, node, first } = await nodePanel(access, place);
  return div({ class: "explore" }, panel, await pairPanel(access, place, node, place.other ?? first));
}

async function findExample() {
  const { total, nodes: [top] } = await send(requests.nodes({ side: "source", limit: 1 }));
  const offset = Math.floor(total * EXAMPLE_PLACE);
  const { nodes: [example] } = await send(requests.nodes({ side: "source", limit: 1, offset }));
  return example?.degree ? example : top;
}

const emptyGraph = (graph) =>
  message(
    "The graph is empty",
    p("Import an edge list and train on it, then reload this page."),
    pre("linkcast import edges.csv\nlinkcast train"),
    p("Or start with one link."),
    linkForm(graph),
  );

function finder({ graph }, { side }) {
  const title = graph ? "Search nodes by id or label" : "A node's id";
  const onchoose = (node) => go(nodeFields(node));
  const sides = [["", "source"], ["target", "target"]];
  return div(
    { class: "controls finder" },
    nodeSearch({ id: "search", title, graph, side: graph ? undefined : side, onchoose }),
    !graph && choice("Side, if bipartite", sides, side, (chosen) => go({ side: chosen, other: null })),
  );
}

async function nodePanel(access, place) {
  const { graph } = access;
  const { node: id, side, model, category, rank_by } = place;
  const page = Math.max(1, parseInt(place.page) || 1);
  const offset = (page - 1) * PAGE;
  const links = Boolean(graph) && place.list === "links";
  const nodeRequest = requests.node({ id, side, limit: PAGE, offset: links ? offset : undefined });
  const found = graph && (await send(nodeRequest).catch(nullOn(404)));
  const node = found ?? { id, side, unknown: Boolean(graph) };

  const asked = { node: id, side, k: PAGE, offset: offset || undefined, model, category, rank_by };
  const request = links && found ? nodeRequest : requests.recommendations(asked);
  const { content, first } = links && found
    ? linksTab(found, graph, place, page)
    : await send(request).then(
      (reply) => recommendationsTab(asked, reply, place, page),
      (error) => ({ content: failure(error) }),
    );
  const tab = (text, list, current) =>
    a({ id: `tab-${list}`, href: address({ list, page: null, other: null }), "aria-current": current && "page" }, text);
  const panel = section(
    { class: "card", "aria-label": "Node" },
    finder(access, place),
    header(
      h1(named(node)),
      found && graph.kind === "bipartite" ? badge(found.side) : null,
      found?.categories.map((name) => badge(name)),
      found?.hidden && badge("hidden", "warning"),
    ),
    div(
      { class: "tabs" },
      nav({ "aria-label": "Lists" },
        tab("Recommended", null, request !== nodeRequest),
        found && tab(`Links (${number(found.total)})`, "links", links)),
      curlButton("list-curl", request),
    ),
    request !== nodeRequest && options(access, place),
    content,
  );
  return { panel, node, first };
}

function options({ models }, { model, rank_by, category = "" }) {
  const change = (name) => (value) => go({ [name]: value.trim(), page: null });
  const trained = models?.models.filter((version) => version.serving && version.task !== "weight") ?? [];
  const names = [...trained.map((version) => version.name), "recent-walks", "trending", ...(models?.heuristics ?? [])];
  const standard = models?.defaults.recommend.name;
  const choices = [["", standard], ...names.filter((name) => name !== standard).map((name) => [name, name])];
  const onchange = (event) => change("category")(event.target.value);
  return div(
    { class: "controls options" },
    models && choice("Model", choices, model, change("model")),
    (!models || models.defaults.weight) &&
      choice("Rank by", [["", "score"], ["weight", "weight"]], rank_by, change("rank_by")),
    field("Category", input({ id: "category", value: category, placeholder: "any", onchange })),
  );
}

function recommendationsTab(asked, reply, place, page) {
  const { items, model, weight_model } = reply;
  const unknown = items[0]?.score === null;
  const first = unknown ? undefined : items[0]?.candidate;
  const byDefault = !model.version && !asked.model;
  const content = [
    unknown && empty("The graph has no such node, so a front end would get the trending ones."),
    recommendationList(asked, reply, place.other ?? first),
    footer(
      p({ class: "note" },
        `By ${[model, weight_model].filter(Boolean).map(modelName).join(" and ")}. `,
        scoresOdds(model) && "Score bars show the odds, which tell scores near 1 apart.",
        byDefault && ["No model is trained yet: run ", code("linkcast train"), "."]),
      pager(page, items.length === PAGE),
    ),
  ];
  return { content, first };
}

function linksTab(node, graph, place, page) {
  const first = node.neighbors.find(({ direction }) => graph.kind !== "directed" || direction === "out")?.id;
  const note = p({ class: "note" }, graph.weighted && "Heaviest first.");
  const pages = pager(page, page * PAGE < node.total);
  return { content: [neighborList(node, graph, place.other ?? first), footer(note, pages)], first };
}
