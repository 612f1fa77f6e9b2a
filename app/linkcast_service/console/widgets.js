// Small parts that several views use.

import { address, nodeFields, refresh } from "./address.js";
import { prose } from "./commands.js";
import { html } from "./dom.js";
import { fullName, nodeName } from "./format.js";

const { a, bdi, button, div, h2, label, nav, option, p, section, select, span } = html;

export const PAGE = 10;

export const field = (title, control) => label({ class: "field" }, span(title), control);
export const badge = (text, tone = "") => span({ class: `badge ${tone}` }, text);
export const empty = (...content) => p({ class: "empty" }, content);
export const message = (title, ...content) => section({ class: "card message" }, h2(title), content);

export function choice(title, options, chosen, onchoose) {
  const items = options.map(([value, text]) => option({ value, selected: value === chosen }, text));
  return field(title, select({ id: title, onchange: (event) => onchoose(event.target.value) }, items));
}

// `bdi` keeps a right-to-left name from reordering the text around it.
export const named = (node) => [bdi(nodeName(node)), node.label ? [" ", bdi({ class: "id" }, node.id)] : null];
export const nodeLink = (node, before, after) =>
  a({ class: "chip", href: address(nodeFields(node)), title: fullName(node) }, before, bdi(nodeName(node)), after);

// The API names a faulty value by its place in the request, such as `edges.0.target`. People know its last part.
export function problemText({ message, faults: [fault] = [] }) {
  return fault ? `The ${fault.location.split(".").findLast(isNaN)} is not valid. ${fault.message}.` : prose(message);
}

export function failure(error, remedy) {
  if (error.status === undefined) reportError(error); // a fault of the console's own
  const retry = !(error.status >= 400 && error.status < 500);
  return div(
    { class: "failure", role: "alert" },
    p(problemText(error)),
    remedy,
    retry && button({ type: "button", onclick: refresh }, "Try again"),
  );
}

export function pager(page, more) {
  const step = (text, to) =>
    a({ class: "button", href: address({ page: to > 1 && to }), "data-then": ".list a" }, text);
  return nav({ class: "pager", "aria-label": "Pages" },
    page > 1 && step("Previous", page - 1), more && step("Next", page + 1));
}

export function announce(text) {
  document.getElementById("announcement").replaceChildren(span(text));
}
