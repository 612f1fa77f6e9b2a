// What a link model reads of a pair beside its subgraph.

import { html } from "./dom.js";
import { counted, day, edgeFacts, number, shortName } from "./format.js";

const { bdi, div, h3, p, strong, table, tbody, td, th, thead, tr } = html;

const name = (node) => bdi(shortName(node));

// It often decides a directed pair's score, and no subgraph holds it.
export function reverseLink({ source, target, reverse, inputs, model }) {
  if (!reverse) return null;
  const facts = edgeFacts(reverse);
  return p({ class: "callout" },
    strong("The reverse link exists: ", name(target), " → ", name(source)),
    facts ? ` (${facts}).` : ".",
    inputs.length > 0 && ` ${model.name} reads it.`);
}

function categories({ categories: matches, compared_neighbors: compared }) {
  if (!matches.length) return ["–", "no categories"];
  const shared = matches.filter((match) => match.shared).map((match) => match.name);
  const near = matches.filter((match) => match.neighbors).map((match) => `${match.neighbors} ${match.name}`);
  const ofSource = [
    shared.length > 0 && `${shared.join(", ")} too`,
    compared > 0 && `among ${counted(compared, "neighbor")}: ${near.join(", ") || "none of the other's"}`,
  ].filter(Boolean);
  return [ofSource.join("; ") || "–", matches.map((match) => match.name).join(", ")];
}

const ofEnds = (describe) => (link) => link.ends.map(describe);

// For each: a title, what is read, and a sample of it for the source and the target.
const INPUTS = {
  walks: ["Walks", "up to four steps from each end", ofEnds(({ links }) => counted(links, "other link"))],
  time: ["Time", "how new the links are", ofEnds(({ latest }) => (latest ? `latest link ${day(latest)}` : "–"))],
  weights: [
    "Weights",
    "which links are light or heavy",
    ofEnds(({ mean_weight: mean }) => (mean === null ? "–" : `${number(mean)} on average`)),
  ],
  features: ["Features", "categories, label words and vectors", categories],
};

export function otherInputs(link) {
  const read = link.inputs.filter((input) => input in INPUTS).map((input) => INPUTS[input]);
  const row = ([title, note, describe]) =>
    tr(th({ scope: "row" }, title, div({ class: "note" }, note)), describe(link).map((text) => td(text)));
  return read.length > 0 && [
    h3(link.seen_by_model ? "What else the model reads" : "What the model reads"),
    table({ class: "inputs", "aria-label": "Inputs" },
      thead(tr(td(), [link.source, link.target].map((end) => th({ scope: "col" }, name(end))))),
      tbody(read.map(row))),
  ];
}
