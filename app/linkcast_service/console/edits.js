// Adding and removing links.

import { requests, write } from "./api.js";
import { confirmChange } from "./dialogs.js";
import { html } from "./dom.js";
import { fullName, shortName } from "./format.js";
import { field } from "./widgets.js";

const { bdi, button, form, input, p, strong } = html;

const between = (source, target, graph) => {
  const [from, to] = graph?.kind === "undirected" ? ["between ", " and "] : ["from ", " to "];
  return [from, strong(bdi(fullName(source))), to, strong(bdi(fullName(target)))];
};

export function addLink(source, target, graph) {
  const weight = input({ type: "number", step: "any" });
  const edge = () => ({ source: source.id, target: target.id, ...(weight.value && { weight: weight.valueAsNumber }) });
  const weighted = !graph?.edges || graph.weighted;
  confirmChange({
    title: "Add this link?",
    content: [
      p("The live graph gets a link ", between(source, target, graph), ". Every client's predictions follow at once."),
      weighted && field("Weight (optional)", weight),
    ],
    action: "Add link",
    request: () => requests.setEdges([edge()]),
    send: write,
    done: `Linked ${shortName(source)} and ${shortName(target)}.`,
  });
}

export function removeLink(source, target, graph) {
  confirmChange({
    title: "Remove this link?",
    content: p("The live graph loses the link ", between(source, target, graph), ", with any weight and time it has."),
    action: "Remove link",
    danger: true,
    request: () => requests.deleteEdges([{ source: source.id, target: target.id }]),
    send: write,
    done: `Removed the link of ${shortName(source)} and ${shortName(target)}.`,
  });
}

// For ids that cannot be looked up: the graph is empty, or the key may only write.
export function linkForm(graph) {
  const ends = ["source", "target"].map((id) => input({ id, required: true, autocomplete: "off" }));
  function onsubmit(event) {
    event.preventDefault();
    const edit = event.submitter.id === "remove" ? removeLink : addLink;
    edit(...ends.map((end) => ({ id: end.value })), graph);
  }
  return form(
    { class: "controls", onsubmit },
    field("Source id", ends[0]),
    field("Target id", ends[1]),
    button({ id: "add", class: "primary" }, "Add link"),
    !graph && button({ id: "remove" }, "Remove link"),
  );
}
