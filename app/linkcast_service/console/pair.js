// One pair: its score and weight, why it scores so, and the buttons that change its link.

import { address, go, nodeFields, settle } from "./address.js";
import { Problem, nullOn, requests, send } from "./api.js";
import { curlButton } from "./dialogs.js";
import { html } from "./dom.js";
import { addLink, dismiss, removeLink, undoDismissal } from "./edits.js";
import { otherInputs, reverseLink } from "./evidence.js";
import { edgeFacts, interval, modelName, nodeName, number, scoreFormat } from "./format.js";
import { pairModel } from "./options.js";
import { scalesFigure } from "./scales.js";
import { nodeSearch } from "./search.js";
import { badge, empty, failure, nodeLink } from "./widgets.js";

const { a, bdi, button, dd, details, div, dl, dt, h2, h3, header, p, section, span, summary } = html;

const FIRST_SHARED = 6;
const MEASURED = {
  undirected: "higher is likelier",
  directed: "these follow the links' direction",
  bipartite: "these go through sources that have a target in common",
};
const LIKE_MINDED = "Found with a link to this target, and to one that this source has";
const PAIR_ERRORS = { unknown_node: "The graph lacks one of these nodes.", same_node: "A pair needs two nodes." };

// `because` holds the reasons that the list gave for the other node.
export async function pairPanel(access, place, node, otherId, because) {
  const { graph, models } = access;
  const flipped = node.side === "target" && (!graph || graph.kind === "bipartite");
  const otherSide = flipped ? "source" : "target";
  const search = nodeSearch({
    id: "other",
    title: graph ? "Pair it with any other node" : "Pair it with another id",
    graph,
    side: otherSide,
    onchoose: ({ id }) => go({ other: id }),
  });
  const panel = (tools, ...content) =>
    section({ id: "pair", class: "card", "aria-label": "Pair" }, div({ class: "controls finder" }, search, tools),
      content);
  if (otherId === undefined) return panel(null, empty("Choose a second node to see whether the two would link."));

  const [source, target] = flipped ? [otherId, node.id] : [node.id, otherId];
  const [pairs, model] = [[{ source, target }], pairModel(place)];
  const linkRequest = graph ? requests.explain({ source, target, model }) : requests.score({ pairs, model });
  const weightRequest = (!models || models.defaults.weight) && requests.weight({ pairs });
  const curl = curlButton("pair-curl", linkRequest, weightRequest);
  try {
    const [reply, weights] = await Promise.all([
      send(linkRequest),
      weightRequest && send(weightRequest).catch(nullOn(409)), // no weight model is trained
    ]);
    const link = graph ? reply : unexplained(reply);
    return panel(curl, heading(access, link, otherId), figures(link, weights, graph),
      listedBecause(because, graph && graph.kind !== "bipartite" ? undefined : otherSide),
      graph ? reasons(link, graph) : empty("The reasons show the graph's links, so they need an admin key."));
  } catch (error) {
    return panel(curl, failure(error));
  }
}

const chips = (nodes) => nodes.map((node) => nodeLink(node));

const listedBecause = (because, side) =>
  because.length > 0 &&
  div({ class: "chips", role: "group", "aria-label": "Reasons" },
    span({ class: "note" }, "Listed because of"), because.map((node) => nodeLink({ ...node, side })));

function unexplained({ model, results: [{ source, target, score, error }] }) {
  if (error) throw new Problem(422, PAIR_ERRORS[error]);
  return { model, score, source: { id: source }, target: { id: target } };
}

// `linked` is undefined if the key may not know.
function heading({ graph, writes }, link, otherId) {
  const { source, target, linked, edge, dismissed } = link;
  function edit(id, text, style, change) {
    const onclick = () => {
      settle({ other: otherId }); // so that this pair stays in view when it leaves the list
      change(link, graph);
    };
    return button({ id, type: "button", class: style, onclick }, text);
  }
  const reversed = address({ ...nodeFields({ id: target.id }), other: source.id });
  const sign = span({ class: "sign" }, graph?.kind === "undirected" ? " and " : " → ");
  return header(
    div(
      { class: "title" },
      h2(bdi(nodeName(source)), sign, bdi(nodeName(target))),
      graph && !dismissed && (linked ? badge("linked", "good") : badge("not linked")),
      dismissed && badge("not interested", "warning"),
      link.reverse_dismissed && badge("dismissed by the other", "warning"),
      edge && p({ class: "note" }, edgeFacts(edge)),
    ),
    div(
      { class: "actions" },
      graph?.kind === "directed" && a({ id: "reverse", class: "button", href: reversed }, "Reverse"),
      linked === false && !dismissed && edit("dismiss", "Not interested", "", dismiss),
      dismissed && edit("dismiss", "Undo “not interested”", "", undoDismissal),
      writes && !linked && !dismissed && edit("edit", "Add link", "primary", addLink),
      writes && linked !== false && edit(graph ? "edit" : "remove", "Remove link", "", removeLink),
    ),
  );
}

function verdict({ score, model, linked }) {
  if (!model.version) return `${model.name}'s raw value: higher is likelier`;
  if (linked) return `By ${modelName(model)}, as if the link were absent`;
  const strength = score >= 0.9 ? "strong" : score >= 0.5 ? "fair" : score >= 0.1 ? "weak" : "very weak";
  return `A ${strength} candidate, says ${modelName(model)}`;
}

function figures(link, weights, graph) {
  const figure = (title, value, note) => div(dt(title), dd({ class: "figure" }, value), dd({ class: "note" }, note));
  const weight = weights?.results[0];
  return dl(
    { class: "figures" },
    figure("Link score", scoreFormat([link.score], link.model)(link.score), verdict(link)),
    weight && figure("Predicted weight", number(weight.weight), `80% range: ${interval(weight)}`),
    graph && (graph.kind === "bipartite" // nodes on opposite sides can share no neighbor
      ? figure("Like-minded sources", number(link.heuristics["common-neighbors"]), LIKE_MINDED)
      : figure("Shared neighbors", number(link.shared_neighbor_count), "Nodes that are linked with both")),
  );
}

function reasons(link, { kind }) {
  const { shared_neighbors: shared, shared_neighbor_count: count } = link;
  const rest = shared.slice(FIRST_SHARED);
  const more = count > shared.length ? `The next ${rest.length}, of ${number(count)} in all` : `${rest.length} more`;
  return [
    reverseLink(link),
    scalesFigure(link, kind),
    otherInputs(link),
    count > 0 && [
      h3("Shared neighbors ", span({ class: "note" }, "the least linked first, since they say most")),
      div({ class: "chips" }, chips(shared.slice(0, FIRST_SHARED))),
      rest.length > 0 && details(summary(more), div({ class: "chips" }, chips(rest))),
    ],
    h3("Classic measures ", span({ class: "note" }, `for comparison; ${MEASURED[kind]}`)),
    dl({ class: "heuristics" },
      Object.entries(link.heuristics).map(([name, value]) => div(dt(name), dd({ class: "figure" }, number(value))))),
  ];
}
