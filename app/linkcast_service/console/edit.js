// The view for filling a graph: links between ids that are typed, new ones too, and the commands for files.

import { canTrain, commandBlock } from "./commands.js";
import { html } from "./dom.js";
import { addLink, removeLink } from "./edits.js";
import { counted } from "./format.js";
import { field, message } from "./widgets.js";

const { a, button, form, h3, input, p } = html;

export function editView(access) {
  const { graph, reads, writes } = access;
  if (!writes) return message("Changes need another key", p("Use a write key or an admin key."));
  if (!graph) {
    return message("Change a link", !reads && p("This key may write, and may not read predictions or the graph."),
      linkForm());
  }
  const bipartite = graph.kind === "bipartite";
  return message(
    graph.edges ? "Add to the graph" : "The graph is empty",
    graph.edges > 0 && p(`It has ${counted(graph.edges, "link")}. `, a({ href: "#/explore" }, "Explore them"), "."),
    h3("One link at a time"),
    p(bipartite && "A source is a user, say, and a target an item. ", "An id that is new becomes a node."),
    linkForm(graph),
    h3("From files"),
    p("Import an event log and, if you have one, a catalogue. The server takes them up by itself."),
    commandBlock(`linkcast import events.csv --nodes catalogue.csv${bipartite ? " --nodes-side target" : ""}`),
    canTrain(access)
      ? [p("Then train, for better lists."), commandBlock("linkcast train")]
      : p(`Lists need no training. Models can be trained from ${access.models.fewest_edges} links on.`),
  );
}

function linkForm(graph) {
  const ends = ["source", "target"].map((id) => input({ id, required: true, autocomplete: "off" }));
  function onsubmit(event) {
    event.preventDefault();
    const edit = event.submitter.id === "remove" ? removeLink : addLink;
    const [source, target] = ends.map((end) => ({ id: end.value.trim() }));
    edit({ source, target }, graph);
  }
  return form(
    { class: "controls", onsubmit },
    field("Source id", ends[0]),
    field("Target id", ends[1]),
    button({ id: "add", class: "primary" }, "Add link"),
    button({ id: "remove" }, "Remove link"),
  );
}
