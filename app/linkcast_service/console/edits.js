// Adding and removing links and dismissals. What is announced is what the reply says was done.

import { requests, write } from "./api.js";
import { confirmChange } from "./dialogs.js";
import { html } from "./dom.js";
import { counted, fullName, shortName } from "./format.js";
import { field } from "./widgets.js";

const { bdi, input, p, strong } = html;

const marked = (node) => strong(bdi(fullName(node)));
const ends = ({ source, target }) => ({ source: source.id, target: target.id });

function between({ source, target }, graph, name = shortName) {
  const [from, to] = graph?.kind === "undirected" ? ["between ", " and "] : ["from ", " to "];
  return [from, name(source), to, name(target)];
}

// `pair.linked` is undefined where it is not known.
export function addLink(pair, graph) {
  const weight = input({ type: "number", step: "any" });
  const edge = () => ({ ...ends(pair), ...(weight.value && { weight: weight.valueAsNumber }) });
  const weighted = !graph?.edges || graph.weighted;
  function done({ edges_added, edges_changed, nodes_added }) {
    const nodes = nodes_added > 0 && ` That made ${counted(nodes_added, "new node")}.`;
    if (edges_added) return ["Added the link ", between(pair, graph), ".", nodes];
    const outcome = edges_changed ? `Its weight is now ${weight.value}.` : "Nothing has changed.";
    return ["An edge ", between(pair, graph), ` was there already. ${outcome}`];
  }
  confirmChange({
    title: "Add this link?",
    content: [
      p("The live graph gets a link ", between(pair, graph, marked), ". Every client's predictions follow at once."),
      weighted && field("Weight (optional)", weight),
      weighted && pair.linked === undefined && p({ class: "note" }, "If the link exists, this replaces its weight."),
    ],
    action: "Add link",
    request: () => requests.setEdges([edge()]),
    send: write,
    done,
  });
}

export function removeLink(pair, graph) {
  confirmChange({
    title: "Remove this link?",
    content: p("The live graph loses the link ", between(pair, graph, marked), ", with any weight and time it has."),
    action: "Remove link",
    danger: true,
    request: () => requests.deleteEdges([ends(pair)]),
    send: write,
    done: ({ edges_removed }) => edges_removed
      ? ["Removed the link ", between(pair, graph), "."]
      : ["Nothing was removed: there is no link ", between(pair, graph), "."],
  });
}

export function dismiss(pair) {
  const { source, target } = pair;
  confirmChange({
    title: "Mark as not interested?",
    content: p("Neither of ", marked(source), " and ", marked(target), " is recommended to the other again."),
    action: "Not interested",
    request: () => requests.setEdges([{ ...ends(pair), types: ["dismiss"] }]),
    send: write,
    done: () => `${shortName(target)} is no longer listed for ${shortName(source)}.`,
  });
}

export function undoDismissal(pair, graph) {
  confirmChange({
    title: "Undo “not interested”?",
    content: p("The dismissal ", between(pair, graph, marked), " is deleted, with any weight and time it has."),
    action: "Undo",
    request: () => requests.deleteEdges([ends(pair)]),
    send: write,
    done: () => ["The dismissal ", between(pair, graph), " is gone."],
  });
}
