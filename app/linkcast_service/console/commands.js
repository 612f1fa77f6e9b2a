// linkcast's commands as they must be typed to reach this server's graph.

import { html } from "./dom.js";

const { code, p, pre } = html;

let home; // null if a variable names the database, and undefined if the key may not know

export function setHome(graph) {
  home = graph?.home;
}

export const quoted = (text) => `'${String(text).replaceAll("'", "'\\''")}'`;

const withHome = (line) => (home ? `${line} --home ${/^[\w/.-]+$/.test(home) ? home : quoted(home)}` : line);

export const commandBlock = (line) => [
  pre(withHome(line)),
  home === null && p({ class: "note" }, "Set ", code("LINKCAST_DATABASE_URL"), " as it is for this server."),
];

// A message, in which backticks mark code as they do in the API's.
export const prose = (text) =>
  text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? asCode(part) : part));

const asCode = (text) => code(text.startsWith("linkcast ") ? withHome(text) : text);

export const canTrain = ({ graph, models }) => graph.edges >= models.fewest_edges;

// What to do while no model is trained. Only an admin can be told.
export function trainingAdvice(access) {
  if (!access.graph) return null;
  return prose(canTrain(access) ? "Run `linkcast train`." : `Training needs ${access.models.fewest_edges} links.`);
}
